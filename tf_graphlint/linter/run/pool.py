"""Running units in worker processes.

`concurrent.futures` gives up all its work when one worker dies, and cannot keep neighbours on one worker.
"""

from __future__ import annotations

import contextlib
import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from multiprocessing.connection import Connection, wait
from typing import Any

from tf_graphlint.linter.run.gc_tuning import collector
from tf_graphlint.linter.run.in_process import Analysed, Failure, Job, UnitRunner
from tf_graphlint.source.child_processes import safe_import_variables

# With one unit in reserve, a worker never waits for the parent.
_IN_FLIGHT = 2


def start_method() -> str:
    """A fork is quicker, but is sound only on Linux, and only while there is a single thread."""
    return "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"


def run_in_workers(jobs: Sequence[Job], count: int) -> Generator[tuple[Job, Analysed | Failure], None, None]:
    """In any order. If the system lets no worker start, some jobs are left out."""
    # Neighbouring files import the same modules, so each worker gets a chunk, and parses those once.
    chunks = [deque(range(len(jobs) * n // count, len(jobs) * (n + 1) // count)) for n in range(count)]
    workers: dict[Any, _Worker] = {}

    def start_worker(chunk: deque[int]) -> None:
        with contextlib.suppress(OSError), _interrupts_held():
            worker = _Worker(jobs, chunk, count)
            workers[worker.connection] = worker

    try:
        for chunk in chunks:
            start_worker(chunk)
        while workers:
            for worker in [workers[connection] for connection in wait(list(workers))]:
                try:
                    analysed = worker.connection.recv()
                except (EOFError, OSError):
                    ending = workers.pop(worker.connection).stop()
                    if worker.in_flight:
                        job = jobs[worker.in_flight.popleft()]
                        worker.chunk.extendleft(reversed(worker.in_flight))
                        yield job, Failure(job[1], f"the process that was analysing it {ending}")
                        start_worker(worker.chunk)
                    continue
                done = [(jobs[worker.in_flight.popleft()], analysed)] if analysed else []
                worker.supply(chunks)
                if not worker.in_flight:
                    workers.pop(worker.connection).stop()
                yield from done
    finally:
        with _interrupts_held():
            for worker in workers.values():
                worker.stop()


class _Worker:
    def __init__(self, jobs: Sequence[Job], chunk: deque[int], count: int) -> None:
        self.chunk = chunk
        self.in_flight: deque[int] = deque()
        context: Any = multiprocessing.get_context(start_method())
        self.connection, far_end = context.Pipe()
        with far_end, _safe_import_path():
            arguments = (far_end, self.connection, jobs, count)
            self._process = context.Process(target=_serve, args=arguments, daemon=True)
            self._process.start()

    def supply(self, chunks: Sequence[deque[int]]) -> None:
        while len(self.in_flight) < _IN_FLIGHT:
            if not self.chunk:
                longest = max(chunks, key=len)
                self.chunk.extendleft([longest.pop() for _ in range((len(longest) + 1) // 2)])
            if not self.chunk:
                return
            self.in_flight.append(self.chunk.popleft())
            # If it has died, the next reading tells.
            with contextlib.suppress(OSError):
                self.connection.send(self.in_flight[-1])

    def stop(self) -> str:
        """Returns how the process ended."""
        self._process.kill()
        self._process.join()
        self.connection.close()
        status = self._process.exitcode
        if status >= 0:
            return f"exited with status {status}"
        hint = ", perhaps for lack of memory" if -status == signal.SIGKILL else ""
        return f"was ended by signal {-status} ({signal.strsignal(-status)}){hint}"


def _serve(connection: Connection, parents_end: Connection, jobs: Sequence[Job], count: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Now the pipe breaks when the parent dies, and no worker outlives it.
    parents_end.close()
    # A collection would write to, and so copy, each page that is shared with the parent.
    gc.freeze()
    for project in {project for project, _ in jobs}:
        project.share_memory(count)
    runner = UnitRunner()
    with collector.paused(), contextlib.suppress(EOFError, OSError):
        connection.send(None)  # ready
        while True:
            connection.send(runner.analyse(*jobs[connection.recv()]))


@contextlib.contextmanager
def _interrupts_held() -> Iterator[None]:
    """Ctrl-C reaches every process, and a new one would print a traceback."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextlib.contextmanager
def _safe_import_path() -> Iterator[None]:
    """A spawned process takes no other environment than this one's."""
    variables = safe_import_variables()
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)
