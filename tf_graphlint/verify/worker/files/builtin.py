"""Show the guard what Python itself writes and starts, through its audit events."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from .guard import Guard

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND


class _Path(NamedTuple):
    """The positions, among an event's arguments, of a path and of the open folder that it starts from."""

    position: int
    folder: int | None = None
    follow_link: bool = True


_CHANGES = {
    "os.remove": [_Path(0, 1, follow_link=False)],
    "os.rmdir": [_Path(0, 1, follow_link=False)],
    "os.rename": [_Path(0, 2, follow_link=False), _Path(1, 3, follow_link=False)],
    # A hard link to a file is another name to write it by.
    "os.link": [_Path(0, 2), _Path(1, 3, follow_link=False)],
    "os.symlink": [_Path(1, 2, follow_link=False)],
    "os.mkdir": [_Path(0, 2)],
    "os.chmod": [_Path(0, 2)],
    "os.chown": [_Path(0, 3)],
    "os.utime": [_Path(0, 3)],
    "os.truncate": [_Path(0)],
    "os.chflags": [_Path(0)],
    "os.setxattr": [_Path(0)],
    "os.removexattr": [_Path(0)],
    "shutil.copyfile": [_Path(1)],
    "_winapi.CopyFile2": [_Path(1)],
    "_winapi.CreateJunction": [_Path(1)],
}
# Each with the position of its program, if it has one.
_PROCESSES = {
    "subprocess.Popen": 1,
    "os.system": 0,
    "os.exec": 0,
    "os.posix_spawn": 0,
    "os.spawn": 1,
    "os.startfile": 0,
    "os.fork": None,
    "os.forkpty": None,
}
_guards: list[Guard] = []


@contextlib.contextmanager
def watched(guard: Guard) -> Iterator[None]:
    _install()
    _guards.append(guard)
    try:
        yield
    finally:
        _guards.remove(guard)


@functools.cache
def _install() -> None:
    """An audit hook cannot be removed, so there is one, which does nothing without a guard."""
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if not _guards:
        return
    guard = _guards[-1]
    if event == "open":
        if arguments[2] & _WRITING:
            guard.check("open", arguments[0])
    elif event in _CHANGES:
        for place in _CHANGES[event]:
            path = _resolved(place, arguments)
            # `os.makedirs(..., exist_ok=True)` needs to hear that the folder exists.
            if not (event == "os.mkdir" and os.path.lexists(path)):
                guard.check(event, path, place.follow_link)
    elif event in _PROCESSES:
        position = _PROCESSES[event]
        guard.check_process(event, "a process" if position is None else _program(arguments[position]))


def _program(command: Any) -> str:
    first = command[0] if isinstance(command, (list, tuple)) and command else command
    return f"`{os.fsdecode(first) if isinstance(first, (bytes, os.PathLike)) else first}`"


def _resolved(place: _Path, arguments: tuple[Any, ...]) -> Any:
    path = arguments[place.position]
    if isinstance(path, int):
        return _path_of(path)
    folder = None if place.folder is None else arguments[place.folder]
    return path if folder is None or folder < 0 else os.path.join(_path_of(folder), os.fsdecode(path))


def _path_of(descriptor: int) -> str:
    if sys.platform == "darwin":
        import fcntl

        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    if sys.platform == "win32":
        return ""  # There only truncation takes a descriptor, which was judged when it was opened.
    return os.path.realpath(f"/proc/self/fd/{descriptor}")
