"""Decide whether a write may happen, and remember the first that may not."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from types import FrameType
from typing import Any

from ..errors import is_library
from ..protocol import CannotRun

_STREAMS = (os.devnull, "/dev/stdout", "/dev/stderr", "/dev/tty")
# These start programs only to ask about the machine.
_ASKING_MODULES = ("platform", "ctypes.util", "uuid", "joblib.externals.loky.backend.context")


class Guard:
    def __init__(self, folders: Sequence[str]) -> None:
        self._folders = tuple(_as_prefix(os.path.realpath(folder)) for folder in folders)
        self.refusal: str | None = None
        self.active = True
        """False afterwards, when code may still hold one of the functions that report here."""

    def check(self, call: str, path: Any, follow_link: bool = True) -> None:
        """Raises `PermissionError` if `call` is about to change a file of the user's."""
        if not self.allows(path, follow_link):
            name = os.fsdecode(path)
            real = os.path.realpath(name) if follow_link and os.path.islink(name) else name
            self.refuse(call, f"would change {real}")

    def allows(self, path: Any, follow_link: bool = True) -> bool:
        if not isinstance(path, (str, bytes, os.PathLike)):
            return True  # An open file was judged when it was opened.
        name = os.fsdecode(path)
        if not name or name in _STREAMS or name.startswith("ram://"):
            return True
        name = name.removeprefix("file://")
        if "://" in name:
            return False
        folder, last = os.path.split(name)
        if follow_link or last in ("", os.curdir, os.pardir):
            real = os.path.realpath(name)
        else:
            real = os.path.join(os.path.realpath(folder), last)
        return _as_prefix(real).startswith(self._folders)

    def check_process(self, call: str, command: str) -> None:
        """Nothing here would see another process write, or fall back when it cannot."""
        asking = any(frame.f_globals.get("__name__") in _ASKING_MODULES for frame in _library_frames())
        if not asking and not _importing_library():
            self.refuse(call, f"would start {command}, which may change files")

    def refuse(self, call: str, deed: str) -> None:
        if not self.active:
            return
        text = f"`{call}`{_place()} {deed}"
        # A library that cannot write its cache as it is imported does without, and computes the same.
        if not _importing_library():
            self.refusal = self.refusal or text
        raise PermissionError(text)

    def raise_if_refused(self) -> None:
        """The code may have caught the error, and what it did next shows nothing about its usual path."""
        if self.refusal:
            raise CannotRun(f"{self.refusal}; a trial may write only where `tempfile` puts its files")


def _as_prefix(path: str) -> str:
    return os.path.normcase(os.path.join(path, ""))


def _frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if not frame.f_code.co_filename.startswith("<"):
            yield frame
        frame = frame.f_back


def _library_frames() -> Iterator[FrameType]:
    """Those between here and the user's code."""
    for frame in _frames():
        if not is_library(frame.f_code.co_filename):
            return
        yield frame


def _importing_library() -> bool:
    return any(
        frame.f_code.co_name == "<module>" and frame.f_globals.get("__name__") != "__main__"
        for frame in _library_frames()
    )


def _place() -> str:
    for frame in _frames():
        path = frame.f_code.co_filename
        if not is_library(path) and "__autograph_generated" not in path:
            return f" ({os.path.basename(path)}:{frame.f_lineno})"
    return ""
