"""Turning rewrites into edits of the original text."""

from __future__ import annotations

import ast
import re
import string
from collections import Counter, defaultdict
from itertools import pairwise

from tf_graphlint.analysis.site import Site
from tf_graphlint.findings import Edit, Span
from tf_graphlint.fixes.scopes.node_parts import literal_of, value_of
from tf_graphlint.fixes.scopes.surroundings import ancestors_of, indent_of, margin_at, parent_of, statement_of
from tf_graphlint.fixes.text.add_imports import Preamble, Unrenderable
from tf_graphlint.fixes.text.line_breaks import breaks_line, fitted, one_per_line, style_of
from tf_graphlint.fixes.text.templates import Code, Part, Rewrite
from tf_graphlint.source import SourceFile
from tf_graphlint.source.comments import scan

__all__ = ["Unrenderable", "edits_for"]

_ATOMS = (ast.Name, ast.Attribute, ast.Call, ast.Subscript, ast.List, ast.Dict, ast.ListComp, ast.JoinedStr)
_NEAR = 80
_OVERHANG = 25
_BIND_TIGHTLY = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.BoolOp, ast.Attribute, ast.Starred, ast.Await)


def edits_for(rewrites: list[Rewrite]) -> tuple[Edit, ...]:
    by_file: dict[SourceFile, list[Rewrite]] = defaultdict(list)
    for rewrite in dict.fromkeys(rewrites):
        by_file[rewrite.site.source].append(rewrite)
    return tuple(edit for source, group in by_file.items() for edit in _Renderer(source, group).edits())


def _parsed(text: str) -> ast.expr:
    try:
        return ast.parse(f"(\n{text}\n)", mode="eval").body
    except SyntaxError as error:
        raise Unrenderable(text) from error


def _binds_closer(parent: ast.AST | None, place: ast.AST, new: ast.expr) -> bool:
    """Whether the code around a place would take the new expression apart."""
    if isinstance(parent, ast.Subscript | ast.Call):
        return place is (parent.value if isinstance(parent, ast.Subscript) else parent.func)
    if isinstance(parent, ast.Compare | ast.BoolOp) and isinstance(new, ast.BinOp | ast.Constant):
        return False
    if isinstance(parent, ast.BinOp) and isinstance(new, ast.BinOp):
        return not (isinstance(parent.op, ast.Add | ast.Sub) and isinstance(new.op, ast.Mult | ast.Div))
    is_loosest = isinstance(new, ast.IfExp | ast.Lambda | ast.NamedExpr)
    return isinstance(parent, _BIND_TIGHTLY) or (
        is_loosest and isinstance(parent, ast.IfExp | ast.comprehension | ast.FormattedValue)
    )


def _fit_for_f_string(site: Site, text: str, literal: Site) -> str:
    """Before Python 3.12, positions in an f-string may be wrong, and its quotes cannot nest."""
    start, whole = site.span.start, literal.text
    is_placed = (
        literal.holds(site) and "\n" not in whole and ast.dump(_parsed(site.text)) == ast.dump(site.node)
    )
    if not is_placed or re.search(r"=\s*[}!:]", whole) or site.source.text[start - 1 : start].isalnum():
        raise Unrenderable("inside an f-string")
    outer, inner = ('"', "'") if whole.endswith('"') else ("'", '"')
    if inner not in text:
        text = text.replace(outer, inner)
    if not {outer, "\\", "#", "\n", "{", "}"}.isdisjoint(text) or whole.lstrip("fFrR")[0] != outer:
        raise Unrenderable("inside an f-string")
    return text


def _is_atom(text: str) -> bool:
    node = _parsed(text)
    is_bracketed = isinstance(node, ast.Tuple | ast.GeneratorExp) and node.lineno == 2
    return isinstance(node, _ATOMS) or is_bracketed or isinstance(literal_of(node), str)


def _comments(text: str) -> list[str]:
    return [text[mark.start : mark.end] for mark in scan(text, 0, len(text)) if mark.kind == "comment"]


class _Renderer:
    def __init__(self, source: SourceFile, rewrites: list[Rewrite]) -> None:
        self._source = source
        self._preamble = Preamble(source, min(rewrite.site.span.start for rewrite in rewrites))
        self._steps: dict[Site, list[Code]] = defaultdict(list)
        self._ends = {rewrite.site: rewrite.until for rewrite in rewrites if rewrite.until}
        for rewrite in sorted(rewrites, key=lambda rewrite: rewrite.wraps):
            if self._steps[rewrite.site] and not rewrite.wraps:
                raise Unrenderable(f"two rewrites of {rewrite.site.quoted}")
            self._steps[rewrite.site].append(rewrite.code)
        self._inside: dict[ast.AST | None, list[Site]] = defaultdict(list)
        for site in sorted(self._steps, key=lambda site: site.span):
            self._inside[None].append(site)
            for ancestor in ancestors_of(site):
                self._inside[ancestor].append(site)

    def edits(self) -> list[Edit]:
        edits = []
        for site in dict.fromkeys(map(self._widened, self._outermost(None))):
            text = self._placed(site) if self._steps.get(site) else self._spliced(site)
            text, span = self._laid_out(site, text), self._span(site)
            edits += [*self._rescued_comments(site, text), Edit(span, text)]
        if any(first.span.end > second.span.start for first, second in pairwise(sorted(edits))):
            raise Unrenderable("two rewrites overlap")
        return [*self._preamble.edits(), *edits]

    def _span(self, site: Site) -> Span:
        return site.span._replace(end=self._ends.get(site, site.span.end))

    def _widened(self, site: Site) -> Site:
        """A line that has grown too long is broken at its outermost call, not deep inside."""
        statement = statement_of(site)
        value = value_of(statement.node)
        if value is None or value not in ancestors_of(site) or "\n" in statement.text:
            return site
        text = self._spliced(site.at(value))
        return site.at(value) if self._laid_out(site.at(value), text) != text else site

    def _laid_out(self, site: Site, text: str) -> str:
        source = self._source
        if isinstance(site.node, ast.stmt) or any(
            isinstance(node, ast.JoinedStr) for node in ancestors_of(site)
        ):
            return text
        _, start, end = site.span
        line_end = source.text.find("\n", end)
        after = source.text[end : line_end if line_end >= 0 else None].partition("#")[0].rstrip()
        before = margin_at(source, start)
        was_spread = isinstance(site.node, ast.Call) and re.match(r"[\w.]+\(\n", site.text)
        if was_spread and "\n" in text and not re.match(r"[\w.]+\(\n", text) and not _comments(text):
            return one_per_line(text, before, style_of(source))
        # A break in the middle of other arguments reads worse than a line that is a little long.
        is_among_others = sum(map(before.count, "([{")) > sum(map(before.count, ")]}"))
        if is_among_others and len(before + text + after) <= style_of(source).width + _OVERHANG:
            return text
        grows = "\n" in site.text or len(text) > end - start
        return fitted(text, before, after, style_of(source)) if grows else text

    def _outermost(self, within: ast.AST | None) -> list[Site]:
        sites = self._inside[within]
        nodes = {site.node for site in sites}
        return [site for site in sites if nodes.isdisjoint(ancestors_of(site))]

    def _placed(self, site: Site) -> str:
        """The new text for a site, fit to stand where the old one did."""
        text, parent = self._rewritten(site), parent_of(site)
        if isinstance(site.node, ast.stmt):
            return text
        literals = [site.at(node) for node in ancestors_of(site) if isinstance(node, ast.JoinedStr)]
        if literals and not self._steps.get(literals[-1]):
            text = _fit_for_f_string(site, text, literals[-1])
        needs_brackets = breaks_line(text) or (
            not _is_atom(text) and _binds_closer(parent, site.node, _parsed(text))
        )
        return f"({text})" if needs_brackets and not self._is_bracketed(site) else text

    def _is_bracketed(self, site: Site) -> bool:
        _, start, end = site.span
        text = self._source.text
        return text[max(start - _NEAR, 0) : start].rstrip().endswith("(") and (
            text[end : end + _NEAR].lstrip().startswith(")")
        )

    def _rewritten(self, site: Site) -> str:
        text: str | None = None
        for step in self._steps.get(site, ()):
            text = self._filled(step, site, text)
        return self._spliced(site) if text is None else text

    def _spliced(self, site: Site) -> str:
        _, position, end = site.span
        pieces = []
        for inner in self._outermost(site.node):
            pieces += [self._source.text[position : inner.span.start], self._placed(inner)]
            position = self._span(inner).end
        return "".join([*pieces, self._source.text[position:end]])

    def _filled(self, new: Code, site: Site, earlier: str | None) -> str:
        def part(given: Part) -> str:
            if isinstance(given, str):
                return given
            if isinstance(given, Code):
                return self._filled(given, site, earlier)
            if given.source is not self._source:
                raise Unrenderable("code from another file")
            text = earlier or self._spliced(site) if given == site else self._rewritten(given)
            is_bare = isinstance(given.node, ast.NamedExpr | ast.Yield | ast.Tuple) and not _is_atom(text)
            return f"({text})" if is_bare else text

        pieces = []
        for literal, field, style, _ in string.Formatter().parse(new.template):
            pieces.append(literal)
            if field is not None:
                text = (
                    part(new.parts[int(field)]) if field.isdecimal() else self._preamble.name_for(field, site)
                )
                if style == "fit":
                    text = fitted(text, "".join(pieces).rpartition("\n")[2], "", style_of(self._source))
                pieces.append(f"({text})" if style == "atom" and not _is_atom(text) else text)
        return "".join(pieces)

    def _rescued_comments(self, site: Site, text: str) -> list[Edit]:
        """A comment between arguments that the rewrite has no place for goes above its statement."""
        _, start, end = self._span(site)
        lost = Counter(_comments(self._source.text[start:end])) - Counter(_comments(text))
        if not lost:
            return []
        statement = statement_of(site)
        indent = indent_of(statement)
        if indent is None:
            raise Unrenderable("a comment would be lost")
        line_start = statement.span.start - len(indent)
        lines = "".join(f"{indent}{comment}\n" for comment in lost.elements())
        return [Edit(Span(self._source.path, line_start, line_start), lines)]
