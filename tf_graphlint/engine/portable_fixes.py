"""The fixes that might work on every release of the target, among those that each release calls for."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

from tf_graphlint.checks.results import CheckResult
from tf_graphlint.engine.release_runs import ReleaseRun, ReleaseRuns
from tf_graphlint.findings import Fix, Note
from tf_graphlint.fixes.keras3.translate import is_for_any_backend
from tf_graphlint.fixes.planner import PlannedFix
from tf_graphlint.knowledge import releases

_TIES_TO_TENSORFLOW = "Keras 3 could run this file without TensorFlow, which the fix needs"


class PortableFixes:
    def __init__(self, runs: ReleaseRuns) -> None:
        self._runs = runs
        # All the findings of a group share one fix, however many there are.
        self._is_available = cache(self._find_is_available)
        self._with_caveats = cache(Fix.with_caveats)

    def candidates(self, result: CheckResult) -> list[PlannedFix]:
        """For a fault of the newest release that all the others have too. The safe ones come first."""
        if len(self._runs.all) == 1:
            plan = self._runs.newest.plan_for(result)
            return [plan] if plan and self._is_available(plan.fix) else []
        faults = {run: fault for run in self._runs.all if (fault := run.counterpart(result))}
        plans = {run: run.plan_for(fault) for run, fault in faults.items()}
        rated: dict[Fix, PlannedFix] = {}
        for plan in filter(None, plans.values()):
            if self._is_available(plan.fix):
                caveats = [
                    caveat
                    for run, own in plans.items()
                    for caveat in (
                        own.fix.caveats
                        if own and own.fix.edits == plan.fix.edits
                        else _doubts(run, own, faults[run])
                    )
                ]
                fix = self._with_caveats(plan.fix, *caveats)
                rated.setdefault(fix, replace(plan, fix=fix))
        return sorted(rated.values(), key=lambda plan: not plan.fix.safe)

    def why_none(self, result: CheckResult) -> Note:
        """For a fault without candidates."""
        if not self._runs.newest.plan_for(result):
            return self._runs.newest.why_no_fix(result)
        major, minor = self._runs.target.versions[0]
        return Note(
            f"the rewrite needs what TensorFlow {major}.{minor} lacks; `target-tensorflow` can rule that out"
        )

    def _find_is_available(self, fix: Fix) -> bool:
        source, target = self._runs.project.source, self._runs.target
        before = "\n".join(source(span.path).text[span.start : span.end] for span, _ in fix.edits)
        after = "\n".join(edit.content for edit in fix.edits)
        return not releases.lacks(target.versions[0], target.keras, before=before, after=after)


def _doubts(run: ReleaseRun, own: PlannedFix | None, result: CheckResult) -> tuple[str, ...]:
    """What keeps one release's fix from being safe on another, which calls for `own`."""
    if is_for_any_backend(result.fact):
        return (_TIES_TO_TENSORFLOW,)
    if own and own.fix.safe:
        return ()
    major, minor = run.release
    return (f"TensorFlow {major}.{minor} has no safe fix for this; `target-tensorflow` says if that matters",)
