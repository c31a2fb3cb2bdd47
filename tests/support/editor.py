"""An editor for tests: it holds buffers, talks to a real server process, and applies its edits."""

from __future__ import annotations

import asyncio
import itertools
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from lsprotocol import types
from pytest_lsp import LanguageClient, client_capabilities
from pytest_lsp.client import make_test_lsp_client

GIVE_UP_SECONDS = 60
_VERSIONS = itertools.count(1)


def new_client() -> LanguageClient:
    client = make_test_lsp_client()
    client.feature(types.CLIENT_REGISTER_CAPABILITY)(lambda params: None)
    return client


def plain_capabilities() -> types.ClientCapabilities:
    """Of a client that takes code actions, and declares nothing else."""
    literals = types.ClientCodeActionLiteralOptions(types.ClientCodeActionKindOptions([]))
    actions = types.CodeActionClientCapabilities(code_action_literal_support=literals)
    return types.ClientCapabilities(text_document=types.TextDocumentClientCapabilities(code_action=actions))


class Editor:
    def __init__(self, client: LanguageClient) -> None:
        self.client = client
        self.texts: dict[str, str] = {}
        self.versions: dict[str, int] = {}
        self.published: list[types.PublishDiagnosticsParams] = []
        self.lens_refreshes = 0
        self._notebooks: set[str] = set()
        self._codec = "utf-16-le"
        del client.protocol.fm.features[types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS]
        client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: self.published.append(params))
        client.feature(types.WORKSPACE_CODE_LENS_REFRESH)(lambda params: self._count_refresh())

    async def start(self, like: str, encoding: str = "utf-16") -> None:
        capabilities = client_capabilities(like) if like else plain_capabilities()
        capabilities.general = types.GeneralClientCapabilities(position_encodings=[encoding])
        result = await self.client.initialize_session(types.InitializeParams(capabilities))
        assert result.capabilities.position_encoding == encoding
        self._codec = encoding if encoding == "utf-8" else f"{encoding}-le"

    def open(self, file: Path | str, text: str | None = None) -> str:
        uri = file.as_uri() if isinstance(file, Path) else file
        item = self._item(uri, Path(file).read_bytes().decode() if text is None else text)
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return uri

    def change(self, uri: str, text: str) -> None:
        self._send_change(uri, text, types.TextDocumentContentChangeWholeDocument(text))

    def replace(self, uri: str, old: str, new: str) -> None:
        """As a change of a range."""
        change = types.TextDocumentContentChangePartial(self.range_of(uri, old), new)
        self._send_change(uri, self.texts[uri].replace(old, new, 1), change)

    def close(self, uri: str) -> None:
        del self.texts[uri]
        self.client.text_document_did_close(
            types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri))
        )

    def open_notebook(self, file: Path, *cells: str) -> list[str]:
        items = [self._cell(file.as_uri(), text) for text in cells]
        listed = [types.NotebookCell(types.NotebookCellKind.Code, item.uri) for item in items]
        notebook = types.NotebookDocument(file.as_uri(), "jupyter-notebook", next(_VERSIONS), listed)
        self._notebooks.add(notebook.uri)
        self.client.notebook_document_did_open(types.DidOpenNotebookDocumentParams(notebook, items))
        return [item.uri for item in items]

    def replace_cell(self, uri: str, index: int, text: str) -> str:
        """Deletes the cell, and inserts a new one."""
        item = self._cell(_notebook_of(uri), text)
        array = types.NotebookCellArrayChange(
            index, 1, [types.NotebookCell(types.NotebookCellKind.Code, item.uri)]
        )
        structure = types.NotebookDocumentCellChangeStructure(
            array, [item], [types.TextDocumentIdentifier(uri)]
        )
        self._change_cells(uri, types.NotebookDocumentCellChanges(structure=structure))
        del self.texts[uri]
        return item.uri

    async def reset(self) -> None:
        for uri in [uri for uri in self.texts if not _notebook_of(uri)]:
            self.close(uri)
        for uri in self._notebooks:
            closing = types.DidCloseNotebookDocumentParams(types.NotebookDocumentIdentifier(uri), [])
            self.client.notebook_document_did_close(closing)
        self.texts.clear()
        self._notebooks.clear()
        await self.lenses("untitled:nothing")
        self.client.messages.clear()

    def latest(self, uri: str) -> types.PublishDiagnosticsParams | None:
        return next((each for each in reversed(self.published) if each.uri == uri), None)

    def codes(self, uri: str) -> list[object] | None:
        latest = self.latest(uri)
        return None if latest is None else [each.code for each in latest.diagnostics]

    async def diagnostics(self, uri: str) -> Sequence[types.Diagnostic]:
        """The final ones: the server answers a request for lenses only after it has published them."""
        await self.lenses(uri)
        latest = self.latest(uri)
        assert latest is not None
        assert latest.version == self.versions[uri]
        return latest.diagnostics

    async def marked(self, uri: str) -> list[tuple[object, str]]:
        return [(each.code, self.text_in(uri, each.range)) for each in await self.diagnostics(uri)]

    async def lenses(self, uri: str) -> dict[int, types.Command | None]:
        params = types.CodeLensParams(types.TextDocumentIdentifier(uri))
        found = await asyncio.wait_for(self.client.text_document_code_lens_async(params), GIVE_UP_SECONDS)
        return {lens.range.start.line: lens.command for lens in found or ()}

    async def hover(self, uri: str, at: str) -> str:
        params = types.HoverParams(types.TextDocumentIdentifier(uri), self.range_of(uri, at).start)
        found = await self.client.text_document_hover_async(params)
        return found.contents.value if found and isinstance(found.contents, types.MarkupContent) else ""

    async def actions(self, uri: str, at: str, *only: str) -> list[types.CodeAction]:
        context = types.CodeActionContext([], list(only) or None)
        params = types.CodeActionParams(types.TextDocumentIdentifier(uri), self.range_of(uri, at), context)
        found = await self.client.text_document_code_action_async(params)
        return [action for action in found or () if isinstance(action, types.CodeAction)]

    def apply(self, action: types.CodeAction) -> None:
        assert action.edit is not None
        by_uri = dict(action.edit.changes or {})
        for change in action.edit.document_changes or ():
            assert isinstance(change, types.TextDocumentEdit)
            uri = change.text_document.uri
            assert change.text_document.version == (self.versions[uri] if uri in self.texts else None)
            by_uri[uri] = [edit for edit in change.edits if isinstance(edit, types.TextEdit)]
        for uri, edits in by_uri.items():
            if uri not in self.texts:
                self.open(Path(uri.removeprefix("file://")))
            text = self.texts[uri]
            for edit in reversed(edits):
                start, end = (self._offset(self.texts[uri], at) for at in (edit.range.start, edit.range.end))
                text = text[:start] + edit.new_text + text[end:]
            self.change(uri, text)

    def range_of(self, uri: str, fragment: str) -> types.Range:
        text = self.texts[uri]
        start = text.index(fragment)
        return types.Range(*(self._position(text[:end]) for end in (start, start + len(fragment))))

    def text_in(self, uri: str, within: types.Range) -> str:
        text = self.texts[uri]
        return text[self._offset(text, within.start) : self._offset(text, within.end)]

    def _count_refresh(self) -> None:
        self.lens_refreshes += 1

    def _position(self, before: str) -> types.Position:
        rows = re.split(r"\r\n|\r|\n", before)
        return types.Position(
            len(rows) - 1, len(rows[-1].encode(self._codec)) // len("a".encode(self._codec))
        )

    def _offset(self, text: str, position: types.Position) -> int:
        ends = (end for end in range(len(text) + 1) if text[end - 1 : end + 1] != "\r\n")
        return next(end for end in ends if self._position(text[:end]) == position)

    def _item(self, uri: str, text: str) -> types.TextDocumentItem:
        self.texts[uri], self.versions[uri] = text, next(_VERSIONS)
        return types.TextDocumentItem(uri, "python", self.versions[uri], text)

    def _cell(self, notebook: str, text: str) -> types.TextDocumentItem:
        return self._item(f"{notebook.replace('file:', 'cell:', 1)}#{next(_VERSIONS)}", text)

    def _send_change(self, uri: str, text: str, change: types.TextDocumentContentChangeEvent) -> None:
        target = types.VersionedTextDocumentIdentifier(self._item(uri, text).version, uri)
        if _notebook_of(uri):
            content = types.NotebookDocumentCellContentChanges(target, [change])
            self._change_cells(uri, types.NotebookDocumentCellChanges(text_content=[content]))
        else:
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(target, [change]))

    def _change_cells(self, cell: str, changes: types.NotebookDocumentCellChanges) -> None:
        notebook = types.VersionedNotebookDocumentIdentifier(next(_VERSIONS), _notebook_of(cell))
        event = types.NotebookDocumentChangeEvent(cells=changes)
        self.client.notebook_document_did_change(types.DidChangeNotebookDocumentParams(notebook, event))


async def until(condition: Callable[[], object]) -> None:
    async with asyncio.timeout(GIVE_UP_SECONDS):
        while not condition():
            await asyncio.sleep(0.02)


def _notebook_of(uri: str) -> str:
    return uri.replace("cell:", "file:", 1).partition("#")[0] if uri.startswith("cell:") else ""
