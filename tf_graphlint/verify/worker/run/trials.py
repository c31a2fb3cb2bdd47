"""Answer tf-graphlint's requests, in the process of the stopped command."""

from __future__ import annotations

import contextlib
import dataclasses
import faulthandler
import linecache
import os
import sys
import warnings
from collections.abc import Iterator
from typing import Any

from ..devices import full_float32
from ..errors import describe
from ..files import landlock, protected
from ..protocol import CannotRun, Job, Location, TableCell, VerifyReport
from .comparing import Starting, compare
from .confirming import confirm
from .heap import Heap
from .messages import SCRATCH, STACK, Confirmation, Question, moved_rows
from .replaying import replay
from .serving import Server, TimedOut
from .versions import Versions

_SECONDS_TO_REPLAY = 60


class Trials:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._scratch = os.path.join(server.folder, SCRATCH)
        faulthandler.enable(os.open(os.path.join(server.folder, STACK), os.O_WRONLY | os.O_CREAT))
        landlock.confine([self._scratch])
        # A test run may have turned them into errors.
        warnings.simplefilter("ignore")
        self._versions = Versions(Heap())
        for step in replay(server.watcher, self._versions):
            with contextlib.suppress(Exception), self._guarded(_SECONDS_TO_REPLAY):
                step()

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        if "job" in request:
            return dataclasses.asdict(self._verify(Job.from_json(request["job"])))
        return dataclasses.asdict(self._confirm(Question(**request)))

    def _verify(self, job: Job) -> VerifyReport:
        try:
            with self._guarded(job.timeout) as starting:
                report = compare(job, self._server.watcher.seen, self._versions, starting)
        except CannotRun as error:
            report = VerifyReport(error=str(error))
        if keras := sys.modules.get("tf_keras") or sys.modules.get("keras"):
            report.versions["keras"] = getattr(keras, "__version__", "unknown")
        report.error = report.error and self._with_real_paths(report.error)
        for cell in report.cells:
            cell.location = self._in_real_file(cell.location)
        return report

    def _confirm(self, question: Question) -> Confirmation:
        try:
            with self._guarded(question.timeout) as starting:
                found = confirm(question, self._server.watcher, self._versions, starting)
        except CannotRun as error:
            found = Confirmation("unknown", str(error))
        # A function that no fix changed still runs at its old rows.
        moves = {
            os.path.realpath(path): moved_rows("".join(linecache.getlines(path)), text)
            for path, text in question.sources.items()
        }

        def as_tried(path: str, row: int) -> int:
            return moves.get(os.path.realpath(path), {}).get(row, row)

        rows: dict[str, list[int]] = {}
        for path, own in found.rows_run.items():
            rows.setdefault(self._versions.real_paths.get(path, path), []).extend(
                as_tried(path, r) for r in own
            )
        at = found.location
        location = self._in_real_file(at and Location(at.filename, as_tried(at.filename, at.row)))
        detail = self._with_real_paths(found.detail)
        return dataclasses.replace(found, detail=detail, location=location, rows_run=rows)

    def _with_real_paths(self, text: str) -> str:
        for copy, path in self._versions.real_paths.items():
            text = text.replace(copy, path)
        return text

    def _in_real_file(self, location: Location | None) -> Location | None:
        paths = self._versions.real_paths
        return location and Location(paths.get(location.filename, location.filename), location.row)

    @contextlib.contextmanager
    def _guarded(self, seconds: float) -> Iterator[Starting]:
        """Gives the function that announces each step, which then gets the time anew."""
        doing = "preparing its trial"

        def starting(step: str | TableCell) -> None:
            nonlocal doing
            guard.raise_if_refused()
            doing = step if isinstance(step, str) else f"running it in the mode `{step.label}`"
            self._server.send(step=doing)
            self._server.allow(seconds)

        try:
            with protected(self._scratch) as guard, full_float32(), self._server.limited():
                starting("calling it")
                yield starting
        except TimedOut:
            raise CannotRun(f"while {doing}, it did not finish within {seconds:g} s") from None
        except SystemExit:
            raise CannotRun(f"while {doing}, it called `exit`") from None
        except CannotRun:
            raise
        except Exception as error:
            # The other functions still deserve their trials.
            raise CannotRun(f"while {doing}, the trial failed: {describe(error)}") from error
