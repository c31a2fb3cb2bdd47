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
    return tree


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
