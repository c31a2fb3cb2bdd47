"""A place in the code."""

from __future__ import annotations

import ast
from typing import NamedTuple

from tf_graphlint.findings import Span
from tf_graphlint.source import SourceFile

_LONGEST_QUOTE = 48


class Site(NamedTuple):
    source: SourceFile
    node: ast.expr | ast.stmt

    @property
    def span(self) -> Span:
        return self.source.span(self.node)

    @property
    def text(self) -> str:
        return self.source.segment(self.node)

    @property
    def quoted(self) -> str:
        """The code in backticks, on one line and cut short, for a message."""
        text = self.text
        if "\n" in text:
            text = ast.unparse(self.node).partition("\n")[0]
        return f"`{text}`" if len(text) <= _LONGEST_QUOTE else f"`{text[: _LONGEST_QUOTE - 3]}...`"

    @property
    def key(self) -> str:
        """Names the place across units, whichever links they reach its file through."""
        return f"{self.source.identity}:{self.node.lineno}:{self.node.col_offset}"

    @property
    def callee(self) -> Site:
        """The function of a call. Any other site is its own."""
        return self.at(self.node.func) if isinstance(self.node, ast.Call) else self

    def at(self, node: ast.expr | ast.stmt) -> Site:
        return tuple.__new__(Site, (self.source, node))

    def holds(self, other: Site) -> bool:
        outer, inner = self.node, other.node
        return (
            self.source.path == other.source.path
            and (outer.lineno, outer.col_offset) <= (inner.lineno, inner.col_offset)
            and (inner.end_lineno, inner.end_col_offset) <= (outer.end_lineno, outer.end_col_offset)
        )
