"""A function in a file, loaded anew for each run."""

from __future__ import annotations

import contextlib
import random
import sys
from collections.abc import Iterator
from typing import Any, Callable
from unittest import mock

import numpy as np
import tensorflow as tf

from .binding import bind
from .errors import describe
from .inputs import Arguments
from .intercepting import intercept
from .program import Program
from .protocol import CannotRun, Job, Target
from .resolving import resolve
from .state import collect_variables
from .subject import Subject


class FileSource:
    """Loading anew resets Python state, variables and the caches of inner `tf.function`s alike."""

    initialises_at_random = True

    def __init__(self, target: Target, job: Job, like: FileSource | None = None) -> None:
        self._target = target
        self._job = job
        self._like = like
        self.input_signature: Any = None
        # The first load comes before any op, so that the file may still configure devices.
        with Program(target).active() as program:
            self._load(program)
            self.calls_left_out = program.calls_left_out()

    @contextlib.contextmanager
    def open(self, warm_up: Callable[[Subject], object]) -> Iterator[Subject]:
        variables: list[Any] = []
        with Program(self._target).active() as program:
            with collect_variables(variables):
                subject = Subject(*self._load(program), variables)
                warm_up(subject)
            yield subject

    def _load(self, program: Program) -> tuple[Any, Arguments]:
        try:
            with _repeatable(), mock.patch.object(sys, "argv", [self._target.path]):
                script = program.open_target()
                if self._job.called_by:
                    return intercept(script, self._target.expression, self._job.called_by)
                with _training_refused():
                    function = resolve(script, self._target.expression)
                    self.input_signature = getattr(function, "input_signature", None)
                    signature = self._like.input_signature if self._like else self.input_signature
                    return function, bind(function, script, self._job, signature)
        except CannotRun:
            raise
        except (Exception, SystemExit) as error:
            raise CannotRun(f"cannot load `{self._target.expression}`: {describe(error)}") from error


@contextlib.contextmanager
def _repeatable() -> Iterator[None]:
    """Make the constants and weights that a module draws the same in each load."""
    random.seed(0)
    np.random.seed(0)
    tf.random.set_seed(0)
    make = np.random.default_rng
    with mock.patch.object(np.random, "default_rng", lambda seed=None: make(0 if seed is None else seed)):
        yield


@contextlib.contextmanager
def _training_refused() -> Iterator[None]:
    def refuse(*_: Any, **__: Any) -> None:
        raise CannotRun(
            "it needs a value that the script computes with `fit`, and verifying never trains: "
            "name an expression that builds the model"
        )

    with contextlib.ExitStack() as stack:
        for name in ("keras", "tf_keras"):
            if model := getattr(sys.modules.get(name), "Model", None):
                stack.enter_context(mock.patch.object(model, "fit", refuse))
        yield
