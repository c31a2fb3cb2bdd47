"""Run the reference eagerly on the CPU, and record what it computes."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from . import gradients, python_state, scales, unspecified, variables
from .coverage import Coverage
from .devices import HOST
from .distributions import DRAWS, Draws
from .errors import describe as describe_error
from .errors import summarize
from .inputs import is_seed, with_new_seeds
from .protocol import CannotRun, Options, VerifyReport
from .results import Captured, Difference, Leaf, capture
from .samples import Samples
from .state import seeded
from .subject import Source, Subject
from .tolerances import Tolerance

_CALLS_TO_SEE_UPDATES = 32
_CALLS_TO_SEE_SCALES = 4
_PROBES_OF_UPDATES = 2
_ROUNDS_TO_SEE_ACCUMULATION = 12


class Reference:
    def __init__(self, source: Source, chosen: Samples, options: Options, report: VerifyReport) -> None:
        self._source = source
        self._report = report
        self._chosen = chosen
        self.arguments, self.form, self.randomness = chosen.arguments, chosen.form, chosen.randomness
        self.samples = chosen.all
        self.tolerance = Tolerance(options, [spec.dtype.name for spec in self.arguments.signature])
        self.ceilings: dict[scales.Key, float] = {}
        self.coverage = Coverage()
        self.results: list[Captured] = []
        self.states: list[dict[int, Leaf]] = []
        """The variables after each call, by index."""
        self.changed: set[int] = set()
        """The variables that a call was seen to change."""
        self.moved: set[int] = set()
        """Those, and any that changed only once in hundreds of random calls."""
        self.python_state: dict[str, Captured] = {}
        """What the calls leave in the globals and attributes that they change."""
        self.accumulating: set[str] = set()
        """The names among those that go on changing when the inputs repeat, as a counter does."""
        self.python_state_draws: Draws | None = None
        self.draws: list[Draws] = []
        """For each sample of a random reference."""
        self.draws_by_seed: list[Draws] = []
        """For each sample of a reference that is given a seed. XLA makes other numbers from it."""
        self.gradients: list[gradients.Gradients] = []
        self.gradient_draws: dict[int, Draws] = {}
        self.variables_at_load: list[Any] = []
        """The values of those that exist before any call. A layer makes its own in the first."""
        try:
            with self.open() as subject:
                self._record(subject, options)
            self._measure(options)
            self._draw(options)
        except CannotRun:
            raise
        except Difference as difference:
            raise CannotRun(f"the reference's results vary in type: {difference}") from None
        except Exception as error:
            raise CannotRun(f"the reference fails when called again: {describe_error(error)}") from error

    @property
    def rounds(self) -> int:
        """How often the inputs repeat to show a counter. Random state may change a few times by chance."""
        return _ROUNDS_TO_SEE_ACCUMULATION if self.randomness.drawn else 1

    @property
    def is_pure_enough(self) -> bool:
        """Whether one call on an edge says something, and is sure to end.

        An optimizer turns rounding noise into whole steps, and a dataset runs where it cannot be stopped.
        """
        streams = any(result.cut or any(leaf.streamed for leaf in result.leaves) for result in self.results)
        return not (self.randomness.drawn or self.accumulating or self._trains or streams)

    @property
    def _trains(self) -> bool:
        return any(self._kinds[index].trainable for index in self.changed)

    def unspecified(self, tensors: Sequence[Any]) -> unspecified.Unspecified:
        with self.open() as subject, unspecified.watch() as seen, contextlib.suppress(Exception):
            capture(subject.call(tensors, self.form))
        return seen

    def group_of(self, call: int) -> int:
        """The usual inputs share one scale, and each of the others has its own."""
        return max(0, call + 1 - len(self._chosen.usual))

    def tolerance_in(self, call: int) -> Tolerance:
        group = self.group_of(call)
        ceilings = {key: ceiling for (among, key), ceiling in self.ceilings.items() if among == group}
        return self.tolerance.scaled(ceilings, scales.growth(self.samples[call]) if group else 1)

    def draws_in(self, mode: str) -> list[Draws]:
        """Empty where results are compared one by one."""
        return self.draws or (self.draws_by_seed if mode == "xla" else [])

    def pair_variables(self, theirs: Sequence[Any], count: int | None = None) -> dict[int, Any]:
        """The rewrite's variables by the indices of the first `count` of the reference's."""
        return variables.pair({i: k for i, k in self._kinds.items() if count is None or i < count}, theirs)

    @functools.cached_property
    def initialised_at_random(self) -> set[int]:
        """The variables that start with other values when the code is loaded with another seed."""
        at_load: list[Any] = []

        def warm_up(subject: Subject) -> None:
            at_load.extend(variable.numpy() for variable in subject.variables)
            subject.call(self.samples[0], self.form)

        with tf.device(HOST), self._source.open(warm_up, seed=1) as subject:
            other = [*at_load, *(variable.numpy() for variable in subject.variables[len(at_load) :])]
        return {i for i, pair in enumerate(zip(self.variables_before, other)) if not np.array_equal(*pair)}

    def observe(self, subject: Subject, probe: scales.Probe, results_only: bool = False) -> scales.Observed:
        """What the calls give on slightly changed inputs. `results_only` is for the rewrite."""
        found: dict[tuple[int, int, str], Leaf] = {}
        watched = {} if results_only else {index: subject.variables[index] for index in self.changed}
        for variable in subject.variables if probe.epsilon else ():
            variable.assign(probe.moved(variable.value()))
        start = variables.values_of(watched)
        calls = [*range(len(self.samples))] * (_CALLS_TO_SEE_SCALES if self.randomness.drawn else 1)
        with seeded(subject.function, 0) if self.randomness.drawn else contextlib.nullcontext():
            for turn, call in enumerate(calls):
                tensors = [probe.moved(tensor) for tensor in self.samples[call]]
                before = variables.values_of(watched) if self.randomness.drawn else start
                leaves = capture(subject.call(tensors, "tensors" if results_only else self.form)).leaves
                after = variables.values_of(watched)
                leaves += [variables.update(index, before[index], after[index]) for index in after]
                if not results_only and any(self.gradients):
                    leaves += self.eager_gradient(subject, tensors, probe.gain).values()
                found.update({(self.group_of(call), turn, leaf.path): leaf for leaf in leaves})
        return found

    def probed(self, probe: scales.Probe) -> scales.Observed:
        with self.open() as subject:
            return self.observe(subject, probe)

    @functools.cached_property
    def noise_in_variables(self) -> dict[int, float]:
        """How far the updates of a training step move when its inputs change in their last bits.

        Before a batch normalisation, the gradient of a bias is only rounding, and Adam scales that to a step.
        """
        if not self._trains or self.randomness.drawn:
            return {}
        inexact = {index: self.start[index] for index in self.changed if self.start[index].inexact}
        paths = {variables.update(index, leaf, leaf).path: index for index, leaf in inexact.items()}
        epsilon = max(self.tolerance.precision(leaf.dtype).epsilon for leaf in inexact.values())
        plain, noise = self.probed(scales.Probe()), dict.fromkeys(inexact, 0.0)
        for number in range(1, _PROBES_OF_UPDATES + 1):
            for place, leaf in self.probed(scales.Probe(number, epsilon)).items():
                if (index := paths.get(leaf.path)) is not None:
                    noise[index] = max(
                        noise[index], scales.largest(np.asarray(leaf.array - plain[place].array))
                    )
        return noise

    def eager_gradient(
        self, subject: Subject, tensors: Sequence[Any], gain: float = 1
    ) -> gradients.Gradients:
        run = gradients.backward(self.arguments.labels, subject.variables, gain)
        return gradients.collect(run(subject.call, tensors))

    def weighted_sum(self, call: int, name: str, offset: Any, seed: int | None = None) -> float:
        """What the gradients are of, with one argument or variable moved by an offset."""
        tensors = list(self.samples[call])
        labels = self.arguments.labels
        with self.open() as subject:
            source = gradients.sources_by_name(labels, tensors, subject.variables)[name]
            if name in labels:
                tensors[labels.index(name)] = source + tf.cast(offset, source.dtype)
            else:
                source.assign_add(tf.cast(offset, source.dtype))
            with contextlib.nullcontext() if seed is None else seeded(subject.function, seed):
                leaves = capture(subject.call(tensors)).leaves
        return sum(
            float((leaf.array.astype(float) * gradients.weights(tf.shape(leaf.array), output).numpy()).sum())
            for output, leaf in enumerate(leaves)
            if leaf.inexact
        )

    @functools.cached_property
    def lacks_a_term(self) -> bool:
        """Whether a random reference's gradient is not its true slope, as when NumPy hides a term of it."""
        for seed, call in itertools.product(range(3), self.gradient_draws):
            with self.open() as subject, seeded(subject.function, seed):
                found = self.eager_gradient(subject, self.samples[call])
            slope = functools.partial(self.weighted_sum, call, seed=seed)
            if any(gradients.is_partial(name, leaf, slope) for name, leaf in found.items()):
                return True
        return False

    @contextlib.contextmanager
    def open(self) -> Iterator[Subject]:
        def warm_up(subject: Subject) -> None:
            self.variables_at_load = [variable.numpy() for variable in subject.variables]
            subject.call(self.samples[0], self.form)

        with tf.device(HOST), self._source.open(warm_up) as subject:
            yield subject

    def _record(self, subject: Subject, options: Options) -> None:
        self.variables_before = [variable.numpy() for variable in subject.variables]
        self.variables_before[: len(self.variables_at_load)] = self.variables_at_load
        self._kinds = variables.kinds_of(subject.variables)
        watched = {index: subject.variables[index] for index in self._kinds}
        self.start = variables.values_of(watched)
        before = python_state.snapshot(subject.function)
        for tensors in self.samples:
            with self.coverage.watching():
                self.results.append(capture(subject.call(tensors, self.form)))
            self.states.append(variables.values_of(watched))
        _promote_python_integers(self.results)
        after = python_state.snapshot(subject.function)
        later = []
        if self.randomness.drawn:
            self._chosen.cover(subject, self.form, self.coverage)
            for call in range(_CALLS_TO_SEE_UPDATES if watched else 0):
                subject.call(self.samples[call % len(self.samples)], self.form)
            later = [variables.values_of(watched)]
        if self._source.loads_anew:
            self.python_state = {k: v for k, v in after.items() if not python_state.equal(v, before.get(k))}
        first = variables.values_of({index: self.variables_before[index] for index in watched})
        states = [self.start, *self.states, *later]
        self.changed = {i for i in watched if not all(variables.same(first[i], state[i]) for state in states)}
        self.moved = set(self.changed)
        if not self.changed and not any(result.leaves or result.empty for result in self.results):
            raise CannotRun(
                "the reference returns nothing and changes no variable that could be compared: "
                "give inputs on which it does, or name an expression that returns what it changes"
            )
        # A training step has used its gradients already, and its variables show them.
        inexact = any(leaf.inexact and not leaf.streamed for result in self.results for leaf in result.leaves)
        self.differentiated = options.gradients and inexact and not self._trains
        if self.differentiated:
            self.gradients = [self._gradient(subject, tensors) for tensors in self.samples]

    def _gradient(self, subject: Subject, tensors: Sequence[Any]) -> gradients.Gradients:
        if self.form != "tensors":
            return {}
        try:
            return self.eager_gradient(subject, tensors)
        except Exception as error:
            self._report.note(f"The reference cannot be differentiated: {summarize(error)}")
            return {}

    def _measure(self, options: Options) -> None:
        if self.python_state:
            # What differs between two runs of the reference, such as a time, says nothing.
            with self.open() as subject:

                def call_on_each() -> None:
                    for tensors in self.samples:
                        capture(subject.call(tensors, self.form))

                call_on_each()
                again = python_state.snapshot(subject.function)
                self.python_state = {
                    k: v for k, v in self.python_state.items() if python_state.equal(v, again.get(k))
                }
                self.accumulating = set(self.python_state)
                for _ in range(self.rounds):
                    changed = python_state.changed_by(call_on_each, subject.function, self.accumulating)
                    self.accumulating = {name for name in changed if changed[name]}
        recorded = {}
        for call, (result, state) in enumerate(zip(self.results, self.states)):
            leaves = [*result.leaves, *(variables.update(i, self.start[i], state[i]) for i in self.changed)]
            leaves += self.gradients[call].values() if self.gradients else ()
            recorded.update({(self.group_of(call), call, leaf.path): leaf for leaf in leaves})
        self.sizes = scales.sizes(recorded)
        updates = {variables.update(i, self.start[i], self.start[i]).key for i in self.changed}
        self.rounding_of_updates = 1e-4 * max(
            (v for k, v in self.sizes.items() if k[1] in updates), default=0
        )
        small = scales.small(recorded, self.tolerance)

        def observe(probe: scales.Probe) -> scales.Observed:
            return recorded if probe == scales.Probe() and not self.randomness.drawn else self.probed(probe)

        if options.atol is None and small:
            self.ceilings = scales.ceilings(observe, self.tolerance)

    def _draw(self, options: Options) -> None:
        by_seed = self.randomness.stateless and any(map(is_seed, self.samples[0])) and "xla" in options.modes
        if not (self.randomness.drawn or by_seed):
            return
        with self.open() as subject:
            changed = {index: subject.variables[index] for index in self.changed}
            run = functools.partial(subject.call, form=self.form)
            for call, tensors in enumerate(self.samples):
                if self.randomness.drawn:
                    again = variables.with_updates(functools.partial(run, tensors), changed, self.states[0])
                    self.draws.append(Draws(again, self.tolerance_in(call)))
                else:
                    again = variables.with_updates(with_new_seeds(run, tensors), changed, self.states[0])
                    self.draws_by_seed.append(Draws(again, self.tolerance_in(call)))
            last = variables.values_of({index: subject.variables[index] for index in self._kinds})
            self.moved |= {index for index in last if not variables.same(self.start[index], last[index])}
            if self.python_state and self.draws:
                first = functools.partial(run, self.samples[0])
                drawn = python_state.drawn(first, subject.function, self.python_state)
                self.python_state_draws = Draws(drawn, self.tolerance)
            # Gradients cost several times what results do, so they are drawn for one input.
            for call in [call for call, found in enumerate(self.gradients) if found and self.draws][:1]:
                backward = gradients.backward(self.arguments.labels, subject.variables)
                differentiate = functools.partial(backward, subject.call, self.samples[call])
                drawn = gradients.drawn(self.gradients[call], differentiate)
                self.gradient_draws[call] = Draws(drawn, self.tolerance_in(call))
        if self.draws:
            self._report.note(
                f"The reference is random, so {DRAWS} results per input are compared as distributions"
            )
        else:
            self._report.note(f"Under XLA, the results for {DRAWS} seeds are compared as distributions")


def _promote_python_integers(results: Sequence[Captured]) -> None:
    """Python may give `0` for one input and `0.5` for another, where a graph has one dtype for both."""
    floats = {leaf.key for result in results for leaf in result.leaves if leaf.dtype == "float"}
    for result in results:
        result.leaves = [
            dataclasses.replace(leaf, dtype="float") if leaf.dtype == "int" and leaf.key in floats else leaf
            for leaf in result.leaves
        ]
