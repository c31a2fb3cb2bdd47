"""The one thread that analyses. Urgent work displaces other work between two units."""

from __future__ import annotations

import asyncio
import contextlib
import heapq
import itertools
import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, TypeVar

Result = TypeVar("Result")

# The analysis recurses deeply, and a thread's stack is as small as 512 KiB on some systems.
_STACK_BYTES = 128 * 1024 * 1024


class Urgency(IntEnum):
    FIRST_DIAGNOSTICS = 0
    REQUEST = 1
    ALL_DIAGNOSTICS = 2
    IDLE = 3


class _Displaced(BaseException):
    """No `Exception`, so that nothing on the way up takes it for a failure."""


@dataclass(order=True)
class _Job:
    urgency: Urgency
    number: int
    work: Callable[[], Any] = field(compare=False)
    future: Future[Any] = field(compare=False)


class Worker:
    """Displaced work starts again later. That is cheap, as the units that it finished are kept."""

    def __init__(self) -> None:
        self._waiting: list[_Job] = []
        self._running: _Job | None = None
        self._numbers = itertools.count()
        self._condition = threading.Condition()
        usual = threading.stack_size(_STACK_BYTES)
        # A daemon, so that the server can exit in the middle of a unit. It never writes to the user's files.
        threading.Thread(target=self._work, name="analysis", daemon=True).start()
        threading.stack_size(usual)

    async def run(self, urgency: Urgency, work: Callable[[], Result]) -> Result:
        """Cancelling the caller stops the work at its next checkpoint."""
        future: Future[Result] = Future()
        self._enqueue(_Job(urgency, next(self._numbers), work, future))
        return await asyncio.wrap_future(future)

    def checkpoint(self) -> None:
        """Called by the running work, wherever it can be left."""
        with self._condition:
            job, waiting = self._running, self._waiting
            if job and (job.future.cancelled() or (waiting and waiting[0].urgency < job.urgency)):
                raise _Displaced

    def _enqueue(self, job: _Job) -> None:
        with self._condition:
            heapq.heappush(self._waiting, job)
            self._condition.notify()

    def _work(self) -> None:
        while True:
            with self._condition:
                self._running = None
                self._condition.wait_for(lambda: self._waiting)
                self._running = heapq.heappop(self._waiting)
            self._attempt(self._running)

    def _attempt(self, job: _Job) -> None:
        if job.future.cancelled():
            return
        # The future is never marked as running, so it can be cancelled until it has a result.
        with contextlib.suppress(InvalidStateError):
            try:
                result = job.work()
            except _Displaced:
                self._enqueue(job)
            except Exception as error:
                job.future.set_exception(error)
            else:
                job.future.set_result(result)
