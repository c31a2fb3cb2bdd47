"""Keeping the editor's diagnostics up to date."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import time
import uuid
from collections.abc import Awaitable, Callable
from typing import TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tf_graphlint.project import SettingsError, Workspace
from tf_graphlint.report.text import counted
from tf_graphlint.server.diagnostics import SOURCE, diagnostics_by_uri
from tf_graphlint.server.documents import Document, OpenDocuments
from tf_graphlint.server.places import Places
from tf_graphlint.server.protocol import Connection
from tf_graphlint.server.session import Session
from tf_graphlint.server.worker import Urgency, Worker

Result = TypeVar("Result")

DEBOUNCE_SECONDS = 0.15
# A unit cannot be left half done, so one that starts in a short pause would hold up the next edit.
_PAUSE_BEFORE_IMPORTERS_SECONDS = 0.5
_PROGRESS_SECONDS = 1.0
_POLL_SECONDS = 2.0
_POLL_SHARE_OF_TIME = 0.01
_LOG = logging.getLogger(__name__)


class Publisher:
    """Lives on the event loop. Any change cancels the round in progress, so nothing stale is published."""

    def __init__(
        self, connection: Connection, documents: OpenDocuments, new_workspace: Callable[[], Workspace]
    ) -> None:
        self._connection = connection
        self._documents = documents
        self._worker = Worker()
        self.session = Session(new_workspace, self._on_progress)
        self._units_done = (0, 0)
        self._round: asyncio.Task[None] | None = None
        self._must_rescan = False
        self._another_round_follows = False
        self._disk_revision = 0
        self._lenses_revision = 0
        self._published: dict[str, tuple[int, list[types.Diagnostic]]] = {}
        self._complaints: set[str] = set()
        self._earlier_complaints: set[str] = set()

    async def analyse(self, urgency: Urgency, work: Callable[[Places], Result]) -> Result:
        """Runs work on the worker, with the documents as they are now."""
        places = Places(self._documents.by_path(), self._documents.encoding)

        def on_worker() -> Result:
            self.session.update(places.documents)
            return work(places)

        return await self._worker.run(urgency, on_worker)

    def refresh(self, *, delay: float = 0, rescan: bool = False) -> None:
        if self._round:
            self._round.cancel()
        self._must_rescan |= rescan
        still_open = {buffer.uri for each in self._documents.by_path().values() for buffer in each.buffers}
        for uri in self._published.keys() - still_open:
            del self._published[uri]
            self._connection.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
        self._round = asyncio.create_task(self._publish_all(delay))

    def note_disk_change(self) -> None:
        """Lets the round in progress end, or else a program that keeps writing files would stop them all."""
        self._another_round_follows = self._round is not None and not self._round.done()
        if not self._another_round_follows:
            self.refresh(delay=DEBOUNCE_SECONDS, rescan=True)

    async def settled(self) -> None:
        """Waits until the diagnostics are final, for work that must not get in their way."""
        while self._round and not self._round.done():
            await asyncio.wait([self._round])

    async def poll_disk(self) -> None:
        def rescan() -> tuple[int, float]:
            start = time.monotonic()
            return self.session.rescan(), time.monotonic() - start

        seconds = 0.0
        while True:
            await asyncio.sleep(max(_POLL_SECONDS, seconds / _POLL_SHARE_OF_TIME))
            revision, seconds = await self._worker.run(Urgency.IDLE, rescan)
            if revision != self._disk_revision:
                self.refresh(rescan=True)

    def complain(self, message: str) -> None:
        """Once for as long as the cause lasts."""
        if message not in self._complaints | self._earlier_complaints:
            params = types.ShowMessageParams(types.MessageType.Error, f"{SOURCE}: {message}")
            self._connection.window_show_message(params)
        self._complaints.add(message)

    def _on_progress(self, done: int, total: int) -> None:
        self._units_done = done, total
        self._worker.checkpoint()

    async def _publish_all(self, delay: float) -> None:
        await asyncio.sleep(delay)
        start = time.monotonic()
        if self._must_rescan:
            self._disk_revision = await self.analyse(
                Urgency.FIRST_DIAGNOSTICS, lambda _: self.session.rescan()
            )
            self._must_rescan = False
        documents = self._documents.by_path().values()
        unfinished = [each for each in documents if not await self._publish(each, completely=False)]
        if unfinished:
            await asyncio.sleep(_PAUSE_BEFORE_IMPORTERS_SECONDS if delay else 0)
        for document in unfinished:
            await self._with_progress(self._publish(document, completely=True))
        self._earlier_complaints, self._complaints = self._complaints, set()
        if self._connection.protocol.trace != types.TraceValue.Off:
            message = f"checked {counted(len(documents), 'file')} in {time.monotonic() - start:.3f} s"
            self._connection.log_trace(types.LogTraceParams(message))
        # An editor asks again for the lenses of the file that is edited, but not for those of the others.
        is_outdated = len(documents) > 1 or self._lenses_revision != self._disk_revision
        self._lenses_revision = self._disk_revision
        if is_outdated and self._connection.supports("workspace.code_lens.refresh_support"):
            self._connection.workspace_code_lens_refresh(None)
        if self._another_round_follows:
            self._round = None
            self.note_disk_change()

    async def _publish(self, document: Document, *, completely: bool) -> bool:
        """Whether what it published is final."""

        def check(places: Places) -> tuple[dict[str, list[types.Diagnostic]], bool, list[str]]:
            checked = self.session.check(document.path, completely=completely)
            for failure in checked.failures:
                _LOG.error("%s: %s\n%s", *failure)
            failures = [f"{failure.path}: {failure.message}" for failure in checked.failures]
            return diagnostics_by_uri(checked.report, places), checked.is_complete, failures[:1]

        by_uri: dict[str, list[types.Diagnostic]] = {}
        is_complete = True
        try:
            urgency = Urgency.ALL_DIAGNOSTICS if completely else Urgency.FIRST_DIAGNOSTICS
            by_uri, is_complete, problems = await self.analyse(urgency, check)
        except SettingsError as error:
            problems = [str(error)]
        except Exception as error:
            _LOG.exception("checking %s failed", document.path)
            problems = [f"{document.path}: a bug stopped the check: {type(error).__name__}: {error}"]
        for problem in problems:
            self.complain(problem)
        for uri, version, *_ in document.buffers:
            state = version, by_uri.get(uri, [])
            if self._published.get(uri) != state:
                self._published[uri] = state
                params = types.PublishDiagnosticsParams(uri, state[1], version)
                self._connection.text_document_publish_diagnostics(params)
        return is_complete

    async def _with_progress(self, work: Awaitable[object]) -> None:
        reporter = asyncio.create_task(self._report_progress())
        try:
            await work
        finally:
            reporter.cancel()

    async def _report_progress(self) -> None:
        await asyncio.sleep(_PROGRESS_SECONDS)
        if not self._connection.supports("window.work_done_progress"):
            return
        token = str(uuid.uuid4())

        def send(value: object) -> None:
            self._connection.progress(types.ProgressParams(token, value))

        with contextlib.suppress(JsonRpcException):
            await self._connection.window_work_done_progress_create_async(
                types.WorkDoneProgressCreateParams(token)
            )
            send(types.WorkDoneProgressBegin(title=SOURCE, message="checking the files that import this one"))
            try:
                while True:
                    await asyncio.sleep(_PROGRESS_SECONDS)
                    done, total = self._units_done
                    send(types.WorkDoneProgressReport(message=f"{done} of {total} importing files"))
            finally:
                send(types.WorkDoneProgressEnd())
