"""One file's rewrites as edits: each changed statement is printed, and only what differs is spliced."""

from __future__ import annotations

import ast
import sys
from collections import Counter
from itertools import pairwise, takewhile
from operator import eq

import libcst as cst

from tf_graphlint.analysis.site import Site
from tf_graphlint.findings import Edit, Span
from tf_graphlint.fixes.scopes.surroundings import ancestors_of, block_of, indent_of, margin_at, statement_of
from tf_graphlint.fixes.text.add_imports import Preamble, Unrenderable
from tf_graphlint.fixes.text.nodes import parsing
from tf_graphlint.fixes.text.nodes.brackets import bracketed, placed
from tf_graphlint.fixes.text.nodes.folding import does_nothing
from tf_graphlint.fixes.text.nodes.holes import on_one_line
from tf_graphlint.fixes.text.nodes.layout import Layout
from tf_graphlint.fixes.text.nodes.parsing import Statements
from tf_graphlint.fixes.text.nodes.rewritten import Rewritten, has_word, margin_of, outermost
from tf_graphlint.fixes.text.remove_statements import comments_in, without_no_op
from tf_graphlint.fixes.text.shared_lines import moved_apart
from tf_graphlint.fixes.text.style import style_of
from tf_graphlint.fixes.text.templates import Rewrite
from tf_graphlint.source import SourceFile, trees

# A longer table may have a fix on each row, and must not be parsed for each.
_MANY_ITEMS = 16


def render(source: SourceFile, rewrites: list[Rewrite], preamble: Preamble) -> list[Edit]:
    rewritten = Rewritten(source, rewrites, preamble)
    hosts = outermost(sorted({_host(rewrite.site) for rewrite in rewrites}, key=lambda host: host.span))
    try:
        edits = list(dict.fromkeys(edit for host in hosts for edit in _edits_of(host, rewritten)))
    except cst.CSTValidationError as error:
        raise Unrenderable(str(error)) from error
    rewritten.check_all_placed()
    if any(first.span.end > second.span.start for first, second in pairwise(sorted(edits))):
        raise Unrenderable("two rewrites overlap")
    return edits


def _edits_of(host: Site, rewritten: Rewritten) -> list[Edit]:
    source, (start, end) = host.source, rewritten.extent(host)
    if isinstance(host.node, ast.stmt):
        statements = rewritten.statements(host)
        if does_nothing(statements[0]) and not statements[1:] and (edit := without_no_op(host)):
            return [edit]
        if not _has_own_lines(host, end):
            if statements[1:] or not isinstance(statements[0], cst.SimpleStatementLine):
                return _on_lines_of_their_own(host, statements, Span(source.path, start, end))
            statements = [on_one_line(statements)]
    else:
        statements = [cst.SimpleStatementLine([cst.Expr(_expression(host, rewritten))])]
    old, new = source.text[start:end], _printed(statements, host, start, end)
    rescued = _rescued(host, start, Counter(comments_in(old)) - Counter(comments_in(new)))
    if new.startswith("def ") and not old.startswith("def ") and _follows_code(host) and not rescued:
        margin = margin_at(source, start)
        return [Edit(Span(source.path, start - len(margin), end), f"\n{margin}{new}")]
    # A site is never cut in two, so that an edit can be read on its own.
    sites = rewritten.changes_in(host)
    head = min(_shared(old, new), sites[0].span.start - start)
    tail = min(_shared(old[head:][::-1], new[head:][::-1]), end - rewritten.end_of(sites[-1]))
    return [*rescued, Edit(Span(source.path, start + head, end - tail), new[head : len(new) - tail])]


def _on_lines_of_their_own(host: Site, statements: Statements, span: Span) -> list[Edit]:
    style = style_of(host.source)
    margin, breaks = moved_apart(host, span.end, style.indent)
    lines = Layout(style, [margin], "", "").lines(parsing.module_of(statements, margin, style.indent))
    new = "\n".join(lines).removeprefix(margin)
    if Counter(comments_in(host.source.text[span.start : span.end])) - Counter(comments_in(new)):
        raise Unrenderable("a comment would be lost")
    return [*breaks, Edit(span, new)]


def _expression(host: Site, rewritten: Rewritten) -> cst.BaseExpression:
    node, (_, start, end), text = rewritten.expression(host), host.span, host.source.text
    if isinstance(node, str):
        raise Unrenderable(f"{host.quoted} is no expression")
    is_newly_broken = parsing.breaks_line(node) and not parsing.breaks_line(host.text)
    if rewritten.changes_in(host) != [host]:
        return bracketed(node) if is_newly_broken else node
    touches_word = has_word(text[start - 1 : start] + text[end : end + 1])
    return bracketed(node) if is_newly_broken or touches_word else placed(node, cst.Arg(node), node)


def _printed(statements: Statements, host: Site, start: int, end: int) -> str:
    source, margin, style = host.source, margin_of(host), style_of(host.source)
    first, last = source.line_span(start).start, source.line_span(end).end
    if source.shown_text[first:start] != source.text[first:start]:
        style = style._replace(width=sys.maxsize)  # A magic such as `%time` ends with its line.
    old_lines = source.text[first:last].split("\n")
    layout = Layout(style, old_lines, source.text[first:start].lstrip(), source.text[end:last])
    return "\n".join(layout.lines(parsing.module_of(statements, margin, style.indent))).removeprefix(margin)


def _host(site: Site) -> Site:
    """What is parsed for a site: its simple statement, its expression in a block's header, or its row."""
    host = site
    for node in () if isinstance(site.node, ast.stmt) else ancestors_of(site):
        is_table = isinstance(node, ast.List | ast.Tuple | ast.Dict | ast.Set)
        is_block = (not isinstance(node, ast.expr) and hasattr(node, "body")) or isinstance(node, ast.Match)
        if is_block or (
            is_table and len(trees.children(node)) > _MANY_ITEMS and not isinstance(host.node, ast.Starred)
        ):
            break
        if isinstance(node, ast.stmt):
            return site.at(node)
        host = site.at(node) if isinstance(node, ast.expr) else host
    return host


def _shared(first: str, second: str) -> int:
    """The length of the start that they have in common."""
    return len(list(takewhile(bool, map(eq, first, second))))


def _has_own_lines(statement: Site, end: int) -> bool:
    source = statement.source
    return indent_of(statement) is not None and not source.text[end : source.line_span(end).end].strip()


def _follows_code(statement: Site) -> bool:
    """With no blank line or comment between."""
    block, row = block_of(statement), statement.node.lineno
    return any(node.end_lineno == row - 1 for node in block)


def _rescued(host: Site, start: int, lost: Counter[str]) -> list[Edit]:
    """A comment that the new code has no place for goes above its statement."""
    if not lost:
        return []
    statement = statement_of(host)
    indent = indent_of(statement)
    if indent is None:
        raise Unrenderable("a comment would be lost")
    line = host.source.line_span(min(start, statement.span.start)).start
    return [
        Edit(Span(host.source.path, line, line), "".join(f"{indent}{text}\n" for text in lost.elements()))
    ]
