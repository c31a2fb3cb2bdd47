"""The habits of layout that a file has, and that new code takes over."""

from __future__ import annotations

import ast
import re
from typing import NamedTuple

from tf_graphlint.fixes.scopes.surroundings import margin_at
from tf_graphlint.source import SourceFile

_USUAL_WIDTHS = (80, 88, 100, 120)
# The lines of a short file may all be narrow by chance.
_TELLING_LINES = 100


class Style(NamedTuple):
    width: int
    indent: str
    closes_on_own_line: bool = True
    """Whether the closing bracket of a broken call gets a line of its own."""

    @property
    def continuation(self) -> str:
        """Code that indents blocks by two spaces still continues lines by four."""
        return "    " if self.indent == "  " else self.indent


def style_of(source: SourceFile) -> Style:
    kept, text = vars(source.tree), source.text
    if "_style" not in kept:
        closes_on_own_line = 2 * len(re.findall(r"(?m)^[ \t]*\)", text)) >= text.count("(\n")
        kept["_style"] = Style(_width(text), _indent(source), closes_on_own_line)
    style: Style = kept["_style"]
    return style


def _width(text: str) -> int:
    lengths = sorted(map(len, text.split("\n")))
    longest = lengths[len(lengths) * 99 // 100]
    widths = _USUAL_WIDTHS if len(lengths) >= _TELLING_LINES else _USUAL_WIDTHS[1:]
    return next((width for width in widths if longest <= width), widths[-1])


def _indent(source: SourceFile) -> str:
    blocks = (s for s in source.tree.body if isinstance(s, ast.FunctionDef | ast.ClassDef))
    margins = (margin_at(source, source.span(block.body[0]).start).lstrip("\f") for block in blocks)
    return next((margin for margin in margins if margin.isspace()), "    ")
