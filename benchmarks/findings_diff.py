"""Lints packages with the working tree, and shows which findings a change adds, removes or alters.

Exits with 1 if there is a difference. Flags after `--` go to `tf-graphlint check`.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

_REPOSITORY = Path(__file__).resolve().parent.parent

Findings = dict[str, dict[str, str]]
"""By package, and then by place and code: the message and the fix."""


def _run(command: Sequence[str], folder: Path, statuses: Sequence[int] = (0,), **environment: str) -> str:
    done = subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)
    # A Python that cannot import the linter exits with 1 too, but prints no report.
    if done.returncode not in statuses or (done.returncode and not done.stdout):
        print(f"error: `{' '.join(command)}` failed in {folder}\n{done.stderr}", file=sys.stderr)
        sys.exit(2)
    return done.stdout


def lint(tree: Path, packages: Sequence[Path], flags: Sequence[str]) -> Findings:
    command = [sys.executable, "-P", "-m", "tf_graphlint", "check", "--no-cache", "--output-format", "json"]
    findings: Findings = {}
    for package in packages:
        listed = findings[package.name] = {}
        for found in json.loads(_run([*command, *flags], package, (0, 1), PYTHONPATH=str(tree))):
            numbers = filter(None, (found["cell"], found["location"]["row"], found["location"]["column"]))
            place = ":".join([os.path.relpath(found["filename"], package), *map(str, numbers)])
            fix = found["fix"]
            edits = fix and f" [{fix['applicability']} fix: {[edit['content'] for edit in fix['edits']]}]"
            listed[f"{place} {found['code']}"] = found["message"] + (edits or "")
    return findings


def lint_at(revision: str, packages: Sequence[Path], flags: Sequence[str]) -> Findings:
    with tempfile.TemporaryDirectory() as tree:
        _run(["git", "archive", f"--output={tree}/tree.tar", "--end-of-options", revision], _REPOSITORY)
        _run(["tar", "-xf", "tree.tar"], Path(tree))
        if not (Path(tree) / "tf_graphlint/__main__.py").exists():
            raise ValueError(f"{revision} has no linter to run")
        return lint(Path(tree), packages, flags)


def differences(before: Findings, after: Findings) -> Iterator[str]:
    for package, new in after.items():
        old = before[package]
        for key in sorted(old.keys() | new.keys()):
            if key not in old:
                yield f"+ {package}/{key} {new[key]}"
            elif key not in new:
                yield f"- {package}/{key} {old[key]}"
            elif old[key] != new[key]:
                yield f"~ {package}/{key} {new[key]}\n    was: {old[key]}"


def main(words: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="+", type=lambda name: Path(name).resolve(), help="folders to lint")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--revision", default="HEAD", help="compare with this commit (default: HEAD)")
    mode.add_argument("--against", type=Path, metavar="FILE", help="compare with a saved run")
    mode.add_argument("--save", type=Path, metavar="FILE", help="save this run, and compare nothing")
    split = words.index("--") if "--" in words else len(words)
    arguments, flags = parser.parse_args(words[:split]), words[split + 1 :]
    packages = arguments.packages
    if len({package.name for package in packages if package.is_dir()}) < len(packages):
        parser.error("the packages must be folders with different names")
    try:
        if arguments.save:
            arguments.save.write_text(json.dumps(lint(_REPOSITORY, packages, flags), indent=1))
            return 0
        saved = arguments.against and json.loads(arguments.against.read_text())
        before = saved if arguments.against else lint_at(arguments.revision, packages, flags)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    if missing := [package.name for package in packages if package.name not in before]:
        parser.error(f"the saved run lacks {', '.join(missing)}")
    after = lint(_REPOSITORY, packages, flags)
    lines = list(differences(before, after))
    signs, total = Counter(line[0] for line in lines), sum(map(len, after.values()))
    print(*lines, f"{signs['+']} added, {signs['-']} removed, {signs['~']} altered; {total} now.", sep="\n")
    return 1 if lines else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
