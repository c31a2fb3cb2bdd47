"""What the editor has open. Each state of a document is immutable, so the worker can read it at leisure."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple
from urllib.parse import unquote

from lsprotocol import types
from pygls.uris import to_fs_path

from tf_graphlint.server.positions import Encoding
from tf_graphlint.source import SourceFile
from tf_graphlint.source.file import is_notebook


class Buffer(NamedTuple):
    """The text of a file, or of a cell."""

    uri: str
    version: int
    text: str
    is_python: bool = True


@dataclass(frozen=True, eq=False)
class Document:
    uri: str
    path: str
    buffers: tuple[Buffer, ...]
    """In a notebook, the buffer at index 0 is cell 1 of its source."""

    def source(self) -> SourceFile:
        """Raises `SourceError`."""
        return SourceFile.from_text(self.path, self.text)

    @property
    def text(self) -> str:
        if not is_notebook(self.path):
            return self.buffers[0].text
        cells = [
            {"cell_type": "code" if cell.is_python else "raw", "source": cell.text} for cell in self.buffers
        ]
        return json.dumps({"cells": cells}, ensure_ascii=False)


class OpenDocuments:
    def __init__(self) -> None:
        self.encoding = Encoding()
        self.home = os.getcwd()
        """The folder in which documents that have no file are taken to be."""
        self._by_uri: dict[str, Document] = {}

    def by_path(self) -> dict[str, Document]:
        """The one that changed last comes first."""
        found: dict[str, Document] = {}
        for document in reversed(self._by_uri.values()):
            found.setdefault(document.path, document)
        return found

    def holding(self, uri: str) -> Document | None:
        """By the address of a file or of a cell."""
        holders = (each for each in self._by_uri.values() for buffer in each.buffers if buffer.uri == uri)
        return next(holders, None)

    def open(self, item: types.TextDocumentItem) -> None:
        path = self._path_of(item.uri, ".py")
        if is_notebook(path):
            # Editors without cells show a notebook as its JSON, or, with Jupytext, as a script.
            if item.language_id != "python":
                return
            path += ".py"
        self._put(Document(item.uri, path, (Buffer(item.uri, item.version, item.text),)))

    def change(self, params: types.DidChangeTextDocumentParams) -> None:
        if document := self.holding(params.text_document.uri):
            buffers = self._edited(document.buffers, params.text_document, params.content_changes)
            self._put(replace(document, buffers=buffers))

    def open_notebook(self, params: types.DidOpenNotebookDocumentParams) -> None:
        notebook = params.notebook_document
        path = self._path_of(notebook.uri, ".ipynb")
        path += "" if is_notebook(path) else ".ipynb"
        self._put(Document(notebook.uri, path, _cells(notebook.cells, params.cell_text_documents, ())))

    def change_notebook(self, params: types.DidChangeNotebookDocumentParams) -> None:
        document, changes = self._by_uri.get(params.notebook_document.uri), params.change.cells
        if document is None or changes is None:
            return
        buffers = document.buffers
        if changes.structure:
            array = changes.structure.array
            added = _cells(array.cells or (), changes.structure.did_open or (), buffers)
            buffers = (*buffers[: array.start], *added, *buffers[array.start + array.delete_count :])
        for content in changes.text_content or ():
            buffers = self._edited(buffers, content.document, content.changes)
        # Running a cell changes only its metadata.
        if buffers != document.buffers:
            self._put(replace(document, buffers=buffers))

    def close(self, uri: str) -> Document | None:
        return self._by_uri.pop(uri, None)

    def _put(self, document: Document) -> None:
        self._by_uri.pop(document.uri, None)
        self._by_uri[document.uri] = document

    def _edited(
        self,
        buffers: tuple[Buffer, ...],
        target: types.VersionedTextDocumentIdentifier,
        changes: Sequence[types.TextDocumentContentChangeEvent],
    ) -> tuple[Buffer, ...]:
        def edit(buffer: Buffer) -> Buffer:
            text = buffer.text
            for change in changes:
                text = self.encoding.changed(text, change)
            return buffer._replace(version=target.version, text=text)

        return tuple(edit(buffer) if buffer.uri == target.uri else buffer for buffer in buffers)

    def _path_of(self, uri: str, suffix: str) -> str:
        if path := to_fs_path(uri):
            return os.path.abspath(path)
        return os.path.join(self.home, re.sub(r"[^\w.-]+", "-", unquote(uri)).removesuffix(suffix) + suffix)


def _cells(
    cells: Iterable[types.NotebookCell], opened: Iterable[types.TextDocumentItem], known: Iterable[Buffer]
) -> tuple[Buffer, ...]:
    """A cell that was only moved is among the known ones."""
    buffers = {buffer.uri: buffer for buffer in known}
    for item in opened:
        buffers[item.uri] = Buffer(item.uri, item.version, item.text, item.language_id == "python")
    return tuple(buffers.get(cell.document, Buffer(cell.document, 0, "", is_python=False)) for cell in cells)
