"""Sparing CPython's collector and frame stack their worst cases: many lasting objects, and deep recursion."""

from __future__ import annotations

import contextlib
import gc
import sys
from collections.abc import Callable, Iterator
from typing import TypeVar

Result = TypeVar("Result")

_STACK_SLOTS = 1 << 17
# Some 350 MB, which is more than the store of sources holds.
_BLOCKS_BEFORE_SWEEP = 4_000_000


class _Collector:
    """Python's own walks the same syntax trees again and again, for a third of the time."""

    def __init__(self) -> None:
        self._most_blocks = _BLOCKS_BEFORE_SWEEP

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            if was_enabled:
                gc.unfreeze()
                gc.enable()
                # A process that runs again is a server, in which each edit leaves a dead tree.
                self._most_blocks = min(self._most_blocks, sys.getallocatedblocks() * 5 // 4)

    @contextlib.contextmanager
    def making_lasting_objects(self) -> Iterator[None]:
        """Frees the recent garbage first. What is made inside is then spared the next collections."""
        gc.collect(0)
        # Objects that were spared may since have died in cycles.
        if sys.getallocatedblocks() > self._most_blocks:
            gc.unfreeze()
            gc.collect()
            self._most_blocks = max(self._most_blocks, 2 * sys.getallocatedblocks())
        yield
        gc.freeze()


collector = _Collector()


def on_roomy_stack(work: Callable[[], Result]) -> Result:
    """CPython keeps frames in blocks of 16 KB, and maps and unmaps one each time that a call crosses an end.

    This function claims a huge frame. The block made for it is twice as large, and holds all the callees.
    """
    return work()


on_roomy_stack.__code__ = on_roomy_stack.__code__.replace(co_stacksize=_STACK_SLOTS)
