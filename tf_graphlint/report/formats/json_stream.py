"""JSON in pieces. Findings that share a fix each repeat it, so a report may not fit in memory."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import NamedTuple


class Rendered(NamedTuple):
    """A value that is written many times, and so is turned into text once."""

    text: str

    @classmethod
    def of(cls, value: object) -> Rendered:
        return cls(json.dumps(value, indent=2))


def dump(value: object) -> Iterator[str]:
    """ASCII, so that no terminal or reader can misread it. An iterator is written as an array."""
    yield from _pieces(value, "\n")
    yield "\n"


def _pieces(value: object, new_line: str) -> Iterator[str]:
    if isinstance(value, Rendered):
        yield value.text.replace("\n", new_line)
    elif isinstance(value, dict):
        yield from _joined("{}", ((f"{json.dumps(key)}: ", each) for key, each in value.items()), new_line)
    elif isinstance(value, list | Iterator):
        yield from _joined("[]", (("", each) for each in value), new_line)
    else:
        yield json.dumps(value)


def _joined(brackets: str, parts: Iterator[tuple[str, object]], new_line: str) -> Iterator[str]:
    before = brackets[0]
    for label, value in parts:
        yield f"{before}{new_line}  {label}"
        yield from _pieces(value, f"{new_line}  ")
        before = ","
    yield f"{new_line}{brackets[1]}" if before == "," else brackets
