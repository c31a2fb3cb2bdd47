"""Compare functions that are already in this process."""

from __future__ import annotations

import contextlib
import functools
import logging
import tempfile
from collections.abc import Iterator, Sequence
from typing import Any, Callable

import numpy as np
import tensorflow as tf

from .binding import positional_names
from .devices import full_float32
from .files import protected
from .harness import Harness
from .inputs import ArgumentSlots
from .protocol import Options, VerifyReport
from .state import variables_of
from .subject import Subject

_Saved = dict[int, tuple[Any, Any]]
"""Each variable with its value when first seen. Both functions use one, as they may share variables."""


def compare_live(
    function: Any, reference: Any, inputs: Sequence[Any], dynamic: bool, options: Options
) -> VerifyReport:
    """Leaves the variables of both functions as it found them."""
    report = VerifyReport()
    inputs = inputs or getattr(function, "input_signature", None) or ()
    arguments = ArgumentSlots(inputs, {}, positional_names(function), dynamic)
    arrays = any(isinstance(leaf, (np.ndarray, np.generic)) for leaf in tf.nest.flatten(inputs))
    saved: _Saved = {}
    rewrite = _LiveSource(function, arguments, saved)
    original = None if reference is None else _LiveSource(reference, arguments, saved)
    tf.get_logger().addFilter(_not_about_retracing)
    try:
        with protected(_scratch().name), full_float32():
            Harness(rewrite, original, options, report, arrays_first=arrays and original is not None).run()
    finally:
        tf.get_logger().removeFilter(_not_about_retracing)
        _restore(saved)
    return report


@functools.cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    """It lasts as long as the process, since AutoGraph and the function may keep what they put there."""
    return tempfile.TemporaryDirectory(prefix="tf-graphlint-")


def _not_about_retracing(record: logging.LogRecord) -> bool:
    return "triggered tf.function retracing" not in str(record.msg)


class _LiveSource:
    """Its variables are put back for each run. Python state cannot be."""

    loads_anew = False

    def __init__(self, function: Any, arguments: ArgumentSlots, saved: _Saved) -> None:
        self._function = function
        self._arguments = arguments
        self._saved = saved
        self.gaps: list[str] = []
        self._save()

    @contextlib.contextmanager
    def open(self, warm_up: Callable[[Subject], object], seed: int = 0) -> Iterator[Subject]:
        # The other function may be in the middle of a run, on the same variables.
        outer = {key: (variable, variable.numpy()) for key, (variable, _) in self._saved.items()}
        subject = Subject(self._function, self._arguments)
        warm_up(subject)
        subject.variables = self._save()
        _restore(self._saved)
        try:
            yield subject
        finally:
            _restore(outer)

    def _save(self) -> list[Any]:
        variables = variables_of((self._function, self._arguments.constants))
        for variable in variables:
            if id(variable) not in self._saved:
                self._saved[id(variable)] = (variable, variable.numpy())
        return variables


def _restore(saved: _Saved) -> None:
    for variable, value in saved.values():
        variable.assign(value)
