"""Where values lie in JSON, which `json` does not tell. No value is built, so size costs no memory."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

STRING = r'"(?:[^"\\]++|\\.)*+"'
_SCALAR = re.compile(rf"{STRING}|[\w.+-]+".encode())
_FILLER = re.compile(rb"(?:\A\xef\xbb\xbf)?[ \t\r\n,:]*")
_NEXT_BRACKET = re.compile(rf"(?:{STRING}|[\w \t\r\n,:.+-]++)*+[\[\]{{}}]".encode())


class Outline(NamedTuple):
    start: int
    end: int
    parts: Sequence[Outline] = ()
    """The values of an array. For an object, its keys and values in turn."""

    def members(self, data: bytes) -> dict[str, Outline]:
        """Of an object. The last of equal keys wins, as in `json`."""
        parts = self.parts if data.startswith(b"{", self.start) else ()
        pairs = zip(parts[::2], parts[1::2], strict=True)
        return {str(json.loads(data[key.start : key.end])): value for key, value in pairs}


def outline(data: bytes, depth: int, offset: int = 0) -> Outline:
    """The next value, with its parts down to a depth. Raises `ValueError` where there is none."""
    start = _past(_FILLER, data, offset)
    if not data.startswith((b"[", b"{"), start):
        return Outline(start, _past(_SCALAR, data, start))
    end, unclosed, parts = start + 1, 1, []
    while depth and not data.startswith((b"]", b"}"), _past(_FILLER, data, end)):
        parts.append(outline(data, depth - 1, end))
        end = parts[-1].end
    while unclosed:
        end = _past(_NEXT_BRACKET, data, end)
        unclosed += 1 if data[end - 1] in b"[{" else -1
    return Outline(start, end, parts)


def _past(pattern: re.Pattern[bytes], data: bytes, offset: int) -> int:
    if match := pattern.match(data, offset):
        return match.end()
    raise ValueError(f"there is no value after byte {offset}")
