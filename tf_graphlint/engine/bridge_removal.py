"""The fixes that turn bridges into ops. They are planned on a second analysis, which calls each directly."""

from __future__ import annotations

from collections.abc import Sequence

from tf_graphlint.checks.results import CheckResult
from tf_graphlint.engine.portable_fixes import PortableFixes
from tf_graphlint.engine.release_runs import ReleaseRuns
from tf_graphlint.findings import Note, Span
from tf_graphlint.fixes.bridge_removal.planner import SHARES_CODE
from tf_graphlint.fixes.planner import PlannedFix


def removals(runs: ReleaseRuns, results: Sequence[CheckResult]) -> dict[Span, PlannedFix | Note]:
    """For the span of each bridge, its fix or why it has none."""
    left = {result.fact.site.span: result for result in results}
    outcomes: dict[Span, PlannedFix | Note] = {}
    while left:
        found = _planned(runs.unbridged(frozenset(left)), left)
        refused = {span: note for span, note in found.items() if isinstance(note, Note)}
        # A bridge that stays is an eager caller of the code that it shares, so the others are planned anew.
        staying = {span: note for span, note in refused.items() if note.text != SHARES_CODE} or refused
        outcomes |= staying or found
        left = {span: result for span, result in left.items() if span not in outcomes}
    return outcomes


def _planned(direct: ReleaseRuns, bridges: dict[Span, CheckResult]) -> dict[Span, PlannedFix | Note]:
    portable = PortableFixes(direct)

    def outcome(result: CheckResult) -> PlannedFix | Note:
        same = direct.newest.counterpart(result)
        if same is None:
            return Note("the analysis does not reach this bridge once another one is gone")
        return next(iter(portable.candidates(same)), None) or portable.why_none(same)

    return {span: outcome(result) for span, result in bridges.items()}
