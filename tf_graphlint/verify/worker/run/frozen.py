"""Find what a graph keeps from its trace, where each eager call gets it anew. Each check raises `Blocked`.

The harness sees a frozen value only if it shows within a few calls, and cannot tell its line.
"""

from __future__ import annotations

import contextlib
import datetime
import pickle
import random
import sys
import time
from collections.abc import Iterator, Sequence
from types import FrameType
from typing import Any, Callable

import numpy as np

from .. import python_state
from ..protocol import Location
from ..results import Leaf
from ..watching import is_users, tracing_with
from .comparing import are_close, outcome
from .messages import Blocked
from .settings import Setting
from .source import Scene, WatchedSource

_CLOCKS = (
    time.time,
    time.time_ns,
    time.monotonic,
    time.perf_counter,
    time.process_time,
    datetime.datetime.now,
)
_AUTOGRAPH_CALLS = ("converted_call", "_call_unconverted")
_MOST_SETTINGS = 4


class FrozenValues:
    def __init__(self, scene: Scene, source: WatchedSource) -> None:
        assert scene.inputs
        self._scene, self._source = scene, source
        self._tensors, self._form = scene.inputs

    def check_draws(self) -> None:
        own = self._scene.holders.of_type(np.random.Generator, np.random.RandomState, random.Random)

        def state() -> bytes:
            return pickle.dumps((random.getstate(), np.random.get_state(), own))

        with self._source.open() as subject:
            before = state()
            subject.call(self._tensors, self._form)
            if state() == before:
                return
            traced = subject.traced("graph", None)
            traced(*self._tensors)
            before = state()
            traced(*self._tensors)
            if state() != before:
                return
        with self._source.open() as subject:
            line = _line_that_changes(state, lambda: subject.call(self._tensors, self._form))
        raise Blocked("a Python random number is drawn once, while tracing", line, "TFG401")

    def check_clocks(self) -> None:
        with self._source.open() as subject:
            with _clocks_read() as eagerly:
                subject.call(self._tensors, self._form)
            if not eagerly:
                return
            with _clocks_read() as while_tracing:
                subject.traced("graph", None).get_concrete_function(*self._tensors)
        if while_tracing:
            raise Blocked("a Python clock is read once, while tracing", eagerly[0], "TFG402")

    def check_settings(self, changed: Sequence[Setting]) -> None:
        reached = set(map(id, self._scene.holders.of_type(dict)))
        for holder, name, values in [each for each in changed if id(each.holder) in reached][:_MOST_SETTINGS]:
            eager, kept = [], True
            for value in values:
                with self._source.open() as subject:
                    holder[name] = value
                    eager.append(outcome(subject, subject.call(self._tensors, self._form)))
                    kept &= holder.get(name) == value
            # One that the function sets itself may be a flag for its first call. The harness finds a counter.
            if kept and not are_close(*eager) and are_close(*self._in_a_graph({name: values}, holder)):
                change = f"the command changes `{name}` from {values[0]!r} to {values[1]!r} between calls"
                raise Blocked(f"{change}, and a graph keeps the first value", code="TFG406")

    def check_state(self) -> None:
        """For a function whose eager calls disagree, though all that can be was put back between them."""
        if are_close(*self._in_a_graph({}, {})):
            raise Blocked(
                "each eager call reads an iterator or other Python state, and a graph reads it once"
            )

    def check_effects(self) -> None:
        """For a function without a result to compare."""
        with self._source.open() as subject:
            names = python_state.snapshot(subject.function).keys()

            def changed_by(call: Callable[[], Any]) -> dict[str, bool]:
                call()
                return python_state.changed_by(call, subject.function, names)

            eagerly = changed_by(lambda: subject.call(self._tensors, self._form))
            traced = subject.traced("graph", None)
            in_a_graph = changed_by(lambda: traced(*self._tensors))
        for name in sorted(in_a_graph):
            if eagerly.get(name) and not in_a_graph[name]:
                raise Blocked(f"`{name}` is changed once, while tracing", code="TFG404")

    def _in_a_graph(self, values: dict[str, list[Any]], holder: dict[str, Any]) -> Iterator[list[Leaf]]:
        """Two calls of one trace from the same variables, each with its own of the `values`."""
        with self._source.open() as subject:
            traced = subject.traced("graph", None)
            start = [(variable, variable.read_value()) for variable in subject.variables]
            for turn in range(2):
                holder.update({name: both[turn] for name, both in values.items()})
                for variable, value in start:
                    variable.assign(value)
                yield outcome(subject, traced(*self._tensors))


def _line_that_changes(state: Callable[[], bytes], call: Callable[[], Any]) -> Location | None:
    before = state()
    found: list[Location | None] = []
    last: Location | None = None

    def step(frame: FrameType, event: str, _: Any) -> Any:
        nonlocal last
        if found or not is_users(frame.f_code.co_filename):
            return None
        if state() != before:
            found.append(last)
        at = frame.f_back if event == "return" else frame
        if at and is_users(at.f_code.co_filename):
            last = Location(at.f_code.co_filename, at.f_lineno)
        return step

    with tracing_with(step):
        call()
    return found[0] if found else None


@contextlib.contextmanager
def _clocks_read() -> Iterator[list[Location]]:
    """By the user's code, or by AutoGraph on its behalf."""
    found = []

    def profile(frame: FrameType, event: str, callee: Any) -> None:
        code = frame.f_code
        is_clock = event == "c_call" and callee in _CLOCKS
        if is_clock and (is_users(code.co_filename) or code.co_name in _AUTOGRAPH_CALLS):
            found.append(Location(code.co_filename, frame.f_lineno))

    sys.setprofile(profile)
    try:
        yield found
    finally:
        sys.setprofile(None)
