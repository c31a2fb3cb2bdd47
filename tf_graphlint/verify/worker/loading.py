"""A function in a file, loaded anew for each run."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from typing import Any, Callable
from unittest import mock

from .binding import bind
from .errors import describe
from .inputs import ArgumentSlots
from .intercepting import intercept
from .program import Program
from .protocol import CannotRun, FileFunction, Job
from .resolving import resolve
from .set_up import SetUp
from .state import collect_variables, repeatable
from .subject import Subject


class FileSource:
    """Loading anew resets Python state, variables and the caches of inner `tf.function`s alike."""

    loads_anew = True

    def __init__(self, target: FileFunction, job: Job, like: FileSource | None = None) -> None:
        self._target = target
        self._job = job
        self._like = like
        self.input_signature: Any = None
        self._plan: SetUp | None = None
        self.gaps: list[str] = []
        """The set-up that may matter and is not run."""
        # The first load comes before any op, so that the file may still configure devices.
        program, failure = self._try_loading(None)
        try:
            plan = program.find_set_up()
        except (SyntaxError, ValueError):
            raise failure or CannotRun(f"cannot read {target.path}") from None
        except RecursionError:
            plan = SetUp()
            self.gaps.append(
                "its calls nest too deeply to tell what set-up it needs: use `assert_equivalent`"
            )
        if missing := [statement for statement in plan.harmless if not program.has_run(statement)]:
            complete, problem = self._try_loading(plan)
            if problem is None:
                program, failure, self._plan = complete, None, plan
            else:
                self.gaps.append(f"{missing[0]}, but the set-up fails here: {problem}")
        if failure:
            raise failure
        for statement in plan.withheld:
            # `--called-by` runs the caller up to its first call, and so the set-up that it holds.
            if not program.has_run(statement) and not (job.called_by and statement.drives):
                does = "trains or calls the function" if statement.drives else "acts outside the process"
                self.gaps.append(
                    f"{statement}, and was not run, since it or what it needs {does}: "
                    "name a caller with `--called-by`, or use `assert_equivalent` after the set-up"
                )
        self.calls_left_out = program.calls_left_out()

    def _try_loading(self, plan: SetUp | None) -> tuple[Program, CannotRun | None]:
        with Program(self._target, plan).active() as program:
            try:
                self._load(program)
            except CannotRun as error:
                return program, error
        return program, None

    @contextlib.contextmanager
    def open(self, warm_up: Callable[[Subject], object], seed: int = 0) -> Iterator[Subject]:
        variables: list[Any] = []
        with Program(self._target, self._plan).active() as program:
            with collect_variables(variables):
                subject = Subject(*self._load(program, seed), variables)
                warm_up(subject)
            yield subject

    def _load(self, program: Program, seed: int = 0) -> tuple[Any, ArgumentSlots]:
        try:
            with repeatable(seed), mock.patch.object(sys, "argv", [self._target.path]):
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
