"""Run the reference on the edges, and judge what a rewrite gives there."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import itertools
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Callable

import numpy as np
import tensorflow as tf

from . import edges, scales, variables
from .costs import Budget
from .edges import Edge
from .inputs import describe
from .protocol import EDGES_STEP, Aspect, Options, TableCell, VerifyReport
from .reference import Reference
from .results import Captured, Difference, Leaf, capture, compare_values
from .subject import Subject
from .tolerances import PRECISIONS

Call = Callable[[Sequence[Any]], Any]
_ROUNDING_STEPS = 16
_PROBES = 4
_SHOWN_VALUES = 6
# These are round numbers. A result that jumps at one, as `floor(log2(8))` does, has no excuse in rounding.
_EXACT = (Aspect.ZEROS, Aspect.TIES, Aspect.POWERS)


@dataclass(frozen=True)
class Trial:
    edge: Edge
    expected: Captured

    def __str__(self) -> str:
        tensors = self.edge.tensors
        dense = [t for t in tensors if isinstance(t, tf.Tensor)]
        is_short = (
            len(dense) == len(tensors) and 0 < sum(t.shape.num_elements() for t in dense) <= _SHOWN_VALUES
        )
        shown = ", ".join(repr(np.asarray(t).tolist()) for t in dense) if is_short else describe(tensors)
        return f"the edge `{self.edge.aspect.value}`, on {shown}"


class EdgeTrials:
    """Making one runs the reference. Edges on which it raises are left out."""

    def __init__(
        self,
        reference: Reference,
        open_rewrite: Callable[[], AbstractContextManager[Subject]],
        options: Options,
        report: VerifyReport,
        starting: Callable[[str], None],
    ) -> None:
        self._reference = reference
        self._open_rewrite = open_rewrite
        self._aspects = {aspect for aspect in Aspect if aspect.value not in options.ignored}
        self._trials: list[Trial] = []
        has_edges = self._aspects - {Aspect.ARGUMENTS} and edges.open_slots(reference.arguments)
        if has_edges and reference.is_pure_enough:
            starting(EDGES_STEP)
            with reference.open() as subject, _quietly():
                self._record(subject, starting)
        if tried := dict.fromkeys(trial.edge.aspect.value for trial in self._trials):
            report.note(f"Edges tried: {', '.join(tried)}")

    @property
    def results_in_usual_shapes(self) -> list[Captured]:
        """Those that every cell is compared with, unless they are not finite."""
        return [
            trial.expected
            for trial in self._trials
            if self._has_usual_shapes(trial) and trial.edge.aspect not in (Aspect.NAN, Aspect.INFINITY)
        ]

    def _has_usual_shapes(self, trial: Trial) -> bool:
        return describe(trial.edge.tensors) == describe(self._reference.samples[0])

    def outcomes(
        self, cell: TableCell, call: Call, pairs: Mapping[int, Any], start: Mapping[int, Leaf]
    ) -> list[tuple[Trial, Captured | Exception]]:
        """`pairs` are the rewrite's variables, and `start` their values before its first call."""
        # Another shape would cost the other cells a trace or a compilation.
        takes_any_shape = cell.mode == "eager" or (cell.mode, cell.shapes) == ("graph", "dynamic")
        run = self._isolated(call, pairs, start)
        found: list[tuple[Trial, Captured | Exception]] = []
        for trial in self._trials if not self._reference.draws_in(cell.mode) else ():
            if takes_any_shape or self._has_usual_shapes(trial):
                try:
                    with _quietly():
                        found.append((trial, run(trial.edge.tensors)))
                except Exception as error:
                    found.append((trial, error))
        return found

    def judge(self, trial: Trial, outcome: Captured | Exception) -> bool:
        """Whether they agree, or False if it shows nothing. Raises `Difference`, or the rewrite's error."""
        try:
            if isinstance(outcome, Exception):
                raise outcome
            self._compare(trial, outcome)
        except Exception:
            left_open = self._reference.unspecified(trial.edge.tensors)
            if not (left_open.ties or left_open.cast) and self._repeats(trial):
                raise
            return False
        return True

    def is_graphs_doing(self, trial: Trial, outcome: Captured | Exception, mode: str) -> bool:
        """Whether the original gives the same in that mode, where fused ops may drop a NaN."""
        with contextlib.suppress(Exception), self._reference.open() as subject, _quietly():
            traced = subject.traced(mode, None)
            pairs = {index: subject.variables[index] for index in self._reference.changed}
            run = self._isolated(lambda tensors: traced(*tensors), pairs, variables.values_of(pairs))
            if isinstance(outcome, Captured):
                self._compare(Trial(trial.edge, run(trial.edge.tensors)), outcome)
                return True
        return False

    def _record(self, subject: Subject, starting: Callable[[str], None]) -> None:
        arguments, usual = self._reference.arguments, self._reference.samples[0]
        budget = Budget(self._of_reference(subject), usual)
        slots = edges.open_slots(arguments).items()
        limits = {i: budget.limits(i) for i, slot in slots if slot.dtype.is_floating or slot.dtype.is_integer}

        def try_each(candidates: Iterable[Edge]) -> None:
            for edge in candidates:
                try:
                    expected = budget.call(edge.tensors)
                except Exception:
                    expected = Captured()
                # Some libraries refuse an input by returning None, as OpenCV does an empty image.
                if expected.leaves:
                    self._trials.append(Trial(edge, expected))
                else:
                    try_each(edge.narrower)

        found = [*edges.of_values(arguments, usual, edges.constants_of(subject.function), limits)]
        found += edges.of_shapes(arguments, usual, limits)
        for aspect, group in itertools.groupby(found, lambda edge: edge.aspect):
            if aspect in self._aspects:
                starting(aspect.value)
                try_each(group)

    def _of_reference(self, subject: Subject) -> Callable[[Sequence[Any]], Captured]:
        pairs = {index: subject.variables[index] for index in self._reference.changed}
        call = functools.partial(subject.call, form=self._reference.form)
        return self._isolated(call, pairs, variables.values_of(pairs))

    def _isolated(
        self, call: Call, pairs: Mapping[int, Any], start: Mapping[int, Leaf]
    ) -> Callable[[Sequence[Any]], Captured]:
        """Each call starts from the same variables, since a NaN would ruin them for the next."""
        changed = {index: pairs[index] for index in sorted(self._reference.changed)}

        def run(tensors: Sequence[Any]) -> Captured:
            for index, variable in changed.items():
                variable.assign(np.asarray(start[index].array, variable.dtype.as_numpy_dtype))
            result = capture(call(tensors))
            result.leaves += variables.values_of(changed).values()
            return result

        return run

    def _repeats(self, trial: Trial) -> bool:
        """A reference with state that the harness cannot reset may answer otherwise each time."""
        with self._reference.open() as subject, _quietly():
            run = self._of_reference(subject)
            again = [run(trial.edge.tensors).leaves for _ in range(2)]
        return all(all(map(variables.same, trial.expected.leaves, leaves)) for leaves in again)

    def _compare(self, trial: Trial, actual: Captured) -> None:
        """Dtypes are left to the usual inputs: Python's `sum` of nothing is an integer."""
        expected = trial.expected
        if expected.outline != actual.outline:
            raise Difference(f"the structure is {actual.outline}, expected {expected.outline}")
        tolerance = self._reference.tolerance.scaled({}, scales.growth(trial.edge.tensors))
        for position, (want, got) in enumerate(zip(expected.leaves, actual.leaves)):
            rtol, atol = tolerance.of(got)
            if got.inexact and want.inexact:
                atol += _ROUNDING_STEPS * tolerance.precision(got.dtype).epsilon * scales.largest(want.array)
                if trial.edge.aspect is Aspect.INFINITY and want.array.shape == got.array.shape:
                    # Whether an infinity stays one or becomes NaN depends on the order of the arithmetic.
                    is_lost = ~np.isfinite(want.array) & ~np.isfinite(got.array)
                    got = _excused(got, want, is_lost & (np.isnan(want.array) | np.isnan(got.array)))
            try:
                compare_values(want, got, rtol, atol)
            except Difference:
                if not want.numeric or want.array.shape != got.array.shape:
                    raise
                noise, erratic = self._noise(trial, position)
                compare_values(want, _excused(got, want, erratic), rtol, atol + scales.MARGIN * noise)

    def _noise(self, trial: Trial, position: int) -> tuple[float, Any]:
        """How far a leaf moves with the last bits of the inputs, and where it turns finite or stops being."""
        want = trial.expected.leaves[position]
        noise, erratic = 0.0, np.zeros(want.array.shape, bool)
        is_exact = trial.edge.aspect in _EXACT
        for run in self._versions(with_rewrite=want.inexact) if want.inexact or not is_exact else ():
            # It need not accept the changed inputs.
            with contextlib.suppress(Exception), _quietly():
                plain = run(trial.edge.tensors).leaves[position].array + 0.0
                for number in range(_PROBES):
                    sides = ([_nudged(t, want, number, way) for t in trial.edge.tensors] for way in (1, -1))
                    up, down = (run(tensors).leaves[position].array + 0.0 for tensors in sides)
                    # A jump shows on one side only, and noise on both.
                    moves = (np.minimum if is_exact else np.maximum)(abs(up - plain), abs(down - plain))
                    noise = max(noise, scales.largest(np.asarray(moves)))
                    erratic |= (np.isfinite(up) != np.isfinite(plain)) & (
                        np.isfinite(down) != np.isfinite(plain)
                    )
        return noise, erratic

    def _versions(self, with_rewrite: bool) -> Iterator[Callable[[Sequence[Any]], Captured]]:
        with self._reference.open() as subject:
            yield self._of_reference(subject)
        if with_rewrite:
            with self._open_rewrite() as subject:
                pairs = self._reference.pair_variables(subject.variables)
                yield self._isolated(subject.call, pairs, variables.values_of(pairs))


def _excused(got: Leaf, want: Leaf, places: Any) -> Leaf:
    return dataclasses.replace(got, array=np.where(places, want.array, got.array)) if places.any() else got


def _nudged(tensor: Any, result: Leaf, number: int, way: int) -> Any:
    """The tensor, changed by about as much as is lost in computing the result."""
    if not isinstance(tensor, tf.Tensor) or not (tensor.dtype.is_floating or tensor.dtype.is_integer):
        return tensor
    array = np.asarray(tensor)
    epsilon = max(PRECISIONS[n].epsilon if n in PRECISIONS else 0 for n in (tensor.dtype.name, result.dtype))
    steps = way * np.random.default_rng([number, *array.shape]).choice([-2, -1, 1, 2], array.shape)
    change = np.asarray(array, float) * epsilon * steps
    if tensor.dtype.is_integer:
        # Towards zero, so that the largest integer does not wrap around.
        change = -np.sign(array) * np.where(abs(change) > 1e-3, np.ceil(abs(change)), 0)
        return tf.constant(np.asarray(array + change.astype(array.dtype)))
    return tf.constant(np.asarray(array + change).astype(array.dtype))


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        yield
