"""The one view of a Python file or a notebook that the other layers use."""

from __future__ import annotations

import ast
import os
import stat
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from tf_graphlint.findings import Edit, Span
from tf_graphlint.source import limits
from tf_graphlint.source.encoding import encode
from tf_graphlint.source.errors import SourceError, describe
from tf_graphlint.source.identity import real_path
from tf_graphlint.source.lines import Splice, line_end_of, line_starts, normalise
from tf_graphlint.source.notebook import Notebook
from tf_graphlint.source.parsing import Parsed, parse
from tf_graphlint.source.script import Script


class Position(NamedTuple):
    """A place as users count it: from 1, in code points, and within the cell if there is one."""

    row: int
    column: int
    cell: int | None = None


class SourceFile:
    """Immutable. `text` is what spans index: decoded, with line feeds, and with magics masked."""

    def __init__(self, path: str, saved: Script | Notebook) -> None:
        self.path = os.path.abspath(path)
        self.text = saved.text
        self.is_notebook = isinstance(saved, Notebook)
        self._saved = saved

    def __reduce__(self) -> tuple[type[SourceFile], tuple[str, Script | Notebook]]:
        """Without the tree, which is quicker to parse again than to send to a worker."""
        return SourceFile, (self.path, self._saved)

    @classmethod
    def read(cls, path: str) -> SourceFile:
        return cls.from_bytes(path, read_bytes(path))

    @classmethod
    def from_bytes(cls, path: str, data: bytes) -> SourceFile:
        _check_size(path, len(data))
        return cls(path, Notebook.from_bytes(data) if is_notebook(path) else Script.from_bytes(data))

    @classmethod
    def from_text(cls, path: str, text: str) -> SourceFile:
        """For a notebook, the text is its JSON."""
        if is_notebook(path):
            return cls.from_bytes(path, encode(text, "utf-8"))
        _check_size(path, len(text))
        return cls(path, Script.from_text(text))

    @classmethod
    def empty(cls, path: str) -> SourceFile:
        """What a report shows for a file that could not be read."""
        return cls(path, Script.from_text(""))

    def named(self, path: str) -> SourceFile:
        """The same file under another of its names."""
        return SourceFile(path, self._saved)

    @cached_property
    def identity(self) -> str:
        """The same for all the names of a file."""
        return real_path(self.path)

    @property
    def tree(self) -> ast.Module:
        """Raises `SourceError` if a Python file does not parse. A notebook lacks only its broken cells."""
        if isinstance(self._parsed, SourceError):
            raise self._parsed.with_traceback(None)
        return self._parsed.tree

    @property
    def syntax_errors(self) -> list[SourceError]:
        """At most one for a Python file, and one for each broken cell of a notebook."""
        if isinstance(self._saved, Notebook):
            return [
                type(cell.error)(cell.error.message, cell.error.advice, start + cell.error.offset)
                for cell, start in zip(self._saved.cells, self._saved.starts, strict=False)
                if cell.error
            ]
        return [self._parsed] if isinstance(self._parsed, SourceError) else []

    @cached_property
    def shown_text(self) -> str:
        """`text` as the user wrote it, without the masks."""
        if isinstance(self._saved, Notebook):
            return "".join(f"{normalise(cell.source)}\n" for cell in self._saved.cells)
        return self.text

    @cached_property
    def masked_text(self) -> str:
        """The lines that the tree lacks: a notebook's magics and broken cells."""
        lines = zip(self.shown_text.split("\n"), self.text.split("\n"), strict=False)
        # The statement after `%time` is kept, so only a line whose end differs is left out.
        return "\n".join(shown for shown, kept in lines if shown.split()[-1:] != kept.split()[-1:])

    def span(self, node: ast.AST) -> Span:
        """Of any node that has a position."""
        place = vars(node)
        start = self._offset(place["lineno"], place["col_offset"])
        return Span(self.path, start, self._offset(place["end_lineno"], place["end_col_offset"]))

    def segment(self, node: ast.AST) -> str:
        _, start, end = self.span(node)
        return self.text[start:end]

    def position(self, offset: int) -> Position:
        row = self._row(offset)
        column = offset - self._line_starts[row - 1] + 1
        if not isinstance(self._saved, Notebook) or not self._saved.cells:
            return Position(row, column)
        index = self._saved.index_at(offset)
        first_row = self._row(self._saved.starts[index])
        return Position(row - first_row + 1, column, self._saved.cells[index].number)

    def positions(self, span: Span) -> tuple[Position, Position]:
        """The start and the end. In a notebook, both lie in the cell of the start."""
        end = span.end
        if self.is_notebook and end > span.start and end in (self.cell_start(end), len(self.text)):
            end -= 1
        return self.position(span.start), self.position(end)

    def saved_row(self, offset: int) -> int:
        """The line of the file on disk, which for a notebook is a line of JSON."""
        row, _, cell = self.position(offset)
        return self._saved.saved_row(cell, row) if isinstance(self._saved, Notebook) and cell else row

    def cell_start(self, offset: int) -> int:
        return self._saved.starts[self._saved.index_at(offset)] if isinstance(self._saved, Notebook) else 0

    @property
    def cell_spans(self) -> list[Span]:
        """Each code cell, or the whole of a Python file."""
        if not isinstance(self._saved, Notebook):
            return [Span(self.path, 0, len(self.text))]
        cells = zip(self._saved.cells, self._saved.starts, strict=False)
        return [Span(self.path, start, start + len(cell.text)) for cell, start in cells]

    def line_span(self, offset: int) -> Span:
        """The line that holds an offset, without its line feed."""
        row = self._row(offset)
        return Span(self.path, self._line_starts[row - 1], self._line_starts[row] - 1)

    def as_saved(self, edit: Edit) -> str:
        """Its content, with the line end that the file or the cell has."""
        saved = self._saved
        if isinstance(saved, Notebook):
            return edit.content.replace(
                "\n", line_end_of(saved.cells[saved.index_at(edit.span.start)].source)
            )
        return edit.content.replace("\n", self._line_end)

    @cached_property
    def _line_end(self) -> str:
        return line_end_of(self._saved.data.decode("latin-1"))

    def edited(self, edits: Iterable[Edit]) -> SourceFile:
        """Insertions at one offset keep their order, and come before a replacement that starts there."""
        splices = self._in_order(edits)
        return SourceFile(self.path, self._saved.spliced(splices)) if splices else self

    def check_edits(self, edits: Iterable[Edit]) -> None:
        """Raises what `edited` would, at a cost that does not grow with the file."""
        self._saved.check(self._in_order(edits))

    def to_bytes(self) -> bytes:
        return self._saved.data

    def _in_order(self, edits: Iterable[Edit]) -> list[Splice]:
        splices = [Splice(span.start, span.end, content) for span, content in edits]
        splices.sort(key=lambda splice: (splice.start, splice.end))
        reached = 0
        for start, end, _ in splices:
            if not reached <= start <= end <= len(self.text):
                raise SourceError("the edits overlap, or lie outside the file")
            reached = end
        return splices

    @cached_property
    def _line_starts(self) -> list[int]:
        return line_starts(self.text)

    def _row(self, offset: int) -> int:
        return min(bisect_right(self._line_starts, offset), len(self._line_starts) - 1)

    @cached_property
    def _parsed(self) -> Parsed | SourceError:
        if isinstance(self._saved, Notebook):
            cells = zip(self._saved.cells, self._saved.starts, strict=False)
            parts = [cell.parse(self._row(start)) for cell, start in cells]
            module = ast.Module([statement for part in parts for statement in part.tree.body], [])
            return Parsed(module, "".join(f"{part.text}\n" for part in parts))
        try:
            return parse(self.text)
        except SourceError as error:
            return error

    def _offset(self, row: int, utf8_column: int) -> int:
        start = self._line_starts[row - 1]
        if self.text.isascii():  # a flag of the string, so it costs nothing
            return start + utf8_column
        parsed = self._parsed.text if isinstance(self._parsed, Parsed) else self.text
        before = parsed[start : start + utf8_column].encode()[:utf8_column]
        return start + len(before.decode(errors="ignore"))


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def read_bytes(path: str, limit: int | None = None) -> bytes:
    """Refuses a file past the size limit before reading it, and a pipe, which could block for ever."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise SourceError("the path is not a regular file")
        _check_size(path, status.st_size, limit)
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        reason = (
            "it is a broken link" if os.path.islink(path) and not os.path.exists(path) else describe(error)
        )
        raise SourceError(f"the file cannot be read: {reason}") from None


def _check_size(path: str, size: int, limit: int | None = None) -> None:
    usual = limits.MAX_NOTEBOOK_SIZE if is_notebook(path) else limits.MAX_CODE_SIZE
    limits.check_size("the file", size, limit or usual)
