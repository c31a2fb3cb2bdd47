"""End the user's command when tf-graphlint ends, even if that is killed.

Run as a script with the shared folder, it reads the command's process id, and waits until its input closes.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import sys
from typing import NamedTuple


class _Process(NamedTuple):
    is_zombie: bool
    parent: int
    session: int


def signal_command(leader: int, number: int) -> None:
    """A launcher such as `timeout` leaves the process group, so the session and its children count too."""
    found = _family_of(leader)
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)
    for pid in found:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    # A parent that has been stopped cannot collect its child.
    return not ((process := _read(pid)) and process.is_zombie)


def _family_of(leader: int) -> set[int]:
    """Empty where there is no `/proc`."""
    pids = [int(name) for name in os.listdir("/proc") if name.isdigit()] if os.path.isdir("/proc") else []
    processes = {pid: process for pid in pids if (process := _read(pid))}
    family = {pid for pid, process in processes.items() if process.session == leader}
    while children := {pid for pid, process in processes.items() if process.parent in family} - family:
        family |= children
    return family


def _read(pid: int) -> _Process | None:
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            state, parent, _, session = file.read().rpartition(b")")[2].split()[:4]
    except (OSError, ValueError):
        return None
    return _Process(state == b"Z", int(parent), int(session))


if __name__ == "__main__":
    if started := sys.stdin.read():
        signal_command(int(started), signal.SIGKILL)
    shutil.rmtree(sys.argv[1], ignore_errors=True)
