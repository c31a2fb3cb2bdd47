"""Running the `tf-graphlint` command."""

from __future__ import annotations

import contextlib
import json
import sys
from pathlib import Path
from typing import Any

from click.testing import CliRunner, Result

from tf_graphlint.cli import main

COMMAND = [sys.executable, "-m", "tf_graphlint"]
"""For the tests that need a process of their own."""


def run(folder: Path, *args: str, stdin: str | bytes | None = None, **env: str) -> Result:
    with contextlib.chdir(folder):
        environment = {"NO_COLOR": None, "FORCE_COLOR": None, **env}
        return CliRunner().invoke(
            main, args, stdin, environment, catch_exceptions=False, prog_name="tf-graphlint"
        )


def findings(folder: Path, *args: str, stdin: str | bytes | None = None) -> list[dict[str, Any]]:
    result = run(folder, "check", "--output-format", "json", *args, stdin=stdin)
    assert result.exit_code in (0, 1), result.output
    listed: list[dict[str, Any]] = json.loads(result.stdout)
    return listed


def places(folder: Path, *args: str) -> list[str]:
    """Each finding as `path:row CODE`, or as `path:cell:row CODE`."""
    listed = []
    for found in findings(folder, *args):
        path = Path(found["filename"]).relative_to(folder).as_posix()
        numbers = filter(None, (found["cell"], found["location"]["row"]))
        listed.append(f"{':'.join([path, *map(str, numbers)])} {found['code']}")
    return listed
