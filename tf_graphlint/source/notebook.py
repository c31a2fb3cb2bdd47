"""A Jupyter notebook as one program, and edits that change only the JSON strings they must."""

from __future__ import annotations

import json
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

from tf_graphlint.source.cell_json import respell_source
from tf_graphlint.source.cells import Cell, read_cell
from tf_graphlint.source.encoding import encode
from tf_graphlint.source.errors import SourceError
from tf_graphlint.source.json_spans import outline
from tf_graphlint.source.lines import Splice, apply_splices, in_saved_form, normalise
from tf_graphlint.source.notebook_json import around, python_sources


@dataclass(frozen=True)
class Notebook:
    parts: tuple[bytes, ...]
    """The file, cut before and after the source of each cell, so that edited copies share the outputs."""
    cells: tuple[Cell, ...]
    """The code cells. A notebook in another language has none."""

    @classmethod
    def from_bytes(cls, data: bytes) -> Notebook:
        sources = python_sources(data)
        places = [source.place for source in sources]
        gaps = around(data, places)
        parts = [part for start, end, _ in places for part in (next(gaps), data[start:end])]
        return cls((*parts, *gaps), tuple(read_cell(number, text) for number, text, _ in sources))

    @property
    def data(self) -> bytes:
        return b"".join(self.parts)

    @cached_property
    def text(self) -> str:
        """Each cell and a line feed."""
        return "".join(f"{cell.text}\n" for cell in self.cells)

    @cached_property
    def starts(self) -> list[int]:
        starts = [0]
        for cell in self.cells[:-1]:
            starts.append(starts[-1] + len(cell.text) + 1)
        return starts

    def index_at(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def check(self, splices: Sequence[Splice]) -> None:
        self._by_cell(splices)

    def spliced(self, splices: Sequence[Splice]) -> Notebook:
        parts, cells = list(self.parts), list(self.cells)
        for index, local in self._by_cell(splices).items():
            old = cells[index]
            source = apply_splices(old.source, in_saved_form(old.source, _without_overhang(old, local)))
            cells[index] = read_cell(old.number, source)
            parts[2 * index + 1] = encode(respell_source(parts[2 * index + 1].decode(), source), "utf-8")
        return Notebook(tuple(parts), tuple(cells))

    def saved_row(self, number: int, row: int) -> int:
        """The line of the JSON file that holds a row of a cell, for tools that know no cells."""
        lines, rows_ended = self._strings[number]
        return lines[min(bisect_left(rows_ended, row), len(lines) - 1)]

    def _by_cell(self, splices: Sequence[Splice]) -> dict[int, list[Splice]]:
        if not self.cells:
            raise SourceError("the notebook has no code cell to edit")
        by_cell: dict[int, list[Splice]] = {}
        for splice in splices:
            index = self.index_at(splice.start)
            by_cell.setdefault(index, []).append(self._within_cell(splice, index))
        return by_cell

    def _within_cell(self, splice: Splice, index: int) -> Splice:
        cell = self.cells[index]
        start, end = splice.start - self.starts[index], splice.end - self.starts[index]
        if end > len(cell.text) + 1:
            raise SourceError("the edit crosses from one cell into the next")
        if any(start < mask_end and mask_start < end for mask_start, mask_end in cell.masks):
            raise SourceError("the edit would change a magic, or a cell that is not Python")
        if not cell.takes_lines and "\n" in splice.content:
            raise SourceError("the edit would add lines to a cell that is indented or not Python")
        return Splice(start, end, splice.content)

    @cached_property
    def _strings(self) -> dict[int, tuple[list[int], list[int]]]:
        """For each cell: the line of each JSON string of its source, and how many rows end up to each."""
        strings, line = {}, 1
        for cell, before, saved in zip(self.cells, self.parts[::2], self.parts[1::2], strict=False):
            line += _line_ends(before)
            whole = outline(saved, depth=1)
            parts = whole.parts or [whole]
            gaps = (saved[one.start : other.start] for one, other in pairwise([whole, *parts]))
            counts = (normalise(json.loads(saved[start:end])).count("\n") for start, end, _ in whole.parts)
            lines = [line + count for count in accumulate(map(_line_ends, gaps))]
            strings[cell.number] = (lines, list(accumulate(counts)))
            line += _line_ends(saved)
        return strings


def _line_ends(saved: bytes) -> int:
    return saved.count(b"\n") + saved.count(b"\r") - saved.count(b"\r\n")


def _without_overhang(cell: Cell, splices: list[Splice]) -> list[Splice]:
    """The line feed after a cell is not in the notebook, but an edit of the last line may include it."""
    size = len(cell.text)
    if splices[-1].end <= size:
        return splices
    first = next(index for index, splice in enumerate(splices) if splice.end > size)
    # Take in the neighbours, and the line feed before them: it may now be the one that ends the cell.
    while first and splices[first - 1].end >= splices[first].start - 1:
        first -= 1
    start = max(splices[first].start - 1, 0)
    tail = [Splice(begin - start, end - start, content) for begin, end, content in splices[first:]]
    content = apply_splices(f"{normalise(cell.source)}\n"[start:], tail)
    return [*splices[:first], Splice(start, size, content.removesuffix("\n"))]
