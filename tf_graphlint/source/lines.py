"""Lines as Python counts them: LF, CRLF and CR end one, while a form feed or U+2028 does not."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


class Splice(NamedTuple):
    start: int
    end: int
    content: str


def normalise(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def split_lines(text: str) -> list[str]:
    """Each line with its end."""
    return _LINE.findall(text)


def line_starts(normalised: str) -> list[int]:
    """The offset of each line, and then one past the end of the text."""
    return list(accumulate([len(line) + 1 for line in normalised.split("\n")], initial=0))


def blank(text: str) -> str:
    """Spaces in place of everything but line feeds."""
    return "\n".join(" " * len(line) for line in text.split("\n"))


def apply_splices(text: str, splices: Sequence[Splice]) -> str:
    """The splices are in order and do not overlap."""
    pieces, kept_from = [], 0
    for start, end, content in splices:
        pieces += [text[kept_from:start], content]
        kept_from = end
    return "".join([*pieces, text[kept_from:]])


def line_end_of(saved: str) -> str:
    """The commonest one."""
    pairs = saved.count("\r\n")
    counts = {"\n": saved.count("\n") - pairs, "\r\n": pairs, "\r": saved.count("\r") - pairs}
    return max(counts, key=counts.__getitem__)


def in_saved_form(saved: str, splices: Sequence[Splice]) -> list[Splice]:
    """Turn splices on `normalise(saved)` into splices on `saved`, with its commonest line end."""
    if "\r" not in saved:
        return list(splices)
    pairs = [match.start() - count for count, match in enumerate(re.finditer("\r\n", saved))]
    line_end = line_end_of(saved)
    converted = []
    for start, end, content in _join_adjacent(splices):
        start, end = start + bisect_left(pairs, start), end + bisect_left(pairs, end)
        content = content.replace("\n", line_end)
        # A CR and an LF that an edit brings together must not read as one line end.
        if saved[start - 1 : start] == "\r" and (content or saved[end : end + 1]).startswith("\n"):
            content = "\r" + content
        if content.endswith("\r") and saved[end : end + 1] == "\n":
            content += "\r"
        converted.append(Splice(start, end, content))
    return converted


def _join_adjacent(splices: Sequence[Splice]) -> list[Splice]:
    joined: list[Splice] = []
    for splice in splices:
        if joined and joined[-1].end == splice.start:
            joined[-1] = Splice(joined[-1].start, splice.end, joined[-1].content + splice.content)
        else:
            joined.append(splice)
    return joined
