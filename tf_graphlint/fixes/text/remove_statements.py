"""Taking a whole statement out, and leaving its comments."""

from __future__ import annotations

import ast
import re

from tf_graphlint.analysis.site import Site
from tf_graphlint.findings import Edit, Span
from tf_graphlint.fixes.scopes.surroundings import ancestors_of, block_of, indent_of
from tf_graphlint.source.comments import scan


def comments_in(text: str) -> list[str]:
    return [text[mark.start : mark.end] for mark in scan(text, 0, len(text)) if mark.kind == "comment"]


def without(statement: Site) -> Edit | None:
    """None where other code stands before it on its line, and none after it."""
    source, (path, start, end) = statement.source, statement.span
    line_end, indent = source.line_span(end).end, indent_of(statement)
    if separator := re.match(r" *; *(?=\w)", source.text[end:line_end]):
        return Edit(Span(path, start, end + separator.end()), "")
    if indent is None or source.text[end:line_end].strip()[:1] not in ("", "#"):
        return None
    comments = "".join(f"{indent}{comment}\n" for comment in comments_in(source.text[start:line_end]))
    return Edit(Span(path, start - len(indent), min(line_end + 1, len(source.text))), comments)


def without_no_op(statement: Site) -> Edit | None:
    """Drops what a fix has turned into `a = a`. That does something in a class, and a cell shows a name."""
    scopes = (node for node in ancestors_of(statement) if isinstance(node, ast.FunctionDef | ast.ClassDef))
    if not isinstance(next(scopes, None), ast.FunctionDef):
        return None
    # Each fix stands alone, so the block has to keep a statement that no other fix drops.
    has_more = not all(_may_become_no_op(node) for node in block_of(statement) if node is not statement.node)
    edit = without(statement) if has_more else None
    return edit or (None if comments_in(statement.text) else Edit(statement.span, "pass"))


def _may_become_no_op(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign(targets=[target], value=value):
            names = [{n.id for n in ast.walk(side) if isinstance(n, ast.Name)} for side in (target, value)]
            return isinstance(target, ast.Name | ast.Tuple) and names[0] <= names[1]
    return isinstance(statement, ast.Expr) and not isinstance(statement.value, ast.Constant)
