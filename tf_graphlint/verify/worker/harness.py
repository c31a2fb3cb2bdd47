"""Run a function in each mode on each device, and hold it against the reference."""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Iterator, Sequence
from typing import Any, Callable

import numpy as np
import tensorflow as tf

from . import devices, gradients
from .distributions import Draws, compare_draws
from .errors import locate, summarize
from .inputs import describe, with_new_seeds
from .protocol import CannotRun, Cell, Options, Report
from .reference import Reference
from .results import Difference, capture, compare, compare_values
from .subject import Source, Subject, functions_run_eagerly


class Harness:
    """Making one runs the reference: `original`, or else the rewrite itself."""

    def __init__(
        self,
        rewrite: Source,
        original: Source | None,
        options: Options,
        report: Report,
        arrays_first: bool = False,
    ) -> None:
        self._rewrite = rewrite
        self._options = options
        self.report = report
        # How far the present cell has got, for the message if it goes wrong.
        self._call, self._differentiating = 0, False
        self._completed: set[tuple[int, str]] = set()
        """The calls and names whose expected gradient is now the rewrite's, as the reference's was cut."""
        report.versions.update(tensorflow=tf.__version__, numpy=np.__version__)
        report.versions["python"] = sys.version.split()[0]
        report.devices = devices.choose(options.device)
        if any(not name.startswith("CPU") for name in report.devices):
            report.note("TensorFloat-32 was switched off, so float32 products have their full precision")
        self.reference = Reference(original or rewrite, options, report, arrays_first)
        report.inputs = [describe(tensors) for tensors in self.reference.samples]
        report.tolerances = self.reference.tolerance.used
        report.cells = list(self._plan(has_original=original is not None))

    def run(self, starting: Callable[[Cell], None] = lambda _: None) -> None:
        """Settle each pending cell."""
        for cell in self.report.cells:
            if cell.pending:
                starting(cell)
                self._settle(cell)
        if all(cell.status == "not-run" for cell in self.report.cells):
            reasons = "; ".join(f"{cell.label}: {cell.detail}" for cell in self.report.cells)
            self.report.error = f"nothing was compared: {reasons}"

    @contextlib.contextmanager
    def open_rewrite(self, device: str) -> Iterator[Subject]:
        """The rewrite on a device, with the variables that the reference had before its first call."""
        reference = self.reference
        copied: set[int] = set()

        def copy_variables(subject: Subject, count: int | None) -> None:
            for index, variable in reference.pair_variables(subject.variables, count):
                if self._rewrite.initialises_at_random and index not in copied:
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

    def _plan(self, has_original: bool) -> Iterator[Cell]:
        for device in self.report.devices:
            if "eager" in self._options.modes:
                is_reference = (
                    not has_original and device == devices.HOST and self.reference.form == "tensors"
                )
                yield Cell("eager", "static", device, detail="this is the reference" if is_reference else "")
            for mode in ("graph", "xla"):
                if mode not in self._options.modes:
                    yield Cell(mode, "static", device, detail="not asked for")
                    continue
                yield Cell(mode, "static", device)
                if self.reference.arguments.dynamic:
                    yield Cell(mode, "dynamic", device)

    def _settle(self, cell: Cell) -> None:
        reference = self.reference
        self._call, self._differentiating = 0, False
        try:
            with self.open_rewrite(cell.device) as subject:
                elsewhere = self._compare_results(subject, cell)
                if not reference.draws_in(cell.mode):
                    self._compare_variables(subject)
                self._compare_gradients(subject, cell)
        except (Difference, CannotRun) as difference:
            cell.status, cell.detail = "differs", f"{difference}{self._on_which_input()}"
            if cell.mode == "xla" and reference.randomness.stateless and not reference.draws_in("xla"):
                self.report.note("XLA makes other numbers from the seed of a stateless random op")
        except Exception as error:
            cell.status, cell.location = "fails", locate(error)
            cell.detail = summarize(error) + (self._on_which_input() if self._call else "")
            if self._differentiating:
                cell.detail = f"the values agree, but computing the gradient raises {cell.detail}"
        else:
            if elsewhere:
                cell.detail = f"TensorFlow computed the result on {elsewhere}"
            else:
                cell.status = "same"
        if cell.status != "same":
            cell.max_error, cell.gradients_compared = None, False

    def _on_which_input(self) -> str:
        inputs = self.report.inputs[self._call]
        return f" (call {self._call + 1}" + (f", on {inputs})" if inputs else ")")

    def _runnable(self, subject: Subject, cell: Cell, around: Any = None) -> Callable[[Sequence[Any]], Any]:
        if cell.mode == "eager" or self._options.drives_graphs:
            call = functools.partial(subject.call, all_eager=cell.mode == "eager")
            return call if around is None else functools.partial(around, call)
        signature = self.reference.arguments.signature if cell.shapes == "dynamic" else None
        traced = subject.traced(cell.mode, signature, around)
        return lambda tensors: traced(*tensors)

    def _compare_results(self, subject: Subject, cell: Cell) -> str | None:
        """Returns the device that was used in place of the cell's, if any."""
        reference = self.reference
        call = self._runnable(subject, cell)
        elsewhere = None
        errors = []
        for self._call, sample in enumerate(reference.samples):
            tensors = _copied_to(cell.device, sample)
            value = call(tensors)
            if draws := reference.draws_in(cell.mode):
                again = functools.partial(call, tensors) if reference.draws else with_new_seeds(call, tensors)
                expected = draws[self._call]
                compare_draws(expected, Draws(again, reference.tolerance, like=expected.first))
            else:
                errors.append(compare(reference.results[self._call], capture(value), reference.tolerance))
            computed = (
                value if reference.results[self._call].leaves else [v.value() for v in subject.variables]
            )
            elsewhere = elsewhere or devices.computed_elsewhere(computed, cell.device)
        cell.max_error = max(errors, default=None)
        return elsewhere

    def _compare_variables(self, subject: Subject) -> None:
        reference = self.reference
        pairs = reference.pair_variables(subject.variables)
        if reference.changes_variables and not pairs:
            raise Difference("the reference updates variables, and the rewrite has none of the same shapes")
        for index, variable in pairs:
            path = f"after the last call, variable {index + 1}"
            want, got = (capture(v, path).leaves[0] for v in (reference.variables_after[index], variable))
            compare_values(want, got, *reference.tolerance.of(got))

    def _compare_gradients(self, subject: Subject, cell: Cell) -> None:
        reference = self.reference
        if not reference.differentiated:
            return
        if not any(reference.gradients):
            if cell.mode == "eager":
                with contextlib.suppress(Exception):  # Nobody can have relied on this gradient.
                    self._note_new_gradients({}, reference.eager_gradient(subject, 0))
            return
        self._differentiating = True
        call = self._runnable(
            subject, cell, gradients.backward(reference.arguments.labels, subject.variables)
        )
        for self._call, sample in enumerate(reference.samples):
            differentiate = functools.partial(call, _copied_to(cell.device, sample))
            if reference.draws_in(cell.mode):
                gradients.require(reference.gradients[self._call], differentiate)
            else:
                self._compare_gradient(gradients.collect(differentiate()))
                cell.gradients_compared = True

    def _compare_gradient(self, actual: gradients.Gradients) -> None:
        reference = self.reference
        expected = reference.gradients[self._call]
        self._note_new_gradients(expected, actual)
        for name, want in expected.items():
            try:
                gradients.compare(name, want, actual.get(name), reference.tolerance)
            except Difference:
                if name not in actual or (self._call, name) in self._completed:
                    raise
                slope = functools.partial(reference.weighted_sum, self._call)
                if not gradients.completes(name, want, actual[name], slope):
                    raise
                # From here on, the other modes are held to this gradient.
                expected[name] = actual[name]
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
