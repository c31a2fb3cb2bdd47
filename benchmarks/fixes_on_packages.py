"""Apply every fix to copies of real packages, plain and with planted faults, and check what comes out.

Each changed file must compile, gain no undefined or unused name, and keep its comments. A second run must
change nothing. The packages themselves are never written to. Needs ruff.
"""

from __future__ import annotations

import argparse
import ast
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
from collections.abc import Iterator
from pathlib import Path

NUMPY_TWINS = {
    **{f"tf.{name}": name for name in ("reshape", "transpose", "stack", "matmul", "expand_dims", "squeeze")},
    **{f"tf.{name}": name for name in ("sqrt", "exp", "abs", "square", "maximum", "tile", "pad")},
    **{f"tf.reduce_{name}": name for name in ("sum", "mean", "max")},
    "tf.concat": "concatenate",
}
NAME_RULES = "F401,F811,F821,F823,F841"

Files = dict[Path, bytes]


def names_in(node: ast.AST) -> set[str]:
    return {name.id for name in ast.walk(node) if isinstance(name, ast.Name)}


def traced_ops(tree: ast.Module) -> Iterator[ast.expr]:
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    for owner in [tree, *(node for node in tree.body if isinstance(node, ast.ClassDef))]:
        members = [node for node in owner.body if isinstance(node, ast.FunctionDef)]
        callees = functions | {f"self.{member.name}": member for member in members}
        for member in members:
            is_decorated = any(ast.unparse(each).startswith("tf.function") for each in member.decorator_list)
            if is_decorated or (member.name == "call" and getattr(owner, "bases", None)):
                yield from last_ops(member, callees)


def last_ops(
    function: ast.FunctionDef, callees: dict[str, ast.FunctionDef], depth: int = 3
) -> Iterator[ast.expr]:
    """The last op with a twin on what derives from the first parameter, here and in helpers that get it."""
    derived = set([each.arg for each in function.args.args if each.arg not in ("self", "cls")][:1])
    last = None
    for statement in function.body:
        if not isinstance(statement, ast.Assign | ast.Return) or statement.value is None:
            continue
        for call in (node for node in ast.walk(statement.value) if isinstance(node, ast.Call) and node.args):
            name = ast.unparse(call.func)
            if derived.isdisjoint(names_in(call.args[0])) or "shape" in ast.unparse(call.args[0]):
                continue
            if name in NUMPY_TWINS and call.func.lineno == call.func.end_lineno:
                last = call.func
            elif name in callees and depth:
                yield from last_ops(callees[name], callees, depth - 1)
        targets = {name for target in getattr(statement, "targets", ()) for name in names_in(target)} - {
            "self"
        }
        is_static = any(
            word in ast.unparse(statement.value) for word in (".shape", "len(", "_shape", "shape_")
        )
        is_derived = not is_static and not derived.isdisjoint(names_in(statement.value))
        derived = derived | targets if is_derived else derived - targets
    if last:
        yield last


def plant(path: Path) -> int:
    """Replaces ops by NumPy's functions, and returns how many."""
    lines = path.read_bytes().splitlines(keepends=True)
    imports = [
        row for row, line in enumerate(lines) if line.startswith(b"import tensorflow") and b" as tf" in line
    ]
    try:
        ops = set(traced_ops(ast.parse(b"".join(lines)))) if imports else set()
    except SyntaxError:
        return 0
    for op in ops:
        line, twin = lines[op.lineno - 1], f"np.{NUMPY_TWINS[ast.unparse(op)]}".encode()
        lines[op.lineno - 1] = line[: op.col_offset] + twin + line[op.end_col_offset :]
    if ops:
        lines[imports[0]] = (
            b"import numpy as np\n" * (b"import numpy as np\n" not in lines) + lines[imports[0]]
        )
        path.write_bytes(b"".join(lines))
    return len(ops)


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
        count = sum(map(plant, list(copy.rglob("*.py")))) if planted else 0
        before = read(copy)
        remaining = fix(copy, target)
        after = read(copy)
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
