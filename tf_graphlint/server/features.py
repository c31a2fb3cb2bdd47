"""The messages that the server handles."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcContentModified

from tf_graphlint.project import SettingsError, Workspace
from tf_graphlint.server.actions import APPLY_EDIT, FIX_ALL, FIX_ALL_CELLS, QUICK_FIX, Actions, state_of
from tf_graphlint.server.disk import SETUP_FILES
from tf_graphlint.server.documents import Document, OpenDocuments
from tf_graphlint.server.hover import Hovers
from tf_graphlint.server.lenses import SHOW_ENTRY_POINT, Lenses
from tf_graphlint.server.places import Places
from tf_graphlint.server.positions import Encoding
from tf_graphlint.server.protocol import LITERAL_ACTIONS, Connection
from tf_graphlint.server.publishing import DEBOUNCE_SECONDS, Publisher
from tf_graphlint.server.worker import Urgency

Result = TypeVar("Result")

_WATCHED = [f"**/{name}" for name in ("*.py", "*.ipynb", *SETUP_FILES)]


def serve(new_workspace: Callable[[], Workspace]) -> int:
    """Returns the exit status. `new_workspace` is called again whenever settings or folders change."""
    server = _Server(new_workspace)
    server.connection.run_on_standard_streams()
    return 0 if server.was_shut_down else 1


class _Server:
    def __init__(self, new_workspace: Callable[[], Workspace]) -> None:
        self.connection = Connection(self._on_unreadable)
        self.was_shut_down = False
        self._documents = OpenDocuments()
        self._publisher = Publisher(self.connection, self._documents, new_workspace)
        self._lenses = Lenses(self._publisher.session)
        self._answers: set[asyncio.Future[Any]] = set()
        self._poller: asyncio.Task[None] | None = None
        self._handle_documents()
        self._handle_requests()

    def _handle_documents(self) -> None:
        documents, feature, take_over = self._documents, self.connection.feature, self.connection.take_over

        def changing(change: Callable[[Any], object], *, is_typing: bool = False) -> Callable[[Any], None]:
            def handle(params: Any) -> None:
                before = documents.by_path()
                change(params)
                if documents.by_path() != before:
                    self._on_change(is_typing=is_typing)

            return handle

        take_over(types.TEXT_DOCUMENT_DID_OPEN, changing(lambda params: documents.open(params.text_document)))
        take_over(types.TEXT_DOCUMENT_DID_CHANGE, changing(documents.change, is_typing=True))
        take_over(
            types.TEXT_DOCUMENT_DID_CLOSE, changing(lambda params: documents.close(params.text_document.uri))
        )
        take_over(types.NOTEBOOK_DOCUMENT_DID_OPEN, changing(documents.open_notebook))
        take_over(types.NOTEBOOK_DOCUMENT_DID_CHANGE, changing(documents.change_notebook, is_typing=True))
        take_over(
            types.NOTEBOOK_DOCUMENT_DID_CLOSE,
            changing(lambda params: documents.close(params.notebook_document.uri)),
        )
        for method in (types.TEXT_DOCUMENT_DID_SAVE, types.NOTEBOOK_DOCUMENT_DID_SAVE):
            feature(method)(lambda params: self._publisher.refresh(rescan=True))
        for method in (types.WORKSPACE_DID_CHANGE_WATCHED_FILES, types.WORKSPACE_DID_CHANGE_CONFIGURATION):
            feature(method)(lambda params: self._publisher.note_disk_change())

    def _handle_requests(self) -> None:
        # pygls sets attributes on its handlers, which a bound method does not allow.
        feature = self.connection.feature
        kinds = types.CodeActionOptions([QUICK_FIX, FIX_ALL, FIX_ALL_CELLS], resolve_provider=True)
        feature(types.INITIALIZE)(partial(self._initialize))
        feature(types.INITIALIZED)(partial(self._initialized))
        feature(types.SHUTDOWN)(partial(self._shut_down))
        feature(types.TEXT_DOCUMENT_HOVER)(partial(self._hover))
        feature(types.TEXT_DOCUMENT_CODE_LENS)(partial(self._code_lenses))
        feature(types.TEXT_DOCUMENT_CODE_ACTION, kinds)(partial(self._code_actions))
        feature(types.CODE_ACTION_RESOLVE)(partial(self._resolve))

        @self.connection.command(APPLY_EDIT)
        def apply_edit(uri: str, state: str, edit: types.WorkspaceEdit) -> None:
            self._check_unchanged(uri, state)
            self.connection.workspace_apply_edit(types.ApplyWorkspaceEditParams(edit))

        @self.connection.command(SHOW_ENTRY_POINT)
        def show_entry_point(uri: str, row: int, column: int) -> None:
            if self.connection.supports("window.show_document.support"):
                at = types.Range(types.Position(row, column), types.Position(row, column))
                self.connection.window_show_document(
                    types.ShowDocumentParams(uri, take_focus=True, selection=at)
                )

    def _initialize(self, params: types.InitializeParams) -> None:
        workspace = self.connection.workspace
        encoding = workspace.position_encoding or "utf-16"
        self._documents.encoding = Encoding(getattr(encoding, "value", encoding))
        self._documents.home = os.path.abspath(workspace.root_path or self._documents.home)
        self.connection.protocol.trace = params.trace or types.TraceValue.Off

    def _initialized(self, params: types.InitializedParams) -> None:
        self._poller = asyncio.create_task(self._publisher.poll_disk())
        if self.connection.supports("workspace.did_change_watched_files.dynamic_registration"):
            options = types.DidChangeWatchedFilesRegistrationOptions(
                list(map(types.FileSystemWatcher, _WATCHED))
            )
            watching = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            self.connection.client_register_capability(types.RegistrationParams([watching]))

    def _shut_down(self, params: None) -> None:
        self.was_shut_down = True

    def _on_change(self, *, is_typing: bool) -> None:
        for answer in self._answers:
            answer.cancel()
        self._publisher.refresh(delay=DEBOUNCE_SECONDS if is_typing else 0, rescan=not is_typing)

    def _on_unreadable(self, message: dict[str, Any]) -> None:
        """A notebook's changes are relative, so after a lost one its text is unknown, and no fix is safe."""
        if message.get("method") != types.NOTEBOOK_DOCUMENT_DID_CHANGE:
            return
        try:
            document = self._documents.close(message["params"]["notebookDocument"]["uri"])
        except (KeyError, TypeError):
            return
        if document:
            self._publisher.complain(f"{document.path}: the editor sent a malformed change; open it again")
            self._on_change(is_typing=False)

    async def _answer(
        self, uri: str, urgency: Urgency, work: Callable[[Document, Places], Result]
    ) -> Result | None:
        """Starts again if another document changes meanwhile, and refuses if the one in question does."""
        document = self._documents.holding(uri)
        if document is None or self._documents.by_path()[document.path] is not document:
            return None
        while self._documents.by_path().get(document.path) is document:
            state = self._documents.by_path()
            answer = asyncio.ensure_future(self._publisher.analyse(urgency, partial(work, document)))
            self._answers.add(answer)
            try:
                await asyncio.wait([answer])
            finally:
                answer.cancel()
                self._answers.discard(answer)
            if not answer.cancelled() and state == self._documents.by_path():
                # Faulty settings are told of with the diagnostics.
                return None if isinstance(answer.exception(), SettingsError) else answer.result()
        raise JsonRpcContentModified

    async def _hover(self, params: types.HoverParams) -> types.Hover | None:
        formats = self.connection.supports("text_document.hover.content_format") or ()

        def work(document: Document, places: Places) -> types.Hover | None:
            hovers = Hovers(self._publisher.session, places, types.MarkupKind.Markdown in formats)
            return hovers.at(document.path, params)

        return await self._answer(params.text_document.uri, Urgency.REQUEST, work)

    async def _code_lenses(self, params: types.CodeLensParams) -> list[types.CodeLens] | None:
        uri = params.text_document.uri
        await self._publisher.settled()
        return await self._answer(
            uri, Urgency.IDLE, lambda document, places: self._lenses.of(document, uri, places)
        )

    async def _code_actions(self, params: types.CodeActionParams) -> Sequence[object] | None:
        takes_literals = self.connection.supports(LITERAL_ACTIONS)
        if not takes_literals and not self.connection.supports("workspace.apply_edit"):
            return []

        def work(document: Document, places: Places) -> Sequence[object]:
            actions = self._actions(document, places)
            return actions.offered(params) if takes_literals else actions.as_commands(params)

        return await self._answer(params.text_document.uri, Urgency.REQUEST, work)

    def _check_unchanged(self, uri: str, state: object) -> None:
        document = self._documents.holding(uri)
        if document is None or state != state_of(document):
            raise JsonRpcContentModified

    async def _resolve(self, action: types.CodeAction) -> types.CodeAction:
        if action.edit or not isinstance(action.data, dict):
            return action
        uri = str(action.data.get("uri"))
        self._check_unchanged(uri, action.data.get("state"))
        resolved = await self._answer(
            uri, Urgency.REQUEST, lambda *state: self._actions(*state).resolved(action)
        )
        return resolved or action

    def _actions(self, document: Document, places: Places) -> Actions:
        supports = self.connection.supports
        takes_versions = bool(supports("workspace.workspace_edit.document_changes"))
        resolves = "edit" in (supports("text_document.code_action.resolve_support.properties") or ())
        keeps_data = supports(LITERAL_ACTIONS) and supports("text_document.code_action.data_support")
        prefers = bool(supports("text_document.code_action.is_preferred_support"))
        session = self._publisher.session
        return Actions(session, places, document, takes_versions, resolves and bool(keeps_data), prefers)
