"""Learn more than the command showed, by making its traced calls eagerly while the watcher looks on.

A function that a dataset maps then gets real elements. And where the command died in a fault, the calls that
come after the fault are seen too.
"""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Iterator
from typing import Any, Callable

from ..subject import functions_run_eagerly
from .source import Scene
from .versions import Versions
from .watcher import Watcher

_ELEMENTS = 2


def replay(watcher: Watcher, versions: Versions) -> Iterator[Callable[[], object]]:
    """Each step may fail without harm to the next."""
    groups = [(seen.wanted, group) for seen in watcher.seen.values() for group in seen.groups]
    mapped = {id(call.mapped[1]): call.mapped for _, group in groups for call in group if call.mapped}
    for dataset, function in mapped.values():
        yield functools.partial(_map_eagerly, watcher, dataset, function)
    for wanted, group in groups:
        if watcher.misses_any and not wanted.is_constructor and all(call.traced for call in group):
            yield functools.partial(_watched, watcher, Scene, wanted, list(group), versions, made_up=True)


def _map_eagerly(watcher: Watcher, dataset: Any, function: Any) -> None:
    for element in dataset.take(_ELEMENTS):
        with contextlib.suppress(Exception), functions_run_eagerly(True):
            _watched(watcher, function, *(element if type(element) is tuple else [element]))


def _watched(watcher: Watcher, function: Any, *args: Any, made_up: bool = False) -> None:
    """With `made_up` values, only functions that are new count, since real specs say more."""
    known = {key: (seen, [list(group) for group in seen.groups]) for key, seen in watcher.seen.items()}
    sys.setprofile(watcher.notice)
    try:
        function(*args)
    finally:
        sys.setprofile(None)
        for seen, groups in known.values() if made_up else ():
            seen.groups = groups
