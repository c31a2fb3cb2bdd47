"""Record what an eager run executes of the user's code, through Python's trace function."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any
from unittest import mock

import numpy as np
import tensorflow as tf
from tensorflow.python.autograph.impl import api as autograph
from tensorflow.python.data.ops import dataset_ops

from .errors import is_library

_SELECTS = ("where", "where_v2")
_MAPS = ("map", "filter", "flat_map", "interleave")


@dataclass
class Execution:
    """What ran of one code object."""

    scope: dict[str, Any]
    """The globals that it names, and its locals on first entry."""
    offsets: set[int] = field(default_factory=set)
    rows: set[int] = field(default_factory=set)
    conditions: dict[tuple[int, int], set[bool]] = field(default_factory=dict)
    """For each call of `where`, by offset and row, the truth values that its condition held."""


@dataclass
class Watched:
    executions: dict[CodeType, Execution] = field(default_factory=dict)
    mapped: list[tuple[Any, Any]] = field(default_factory=list)
    """Each dataset with a function that the user's code mapped over it. TensorFlow only traces those."""


@contextlib.contextmanager
def watch(into: Watched, only: Collection[str] = ()) -> Iterator[None]:
    """`only` limits it to the functions of those names."""
    executions = into.executions

    def step(frame: FrameType, event: str, _: Any) -> Any:
        if event == "opcode":
            executions[frame.f_code].offsets.add(frame.f_lasti)
        elif event == "line":
            executions[frame.f_code].rows.add(frame.f_lineno)
        return step

    def enter(frame: FrameType, *_: Any) -> Any:
        code = frame.f_code
        if not is_users(code.co_filename):
            if code.co_name in _SELECTS:
                _note_condition(frame, executions)
            elif code.co_name in _MAPS and code.co_filename == dataset_ops.__file__:
                _note_map(frame, into)
            return None
        if only and code.co_name not in only:
            return None
        if code not in executions:
            named = {name: frame.f_globals.get(name) for name in code.co_names}
            executions[code] = Execution({**named, **frame.f_locals})
        # Only positions tell the arms of `a if c else b` apart. Before Python 3.11 there are just rows.
        frame.f_trace_opcodes = hasattr(code, "co_positions")
        return step

    def convert_unwatched(*args: Any, convert: Any = autograph._convert_actual) -> Any:
        # AutoGraph makes millions of calls for a large library, and watching them multiplies its time.
        with tracing_with(None):
            return convert(*args)

    sys._getframe().f_trace_opcodes = True  # Python 3.12 sends none unless asked before `settrace`.
    with mock.patch.object(autograph, "_convert_actual", convert_unwatched), tracing_with(enter):
        yield


@contextlib.contextmanager
def tracing_with(function: Any) -> Iterator[None]:
    outer = sys.gettrace()
    sys.settrace(function)
    try:
        yield
    finally:
        sys.settrace(outer)


def _note_condition(frame: FrameType, executions: dict[CodeType, Execution]) -> None:
    caller: FrameType | None = frame
    while caller and not is_users(caller.f_code.co_filename):
        caller = caller.f_back
    if caller and caller.f_code in executions:
        try:
            held = np.asarray(frame.f_locals["condition"], bool)
            truths = {truth for truth in (False, True) if (held == truth).any()}
        except Exception:  # It is symbolic or ragged, so either side may have been chosen.
            truths = {False, True}
        place = caller.f_lasti, caller.f_lineno
        executions[caller.f_code].conditions.setdefault(place, set()).update(truths)


def _note_map(frame: FrameType, into: Watched) -> None:
    if frame.f_back and frame.f_back.f_code in into.executions and tf.executing_eagerly():
        dataset, function = frame.f_code.co_varnames[:2]
        into.mapped.append((frame.f_locals[dataset], frame.f_locals[function]))


@functools.cache
def is_users(path: str) -> bool:
    generated = path.startswith("<") or os.path.basename(path).startswith("__autograph_generated")
    return not generated and not is_library(path)
