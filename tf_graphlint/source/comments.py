"""Comments and line breaks, found without `tokenize`, which stops at broken code and at newer syntax."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

_TOKEN = re.compile(
    r'''"""(?:[^"\\]|\\.|"(?!""))*+""" | \'\'\'(?:[^'\\]|\\.|'(?!''))*+\'\'\'
    | "(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+' | \#[^\n]* | \\\n | [][(){}\n]''',
    re.VERBOSE | re.DOTALL,
)


class Mark(NamedTuple):
    kind: Literal["comment", "break", "end"]
    """A `break` is a line feed in brackets. An `end` closes a logical line. A comment fits before both."""
    start: int
    end: int


def scan(text: str, start: int, end: int) -> Iterator[Mark]:
    """From the start of a logical line. The last mark is an empty `end`."""
    depth = 0
    for token in _TOKEN.finditer(text, start, end):
        first = text[token.start()]
        if first in "([{":
            depth += 1
        elif first in ")]}":
            depth = max(depth - 1, 0)
        elif first == "#":
            yield Mark("comment", *token.span())
        elif first == "\n":
            yield Mark("break" if depth else "end", *token.span())
    yield Mark("end", end, end)
