"""Lints public projects as they were just before their maintainers fixed a graph-mode fault.

`history_faults.csv` lists the fixes. One counts as found when a finding, or a place that it relates to,
lies on a line that the fix changed. The projects' code is only read, never run.
"""

from __future__ import annotations

import argparse
import csv
import io
import json
import re
import shlex
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import NamedTuple

FIXES = Path(__file__).with_suffix(".csv")
# All of the projects were written for Keras 2.
TARGET = "2.15"
MODES = {"default": (), "--assume-traced": ("--assume-traced",)}
_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? ")

Line = tuple[Path, int]


class Fix(NamedTuple):
    repository: str
    commit: str
    family: str
    path: str


def git(clone: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", "-C", clone, *arguments], capture_output=True, check=True).stdout


def unpack_parent(clone: Path, fix: Fix, folder: Path) -> None:
    archive = git(clone, "archive", f"{fix.commit}^", "*.py")
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    (folder / "pyproject.toml").touch()


def changed_lines(clone: Path, fix: Fix, folder: Path) -> set[Line]:
    diff = git(clone, "diff", "-U0", "--no-prefix", f"{fix.commit}^", fix.commit, "--", fix.path)
    lines: set[Line] = set()
    file = folder
    for text in diff.decode(errors="replace").splitlines():
        if text.startswith("diff --git "):
            file = folder / text.split()[2]
        elif hunk := _HUNK.match(text):
            start, count = int(hunk[1]), int(hunk[2] or 1)
            lines.update((file, row) for row in range(start, start + count))
    return lines


def codes_on(lines: set[Line], command: list[str], folder: Path) -> set[str]:
    files = sorted({file for file, _ in lines})
    options = ["--no-cache", "--output-format", "json", "--target-tensorflow", TARGET]
    linted = subprocess.run([*command, *options, *files], cwd=folder, capture_output=True, text=True)
    if linted.returncode > 1:
        sys.exit(f"the linter failed: {linted.stderr}")
    return {
        finding["code"]
        for finding in json.loads(linted.stdout)
        for place in (finding, *finding["related"])
        if (folder / place["filename"], place["location"]["row"]) in lines
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", help="where each clone is, such as 'clones/{owner}/{name}'")
    parser.add_argument("--linter", default="tf-graphlint", help="the command to measure")
    options = parser.parse_args()
    with FIXES.open(newline="") as table:
        fixes = [Fix(**row) for row in csv.DictReader(table)]

    found = dict.fromkeys(MODES, 0)
    print("| Repository | Commit | Family |", " | ".join(MODES), "|\n|---|---|---|---|---|")
    for fix in fixes:
        owner, name = fix.repository.split("/")
        clone = Path(options.clones.format(owner=owner, name=name))
        cells = [fix.repository, fix.commit[:8], fix.family]
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch).resolve()
            try:
                unpack_parent(clone, fix, folder)
            except subprocess.CalledProcessError as error:
                sys.exit(f"cannot read {fix.repository} from {clone}: {error.stderr.decode().strip()}")
            lines = changed_lines(clone, fix, folder)
            for mode, flags in MODES.items():
                codes = codes_on(lines, [*shlex.split(options.linter), "check", *flags], folder)
                found[mode] += bool(codes)
                cells.append(" ".join(sorted(codes)) or "missed")
        print("|", " | ".join(cells), "|", flush=True)
    print(*(f"\n{mode}: {count} of {len(fixes)} found" for mode, count in found.items()))


if __name__ == "__main__":
    main()
