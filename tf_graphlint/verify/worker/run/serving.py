"""Talk to tf-graphlint from inside the command.

The command may start many processes. The first that calls a wanted function is the one that is tried.
"""

from __future__ import annotations

import _thread
import contextlib
import ctypes
import json
import os
import queue
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from typing import Any

from ..errors import summarize
from . import ending
from .messages import CLAIM, EVENTS, REQUESTS, SCRATCH, STARTED, Wanted
from .stopping import Stopper
from .watcher import Watcher


class TimedOut(BaseException):
    """Not an `Exception`, so that the user's handlers let it pass."""


def start(folder: str, wanted: list[dict[str, Any]]) -> None:
    with open(os.path.join(folder, STARTED), "a"):
        pass
    Server(folder, [Wanted(**each) for each in wanted])


class Server:
    def __init__(self, folder: str, wanted: list[Wanted]) -> None:
        self.folder = folder
        self.watcher = Watcher(wanted, self._tell)
        self._stopper = Stopper(self.watcher)
        self._events = os.open(os.path.join(folder, EVENTS), os.O_WRONLY)
        self._claimant: int | None = None
        self._lock = threading.RLock()
        self._requests: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self._deadline: float | None = None
        ending.hold_at_exit(self._at_exit, lambda: self._claimant == os.getpid())
        ending.keep_generated_files_in(os.path.join(folder, SCRATCH))
        self._exit = os._exit
        os._exit = self._exit_abruptly  # type: ignore[assignment]
        self.watcher.start()

    def send(self, **message: Any) -> None:
        data = json.dumps(message).encode() + b"\n"
        with self._lock:
            while data:
                data = data[os.write(self._events, data) :]

    @contextlib.contextmanager
    def limited(self) -> Iterator[None]:
        """Within it, `allow` sets the time after which the trials' thread gets `TimedOut`."""
        try:
            yield
        finally:
            self._deadline = None

    def allow(self, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds

    def _tell(self, **message: Any) -> None:
        if "seen" in message and self._claimant is None:
            self._claim()
        if self._claimant in (None, os.getpid()):
            self.send(**message)
        else:
            sys.setprofile(None)

    def _claim(self) -> None:
        with self._lock:
            if self._claimant is not None:
                return
            try:
                os.close(os.open(os.path.join(self.folder, CLAIM), os.O_CREAT | os.O_EXCL))
            except FileExistsError:
                self._claimant = 0
                return
            self._claimant = os.getpid()
        self.send(pid=os.getpid())
        # They start now, since Python starts no thread while it exits. `threading` does not list them.
        trials = _thread.start_new_thread(self._try, ())
        _thread.start_new_thread(self._listen, ())
        _thread.start_new_thread(self._enforce_deadlines, (trials,))

    def _at_exit(self) -> None:
        if self._claimant == os.getpid():
            error = getattr(sys, "last_value", None) if getattr(sys, "last_traceback", None) else None
            ending.flush_open_files()
            self.send(ended=summarize(error) if error and "pytest" not in sys.modules else "")
            self._stopper.stop_here()

    def _exit_abruptly(self, status: int) -> None:
        """That is how a process of `multiprocessing` ends."""
        self._at_exit()
        self._exit(status)

    def _listen(self) -> None:
        with open(os.path.join(self.folder, REQUESTS), encoding="utf-8") as requests:
            for line in requests:
                self._requests.put(json.loads(line))
        self._exit(1)

    def _enforce_deadlines(self, thread: int) -> None:
        while True:
            time.sleep(0.5)
            if self._deadline and time.monotonic() > self._deadline:
                # Some code swallows even this, so it comes again.
                self.allow(3)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(TimedOut))

    def _try(self) -> None:
        """A thread of its own is outside the graph, the tape and the scopes in which the command stopped."""
        try:
            self._requests.get()
            self._stopper.stop()
            self.send(stopped=True)
            self._requests.get()
            if "tensorflow" not in sys.modules:
                self.send(failed="the command called the function, but never imported TensorFlow")
                return
            from .trials import Trials

            trials = Trials(self)
            self.send(done=[key for key, seen in self.watcher.seen.items() if seen.groups])
            while True:
                self.send(done=trials.answer(self._requests.get()))
        except BaseException:
            self.send(failed=f"the trials failed inside the command's process:\n{traceback.format_exc()}")
