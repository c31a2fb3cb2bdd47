"""Dropping the imports that fixes have left unused."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tf_graphlint.analysis import syntax
from tf_graphlint.findings import Edit, Span
from tf_graphlint.source import SourceFile, trees

_Import = ast.Import | ast.ImportFrom


def _bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _scopes(tree: ast.Module) -> list[ast.AST]:
    return [
        tree,
        *(node for node in trees.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)),
    ]


def _used_in(scope: ast.AST) -> set[str]:
    """Strings count too, for `__all__` and quoted annotations."""
    docstrings = {node.value for node in trees.walk(scope) if isinstance(node, ast.Expr)}
    used = set()
    for node in trees.walk(scope):
        if isinstance(node, ast.Name):
            used.add(node.id)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
            used.update(re.findall(r"^\w+(?=$|[.\[])", node.value))
    return used


def _unused(tree: ast.Module) -> Iterator[tuple[str, ast.AST, _Import, ast.alias]]:
    for scope in _scopes(tree):
        imports = [s for s in syntax.own_statements(getattr(scope, "body", [])) if isinstance(s, _Import)]
        used = _used_in(scope) if imports else set()
        for statement in imports:
            for alias in statement.names:
                if _bound_name(alias) not in used:
                    yield f"{getattr(scope, 'name', '')}:{ast.unparse(alias)}", scope, statement, alias


def tidy_imports(before: SourceFile, after: SourceFile) -> list[Edit]:
    """Edits of `after`. An import that was unused already, or that a package may re-export, stays."""
    if after.path.endswith("__init__.py"):
        return []
    already = {key for key, *_ in _unused(before.tree)}
    orphans: dict[_Import, list[ast.alias]] = {}
    for key, _, statement, alias in _unused(after.tree):
        if key not in already:
            orphans.setdefault(statement, []).append(alias)
    whole = {statement for statement, aliases in orphans.items() if len(aliases) == len(statement.names)}
    for block in _blocks(after.tree) if whole else ():
        if whole.issuperset(block):
            orphans = {statement: aliases for statement, aliases in orphans.items() if statement not in block}
    edits = [edit for statement, aliases in orphans.items() for edit in _without(after, statement, aliases)]
    return _with_blank_lines(after, sorted(edits))


def _blocks(tree: ast.Module) -> Iterator[list[ast.stmt]]:
    """None of them may be left empty."""
    for node in trees.walk(tree):
        for field in ("body", "orelse", "finalbody"):
            if node is not tree and isinstance(block := getattr(node, field, None), list) and block:
                yield block


def _without(source: SourceFile, statement: _Import, dropped: list[ast.alias]) -> list[Edit]:
    path, start, end = source.span(statement)
    text = source.text
    line_start, line_end = text.rfind("\n", 0, start) + 1, (text.find("\n", end) + 1) or len(text)
    if len(dropped) < len(statement.names):
        return [edit for alias in dropped for edit in _without_alias(source, statement, alias, dropped)]
    if separator := re.match(r" *; *(?=\w)", text[end:line_end]):
        return [Edit(Span(path, start, end + separator.end()), "")]
    if text[line_start:start].strip() or text[end:line_end].strip()[:1] not in ("", "#"):
        return []
    comments = re.findall(r"#.*", text[start:line_end])
    return [
        Edit(Span(path, line_start, line_end), "".join(f"{text[line_start:start]}{c}\n" for c in comments))
    ]


def _without_alias(
    source: SourceFile, statement: _Import, alias: ast.alias, dropped: list[ast.alias]
) -> list[Edit]:
    names, span = statement.names, source.span(alias)
    position = names.index(alias)
    if any(later not in dropped for later in names[position + 1 :]):
        span = span._replace(end=source.span(names[position + 1]).start)
    else:
        span = span._replace(start=source.span(names[position - 1]).end)
    return [] if "#" in source.text[span.start : span.end] else [Edit(span, "")]


def _with_blank_lines(source: SourceFile, edits: list[Edit]) -> list[Edit]:
    """Where a whole paragraph of imports goes, the blank line that set it apart goes too."""
    merged: list[Edit] = []
    for edit in edits:
        if merged and merged[-1].span.end == edit.span.start:
            last = merged.pop()
            edit = Edit(last.span._replace(end=edit.span.end), last.content + edit.content)
        merged.append(edit)
    text = source.text
    for position, (span, content) in enumerate(merged):
        opens = span.start == source.cell_start(span.start) or text[: span.start].endswith(("\n\n", ":\n"))
        if (
            not content
            and opens
            and text[span.end : span.end + 1] == "\n"
            and source.cell_start(span.end + 1) <= span.start
        ):
            merged[position] = Edit(span._replace(end=span.end + 1), "")
    return merged
