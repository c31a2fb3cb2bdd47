"""Hold the linter against the installed release of TensorFlow, which may be one that the tests do not use.

    python -m benchmarks.releases [--fixes]

Each fixture is run, whatever its label, and must get findings for this release exactly if it goes wrong on
it. With --fixes, a program that has nothing left to report after all fixes must do what was meant.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

from tests.support import command
from tests.support.fixtures import Fixture, all_fixtures
from tests.support.running import installed_version, run


def disagreement(fixture: Fixture, folder: Path, *, with_fixes: bool) -> str | None:
    flags = ("--no-cache", "--target-tensorflow", installed_version(), "--target-device", "cpu")
    program, atol = fixture.write(folder) / "main.py", float(fixture.header.get("atol", 1e-5))
    meant = run(program, "eager", eagerly=True)
    if meant.error:
        return f"not compared, as it fails eagerly: {meant.error}"
    traced, found = run(program, "graph"), command.findings(folder, *flags)
    if traced.agrees_with(meant, atol):
        return f"FALSE ALARM: {found[0]['message']}" if found else None
    if not found:
        return f"MISS: {traced.error or 'the result differs'}"
    if with_fixes and not command.findings(folder, *flags, "--fix", "--unsafe-fixes"):
        fixed = run(program, "graph")
        return None if fixed.agrees_with(meant, atol) else f"WRONG FIX: {fixed.error or 'the result differs'}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--fixes", action="store_true", help="run the fixed programs too")
    with_fixes, fixtures, wrong = parser.parse_args().fixes, all_fixtures(), 0
    for fixture in fixtures:
        with tempfile.TemporaryDirectory() as folder:
            if text := disagreement(fixture, Path(folder), with_fixes=with_fixes):
                wrong += not text.startswith("not compared")
                print(f"{fixture}: {' '.join(text.split())[:200]}", flush=True)
    print(f"TensorFlow {installed_version()}: {wrong} of {len(fixtures)} fixtures disagree with the linter")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
