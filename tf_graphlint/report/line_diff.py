"""A unified diff of lines, in time that grows with the file and not with its square."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher


def hunks(old: Sequence[bytes], new: Sequence[bytes]) -> Iterator[bytes]:
    """Each line of the diff, with the end that it had."""
    for group in _AnchoredMatcher(old, new).get_grouped_opcodes():
        yield b"@@ -%s +%s @@\n" % (_range(group[0][1], group[-1][2]), _range(group[0][3], group[-1][4]))
        for kind, old_start, old_end, new_start, new_end in group:
            yield from ((b" " if kind == "equal" else b"-") + line for line in old[old_start:old_end])
            if kind != "equal":
                yield from (b"+" + line for line in new[new_start:new_end])


def _range(start: int, end: int) -> bytes:
    return b"%d,%d" % (start + (end > start), end - start)


class _AnchoredMatcher(SequenceMatcher[bytes]):
    """Pairs the lines that are unique on both sides, and leaves `difflib` only the stretches between."""

    def __init__(self, old: Sequence[bytes], new: Sequence[bytes]) -> None:
        super().__init__(None, old, new)
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        old_start = new_start = 0
        ends = (len(self._old), len(self._new))
        for old_end, new_end in [*_anchors(self._old, self._new), ends]:
            # Each stretch includes the anchor that opens it.
            stretch = SequenceMatcher(None, self._old[old_start:old_end], self._new[new_start:new_end])
            for a, b, size in stretch.get_matching_blocks()[:-1]:
                block = Match(old_start + a, new_start + b, size)
                if blocks and (blocks[-1].a + blocks[-1].size, blocks[-1].b + blocks[-1].size) == block[:2]:
                    last = blocks.pop()
                    block = last._replace(size=last.size + size)
                blocks.append(block)
            old_start, new_start = old_end, new_end
        return [*blocks, Match(*ends, 0)]


def _anchors(old: Sequence[bytes], new: Sequence[bytes]) -> list[tuple[int, int]]:
    """Pairs of rows that ascend on both sides. Fixes seldom move a line, and a moved one is dropped."""
    in_old, in_new = Counter(old), Counter(new)
    new_row = {line: row for row, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    anchors: list[tuple[int, int]] = []
    for old_row, line in enumerate(old):
        if line in new_row:
            del anchors[bisect_left(anchors, new_row[line], key=lambda anchor: anchor[1]) :]
            anchors.append((old_row, new_row[line]))
    return anchors
