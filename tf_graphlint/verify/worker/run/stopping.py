"""Stop the command for good, and keep its objects alive: each of its threads waits for ever.

No exception is raised, so no `finally` block of the command saves or tears down anything.
"""

from __future__ import annotations

import contextlib
import re
import signal
import threading
import time
from types import FrameType
from typing import NoReturn

from ..errors import is_library
from .watcher import Watcher

# Nothing else uses it, and a process that has no handler ignores it.
_SIGNAL = signal.SIGURG
_SECONDS_FOR_A_GOOD_PLACE = 20
# A library in one of these holds a lock that trials need, or has a file or a layer half made.
_BUSY = re.compile(
    r"func_graph_from_py_func|_find_and_load|handle|transform_function|_?(maybe_)?build(_wrapper)?"
    r"|_?(save|dump|export|write).*"
)


class Stopper:
    """Make it in the main thread."""

    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        self._main = threading.get_ident()
        self._main_stopped = threading.Event()
        self._deadline: float | None = None
        signal.signal(_SIGNAL, lambda _, frame: self._stop_if_idle(frame))

    def stop(self) -> None:
        """From another thread. Returns once the main thread has stopped, which a long op may delay."""
        self._deadline = time.monotonic() + _SECONDS_FOR_A_GOOD_PLACE
        self._watcher.divert(self._stop_in_user_code)
        while not self._main_stopped.wait(0.1):
            # This reaches a thread that sleeps, or runs only a library's code, as in Keras's `fit`.
            signal.pthread_kill(self._main, _SIGNAL)

    def stop_here(self) -> NoReturn:
        # A handler, such as that of pytest-timeout, would raise an exception here.
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        if threading.get_ident() == self._main:
            self._main_stopped.set()
        while True:
            with contextlib.suppress(BaseException):
                threading.Event().wait()

    def _stop_in_user_code(self, frame: FrameType) -> None:
        # Only Python's own threads: one of TensorFlow's that stops would block the op that waits for it.
        if _is_users(frame) and not _is_in_bridge(frame):
            self._stop_if_idle(frame)

    def _stop_if_idle(self, frame: FrameType | None) -> None:
        if self._deadline and (time.monotonic() > self._deadline or not _is_busy(frame)):
            self.stop_here()


def _is_users(frame: FrameType) -> bool:
    return not frame.f_code.co_filename.startswith("<") and not is_library(frame.f_code.co_filename)


def _is_in_bridge(frame: FrameType) -> bool:
    while frame.f_back and frame.f_code.co_name != "run_watched":
        frame = frame.f_back
    return frame.f_code.co_name == "run_watched"


def _is_busy(frame: FrameType | None) -> bool:
    in_user_code = False
    while frame:
        name = frame.f_code.co_name
        if _is_users(frame):
            in_user_code = True
        # A script may do all its work while it is imported.
        elif _BUSY.fullmatch(name) and not (in_user_code and name == "_find_and_load"):
            return True
        frame = frame.f_back
    return False
