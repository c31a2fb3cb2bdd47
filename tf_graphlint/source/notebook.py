"""A Jupyter notebook as one program, and edits that change only the JSON strings they must."""

from __future__ import annotations

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

from tf_graphlint.source import json_spans, limits
from tf_graphlint.source.cell_json import respell_source
from tf_graphlint.source.cells import Cell, read_cell
from tf_graphlint.source.encoding import decode, encode, split_bom
from tf_graphlint.source.errors import SourceError
from tf_graphlint.source.lines import Splice, apply_splices, in_saved_form, line_starts, normalise
from tf_graphlint.source.parsing import find_conflict

_RESTORE = "restore the notebook from version control, or exclude it"


@dataclass(frozen=True)
class Notebook:
    data: bytes
    cells: tuple[Cell, ...]
    """The code cells. A notebook in another language has none."""

    @classmethod
    def from_bytes(cls, data: bytes) -> Notebook:
        return cls(data, tuple(read_cell(number, source) for number, source in python_sources(data).items()))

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
        bom, body = split_bom(self.data)
        saved = body.decode()
        cells, changes = list(self.cells), []
        for index, local in self._by_cell(splices).items():
            old = cells[index]
            source = apply_splices(old.source, in_saved_form(old.source, _without_overhang(old, local)))
            cells[index] = read_cell(old.number, source)
            start, end = self._source_extents[old.number]
            changes.append(Splice(start, end, respell_source(saved, start, end, source)))
        return Notebook(bom + encode(apply_splices(saved, changes), "utf-8"), tuple(cells))

    def saved_row(self, number: int, row: int) -> int:
        """The line of the JSON file that holds a row of a cell, for tools that know no cells."""
        offsets, rows_ended = self._strings[number]
        return bisect_right(self._saved[1], offsets[min(bisect_left(rows_ended, row), len(offsets) - 1)])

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
    def _saved(self) -> tuple[str, list[int]]:
        saved = split_bom(self.data)[1].decode()
        return saved, line_starts(re.sub(r"\r(?!\n)", "\n", saved))

    @cached_property
    def _strings(self) -> dict[int, tuple[list[int], list[int]]]:
        """For each cell: where the JSON strings of its source start, and how many rows end up to each."""
        saved, strings = self._saved[0], {}
        for number, extent in self._source_extents.items():
            parts = list(json_spans.items(saved, extent.start)) if saved[extent.start] == "[" else []
            counts = (normalise(json.loads(saved[start:end])).count("\n") for start, end in parts)
            strings[number] = ([start for start, _ in parts] or [extent.start], list(accumulate(counts)))
        return strings

    @cached_property
    def _source_extents(self) -> dict[int, json_spans.Extent]:
        saved = self._saved[0]
        listed = json_spans.members(saved, json_spans.skip_filler(saved, 0))["cells"]
        extents = list(json_spans.items(saved, listed.start))
        return {
            cell.number: json_spans.members(saved, extents[cell.number - 1].start)["source"]
            for cell in self.cells
        }


def python_sources(data: bytes) -> dict[int, str]:
    """The source of each code cell by its number, without the cost of parsing it."""
    document = _load(decode(split_bom(data)[1]))
    sources = _code_sources(document["cells"]) if _is_python(document.get("metadata")) else {}
    limits.check_size("the notebook's code", sum(map(len, sources.values())), limits.MAX_CODE_SIZE)
    return sources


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


def _load(saved: str) -> dict[str, Any]:
    if not saved.strip():
        raise SourceError("the notebook is empty", _RESTORE)
    try:
        document = json.loads(saved)
    except RecursionError:
        raise limits.too_deep() from None
    except ValueError as error:
        if conflict := find_conflict(normalise(saved)):
            raise SourceError(conflict.message, conflict.advice) from None
        if saved.startswith("version https://git-lfs"):
            raise SourceError("the notebook is a Git LFS pointer", "run `git lfs pull`") from None
        raise SourceError(f"the notebook is not valid JSON: {error}", _RESTORE) from None
    if isinstance(document, dict) and "worksheets" in document:
        raise SourceError(
            "the notebook is in format 3, and only format 4 is read",
            "convert it with `jupyter nbconvert --to notebook --inplace`",
        )
    if not isinstance(document, dict) or not isinstance(document.get("cells"), list):
        raise SourceError("the file is JSON, but has no list of `cells`", _RESTORE)
    return document


def _is_python(metadata: object) -> bool:
    """Colab's notebooks name no language."""
    language = _lookup(metadata, "kernelspec", "language") or _lookup(metadata, "language_info", "name")
    return not language or "python" in str(language).lower()


def _code_sources(cells: list[object]) -> dict[int, str]:
    sources = {}
    for number, cell in enumerate(cells, 1):
        if not isinstance(cell, dict) or cell.get("cell_type") not in ("code", "markdown", "raw", "heading"):
            raise SourceError(f"cell {number} has no valid `cell_type`", _RESTORE)
        language = _lookup(cell, "metadata", "vscode", "languageId") or "python"
        source = cell.get("source")
        if cell["cell_type"] != "code" or language != "python" or source is None:
            continue
        lines = source if isinstance(source, list) else [source]
        if not all(isinstance(line, str) for line in lines):
            raise SourceError(f"the `source` of cell {number} is not text", _RESTORE)
        sources[number] = "".join(lines)
    return sources


def _lookup(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
