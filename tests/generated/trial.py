"""Applies the safe fixes to many programs in one run of the command, and compares those that changed."""

from __future__ import annotations

import ast
import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tests.generated.comparison import difference
from tests.generated.programs import Program, generate
from tests.generated.worker import Worker
from tests.support.running import installed_version


@dataclass(frozen=True)
class Verdict:
    """On a program that a safe fix changed."""

    program: Program
    fixed: str
    is_repaired: bool
    """Whether no finding is left."""
    difference: str | None
    missed_fault: str | None = None
    """How the statements that owe nothing to the fix go wrong in a graph, with no finding on them."""


def generated(seeds: Sequence[int]) -> list[Program]:
    with Worker() as worker:
        return [worker.call(generate, seed) for seed in seeds]


def _fix(folder: Path, checkout: Path | None) -> set[str]:
    """The files that still have a finding."""
    (folder / "pyproject.toml").touch()
    command = [sys.executable, "-P", "-m", "tf_graphlint", "check", "--fix", "--no-cache", "--jobs", "1"]
    command += ["--output-format", "json", "--target-tensorflow", installed_version()]
    environment = os.environ | ({"PYTHONPATH": str(checkout.resolve())} if checkout else {})
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode not in (0, 1):
        raise RuntimeError(f"tf-graphlint exited with {done.returncode}:\n{done.stderr}")
    return {Path(finding["filename"]).name for finding in json.loads(done.stdout)}


def verdicts(programs: Sequence[Program], folder: Path, checkout: Path | None = None) -> Iterator[Verdict]:
    """`checkout` has the tf-graphlint to try, in place of the installed one."""
    paths = [folder / f"program_{number}.py" for number in range(len(programs))]
    for program, path in zip(programs, paths, strict=True):
        path.write_text(program.source, encoding="utf-8")
    unfinished = _fix(folder, checkout)
    with Worker() as worker:
        for program, path in zip(programs, paths, strict=True):
            if path.read_text(encoding="utf-8") != program.source:
                yield _verdict(worker, program, path, path.name not in unfinished)


def _verdict(worker: Worker, program: Program, path: Path, is_repaired: bool) -> Verdict:
    def compared(program: Program, path: Path, is_traced: bool) -> str | None:
        try:
            return worker.call(difference, program, path, is_traced=is_traced)
        except ChildProcessError as error:
            return str(error)

    fixed = path.read_text(encoding="utf-8")
    found = compared(program, path, is_repaired)
    if found and is_repaired and (rest := _untouched(program.source, fixed)):
        rest_path = path.with_stem(f"{path.stem}_untouched")
        rest_path.write_text(rest, encoding="utf-8")
        if missed := compared(replace(program, source=rest), rest_path, True):
            return Verdict(program, fixed, is_repaired, compared(program, path, False), missed)
    return Verdict(program, fixed, is_repaired, found)


def _untouched(source: str, fixed: str) -> str | None:
    """The program, with only those statements of `f` that neither changed nor use what did."""
    tree = ast.parse(source)
    function = _function_in(tree)
    unchanged = {ast.dump(statement) for statement in _function_in(ast.parse(fixed)).body}
    parameters = {each.arg for each in function.args.args}
    kept, results, touched = [], set(), set()
    for statement in function.body[:-1]:
        names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
        assigned = {name.id for name in names if isinstance(name.ctx, ast.Store)} - parameters
        if ast.dump(statement) in unchanged and touched.isdisjoint(name.id for name in names):
            kept.append(statement)
            results |= {name for name in assigned if name.startswith("r") and name[1:].isdigit()}
        else:
            touched |= assigned
    if not results:
        return None
    function.body = [*kept, *ast.parse(f"return {', '.join(sorted(results))}").body]
    tree.body = [node for node in tree.body if getattr(node, "name", None) != "caller"]
    return ast.unparse(tree)


def _function_in(tree: ast.Module) -> ast.FunctionDef:
    return next(node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == "f")
