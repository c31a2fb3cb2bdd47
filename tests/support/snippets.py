"""Linting a few lines in this process, with the common imports already made."""

from __future__ import annotations

import re
import tempfile
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from tests.support.files import write_files
from tf_graphlint.findings import Finding
from tf_graphlint.linter import lint
from tf_graphlint.project import Workspace
from tf_graphlint.project.settings import RuleChoice, Settings
from tf_graphlint.project.versions import parse_target

# On one line, so that a snippet's own lines start at 2.
IMPORTS = (
    "import functools, math, os, random, re, time; import numpy as np; import tensorflow as tf; "
    "from tensorflow import keras\n"
)
_MARK = re.compile(r"# (TFG\d{3}(?:,? TFG\d{3})*)\b")


class Found(NamedTuple):
    file: str
    line: int
    finding: Finding


def program(source: str) -> str:
    return IMPORTS + textwrap.dedent(source).lstrip("\n")


def _programs(source: str, files: Mapping[str, str] | None) -> dict[str, str]:
    return {name: program(text) for name, text in {"main.py": source, **(files or {})}.items()}


def findings(
    source: str, *, target: str = "2.22", files: Mapping[str, str] | None = None, advice: bool | str = False
) -> list[Found]:
    """`source` is `main.py`, beside `files`.

    `advice` adds the rules that are off by default. TFG119 reports any bridge, so it has to be named.
    """
    programs = _programs(source, files)
    choices = (RuleChoice(select=("ALL",), ignore=("TFG119",) * (advice != "TFG119")),) if advice else ()
    settings = Settings(rule_choices=choices, target_tensorflow=parse_target(target))
    with tempfile.TemporaryDirectory() as name:
        folder = write_files(Path(name).resolve(), {"pyproject.toml": "", **programs})
        result = lint(Workspace(settings), [str(folder / name) for name in programs])
    assert not result.failures, result.failures
    found = []
    for finding in (diagnostic.finding for diagnostic in result.report.diagnostics):
        file = Path(finding.span.path).relative_to(folder).as_posix()
        found.append(Found(file, programs[file].count("\n", 0, finding.span.start) + 1, finding))
    return found


def codes(
    source: str, *, target: str = "2.22", files: Mapping[str, str] | None = None, advice: bool | str = False
) -> list[str]:
    """In the order of files and places."""
    return [found.finding.code for found in findings(source, target=target, files=files, advice=advice)]


def assert_marks(
    source: str, *, target: str = "2.22", files: Mapping[str, str] | None = None, advice: bool | str = False
) -> None:
    """The findings are exactly those that comments such as `# TFG101` or `# TFG101 TFG203` mark."""
    marked = {
        (name, row, code)
        for name, text in _programs(source, files).items()
        for row, line in enumerate(text.splitlines(), 1)
        for mark in _MARK.findall(line)
        for code in re.findall(r"TFG\d{3}", mark)
    }
    found = findings(source, target=target, files=files, advice=advice)
    reported = {(file, line, finding.code): finding.message for file, line, finding in found}
    false_alarms = {place: message for place, message in reported.items() if place not in marked}
    assert not false_alarms, f"false alarms: {false_alarms}"
    assert marked == reported.keys(), f"missed: {sorted(marked - reported.keys())}"
