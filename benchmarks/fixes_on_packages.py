"""Apply every fix to copies of real packages, plain and with planted faults, and check what comes out.

Each changed file must compile, gain no undefined or unused name, and keep its comments. A second run must
change nothing. The packages themselves are never written to. Needs ruff.
"""

from __future__ import annotations

import argparse
import difflib
import io
import json
import shutil
import stat
import subprocess
import sys
import tempfile
import tokenize
from collections import Counter
from pathlib import Path

from planting import plant

NAME_RULES = "F401,F811,F821,F823,F841"

Files = dict[Path, bytes]


def read(folder: Path) -> Files:
    return {path.relative_to(folder): path.read_bytes() for path in sorted(folder.rglob("*.py"))}


def fix(folder: Path, target: str) -> int:
    """Returns the number of findings that remain."""
    flags = [
        "--no-cache",
        "--fix",
        "--unsafe-fixes",
        "--output-format",
        "json",
        "--target-tensorflow",
        target,
    ]
    command = [sys.executable, "-m", "tf_graphlint", "check", *flags, "."]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        raise SystemExit(f"tf-graphlint failed on {folder.name}: {done.stderr.strip()}")
    return len(json.loads(done.stdout))


def name_faults(path: Path, text: bytes) -> Counter[str]:
    flags = ["--isolated", "--no-cache", "--select", NAME_RULES, "--output-format", "json", "--exit-zero"]
    command = [sys.executable, "-m", "ruff", "check", *flags, "--stdin-filename", str(path)]
    listed = json.loads(subprocess.run(command, input=text, capture_output=True, check=True).stdout)
    return Counter(each["message"].partition(" from line")[0] for each in listed)


def comments(text: bytes) -> Counter[str]:
    tokens = tokenize.tokenize(io.BytesIO(text).readline)
    return Counter(token.string.rstrip() for token in tokens if token.type == tokenize.COMMENT)


def problems_of(path: Path, before: bytes, after: bytes) -> list[str]:
    try:
        compile(after, str(path), "exec", dont_inherit=True)
    except SyntaxError as error:
        return [f"{path} does not compile: {error}"]
    return [
        *(f"{path}: {message}" for message in name_faults(path, after) - name_faults(path, before)),
        *(f"{path} lost the comment {comment}" for comment in comments(before) - comments(after)),
    ]


def diff_of(path: Path, before: bytes, after: bytes) -> str:
    old, new = (text.decode(errors="replace").splitlines(keepends=True) for text in (before, after))
    return "".join(difflib.unified_diff(old, new, f"a/{path}", f"b/{path}"))


def try_fixes(package: Path, target: str, *, planted: bool) -> tuple[str, list[str], str]:
    """A line of figures, the problems, and the diff."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(package, Path(scratch) / package.resolve().name))
        for path in [copy, *copy.rglob("*")]:
            path.chmod(path.stat().st_mode | stat.S_IWUSR)
        count = sum(len(plant(path)) for path in list(copy.rglob("*.py"))) if planted else 0
        before = read(copy)
        remaining = fix(copy, target)
        after = read(copy)
        before = dict.fromkeys(after, b"") | before
        changed = [path for path in before if before[path] != after[path]]
        problems = [problem for path in changed for problem in problems_of(path, before[path], after[path])]
        if changed:
            fix(copy, target)
            problems += [f"{path} changed again" for path, text in read(copy).items() if text != after[path]]
    figures = (
        f"{count} planted, {len(changed)} files changed, {remaining} findings left, {len(problems)} problems"
    )
    return figures, problems, "".join(diff_of(path, before[path], after[path]) for path in changed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="+", type=Path, help="folders of Python code")
    parser.add_argument("--target-tensorflow", default="2.15", metavar="X.Y")
    parser.add_argument("--diffs", type=Path, metavar="FOLDER", help="where to keep the diff of each run")
    options = parser.parse_args()
    if missing := [package for package in options.packages if not package.is_dir()]:
        parser.error(f"{missing[0]} is not a folder")
    failed = False
    for package in options.packages:
        for mode in ("plain", "planted"):
            figures, problems, diff = try_fixes(package, options.target_tensorflow, planted=mode == "planted")
            print(f"{package.resolve().name}, {mode}: {figures}", *problems, sep="\n  ", flush=True)
            failed |= bool(problems)
            if options.diffs:
                options.diffs.mkdir(parents=True, exist_ok=True)
                (options.diffs / f"{package.resolve().name}-{mode}.diff").write_text(diff, encoding="utf-8")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
