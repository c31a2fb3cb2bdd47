"""Text to a standard `ast` tree, or to an error that names the cause."""

from __future__ import annotations

import ast
import re
import warnings
from typing import NamedTuple

from tf_graphlint.source import limits, trees
from tf_graphlint.source.errors import InvalidSyntax, PastLimit, SourceError
from tf_graphlint.source.lines import line_starts
from tf_graphlint.source.newer_syntax import may_be_newer_syntax, with_older_syntax

_CONFLICT = re.compile(r"^<{7}(?: .*)?\n(?=(?:.*\n)*?>{7})", re.MULTILINE)
_PYTHON_2_LINE = re.compile(
    r"""\b(?:print|exec)(?:[ \t]+[\w"']|["'])|^\s*raise\s+[\w.]+\s*,|\bur["']|\b\d+L\b|<>|`[\w.]+`"""
)
_SIMPLE = frozenset({ast.Assign, ast.Expr, ast.Return, ast.Import, ast.ImportFrom})


class Parsed(NamedTuple):
    tree: ast.Module
    text: str
    """What `ast` was given. It differs from the source only where newer syntax is masked."""


def parse(text: str) -> Parsed:
    try:
        return Parsed(_parse_within_limits(text), text)
    except SyntaxError as error:
        offset = _offset_of(error, text)
        if not may_be_newer_syntax(text, offset, error.msg):
            raise _explain(error.msg, text, offset) from None
        older = with_older_syntax(text)
        if isinstance(older, int):
            # LibCST got past what `ast` stopped at, so its place is the true one.
            is_later = "\n" in text[offset:older]
            raise _explain(*(("", text, older) if is_later else (error.msg, text, offset))) from None
    try:
        return Parsed(_parse_within_limits(older), older)
    except SyntaxError as error:
        raise _explain(error.msg, text, _offset_of(error, older)) from None


def find_conflict(text: str) -> InvalidSyntax | None:
    marker = _CONFLICT.search(text)
    if marker is None:
        return None
    return InvalidSyntax("the file holds merge conflict markers", "resolve the conflict", marker.start())


def _parse_within_limits(text: str) -> ast.Module:
    # The parser obeys this limit too, and must give the same verdict before any analysis as after.
    limits.allow_deep_recursion()
    try:
        with warnings.catch_warnings(action="ignore"):  # such as for "\d" in the user's strings
            tree = ast.parse(text)
    except (RecursionError, MemoryError):  # the parser's two ways to say "too deep"
        raise limits.too_deep() from None
    except ValueError as error:
        raise InvalidSyntax(f"invalid syntax: {error}") from None
    _check_nesting(tree, line_starts(text))
    _read_hints_as_assignments(tree)
    return tree


def _read_hints_as_assignments(tree: ast.Module) -> None:
    """Makes an `Assign` of each `x: T = v`, so that a type hint changes no finding and no fix.

    Not in the body of a class, where it declares a field. The hint stays a child, as it may use an import.
    """
    pending: list[tuple[ast.AST, bool]] = [(tree, False)]
    while pending:
        node, is_in_class = pending.pop()
        for field in ("body", "orelse", "finalbody", "handlers", "cases"):
            block = getattr(node, field, ())
            for position, part in enumerate(block):
                if type(part) is ast.AnnAssign and part.value and not is_in_class:
                    block[position] = _as_assignment(part, part.value)  # type: ignore[index]
                elif type(part) not in _SIMPLE:
                    is_function = isinstance(part, ast.FunctionDef | ast.AsyncFunctionDef)
                    pending.append((part, type(part) is ast.ClassDef or (is_in_class and not is_function)))


def _as_assignment(hinted: ast.AnnAssign, value: ast.expr) -> ast.Assign:
    assignment = ast.copy_location(ast.Assign([hinted.target], value, None), hinted)
    vars(assignment).update(annotation=hinted.annotation, _fields=("targets", "annotation", "value"))
    return assignment


def _check_nesting(tree: ast.Module, starts: list[int]) -> None:
    pending: list[tuple[ast.AST, int, int]] = [(tree, 0, 0)]
    while pending:
        node, depth, offset = pending.pop()
        if isinstance(node, ast.stmt | ast.expr) and node.end_lineno:
            offset = starts[node.lineno - 1]
            # Each level takes a character at least, so most statements need no visit.
            if depth + starts[min(node.end_lineno, len(starts) - 1)] - offset < limits.MAX_NESTING:
                continue
        if depth > limits.MAX_NESTING:
            raise limits.too_deep(offset)
        pending += [(child, depth + 1, offset) for child in trees.children(node)]


def _offset_of(error: SyntaxError, text: str) -> int:
    starts = line_starts(text)
    row = min(max(error.lineno or 1, 1), len(starts) - 1)
    return min(starts[row - 1] + max((error.offset or 1) - 1, 0), starts[row] - 1)


def _explain(reason: str, text: str, offset: int) -> SourceError:
    if conflict := find_conflict(text):
        return conflict
    if reason.startswith(("too many nested", "too many levels")):
        return PastLimit(f"the code has {reason} for Python", "flatten the code", offset)
    line = text[text.rfind("\n", 0, offset) + 1 :].partition("\n")[0]
    if "leading zeros" in reason or _PYTHON_2_LINE.search(line):
        return InvalidSyntax("invalid syntax: this looks like Python 2", "port the file to Python 3", offset)
    # A line number in the message would be wrong in a cell, and change with unrelated edits.
    reason = re.sub(r" \(detected at line \d+\)| on line \d+", "", reason)
    reason = reason.removeprefix("invalid syntax").lstrip(". ")
    return InvalidSyntax(f"invalid syntax: {reason}" if reason else "invalid syntax", "", offset)
