"""Between spans of analysed text and places in the editor."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher

from lsprotocol import types
from pygls.uris import from_fs_path

from tf_graphlint.findings import Span
from tf_graphlint.server.documents import Buffer, Document
from tf_graphlint.server.positions import Encoding
from tf_graphlint.source import Position, SourceFile
from tf_graphlint.source.lines import line_end_of, split_lines

_BOM = "\ufeff"


@dataclass(frozen=True)
class Places:
    documents: Mapping[str, Document]
    encoding: Encoding

    def location(self, source: SourceFile, span: Span) -> types.Location:
        start, end = source.positions(span)
        buffer = self._buffer(source, start.cell)
        if buffer is None and source.is_notebook:
            # Only an open notebook has addresses for its cells.
            row = types.Position(source.saved_row(span.start) - 1, 0)
            return types.Location(_uri_of(source), types.Range(row, row))
        first_row = source.line_span(span.start).start
        last_row = source.line_span(span.end if end == source.position(span.end) else span.end - 1).start
        ends = (self._position(source, buffer, *at) for at in ((first_row, start), (last_row, end)))
        return types.Location(buffer.uri if buffer else _uri_of(source), types.Range(*ends))

    def offset(self, source: SourceFile, uri: str, position: types.Position) -> int | None:
        """None in a cell that is not Python."""
        for cell in source.cell_spans:
            buffer = self._buffer(source, source.position(cell.start).cell)
            if buffer and buffer.uri == uri:
                mark = _BOM if _has_mark(source, buffer) else ""
                within = self.encoding.offset(mark + source.shown_text[cell.start : cell.end], position)
                return cell.start + max(within - len(mark), 0)
        return None

    def label(self, source: SourceFile, span: Span) -> str:
        """Short, for a lens or a link. An editor may leave out cells, so their numbers are not shown."""
        name = os.path.basename(source.path)
        return name if source.is_notebook else f"{name}:{source.position(span.start).row}"

    def edits(self, before: SourceFile, after: SourceFile) -> Iterator[types.TextDocumentEdit]:
        """Of whole lines, for each buffer that differs. They name the version that they were made for."""
        for old, new in zip(before.cell_spans, after.cell_spans, strict=True):
            buffer = self._buffer(before, before.position(old.start).cell)
            texts = before.shown_text[old.start : old.end], after.shown_text[new.start : new.end]
            if texts[0] != texts[1]:
                target = types.OptionalVersionedTextDocumentIdentifier(
                    uri=buffer.uri if buffer else _uri_of(before), version=buffer.version if buffer else None
                )
                yield types.TextDocumentEdit(target, list(self._line_edits(before, buffer, *texts)))

    def _line_edits(
        self, source: SourceFile, buffer: Buffer | None, old_text: str, new_text: str
    ) -> Iterator[types.TextEdit]:
        old, new = split_lines(old_text), split_lines(new_text)
        line_end = line_end_of(buffer.text if buffer else source.to_bytes().decode("latin-1"))

        def start_of(row: int) -> types.Position:
            if old and row == len(old) and not old[-1].endswith("\n"):
                return types.Position(
                    row - 1, self._margin(source, buffer, row - 1) + self.encoding.width(old[-1])
                )
            return types.Position(row, self._margin(source, buffer, row))

        for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
            if kind != "equal":
                content = "".join(new[new_start:new_end]).replace("\n", line_end)
                yield types.TextEdit(types.Range(start_of(old_start), start_of(old_end)), content)

    def _position(
        self, source: SourceFile, buffer: Buffer | None, line_start: int, position: Position
    ) -> types.Position:
        before = source.shown_text[line_start : line_start + position.column - 1]
        row = position.row - 1
        return types.Position(row, self._margin(source, buffer, row) + self.encoding.width(before))

    def _margin(self, source: SourceFile, buffer: Buffer | None, row: int) -> int:
        return self.encoding.width(_BOM) if row == 0 and buffer and _has_mark(source, buffer) else 0

    def _buffer(self, source: SourceFile, cell: int | None) -> Buffer | None:
        document = self.documents.get(source.path)
        return document.buffers[(cell or 1) - 1] if document and document.buffers else None


def _has_mark(source: SourceFile, buffer: Buffer) -> bool:
    """Whether the client counts a byte-order mark that the analysed text lacks."""
    return not source.is_notebook and buffer.text.startswith(_BOM)


def _uri_of(source: SourceFile) -> str:
    return from_fs_path(source.path) or source.path
