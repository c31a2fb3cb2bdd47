"""Sparing CPython's collector and frame stack their worst cases: many lasting objects, and deep recursion."""

from __future__ import annotations

import contextlib
import gc
from collections.abc import Callable, Iterator
from typing import TypeVar

Result = TypeVar("Result")

_STACK_SLOTS = 1 << 17


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """Python's collector walks the same syntax trees again and again, for a third of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.unfreeze()
            gc.enable()


@contextlib.contextmanager
def making_lasting_objects() -> Iterator[None]:
    """Frees the recent garbage. No collection short of `collect_everything` walks what is made inside."""
    gc.collect(0)
    yield
    gc.freeze()


def collect_everything() -> None:
    gc.unfreeze()
    gc.collect()


def on_roomy_stack(work: Callable[[], Result]) -> Result:
    """CPython keeps frames in blocks of 16 KB, and maps and unmaps one each time that a call crosses an end.

    This function claims a huge frame. The block made for it is twice as large, and holds all the callees.
    """
    return work()


on_roomy_stack.__code__ = on_roomy_stack.__code__.replace(co_stacksize=_STACK_SLOTS)
