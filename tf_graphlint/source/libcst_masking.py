"""A script that replaces new syntax by old syntax of the same length and lines.

It reads the text as JSON, and prints the masked text or else the offset of a syntax error.
`newer_syntax` runs it in a process that may crash.
"""

from __future__ import annotations

import ast
import json
import re
import sys

import libcst as cst
from libcst.metadata import CodePosition, MetadataWrapper, PositionProvider

_EXIT_TOO_DEEP = 3


class Masker(cst.CSTVisitor):
    def __init__(self, text: str, module: cst.Module) -> None:
        self.text = text
        self.masked = list(text)
        self.ranges = MetadataWrapper(module, unsafe_skip_copy=True).resolve(PositionProvider)
        self.printed_starts = _line_starts(module.code)
        self.true_offsets = _align(module.code, _with_f_strings(text))

    def on_visit(self, node: cst.CSTNode) -> bool:
        # By name, because older releases of LibCST lack the newest classes.
        kind = type(node).__name__
        if isinstance(node, cst.FormattedString | cst.ConcatenatedString):
            self._mask_string(*self._extent(node))
            return False
        if isinstance(node, cst.TypeAlias):
            self._mask_as_unknown(*self._extent(node))
            return False
        if isinstance(node, cst.TypeParameters):
            self._mask_as_space(self._extent(node.lbracket)[0], self._extent(node.rbracket)[1])
            return False
        if isinstance(node, cst.ExceptHandler | cst.ExceptStarHandler):
            self._mask_bare_exception_tuple(node.type)
        elif kind in ("LazyImport", "LazyImportFrom"):
            self._mask_lazy(*self._extent(node))
        elif isinstance(node, cst.ListComp | cst.SetComp | cst.GeneratorExp):
            self._mask_unpacking(node.elt)
        elif kind == "StarredDictComp":
            self._mask_as_unknown(*self._extent(node))
            return False
        return True

    def _extent(self, node: cst.CSTNode) -> tuple[int, int]:
        def printed(position: CodePosition) -> int:
            return self.printed_starts[position.line - 1] + position.column

        place = self.ranges[node]
        return self.true_offsets[printed(place.start)], self.true_offsets[printed(place.end) - 1] + 1

    def _mask_string(self, start: int, end: int) -> None:
        try:
            ast.parse(f"({self.text[start:end]})")
        except SyntaxError:
            self._mask_as_unknown(start, end)

    def _mask_as_unknown(self, start: int, end: int) -> None:
        """A call of an unbound name: the analysis knows nothing of its value, and it may span lines."""
        self._mask_as_space(start, end, continued=False)
        self.masked[start : start + 2] = "_(" if self.text[start + 1] != "\n" else "(\n"
        self.masked[end - 1] = ")"

    def _mask_as_space(self, start: int, end: int, *, continued: bool = True) -> None:
        for index in range(start, end):
            if self.text[index] != "\n":
                self.masked[index] = "\\" if continued and self.text[index + 1 : index + 2] == "\n" else " "

    def _mask_bare_exception_tuple(self, caught: cst.BaseExpression | None) -> None:
        if not isinstance(caught, cst.Tuple) or caught.lpar:
            return
        # `A| B` keeps both names where they were, and needs no room for brackets.
        for element in caught.elements:
            if isinstance(element.comma, cst.Comma):
                comma = self.text.index(",", self._extent(element.value)[1])
                self.masked[comma] = " " if element is caught.elements[-1] else "|"

    def _mask_lazy(self, start: int, end: int) -> None:
        # The keyword moves left, because a space in its place would be indentation.
        if keywords := re.match(r"lazy\s+(import|from)", self.text[start:end].partition("\n")[0]):
            self.masked[start : start + keywords.end()] = keywords[1].ljust(keywords.end())

    def _mask_unpacking(self, element: cst.CSTNode) -> None:
        if isinstance(element, cst.StarredElement):
            start, end = self._extent(element)
            self._mask_as_space(start, end, continued=False)
            self.masked[start] = "_"


def _with_f_strings(text: str) -> str:
    """LibCST fails on two t-strings in a row. An f-string has the same extent."""
    return re.sub(r"""(?i)\b(r?)t(?=r?["'])""", r"\1f", text)


def _line_starts(text: str) -> list[int]:
    return [0, *(match.end() for match in re.finditer("\n", text))]


def _align(printed: str, text: str) -> list[int]:
    """For each character that LibCST prints, its offset in the text. LibCST drops some whitespace."""
    offsets, offset = [], 0
    for character in printed:
        if not character.isspace():
            offset = text.index(character, offset) + 1
        offsets.append(max(offset - 1, 0))
    return offsets


def mask(text: str) -> str | int:
    try:
        module = cst.parse_module(_with_f_strings(text))
    except cst.ParserSyntaxError as error:
        starts = _line_starts(text)
        return min(starts[min(error.raw_line, len(starts)) - 1] + error.raw_column, len(text))
    except (cst.CSTValidationError, cst.CSTLogicError):
        return 0
    masker = Masker(text, module)
    module.visit(masker)
    return "".join(masker.masked)


if __name__ == "__main__":
    sys.setrecursionlimit(5000)
    try:
        print(json.dumps(mask(json.load(sys.stdin))))
    except RecursionError:
        sys.exit(_EXIT_TOO_DEEP)
