"""Turning rewrites into edits of the original text."""

from __future__ import annotations

import ast
import string
from collections import Counter, defaultdict

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.site import Site
from tf_graphlint.findings import Edit, Span
from tf_graphlint.fixes.code import Code, Part, Rewrite
from tf_graphlint.fixes.preamble import Preamble, Unrenderable
from tf_graphlint.source import SourceFile
from tf_graphlint.source.comments import scan

__all__ = ["Unrenderable", "edits_for"]

_ATOMS = (ast.Name, ast.Attribute, ast.Call, ast.Subscript, ast.List, ast.Dict, ast.ListComp, ast.JoinedStr)
_BIND_TIGHTLY = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.BoolOp, ast.Attribute, ast.Starred, ast.Await)


def edits_for(rewrites: list[Rewrite]) -> tuple[Edit, ...]:
    by_file: dict[SourceFile, list[Rewrite]] = defaultdict(list)
    for rewrite in dict.fromkeys(rewrites):
        by_file[rewrite.site.source].append(rewrite)
    return tuple(edit for source, group in by_file.items() for edit in _Renderer(source, group).edits())


@syntax.kept_on_node
def parents_in(tree: ast.Module) -> dict[ast.AST, ast.AST]:
    return {child: parent for parent in ast.walk(tree) for child in ast.iter_child_nodes(parent)}


def _is_atom(text: str) -> bool:
    try:
        node = ast.parse(f"(\n{text}\n)", mode="eval").body
    except SyntaxError as error:
        raise Unrenderable(text) from error
    is_bracketed = isinstance(node, ast.Tuple | ast.GeneratorExp) and node.lineno == 2
    return isinstance(node, _ATOMS) or is_bracketed or isinstance(getattr(node, "value", None), str)


def _comments(text: str) -> list[str]:
    return [text[mark.start : mark.end] for mark in scan(text, 0, len(text)) if mark.kind == "comment"]


class _Renderer:
    def __init__(self, source: SourceFile, rewrites: list[Rewrite]) -> None:
        self._source = source
        self._parents = parents_in(source.tree)
        self._preamble = Preamble(source, min(rewrite.site.span.start for rewrite in rewrites))
        self._steps: dict[Site, list[Code]] = defaultdict(list)
        for rewrite in sorted(rewrites, key=lambda rewrite: rewrite.wraps):
            if self._steps[rewrite.site] and not rewrite.wraps:
                raise Unrenderable(f"two rewrites of {rewrite.site.quoted}")
            self._steps[rewrite.site].append(rewrite.code)
        self._inside: dict[ast.AST | None, list[Site]] = defaultdict(list)
        for site in sorted(self._steps, key=lambda site: site.span):
            self._inside[None].append(site)
            for ancestor in self._ancestors(site.node):
                self._inside[ancestor].append(site)

    def _ancestors(self, node: ast.AST) -> list[ast.AST]:
        found = []
        while node in self._parents:
            node = self._parents[node]
            found.append(node)
        return found

    def edits(self) -> list[Edit]:
        edits = []
        for site in self._outermost(None):
            text = self._placed(site)
            edits += [*self._rescued_comments(site, text), Edit(site.span, text)]
        return [*self._preamble.edits(), *edits]

    def _outermost(self, within: ast.AST | None) -> list[Site]:
        sites = self._inside[within]
        nodes = {site.node for site in sites}
        return [site for site in sites if nodes.isdisjoint(self._ancestors(site.node))]

    def _placed(self, site: Site) -> str:
        """The new text for a site, fit to stand where the old one did."""
        text, parent = self._rewritten(site), self._parents.get(site.node)
        if isinstance(site.node, ast.stmt):
            return text
        if any(
            isinstance(ancestor, ast.JoinedStr) and not self._steps.get(Site(self._source, ancestor))
            for ancestor in self._ancestors(site.node)
        ):
            # Before Python 3.12, positions in f-strings are unreliable and their quotes cannot nest.
            raise Unrenderable("inside an f-string")
        is_operand = isinstance(parent, _BIND_TIGHTLY) or site.node in (
            getattr(parent, "func", None),
            isinstance(parent, ast.Subscript) and parent.value,
        )
        return f"({text})" if is_operand and not _is_atom(text) else text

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
            position = inner.span.end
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
                    part(new.parts[int(field)])
                    if field.isdecimal()
                    else self._preamble.name_for(field, self._ancestors(site.node))
                )
                pieces.append(f"({text})" if style == "atom" and not _is_atom(text) else text)
        return "".join(pieces)

    def _rescued_comments(self, site: Site, text: str) -> list[Edit]:
        """A comment between arguments that the rewrite has no place for goes above its statement."""
        lost = Counter(_comments(site.text)) - Counter(_comments(text))
        if not lost:
            return []
        statement = next(
            node for node in (site.node, *self._ancestors(site.node)) if isinstance(node, ast.stmt)
        )
        start = self._source.span(statement).start
        line_start = self._source.text.rfind("\n", 0, start) + 1
        indent = self._source.text[line_start:start]
        if indent.strip():
            raise Unrenderable("a comment would be lost")
        lines = "".join(f"{indent}{comment}\n" for comment in lost.elements())
        return [Edit(Span(self._source.path, line_start, line_start), lines)]
