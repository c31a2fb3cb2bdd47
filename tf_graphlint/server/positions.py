"""Columns in the units that the client counts in.

pygls has such code too, but it ends lines at form feeds, and misplaces positions past the end of a line.
"""

from __future__ import annotations

from dataclasses import dataclass

from lsprotocol import types

from tf_graphlint.source.lines import split_lines

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


@dataclass(frozen=True)
class Encoding:
    name: str = "utf-16"

    def width(self, text: str) -> int:
        codec, size = _CODECS[self.name]
        return len(text.encode(codec, "surrogatepass")) // size

    def column(self, line: str, units: int) -> int:
        """In code points. A position past the end of the line means its end."""
        line = line.rstrip("\r\n")
        for column, character in enumerate(line):
            if units <= 0:
                return column
            units -= self.width(character)
        return len(line)

    def offset(self, text: str, position: types.Position) -> int:
        lines = split_lines(text)
        if position.line >= len(lines):
            return len(text)
        return sum(map(len, lines[: position.line])) + self.column(lines[position.line], position.character)

    def changed(self, text: str, change: types.TextDocumentContentChangeEvent) -> str:
        if not isinstance(change, types.TextDocumentContentChangePartial):
            return change.text
        start, end = sorted(self.offset(text, at) for at in (change.range.start, change.range.end))
        return text[:start] + change.text + text[end:]
