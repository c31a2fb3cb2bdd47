"""Have Linux itself refuse writes, whatever code makes them. It cannot be undone, and does not report."""

from __future__ import annotations

import ctypes
import os
import struct
import sys
from collections.abc import Sequence

# From the kernel's interface. These system calls have the same numbers on x86-64 and on ARM.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_NO_NEW_PRIVILEGES = 38
_WRITE_FILE = 1 << 1
_REMOVE_OR_MAKE = sum(1 << bit for bit in range(4, 13))
_MOVE, _TRUNCATE = 1 << 13, 1 << 14


def confine(folders: Sequence[str]) -> bool:
    """Let this thread, and all that it starts, write only in these folders. False without Landlock."""
    if sys.platform != "linux":
        return False
    libc = ctypes.CDLL(None)

    def call(*arguments: int | bytes | None) -> int:
        return int(libc.syscall(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments)))

    version = call(_CREATE_RULESET, None, 0, _ASK_VERSION)
    if version < 1:
        return False
    to_files = _WRITE_FILE | (_TRUNCATE if version >= 3 else 0)
    everything = to_files | _REMOVE_OR_MAKE | (_MOVE if version >= 2 else 0)
    ruleset = call(_CREATE_RULESET, struct.pack("=Q", everything), 8, 0)
    if ruleset < 0:
        return False
    # A GPU's driver writes to its devices and names its threads in /proc. Semaphores live in /dev/shm.
    rules = {"/dev": to_files, "/proc": to_files, **dict.fromkeys(["/dev/shm", *folders], everything)}
    for folder, rights in rules.items():
        if os.path.isdir(folder):
            descriptor = os.open(folder, os.O_PATH)
            call(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
            os.close(descriptor)
    libc.prctl(_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    confined = call(_RESTRICT_SELF, ruleset, 0) == 0
    os.close(ruleset)
    return confined
