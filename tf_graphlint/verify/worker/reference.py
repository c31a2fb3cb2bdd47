"""Run the reference eagerly on the CPU: choose inputs that it accepts, and record what it computes."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from . import gradients
from .devices import HOST
from .distributions import DRAWS, Draws
from .errors import describe as describe_error
from .errors import summarize
from .inputs import CALLS, Form, describe, is_seed, with_new_seeds
from .protocol import CannotRun, Options, Report
from .results import Difference, Result, Tolerance, capture, tensors_in
from .state import Randomness, watch_randomness
from .subject import Source, Subject

_REPEATS_OF_GIVEN_INPUTS = 2


class Reference:
    """`arrays_first` offers it arrays before tensors, for a caller that gave arrays."""

    def __init__(self, source: Source, options: Options, report: Report, arrays_first: bool) -> None:
        self._source = source
        self._report = report
        self.form: Form = "tensors"
        self.randomness = Randomness()
        self.samples: list[list[Any]] = []
        self.results: list[Result] = []
        self.draws: list[Draws] = []
        """For each sample of a random reference."""
        self.draws_by_seed: list[Draws] = []
        """For each sample of a reference that is given a seed. XLA makes other numbers from it."""
        self.gradients: list[gradients.Gradients] = []
        self.variables_at_load: list[Any] = []
        """The values of those that exist before any call. A layer makes its own in the first."""
        self._returned_tensors = False

        with tf.device(HOST), source.open(lambda _: None) as subject:
            self.arguments = subject.arguments
            self.tolerance = Tolerance(options, [spec.dtype.name for spec in self.arguments.signature])
            self._choose_samples(subject, arrays_first)
        try:
            with self._open() as subject:
                self._record(subject, options)
        except CannotRun:
            raise
        except Difference as difference:
            raise CannotRun(f"the reference's results vary in type: {difference}") from None
        except Exception as error:
            raise CannotRun(f"the reference fails when called again: {describe_error(error)}") from error

    @contextlib.contextmanager
    def _open(self) -> Iterator[Subject]:
        def warm_up(subject: Subject) -> None:
            self.variables_at_load = [variable.numpy() for variable in subject.variables]
            subject.call(self.samples[0], self.form)

        with tf.device(HOST), self._source.open(warm_up) as subject:
            yield subject

    def _choose_samples(self, subject: Subject, arrays_first: bool) -> None:
        forms: list[Form] = ["arrays", "tensors"] if arrays_first else ["tensors", "arrays"]
        if any(spec.dtype == tf.string for spec in subject.arguments.signature):
            forms.append("bytes")
        problems: dict[str, Form] = {}
        dropped: list[str] = []
        for form in forms:
            calls = range(CALLS if subject.arguments.drawn else 1)
            found = [self._first_accepted(subject, call, form) for call in calls]
            refused = [problem for problem in found if isinstance(problem, str)]
            if len(refused) == len(found):
                problems.setdefault(refused[0], form)
                continue
            self.form, dropped = form, refused
            self.samples = [sample for sample in found if isinstance(sample, list)]
            # Code that answers arrays with tensors is TensorFlow's, and has gradients only for tensors.
            if not (arrays_first and form == "arrays" and self._returned_tensors):
                break
        if not self.samples:
            causes = "; ".join(f"with {form} {problem}" for problem, form in problems.items())
            raise CannotRun(f"the reference fails eagerly {causes}")
        if dropped:
            self._report.note(f"Some inputs were dropped, because the reference fails {dropped[0]}")
        if self.form != "tensors" and not arrays_first:
            self._report.note("The reference cannot take eager tensors, so it got arrays and strings")
        if not subject.arguments.drawn:
            self.samples *= _REPEATS_OF_GIVEN_INPUTS

    def _first_accepted(self, subject: Subject, call: int, form: Form) -> list[Any] | str:
        """Inputs on which the reference gives finite results, else any it accepts, else why it does not."""
        accepted, problem = None, ""
        for tensors in subject.arguments.attempts(call):
            try:
                with watch_randomness(subject.function) as seen:
                    value = subject.call(tensors, form)
                    result = capture(value)
                if seen.drawn:
                    # It may only have initialised its weights. That happens once.
                    with watch_randomness(subject.function) as seen:
                        capture(subject.call(tensors, form))
            except CannotRun:
                raise
            except Exception as error:
                problem = problem or f"on ({describe(tensors)}): {describe_error(error)}"
                continue
            self._returned_tensors = form == "arrays" and bool(tensors_in(value))
            self.randomness.drawn |= seen.drawn
            self.randomness.stateless |= seen.stateless
            if all(np.isfinite(leaf.array).all() for leaf in result.leaves if leaf.inexact):
                return tensors
            accepted = accepted or tensors
        return problem if accepted is None else accepted

    def _record(self, subject: Subject, options: Options) -> None:
        self.variables_before = [variable.numpy() for variable in subject.variables]
        self.variables_before[: len(self.variables_at_load)] = self.variables_at_load
        self._trainable = [variable.trainable for variable in subject.variables]
        self._kinds = [(tuple(variable.shape), variable.dtype) for variable in subject.variables]
        if self.randomness.drawn:
            self._draw(subject)
        else:
            self.results = [capture(subject.call(tensors, self.form)) for tensors in self.samples]
        self.variables_after = [variable.numpy() for variable in subject.variables[: len(self._trainable)]]
        changed = [not np.array_equal(*pair) for pair in zip(self.variables_before, self.variables_after)]
        self.changes_variables = any(changed) and not self.randomness.drawn
        if not self.changes_variables and not any(result.leaves for result in self.results):
            raise CannotRun("the reference returns nothing and changes no variable that could be compared")
        # A training step has used its gradients already, and its variables show them.
        trains = any(c and t for c, t in zip(changed, self._trainable))
        inexact = any(leaf.inexact for result in self.results for leaf in result.leaves)
        self.differentiated = options.gradients and inexact and not trains
        if self.differentiated:
            self.gradients = [self._gradient(subject, call) for call in range(len(self.samples))]
        seeded = self.randomness.stateless and any(map(is_seed, self.samples[0]))
        if seeded and "xla" in options.modes and not self.draws:
            call = functools.partial(subject.call, form=self.form)
            self.draws_by_seed = [Draws(with_new_seeds(call, s), self.tolerance) for s in self.samples]
            self._report.note(f"Under XLA, the results for {DRAWS} seeds are compared as distributions")

    def draws_in(self, mode: str) -> list[Draws]:
        """Empty where results are compared one by one."""
        return self.draws or (self.draws_by_seed if mode == "xla" else [])

    def _draw(self, subject: Subject) -> None:
        # Each input costs hundreds of calls. So one of each shape is kept, or two if there is one shape.
        by_shape = list({describe(tensors): tensors for tensors in self.samples}.values())
        self.samples = by_shape if len(by_shape) > 1 else self.samples[1:3] or by_shape
        for tensors in self.samples:
            self.draws.append(Draws(functools.partial(subject.call, tensors, self.form), self.tolerance))
        self.results = [draws.first for draws in self.draws]
        self._report.note(
            f"The reference is random, so {DRAWS} results per input are compared as distributions"
        )

    def _gradient(self, subject: Subject, call: int) -> gradients.Gradients:
        if self.form != "tensors":
            return {}
        try:
            return self.eager_gradient(subject, call)
        except Exception as error:
            self._report.note(f"The reference cannot be differentiated: {summarize(error)}")
            return {}

    def eager_gradient(self, subject: Subject, call: int) -> gradients.Gradients:
        run = gradients.backward(self.arguments.labels, subject.variables)
        return gradients.collect(run(subject.call, self.samples[call]))

    def weighted_sum(self, call: int, name: str, offset: Any) -> float:
        """What the gradients are of, with one argument or variable moved by an offset."""
        tensors = list(self.samples[call])
        labels = self.arguments.labels
        with self._open() as subject:
            source = gradients.sources_by_name(labels, tensors, subject.variables)[name]
            if name in labels:
                tensors[labels.index(name)] = source + tf.cast(offset, source.dtype)
            else:
                source.assign_add(tf.cast(offset, source.dtype))
            leaves = capture(subject.call(tensors)).leaves
        return sum(
            float((leaf.array.astype(float) * gradients.weights(tf.shape(leaf.array), output).numpy()).sum())
            for output, leaf in enumerate(leaves)
            if leaf.inexact
        )

    def pair_variables(self, variables: Sequence[Any], count: int | None = None) -> list[tuple[int, Any]]:
        """The rewrite's variables with the indices of the reference's: all, else the trainable, else none."""
        for only_trainable in (False, True):
            ours = [
                i for i, trainable in enumerate(self._trainable[:count]) if trainable or not only_trainable
            ]
            theirs = [v for v in variables if v.trainable or not only_trainable]
            if [self._kinds[i] for i in ours] == [(tuple(v.shape), v.dtype) for v in theirs]:
                return list(zip(ours, theirs))
        return []
