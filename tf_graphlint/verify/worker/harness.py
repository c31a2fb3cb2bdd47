"""Run a function in each mode on each device, and hold it against the reference."""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Iterator, Sequence
from typing import Any, Callable

import numpy as np
import tensorflow as tf

from . import argument_changes, devices, gaps, gradients, python_state, scales, small_slices, variables
from .distributions import Draws, compare_draws
from .edge_trials import EdgeTrials, Trial
from .errors import locate, summarize
from .inputs import describe, with_new_seeds
from .protocol import Aspect, CannotRun, Options, TableCell, VerifyReport
from .reference import Reference
from .results import Captured, Difference, Leaf, capture, compare, compare_types, compare_values
from .samples import Samples
from .subject import Source, Subject, functions_run_eagerly


class Harness:
    """Making one runs the reference: `original`, or else the rewrite itself."""

    def __init__(
        self,
        rewrite: Source,
        original: Source | None,
        options: Options,
        report: VerifyReport,
        arrays_first: bool = False,
    ) -> None:
        self._rewrite = rewrite
        self._options = options
        self.report = report
        # How far the present cell has got, for the message if it goes wrong.
        self._call, self._differentiating = 0, False
        self._edge: Trial | None = None
        self._has_original = original is not None
        self._tied: set[int] = set()
        """The calls on which they differ, where the reference leaves the order of ties open."""
        self._completed: set[tuple[int, str]] = set()
        """The calls and names whose expected gradient is now the rewrite's, as the reference's was cut."""
        report.versions.update(tensorflow=tf.__version__, numpy=np.__version__)
        report.versions["python"] = sys.version.split()[0]
        report.devices = devices.choose(options.device)
        if any(not name.startswith("CPU") for name in report.devices):
            report.note("TensorFloat-32 was switched off, so float32 products have their full precision")
        chosen = Samples(original or rewrite, original and rewrite, report, arrays_first)
        self.reference = Reference(original or rewrite, chosen, options, report)
        self.gaps = rewrite.gaps[:1] or (original.gaps[:1] if original else [])
        """What was left uncompared. A run that agrees otherwise is not the same while there is any."""
        self.gaps += gaps.find(self.reference, chosen, options, report, two_versions=original is not None)
        if original and options.atol is None:
            self._measure_against_zero()
        report.inputs = [describe(tensors) for tensors in self.reference.samples]
        report.tolerances = self.reference.tolerance.used
        report.cells = list(self._plan(has_original=original is not None))

    def run(self, starting: Callable[[str | TableCell], None] = lambda _: None) -> None:
        """Settle each pending cell."""
        on_host = functools.partial(self.open_rewrite, devices.HOST)
        edges = EdgeTrials(self.reference, on_host, self._options, self.report, starting)
        self.gaps = self.gaps or gaps.saturated(self.reference, edges.results_in_usual_shapes, on_host)
        for cell in self.report.cells:
            if cell.pending:
                starting(cell)
                self._settle(cell, edges)
        if self.gaps:
            self.report.error = "; ".join(self.gaps)
        elif all(cell.status == "not-run" for cell in self.report.cells):
            reasons = "; ".join(f"{cell.label}: {cell.detail}" for cell in self.report.cells)
            self.report.error = f"nothing was compared: {reasons}"

    @contextlib.contextmanager
    def open_rewrite(self, device: str) -> Iterator[Subject]:
        """The rewrite on a device, with the variables that the reference had before its first call."""
        reference = self.reference
        replaceable = self._replaceable if self._rewrite.loads_anew else set()
        copied: set[int] = set()

        def copy_variables(subject: Subject, count: int | None) -> None:
            for index, variable in reference.pair_variables(subject.variables, count).items():
                if self._rewrite.loads_anew and index not in copied:
                    if index in replaceable or self._is_rounded(index, variable):
                        variable.assign(reference.variables_before[index])
                    copied.add(index)

        def warm_up(subject: Subject) -> None:
            # Those that exist are copied first, or the copy would hide an update that the rewrite forgets.
            copy_variables(subject, len(reference.variables_at_load))
            # If it cannot run eagerly, the eager cell says so. The others still deserve their own verdict.
            with contextlib.suppress(Exception):
                subject.call(reference.samples[0])

        with tf.device(device), functions_run_eagerly(False), self._rewrite.open(warm_up) as subject:
            copy_variables(subject, None)
            yield subject

    def _is_rounded(self, index: int, variable: Any) -> bool:
        """Whether it starts as the reference's does, give or take rounding."""
        want, got = (capture(value).leaves[0] for value in (self.reference.variables_before[index], variable))
        try:
            compare_values(
                want, got, self.reference.tolerance.precision(got.dtype).rtol if got.inexact else 0, 0
            )
        except Difference:
            return False
        return True

    @functools.cached_property
    def _replaceable(self) -> set[int]:
        """A constant that a variable starts with is part of the code, and must not be copied over."""
        reference = self.reference
        if not reference.variables_before:
            return set()
        trained_already = {index for index in reference.changed if index >= len(reference.variables_at_load)}
        return reference.initialised_at_random | trained_already

    def _measure_against_zero(self) -> None:
        """Where the reference gives only zeros, it is the rewrite's values that have a scale."""
        reference = self.reference
        keys = {leaf.key for result in reference.results for leaf in result.leaves}
        zeros = [key for key, size in reference.sizes.items() if not size and key[1] in keys]

        if zeros := [key for key in zeros if key not in reference.ceilings]:
            with contextlib.suppress(Exception):  # If it cannot run eagerly, the eager cell says so.
                reference.ceilings.update(scales.ceilings(self._probed, reference.tolerance, zeros))

    def _probed(self, probe: scales.Probe) -> scales.Observed:
        with self.open_rewrite(devices.HOST) as subject:
            return self.reference.observe(subject, probe, results_only=True)

    def _plan(self, has_original: bool) -> Iterator[TableCell]:
        for device in self.report.devices:
            if "eager" in self._options.modes:
                is_reference = (
                    not has_original and device == devices.HOST and self.reference.form == "tensors"
                )
                yield TableCell(
                    "eager", "static", device, detail="this is the reference" if is_reference else ""
                )
            for mode in ("graph", "xla"):
                if mode not in self._options.modes:
                    yield TableCell(mode, "static", device, detail="not asked for")
                    continue
                yield TableCell(mode, "static", device)
                if self.reference.arguments.dynamic:
                    yield TableCell(mode, "dynamic", device)

    def _settle(self, cell: TableCell, edges: EdgeTrials) -> None:
        reference = self.reference
        self._call, self._differentiating, self._edge = 0, False, None
        try:
            with self.open_rewrite(cell.device) as subject:
                call = self._runnable(subject, cell)
                pairs = self._paired_variables(subject)
                start = variables.values_of(pairs)
                results, elsewhere = self._compare_results(subject, call, cell)
                if cell.mode == "eager" and reference.python_state:
                    self._compare_python_state(subject)
                self._compare_gradients(subject, cell)
                self._call, self._differentiating = 0, False
                if cell.mode != "eager" and reference.accumulating:
                    self._require_accumulation(subject, call)
                outcomes = edges.outcomes(cell, call, pairs, start)
                needs_xla = self._options.fixed or getattr(subject.function, "_jit_compile", False)
            if not self._tied:
                self._compare_small_slices(results)
            if cell.mode == "eager" and self._has_original and cell.device == devices.HOST:
                self._compare_arguments()
            agreeing = self._judge_edges(
                edges, outcomes, cell.mode, only_notes=cell.mode == "xla" and not needs_xla
            )
            if self._tied:
                self._require_an_input_without_ties(agreeing)
        except (Difference, CannotRun) as difference:
            cell.status, cell.detail = "differs", f"{difference}{self._on_which_input()}"
            if reference.ceilings:
                self.report.note("For small values, the absolute tolerance shrinks with their scale")
            if cell.mode == "xla" and reference.randomness.stateless and not reference.draws_in("xla"):
                self.report.note("XLA makes other numbers from the seed of a stateless random op")
        except Exception as error:
            cell.status, cell.location = "fails", locate(error)
            cell.detail = summarize(error) + (self._on_which_input() if self._call or self._edge else "")
            if self._differentiating:
                cell.detail = f"the values agree, but computing the gradient raises {cell.detail}"
        else:
            if elsewhere:
                cell.detail = f"TensorFlow computed the result on {elsewhere}"
            elif self.gaps:
                cell.detail = "too little was compared"
            else:
                cell.status = "same"
        if cell.status != "same":
            cell.max_error, cell.gradients_compared = None, False

    def _on_which_input(self) -> str:
        if self._edge:
            return f" ({self._edge})"
        inputs = self.report.inputs[self._call]
        return f" (call {self._call + 1}" + (f", on {inputs})" if inputs else ")")

    def _runnable(
        self, subject: Subject, cell: TableCell, around: Any = None
    ) -> Callable[[Sequence[Any]], Any]:
        if cell.mode == "eager" or self._options.drives_graphs:
            call = functools.partial(subject.call, all_eager=cell.mode == "eager")
            return call if around is None else functools.partial(around, call)
        signature = self.reference.arguments.signature if cell.shapes == "dynamic" else None
        traced = subject.traced(cell.mode, signature, around)
        return lambda tensors: traced(*tensors)

    def _compare_results(
        self, subject: Subject, call: Callable[[Sequence[Any]], Any], cell: TableCell
    ) -> tuple[list[Captured], str | None]:
        """Returns the results that were compared one by one, and any device used in place of the cell's."""
        reference = self.reference
        results = []
        pairs = self._paired_variables(subject)
        start = variables.values_of(pairs)
        elsewhere = None
        errors = []
        for self._call, sample in enumerate(reference.samples):
            tensors = _copied_to(cell.device, sample)
            tolerance = reference.tolerance_in(self._call)
            value = call(tensors)
            if draws := reference.draws_in(cell.mode):
                expected = draws[self._call]
                if expected.first.cut:
                    compare_types(reference.results[self._call], capture(value))
                again = functools.partial(call, tensors) if reference.draws else with_new_seeds(call, tensors)
                changed = {index: pairs[index] for index in reference.changed}
                updates = variables.with_updates(again, changed, reference.states[0])
                compare_draws(expected, Draws(updates, tolerance, like=expected.first))
                self._compare_variables({i: v for i, v in pairs.items() if i not in reference.moved}, start)
            else:
                results.append(capture(value))
                try:
                    errors.append(compare(reference.results[self._call], results[-1], tolerance))
                except Difference:
                    compare_types(reference.results[self._call], results[-1])
                    if not reference.unspecified(sample).ties:
                        raise
                    self._tied.add(self._call)
                self._compare_variables(pairs, start)
            computed = (
                value if reference.results[self._call].leaves else [v.value() for v in subject.variables]
            )
            elsewhere = elsewhere or devices.computed_elsewhere(computed, cell.device)
        cell.max_error = max(errors, default=None)
        return results, elsewhere

    def _judge_edges(
        self,
        edges: EdgeTrials,
        outcomes: Sequence[tuple[Trial, Captured | Exception]],
        mode: str,
        only_notes: bool,
    ) -> list[Trial]:
        """Those that agree. `only_notes` is for XLA, which skips a NaN in `reduce_max` and clips casts."""
        agreeing = []
        for self._edge, outcome in outcomes:
            try:
                if edges.judge(self._edge, outcome):
                    agreeing.append(self._edge)
            except Difference as difference:
                if (
                    self._has_original
                    and mode != "eager"
                    and edges.is_graphs_doing(self._edge, outcome, mode)
                ):
                    continue
                if not only_notes:
                    raise
                self.report.note(f"Under XLA, {difference}{self._on_which_input()}")
        return agreeing

    def _require_an_input_without_ties(self, agreeing: Sequence[Trial]) -> None:
        """A short input has no ties and shows little, so it takes one as large as the first."""
        reference = self.reference
        self.report.note("Where the reference leaves the order of ties open, results were not compared")
        usual = [tensors for call, tensors in enumerate(reference.samples) if call not in self._tied]
        # Only the negative edge draws each value once.
        distinct = [trial.edge.tensors for trial in agreeing if trial.edge.aspect is Aspect.NEGATIVE]
        if not any(describe(tensors) == self.report.inputs[0] for tensors in [*usual, *distinct]):
            self.gaps = self.gaps or ["the reference leaves the order of ties open: give inputs without ties"]

    def _compare_arguments(self) -> None:
        """A graph gets copies, so only an eager caller sees such changes."""
        reference = self.reference
        can_change = reference.form != "tensors" or reference.arguments.has_containers
        if not can_change or Aspect.ARGUMENTS.value in self._options.ignored:
            return
        with reference.open() as subject:
            expected = [
                argument_changes.changes_by(subject, each, reference.form) for each in reference.samples
            ]
        with self.open_rewrite(devices.HOST) as subject:
            for self._call, tensors in enumerate(reference.samples):
                try:
                    actual = argument_changes.changes_by(subject, tensors, reference.form)
                except Exception:  # It need not take arrays.
                    actual = argument_changes.changes_by(subject, tensors, "tensors")
                tolerance = None if reference.randomness.drawn else reference.tolerance_in(self._call)
                argument_changes.compare_changes(expected[self._call], actual, tolerance)

    def _compare_small_slices(self, results: list[Captured]) -> None:
        reference = self.reference
        usual = [result for call, result in enumerate(results) if not reference.group_of(call)]
        if self._options.atol is None and (
            found := list(small_slices.suspects(reference.results, usual, reference.tolerance))
        ):
            small_slices.confirm(found, [reference.probed, self._probed])

    def _require_accumulation(self, subject: Subject, call: Callable[[Sequence[Any]], Any]) -> None:
        """The inputs are not new, so nothing is traced again and no Python code runs."""
        reference = self.reference

        def call_on_each() -> None:
            for tensors in reference.samples * reference.rounds:
                capture(call(tensors))

        changed = python_state.changed_by(call_on_each, subject.function, reference.accumulating)
        if frozen := sorted(name for name in changed if not changed[name]):
            raise Difference(f"`{frozen[0]}` changes only while tracing, and in the reference with each call")

    def _paired_variables(self, subject: Subject) -> dict[int, Any]:
        pairs = self.reference.pair_variables(subject.variables)
        if unpaired := self.reference.changed - pairs.keys():
            raise Difference(
                f"the reference updates variable {min(unpaired) + 1}, "
                "and the rewrite has not as many of that shape and dtype"
            )
        return pairs

    def _compare_variables(self, pairs: dict[int, Any], start: dict[int, Leaf]) -> None:
        reference = self.reference
        tolerance = reference.tolerance_in(self._call)
        for index, got in variables.values_of(pairs).items():
            want = reference.states[self._call][index]
            self._compare_state(index, want, got, *reference.tolerance.scaled({}, tolerance.growth).of(got))
            if got.inexact and self._options.rtol is None:
                expected = variables.update(index, reference.start[index], want)
                rtol, atol = tolerance.of(expected)
                if index not in reference.moved and self._options.atol is None:
                    # It may move by no more than is lost in the rounding of the other updates.
                    atol = expected.rounding + min(reference.rounding_of_updates, tolerance.of(got)[1])
                self._compare_state(index, expected, variables.update(index, start[index], got), rtol, atol)

    def _compare_state(self, index: int, want: Leaf, got: Leaf, rtol: float, atol: Any) -> None:
        try:
            compare_values(want, got, rtol, atol)
        except Difference:
            if self._options.atol is not None or not (noise := self.reference.noise_in_variables.get(index)):
                raise
            compare_values(want, got, rtol, atol + scales.MARGIN * noise)

    def _compare_python_state(self, subject: Subject) -> None:
        reference = self.reference
        state = python_state.snapshot(subject.function)
        if reference.python_state_draws is None:
            python_state.compare(reference.python_state, state, reference.tolerance)
        elif reference.python_state.keys() <= state.keys():
            self._call = 0
            call = functools.partial(subject.call, reference.samples[0])
            drawn = python_state.drawn(call, subject.function, reference.python_state)
            compare_draws(reference.python_state_draws, Draws(drawn, reference.tolerance))

    def _compare_gradients(self, subject: Subject, cell: TableCell) -> None:
        reference = self.reference
        if not reference.differentiated:
            return
        if not any(reference.gradients):
            if cell.mode == "eager":
                with contextlib.suppress(Exception):  # Nobody can have relied on this gradient.
                    self._note_new_gradients({}, reference.eager_gradient(subject, reference.samples[0]))
            return
        self._differentiating = True
        call = self._runnable(
            subject, cell, gradients.backward(reference.arguments.labels, subject.variables)
        )
        for self._call, sample in enumerate(reference.samples):
            differentiate = functools.partial(call, _copied_to(cell.device, sample))
            if self._call in self._tied:
                continue
            if reference.draws_in(cell.mode):
                gradients.require(reference.gradients[self._call], differentiate)
                # Hundreds of eager gradients take seconds, and a traced run shows the same distribution.
                traced_too = cell.mode == "eager" and "graph" in self._options.modes
                if self._call in reference.gradient_draws and not traced_too:
                    cell.gradients_compared = self._compare_drawn_gradients(differentiate)
            else:
                self._compare_gradient(gradients.collect(differentiate()))
                cell.gradients_compared = True

    def _compare_drawn_gradients(self, differentiate: Callable[[], Any]) -> bool:
        reference = self.reference
        drawn = gradients.drawn(reference.gradients[self._call], differentiate)
        actual = Draws(drawn, reference.tolerance_in(self._call))
        try:
            compare_draws(reference.gradient_draws[self._call], actual)
        except Difference:
            if not reference.lacks_a_term:
                raise
            self.report.note(
                "The reference's gradient has a term that is cut, so the rewrite's only has to exist"
            )
            return False
        return True

    def _compare_gradient(self, actual: gradients.Gradients) -> None:
        reference = self.reference
        expected = reference.gradients[self._call]
        self._note_new_gradients(expected, actual)
        for name, want in expected.items():
            try:
                gradients.compare(name, want, actual.get(name), reference.tolerance_in(self._call))
            except Difference:
                if (self._call, name) in self._completed:
                    raise
                # The missing term may cancel the rest, as in `x - np.mean(x)` of a single value.
                got = actual.get(name) or Leaf(want.path, want.dtype, np.zeros_like(want.array))
                slope = functools.partial(reference.weighted_sum, self._call)
                if not gradients.completes(name, want, got, slope):
                    raise
                # From here on, the other modes are held to this gradient.
                expected[name] = got
                self._completed.add((self._call, name))
                self.report.note(f"The gradient for {name} now has a term that was cut in the reference")

    def _note_new_gradients(self, expected: gradients.Gradients, actual: gradients.Gradients) -> None:
        for name in sorted(actual.keys() - expected.keys()):
            self.report.note(f"The gradient for {name} flows only in the rewrite")


def _copied_to(device: str, tensors: Sequence[Any]) -> list[Any]:
    """Otherwise a function that returns its argument would seem to have run on the CPU."""
    if device == devices.HOST:
        return list(tensors)
    return [tf.nest.map_structure(tf.identity, tensor, expand_composites=True) for tensor in tensors]
