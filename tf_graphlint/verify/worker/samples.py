"""Choose the inputs: some that the reference accepts, and more where those leave something unexercised."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Callable

import numpy as np
import tensorflow as tf

from . import candidates, coverage, edges, streams
from .constants import constant_parts
from .coverage import Coverage
from .devices import HOST
from .errors import describe as describe_error
from .inputs import Form, describe
from .protocol import CannotRun, VerifyReport
from .results import Captured, capture, tensors_in
from .state import Randomness, watch_randomness
from .subject import Source, Subject

_REPEATS_OF_GIVEN_INPUTS = 2
_MOST_ADDED = 10
_CALLS_FOR_RARE_BRANCHES = 100


@dataclass(frozen=True)
class _Trial:
    tensors: list[Any]
    result: Captured
    coverage: Coverage
    randomness: Randomness


class Samples:
    """`arrays_first` offers the reference arrays before tensors, for a caller that gave arrays."""

    def __init__(
        self, source: Source, rewrite: Source | None, report: VerifyReport, arrays_first: bool
    ) -> None:
        self._source = source
        self._report = report
        self.form: Form = "tensors"
        self.randomness = Randomness()
        self._returned_tensors = False
        self.coverage = Coverage()
        self.added: list[list[Any]] = []
        """Those outside the usual ranges."""
        self._has_rewrite = rewrite is not None
        self._constructors = {source: Coverage(), rewrite: Coverage()}
        """Kept apart, since no input can lead a constructor elsewhere."""
        with self._open(source, lambda _: None) as subject:
            self.arguments = subject.arguments
            trials = self._choose(subject, arrays_first)
            if self.randomness.drawn:
                # Each input costs hundreds of calls. So one of each shape is kept, or two of the only one.
                by_shape = list({describe(trial.tensors): trial for trial in trials}.values())
                trials = by_shape if len(by_shape) > 1 else trials[1:3] or by_shape
            self.usual = [trial.tensors for trial in trials]
            self._results = [trial.result for trial in trials]
            for trial in trials:
                self.coverage.merge(trial.coverage)
            if self.randomness.drawn:
                self.cover(subject, self.form, self.coverage)
        if not self.arguments.drawn and not self.randomness.drawn:
            self.usual *= _REPEATS_OF_GIVEN_INPUTS
        self.rewrite_coverage = Coverage()
        self._extend(source, rewrite)
        self.rewrite_coverage.adopt(self._constructors[rewrite])
        self.coverage.adopt(self._constructors[source])

    @property
    def all(self) -> list[list[Any]]:
        return [*self.usual, *self.added]

    def cover(self, subject: Subject, form: Form, seen: Coverage) -> None:
        """Call it on each sample. A random function is called until it has taken every branch."""
        count = _CALLS_FOR_RARE_BRANCHES if self.randomness.drawn else len(self.all)
        for call, tensors in enumerate(itertools.islice(itertools.cycle(self.all), count)):
            if call >= len(self.all) and not seen.missed():
                break
            # A rewrite that fails here gets its verdict in a cell.
            with contextlib.suppress(Exception), seen.watching(maps=self._has_rewrite):
                _glance(subject.call(tensors, form))

    def _choose(self, subject: Subject, arrays_first: bool) -> list[_Trial]:
        forms: list[Form] = ["arrays", "tensors"] if arrays_first else ["tensors", "arrays"]
        if any(spec.dtype == tf.string for spec in subject.arguments.signature):
            forms.append("bytes")
        problems: dict[str, Form] = {}
        dropped: list[str] = []
        trials: list[_Trial] = []
        for form in forms:
            calls = range(subject.arguments.calls)
            found = [self._first_accepted(subject, call, form) for call in calls]
            refused = [problem for problem in found if isinstance(problem, str)]
            if len(refused) == len(found):
                problems.setdefault(refused[0], form)
                continue
            self.form, dropped = form, refused
            trials = [trial for trial in found if isinstance(trial, _Trial)]
            # Code that answers arrays with tensors is TensorFlow's, and has gradients only for tensors.
            if not (arrays_first and form == "arrays" and self._returned_tensors):
                break
        if not trials:
            causes = "; ".join(f"with {form} {problem}" for problem, form in problems.items())
            raise CannotRun(f"the reference fails eagerly {causes}")
        if dropped:
            self._report.note(f"Some inputs were dropped, because the reference fails {dropped[0]}")
        if self.form != "tensors" and not arrays_first:
            self._report.note("The reference cannot take eager tensors, so it got arrays and strings")
        return trials

    def _first_accepted(self, subject: Subject, call: int, form: Form) -> _Trial | str:
        """Inputs on which the reference gives finite results, else any it accepts, else why it does not."""
        accepted, problem = None, ""
        for tensors in itertools.chain(subject.arguments.attempts(call), _with_own_texts(subject, call)):
            try:
                trial = self._try(subject, tensors, form)
            except CannotRun:
                raise
            except Exception as error:
                problem = problem or f"on ({describe(tensors)}): {describe_error(error)}"
                continue
            self._note_randomness(trial)
            if all(np.isfinite(leaf.array).all() for leaf in trial.result.leaves if leaf.inexact):
                return trial
            accepted = accepted or trial
        return accepted or problem

    def _try(self, subject: Subject, tensors: list[Any], form: Form) -> _Trial:
        with (
            Coverage().watching(maps=self._has_rewrite) as covered,
            watch_randomness(subject.function) as seen,
        ):
            value = subject.call(tensors, form)
            result = _glance(value)
        if seen.drawn:
            # It may only have initialised its weights. That happens once.
            with watch_randomness(subject.function) as seen:
                _glance(subject.call(tensors, form))
        self._returned_tensors = form == "arrays" and bool(tensors_in(value))
        return _Trial(tensors, result, covered, seen)

    def _note_randomness(self, trial: _Trial) -> None:
        self.randomness.drawn |= trial.randomness.drawn
        self.randomness.stateless |= trial.randomness.stateless

    def _extend(self, source: Source, rewrite: Source | None) -> None:
        ours, theirs = self.coverage, self.rewrite_coverage
        proposals: list[tuple[list[Any], set[Any]]] = []
        if rewrite:
            with self._warm(rewrite, "tensors") as subject:
                self.cover(subject, "tensors", theirs)
                proposals = list(self._proposals(subject))
        old, new = (ours.changes(theirs), theirs.changes(ours)) if rewrite else ([], [])
        limits, borders = coverage.thresholds([*old, *new]), coverage.edges(old, new)
        if self.randomness.drawn:
            limits, borders = sorted(limits, key=abs)[-1:], []  # Each input costs hundreds of calls.
        crossings = list(candidates.round_thresholds(self.arguments, limits))
        crossings += candidates.on_edges(self.arguments, borders)
        usual = len(self.usual)
        if self.arguments.drawn and (crossings or proposals or ours.missed() or self._dull()):
            with self._warm(source, self.form) as subject:
                self._search(subject, crossings, proposals)
        if not self.randomness.drawn:
            calls = max(usual, coverage.calls_needed([*ours.missed(), *theirs.missed()]))
            self.usual = list(itertools.islice(itertools.cycle(self.usual), calls))
        if rewrite and len(self.all) > usual:
            self.rewrite_coverage = Coverage()
            with self._warm(rewrite, "tensors") as subject:
                self.cover(subject, "tensors", self.rewrite_coverage)

    @contextlib.contextmanager
    def _warm(self, source: Source, form: Form) -> Iterator[Subject]:
        def warm_up(subject: Subject) -> None:
            seen = self.coverage if source is self._source else self.rewrite_coverage
            with contextlib.suppress(Exception), seen.watching():
                subject.call(self.usual[0], form)

        with self._open(source, warm_up) as subject:
            yield subject

    @contextlib.contextmanager
    def _open(self, source: Source, warm_up: Callable[[Subject], object]) -> Iterator[Subject]:
        constructors = self._constructors[source]
        with tf.device(HOST), contextlib.ExitStack() as opened, contextlib.ExitStack() as loading:
            if self._has_rewrite and not constructors.functions:
                loading.enter_context(constructors.watching(only=coverage.CONSTRUCTORS))

            def loaded(subject: Subject) -> None:
                loading.close()
                warm_up(subject)

            yield opened.enter_context(source.open(loaded))

    def _wider(self, subject: Subject) -> Iterator[list[Any]]:
        constants = [*self.coverage.constants(), *self.rewrite_coverage.constants()]
        constants += [c for c in edges.constants_of(subject.function) if isinstance(c, str)]
        return _undone(subject, candidates.wider(self.arguments, constants))

    def _proposals(self, subject: Subject) -> Iterator[tuple[list[Any], set[Any]]]:
        """Inputs that lead the rewrite into code that the usual ones miss, each with that code."""
        missed = {found.piece.node for found in self.rewrite_coverage.missed()}
        offered: dict[Any, int] = dict.fromkeys(missed, 0)
        for tensors in self._wider(subject) if missed and self.arguments.drawn else ():
            covered = Coverage()
            with contextlib.suppress(Exception), np.errstate(all="ignore"), covered.watching(maps=True):
                _glance(subject.call(tensors))
            if reached := covered.reached & missed:
                yield tensors, reached
                offered.update({node: offered[node] + 1 for node in reached})
            # The reference may refuse an input, so each piece gets a few.
            if min(offered.values()) >= 3:
                return

    def _search(
        self,
        subject: Subject,
        crossings: Sequence[Iterable[list[Any]]],
        proposals: Sequence[tuple[list[Any], set[Any]]],
    ) -> None:
        for ways in crossings:
            trials = (self._usable(subject, tensors) for tensors in _undone(subject, ways))
            if trial := next(filter(None, trials), None):
                self._add(trial)
        reached: set[Any] = set()
        for tensors, (_, pieces) in zip(_undone(subject, (tensors for tensors, _ in proposals)), proposals):
            if pieces - reached and (trial := self._usable(subject, tensors)):
                reached |= pieces
                self._add(trial)
        for tensors in self._wider(subject):
            missed = {found.piece.node for found in self.coverage.missed()}
            dull = self._dull()
            if not missed and not dull:
                return
            trial = self._usable(subject, tensors)
            if trial and (trial.coverage.reached & missed or dull - self._dull(trial.result)):
                self._add(trial)

    def _usable(self, subject: Subject, tensors: list[Any]) -> _Trial | None:
        """None if the reference refuses the input, or if it makes a result or a variable NaN or infinite."""
        try:
            with np.errstate(all="ignore"):
                trial = self._try(subject, tensors, self.form)
        except Exception:
            return None
        known = [leaf for result in self._results for leaf in result.leaves if leaf.inexact]
        excused = {leaf.key for leaf in known if not np.isfinite(leaf.array).all()}
        arrays = [leaf.array for leaf in trial.result.leaves if leaf.inexact and leaf.key not in excused]
        arrays += [np.asarray(v.numpy(), float) for v in subject.variables if v.dtype.is_floating]
        return trial if all(np.isfinite(array).all() for array in arrays) else None

    def _add(self, trial: _Trial) -> None:
        if len(self.added) < _MOST_ADDED:
            self.added.append(trial.tensors)
            self._results.append(trial.result)
            self.coverage.merge(trial.coverage)
            self._note_randomness(trial)

    def _dull(self, *more: Captured) -> set[str]:
        """The parts of the results that were always blank, or always the same."""
        results = [*self._results, *more]
        return {*blank_parts(results), *constant_parts(results, self.arguments.drawn)}


def _with_own_texts(subject: Subject, call: int) -> Iterator[list[Any]]:
    """For code that takes only the keys of its own tables. Each call starts with another one."""
    slots = [i for i, slot in edges.open_slots(subject.arguments).items() if slot.dtype == tf.string]
    texts = [c for c in edges.constants_of(subject.function) if not isinstance(c, int)] if slots else []
    usual = subject.arguments.draw()
    for text in (texts[call:] + texts[:call])[:_MOST_ADDED]:
        yield [tf.fill(tensor.shape, text) if i in slots else tensor for i, tensor in enumerate(usual)]


def _glance(value: Any) -> Captured:
    """The start of a dataset is enough to choose inputs by. A generator must run on, to be covered."""
    return capture(value, limits=streams.PER_TRIAL if isinstance(value, tf.data.Dataset) else streams.ONCE)


def blank_parts(results: Sequence[Captured]) -> dict[str, str]:
    """The parts in which no call gave a value that could be compared, each with what it gave."""
    found = {path: "empty" for result in results for path in result.empty}
    filled = set()
    for leaf in (leaf for result in results for leaf in result.leaves):
        if leaf.array.size and (not leaf.inexact or np.isfinite(leaf.array).any()):
            filled.add(leaf.key)
        elif leaf.array.size or leaf.key not in found:
            found[leaf.key] = "NaN or infinite" if leaf.array.size else "empty"
    return {
        path: what
        for path, what in found.items()
        if path not in filled and not any(key.startswith(f"{path}[") for key in filled)
    }


def _undone(subject: Subject, inputs: Iterable[list[Any]]) -> Iterator[list[Any]]:
    """Puts the variables back after each input, since a wild one may ruin them for the next."""
    for tensors in inputs:
        saved = [(variable, variable.numpy()) for variable in subject.variables]
        try:
            yield tensors
        finally:
            for variable, value in saved:
                variable.assign(value)
