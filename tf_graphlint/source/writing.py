"""Writing files so that none is left damaged, and nobody's edit is overwritten."""

from __future__ import annotations

import contextlib
import os
import signal
import stat
import threading
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tf_graphlint.source.errors import describe


class Change(NamedTuple):
    path: str
    data: bytes
    expected: bytes | None = None
    """What the file must still hold. With None, it need not even exist."""


class WriteError(Exception):
    def __init__(self, path: str, reason: str) -> None:
        super().__init__(path, reason)
        self.path = path
        self.reason = reason


def write_together(changes: Sequence[Change]) -> None:
    """Write all the files or none, through links. What is likely to fail comes before the first rename."""
    staged = [(change, os.path.realpath(change.path)) for change in changes]
    temporaries = [os.path.join(os.path.dirname(target), _temporary_name()) for _, target in staged]
    try:
        for (change, target), temporary in zip(staged, temporaries, strict=True):
            with _blamed_on(change.path):
                _stage(change, target, temporary)
        # As late as possible, to leave another writer the least time.
        for change, target in staged:
            with _blamed_on(change.path):
                _check_unchanged(change, target)
        with _interrupts_deferred():
            for (change, target), temporary in zip(staged, temporaries, strict=True):
                with _blamed_on(change.path):
                    os.replace(temporary, target)
    finally:
        for temporary in temporaries:
            with contextlib.suppress(OSError):
                os.unlink(temporary)


def _temporary_name() -> str:
    return f".tf-graphlint-{os.urandom(6).hex()}.tmp"


def _stage(change: Change, target: str, temporary: str) -> None:
    status = os.stat(target) if change.expected is not None or os.path.exists(target) else None
    if status and not stat.S_ISREG(status.st_mode):
        raise WriteError(change.path, "it is not a regular file")
    # A rename would replace a read-only file without complaint.
    if status and not (status.st_mode & 0o222 and os.access(target, os.W_OK)):
        raise WriteError(change.path, "it is read-only")
    mode = 0o600 if status else 0o666
    with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(change.data)
        file.flush()
        os.fsync(file.fileno())
    if status:
        if hasattr(os, "chown"):
            with contextlib.suppress(OSError):  # only root may give a file away
                os.chown(temporary, status.st_uid, status.st_gid)
        os.chmod(temporary, stat.S_IMODE(status.st_mode))


def _check_unchanged(change: Change, target: str) -> None:
    if change.expected is None:
        return
    with open(target, "rb") as file:
        if file.read(len(change.expected) + 1) != change.expected:
            raise WriteError(change.path, "it changed during the run")


@contextlib.contextmanager
def _blamed_on(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WriteError(path, describe(error)) from None


@contextlib.contextmanager
def _interrupts_deferred() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM)
    handlers = [signal.signal(number, lambda number, frame: received.append(number)) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, handlers, strict=True):
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
