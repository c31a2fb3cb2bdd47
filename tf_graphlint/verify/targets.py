"""Describe a function of a project to the worker, which knows nothing of projects or notebooks."""

from __future__ import annotations

import ast
import dataclasses
import os
import re
from collections.abc import Iterable

from tf_graphlint.project import Project
from tf_graphlint.project.find_root import above_top_package
from tf_graphlint.source import SourceError, SourceFile
from tf_graphlint.verify.worker.protocol import CannotRun, FileFunction, Location, VerifyReport

_READ_AT_IMPORT = re.compile(
    r"TF_USE_LEGACY_KERAS|TF_ENABLE_ONEDNN_OPTS|(TF_)?XLA_FLAGS|CUDA_VISIBLE_DEVICES"
)

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def target_in(
    project: Project, source: SourceFile, expression: str, others: Iterable[SourceFile] = ()
) -> FileFunction:
    """`others` are run in place of the files at their paths."""
    folder, filename = os.path.split(source.path)
    base = above_top_package(folder)
    packages = [] if base == folder else os.path.relpath(folder, base).split(os.sep)
    stem = filename.partition(".")[0]
    module = ".".join(packages if stem == "__init__" else [*packages, stem or "script"])
    default_roots = (str(project.root), str(project.root / "src"))
    roots = [base, *(default_roots if project.settings.src is None else project.settings.src)]
    # A script in a package still finds its siblings by their bare names.
    roots = list(dict.fromkeys([*roots, folder]))
    return FileFunction(
        source.path, expression, module, roots, {s.path: _runnable(s) for s in [*others, source]}
    )


def in_place_of(original: FileFunction, rewrite: FileFunction) -> FileFunction:
    """A lone copy of a file, such as one from `git show`, takes its imports from the rewrite's project."""
    module = original.module if "." in original.module else rewrite.module
    return dataclasses.replace(
        original, module=module, roots=list(dict.fromkeys(original.roots + rewrite.roots))
    )


def read(project: Project, path: str) -> SourceFile:
    try:
        return project.source(path)
    except SourceError as error:
        raise CannotRun(f"{path}: {error}") from error


def environment_of(source: SourceFile) -> dict[str, str]:
    """What the file sets for TensorFlow's import. A worker imports TensorFlow before it reads the file."""
    found: dict[str, str] = {}
    for statement in source.tree.body:
        match statement:
            case ast.Assign([ast.Subscript(owner, ast.Constant(str(key)))], ast.Constant(str(value))):
                pass
            case ast.Expr(
                ast.Call(
                    ast.Attribute(owner, "setdefault"), [ast.Constant(str(key)), ast.Constant(str(value))]
                )
            ):
                value = found.get(key, os.environ.get(key, value))
            case _:
                continue
        if ast.unparse(owner).endswith("environ") and _READ_AT_IMPORT.fullmatch(key):
            found[key] = value
    return found


def count_rows_by_cell(report: VerifyReport, source: SourceFile) -> None:
    for cell in report.cells:
        if source.is_notebook and cell.location and cell.location.filename == source.path:
            offset = sum(len(line) + 1 for line in source.text.split("\n")[: cell.location.row - 1])
            row, _, number = source.position(offset)
            cell.location = Location(source.path, row, number)


def _runnable(source: SourceFile) -> str:
    try:
        statements = source.tree.body
    except SourceError as error:
        raise CannotRun(f"{source.path}:{source.position(error.offset).row}: {error}") from error
    if not source.is_notebook:
        return source.text
    # Broken cells are left out, and an indented cell loses its indent, with every line kept in its row.
    written = source.text.split("\n")
    lines = [""] * len(written)
    for statement in statements:
        decorators = statement.decorator_list if isinstance(statement, _DEFINITIONS) else []
        first = min([statement.lineno, *(decorator.lineno for decorator in decorators)]) - 1
        indent = written[first][: -len(written[first].lstrip())]
        for row in range(first, statement.end_lineno or first + 1):
            lines[row] = written[row].removeprefix(indent)
    return "\n".join(lines)
