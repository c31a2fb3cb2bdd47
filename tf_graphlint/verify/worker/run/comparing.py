"""Put a watched function through the harness, on each kind of call that the command made."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import re
from collections.abc import Mapping, Sequence
from typing import Any, Callable

from .. import variables
from ..errors import describe
from ..harness import Harness
from ..protocol import CannotRun, Job, Options, TableCell, VerifyReport
from ..results import Difference, Leaf, capture, compare_values
from ..scales import largest
from ..state import repeatable, watch_randomness
from ..subject import Subject
from .arguments import function_of
from .calls import Call
from .constructors import Constructors
from .goals import build_on_keras_tensors
from .messages import BUILDS_MODELS, key_of
from .pinning import pinned_randomness
from .source import Scene, WatchedSource
from .versions import Version, Versions
from .watcher import Sightings

Starting = Callable[["str | TableCell"], None]
_DRAWS = re.compile(r"random|seed|dropout|shuffle", re.IGNORECASE)
_CALLS_IN_A_STEP = 8


class Unrepeatable(CannotRun):
    """Two eager calls from the same state disagree."""


def compare(job: Job, seen: Mapping[str, Sightings], versions: Versions, starting: Starting) -> VerifyReport:
    path, name = job.target.path, job.target.expression
    sightings = seen[key_of(path, name)]
    require_quick_calls(sightings, job.timeout)
    revive_functions(seen, versions)
    rewrite = Version(versions, job.target.sources)
    original = constructors = None
    if job.reference:
        sources = dict(job.reference.sources)
        sources[path] = sources.pop(job.reference.path)
        original = Version(versions, sources)
        constructors = Constructors(original, rewrite, seen)
    other_name = job.reference.expression if job.reference else None
    may_pin = original is None or not _differ_in_draws(original, rewrite)

    def attempt(calls: list[Call], values: bool) -> VerifyReport:
        report = VerifyReport()
        try:
            with pinned_randomness() if may_pin and values else contextlib.nullcontext():
                starting("calling it")
                scene = Scene(sightings.wanted, calls, versions, values, rewrite if original else None)
                scene.note_variables_of(rewrite, None)
                reference = WatchedSource(scene, original, constructors, other_name) if original else None
                run_harness(
                    scene,
                    WatchedSource(scene, rewrite, constructors),
                    reference,
                    job.options,
                    report,
                    starting,
                )
        except CannotRun as error:
            report.error = str(error)
        return report

    first, others = by_kind(sightings)
    reports: list[VerifyReport] = []
    # Other objects, and then random values, are tried only if they are needed to reach the changes.
    for calls, values in [*((g, True) for g in [*first, *others]), *((g, False) for g in first)]:
        if len(reports) >= len(first) and any(report.exit_code == 0 for report in reports):
            break
        if values or (not calls[0].traced and any(report.cells for report in reports)):
            reports.append(attempt(calls, values))
            if reports[-1].exit_code == 1:
                return reports[-1]
    best = min(reports, key=lambda report: (report.exit_code, not report.cells))
    if len(first) > 1 and best.exit_code == 0:
        agreeing = sum(report.exit_code == 0 for report in reports)
        best.note(
            f"The command made {len(first)} kinds of call. The table shows one of {agreeing} that agree"
        )
    return best


def revive_functions(seen: Mapping[str, Sightings], versions: Versions) -> None:
    """A version changes only the functions that are alive when it is made."""
    for each in seen.values():
        for group in each.groups:
            function_of(group[0], versions.heap.functions)


def by_kind(sightings: Sightings) -> tuple[list[list[Call]], list[list[Call]]]:
    """One group of each kind, with real values if possible, and the other groups."""
    groups = sorted(sightings.groups, key=lambda group: all(call.traced for call in group))
    first = list({group[0].kind: group for group in reversed(groups)}.values())[::-1]
    return first, [group for group in groups if not any(group is chosen for chosen in first)]


def require_quick_calls(sightings: Sightings, timeout: float) -> None:
    if sightings.eager_calls and sightings.seconds is None:
        raise CannotRun("it was still running when the command was stopped")
    if sightings.eager_calls and (seconds := sightings.seconds or 0) * _CALLS_IN_A_STEP > timeout:
        raise CannotRun(f"a call of it took {seconds:.0f} s, and comparing takes dozens")


def run_harness(
    scene: Scene,
    rewrite: WatchedSource,
    original: WatchedSource | None,
    options: Options,
    report: VerifyReport,
    starting: Starting,
) -> None:
    starting("running the reference")
    _require_repeatable(scene, original or rewrite)
    if scene.builds_models:
        options = dataclasses.replace(options, modes=["eager"])
        report.note(BUILDS_MODELS)
    if scene.got_keras_tensors:
        # It makes its layers anew on each call, which no graph allows. It has to build on Keras tensors.
        options = dataclasses.replace(options, modes=["eager"])
        with rewrite.open() as subject:
            try:
                build_on_keras_tensors(subject)
            except Exception as error:
                raise CannotRun(f"it does not build on Keras tensors: {describe(error)}") from error
    Harness(rewrite, original, options, report, arrays_first=scene.got_arrays).run(starting)
    if scene.arguments.drawn and scene.traced:
        report.note("The call was traced, so its specs stand for random values")


def _require_repeatable(scene: Scene, source: WatchedSource) -> None:
    """State that cannot be put back, such as an iterator, would pass for a difference between versions."""
    if not scene.inputs:
        return  # The harness says why.
    runs = []
    for _ in range(2):
        with source.open() as subject, repeatable(0), watch_randomness(None) as randomness:
            try:
                runs.append(outcome(subject, subject.call(*scene.inputs)))
            except CannotRun:
                raise
            except Exception as error:
                raise CannotRun(f"the reference fails when called again: {describe(error)}") from error
        if randomness.drawn:
            return
    if not are_close(*runs):
        raise Unrepeatable(
            "two eager calls on the same arguments disagree: it reads an iterator, a clock or other state "
            "that cannot be put back"
        )


def outcome(subject: Subject, result: Any) -> list[Leaf]:
    """What a call gave, and what it left in the variables."""
    return [*capture(result).leaves, *variables.values_of(dict(enumerate(subject.variables))).values()]


def are_close(first: Sequence[Leaf], second: Sequence[Leaf]) -> bool:
    return len(first) == len(second) and all(map(_is_close, first, second))


def _is_close(first: Leaf, second: Leaf) -> bool:
    """Threads may add up in another order."""
    try:
        compare_values(first, second, *((1e-2, 1e-2 * largest(first.array)) if first.inexact else (0, 0)))
    except Difference:
        return False
    return True


def _differ_in_draws(first: Version, second: Version) -> bool:
    """Fixed draws would hide a change in what is drawn, or in how often."""
    lines = [
        [line for _, text in version.files.values() for line in ast.unparse(text.tree).splitlines()]
        for version in (first, second)
    ]
    ours, theirs = ([line.strip() for line in side if _DRAWS.search(line)] for side in lines)
    return ours != theirs
