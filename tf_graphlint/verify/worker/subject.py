"""A function with its arguments and state, and the ways to run it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Callable, Protocol

import tensorflow as tf

from .inputs import ArgumentSlots, Form

_NEVER_CONVERTED = ("train_step", "test_step", "predict_step")


@dataclass
class Subject:
    function: Any
    arguments: ArgumentSlots
    variables: list[Any] = field(default_factory=list)

    def call(self, tensors: Sequence[Any], form: Form = "tensors", all_eager: bool = True) -> Any:
        """Run it eagerly, and by default every `tf.function` inside it too."""
        args, kwargs = self.arguments.in_form(tensors, form)
        with functions_run_eagerly(all_eager):
            return self.function(*args, **kwargs)

    def traced(self, mode: str, signature: Sequence[Any] | None, around: Any = None) -> Any:
        """A new `tf.function` of the tensors. `around(call, tensors)` may do more than call it."""
        function, options = self.function, {}
        if hasattr(function, "python_function"):
            # Its own `jit_compile` would make the two traced modes one. Its other options stay.
            options["autograph"] = function._autograph
            options["experimental_autograph_options"] = function._experimental_autograph_options
            function = function.python_function
        elif getattr(function, "__name__", "") in _NEVER_CONVERTED and hasattr(function, "__self__"):
            options["autograph"] = not hasattr(function.__self__, "make_train_function")
        fill = self.arguments.fill

        def call(tensors: Sequence[Any]) -> Any:
            args, kwargs = fill(tensors)
            result = function(*args, **kwargs)
            # A metric of Keras 2 returns its update op in a graph, and nothing eagerly.
            return None if isinstance(result, tf.Operation) else result

        def whole(*tensors: Any) -> Any:
            return call(tensors) if around is None else around(call, tensors)

        return tf.function(whole, input_signature=signature, jit_compile=mode == "xla", **options)


class Source(Protocol):
    loads_anew: bool
    """If so, its Python state is reset for each run, and its random weights may be replaced."""

    gaps: list[str]
    """What may matter to it, and was left out when it was loaded."""

    def open(self, warm_up: Callable[[Subject], object], seed: int = 0) -> AbstractContextManager[Subject]:
        """The subject in the same state each time, after `warm_up` has had it create its variables."""


@contextlib.contextmanager
def functions_run_eagerly(eagerly: bool) -> Iterator[None]:
    before = tf.config.functions_run_eagerly()
    tf.config.run_functions_eagerly(eagerly)
    try:
        yield
    finally:
        tf.config.run_functions_eagerly(before)
