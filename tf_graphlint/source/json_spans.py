"""Where values lie in JSON text, which `json` alone does not tell."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

_FILLER = re.compile(r"[ \t\r\n,:]*")
_DECODER = json.JSONDecoder()


class Extent(NamedTuple):
    start: int
    end: int


def items(text: str, start: int) -> Iterator[Extent]:
    """The values of the valid array that opens at `start`; for an object, keys and values in turn."""
    offset = skip_filler(text, start + 1)
    while text[offset] not in "]}":
        end = _DECODER.raw_decode(text, offset)[1]
        yield Extent(offset, end)
        offset = skip_filler(text, end)


def members(text: str, start: int) -> dict[str, Extent]:
    """The values of the valid object that opens at `start`. The last of equal keys wins, as in `json`."""
    parts = items(text, start)
    return {json.loads(text[key.start : key.end]): value for key, value in zip(parts, parts, strict=True)}


def skip_filler(text: str, offset: int) -> int:
    filler = _FILLER.match(text, offset)
    return filler.end() if filler else offset
