"""Choosing a fix that works on every release of the target, among those that each release calls for."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from functools import cache
from typing import cast

from tf_graphlint.checks.results import CheckResult
from tf_graphlint.engine.release_runs import ReleaseRun, ReleaseRuns
from tf_graphlint.findings import Fix
from tf_graphlint.fixes.keras3.translate import is_for_any_backend
from tf_graphlint.fixes.planner import PlannedFix
from tf_graphlint.knowledge import releases
from tf_graphlint.project import Project
from tf_graphlint.source import SourceError, SourceFile

# Each trial analyses the unit once more.
_MOST_TRIALS = 8
_TIES_TO_TENSORFLOW = "Keras 3 could run this file without TensorFlow, which the fix needs"

_Fault = tuple[str, str, str]


class PortableFixes:
    def __init__(self, runs: ReleaseRuns) -> None:
        self._runs = runs
        self._trials = 0
        # All the findings of a group share one fix, however many there are.
        self._is_available = cache(self._find_is_available)
        self._faults_after = cache(self._find_faults_after)
        self._faults_before = cache(_faults_of)
        self._with_caveats = cache(Fix.with_caveats)

    def plan_for(self, result: CheckResult) -> PlannedFix | None:
        """For a fault of the newest release that all the others have too."""
        if len(self._runs.all) == 1:
            plan = self._runs.newest.plan_for(result)
            return plan if plan and self._is_available(plan.fix) else None
        faults = {run: fault for run in self._runs.all if (fault := run.counterpart(result))}
        plans = {run: run.plan_for(fault) for run, fault in faults.items()}
        rated = []
        for plan in filter(None, plans.values()):
            others = [run for run, own in plans.items() if not (own and own.fix.edits == plan.fix.edits)]
            if self._is_available(plan.fix) and all(
                self._cures(plan.fix, run, faults[run]) for run in others
            ):
                caveats = [
                    caveat
                    for run, own in plans.items()
                    for caveat in (
                        _doubts(run, own, faults[run]) if run in others or not own else own.fix.caveats
                    )
                ]
                rated.append(replace(plan, fix=self._with_caveats(plan.fix, *caveats)))
                if not caveats:
                    return rated[-1]
        return next(iter(rated), None)

    def _find_is_available(self, fix: Fix) -> bool:
        source, target = self._runs.project.source, self._runs.target
        before = "\n".join(source(span.path).text[span.start : span.end] for span, _ in fix.edits)
        after = "\n".join(edit.content for edit in fix.edits)
        return not releases.lacks(target.versions[0], target.keras, before=before, after=after)

    def _cures(self, fix: Fix, run: ReleaseRun, result: CheckResult) -> bool:
        """Whether another release's fix removes the fault on this one too, and brings no new one."""
        before, after = self._faults_before(run), self._faults_after(fix, run)
        return after is not None and after <= before and after[_fault(result)] < before[_fault(result)]

    def _find_faults_after(self, fix: Fix, run: ReleaseRun) -> Counter[_Fault] | None:
        self._trials += 1
        if self._trials > _MOST_TRIALS:
            return None
        runs = self._runs
        try:
            edited = cast(Project, _Edited(runs.project, fix))
            return _faults_of(ReleaseRun(edited, runs.root, runs.target, run.release, thrifty=False))
        except SourceError:
            return None


class _Edited:
    """Stands in for a project to which a fix has been applied."""

    def __init__(self, project: Project, fix: Fix) -> None:
        self._project = project
        self._edited = {
            path: project.source(path).edited(edit for edit in fix.edits if edit.span.path == path)
            for path in fix.paths
        }
        for source in self._edited.values():
            _ = source.tree

    def source(self, path: str) -> SourceFile:
        return self._edited.get(path) or self._project.source(path)

    def __getattr__(self, name: str) -> object:
        return getattr(self._project, name)


def _doubts(run: ReleaseRun, own: PlannedFix | None, result: CheckResult) -> tuple[str, ...]:
    """What keeps one release's fix from being safe on another, which calls for `own`."""
    if is_for_any_backend(result.fact):
        return (_TIES_TO_TENSORFLOW,)
    if own and own.fix.safe:
        return ()
    major, minor = run.release
    return (f"TensorFlow {major}.{minor} has no safe fix for this; `target-tensorflow` says if that matters",)


def _fault(result: CheckResult) -> _Fault:
    """By its text, as a fix moves the code after it."""
    return result.rule.code, result.site.source.path, result.site.text


def _faults_of(run: ReleaseRun) -> Counter[_Fault]:
    return Counter({(result.rule.code, result.site): _fault(result) for result in run.reported}.values())
