"""Each fault's fix: the first of its candidates that stands the analysis of the fixed code."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from tf_graphlint.checks.results import CheckResult
from tf_graphlint.engine.bridge_removal import removals
from tf_graphlint.engine.portable_fixes import PortableFixes
from tf_graphlint.engine.recheck import Recheck
from tf_graphlint.engine.release_runs import ReleaseRuns
from tf_graphlint.findings import Fix, Note
from tf_graphlint.fixes.bridge_removal import asks_for_removal
from tf_graphlint.fixes.planner import PlannedFix


class FixChoice(NamedTuple):
    plan: PlannedFix | None = None
    why_no_fix: Note | None = None


def choose_fixes(runs: ReleaseRuns, faults: Sequence[tuple[CheckResult, str]]) -> list[FixChoice]:
    """In the order of the faults, which are as `ReleaseRuns.faults` gives them."""
    portable = PortableFixes(runs)
    choices = [FixChoice()] * len(faults)
    untried: dict[int, list[PlannedFix]] = {}
    unbridging: dict[int, list[PlannedFix]] = {}
    removed = removals(
        runs, [result for result, only_on in faults if asks_for_removal(result) and not only_on]
    )
    for number, (result, only_on) in enumerate(faults):
        if only_on:
            choices[number] = FixChoice(why_no_fix=Note(f"the code fails only on {only_on}"))
        elif asks_for_removal(result):
            outcome = removed[result.fact.site.span]
            if isinstance(outcome, Note):
                choices[number] = FixChoice(why_no_fix=outcome)
            else:
                unbridging[number] = [outcome]
        elif plans := portable.candidates(result):
            untried[number] = plans
        else:
            choices[number] = FixChoice(why_no_fix=portable.why_none(result))
    _try(Recheck(runs), faults, untried, choices)
    # A further fix might be a bridge again, or belong to a rule that is not selected.
    _try(Recheck(runs, allows_chains=False), faults, unbridging, choices)
    return choices


def _try(
    recheck: Recheck,
    faults: Sequence[tuple[CheckResult, str]],
    untried: dict[int, list[PlannedFix]],
    choices: list[FixChoice],
) -> None:
    with_caveats = cache(Fix.with_caveats)
    while untried:
        claims: defaultdict[Fix, list[CheckResult]] = defaultdict(list)
        for number, plans in untried.items():
            claims[plans[0].fix].append(faults[number][0])
        verdicts = recheck.verdicts(claims)
        for number, (plan, *others) in list(untried.items()):
            verdict = verdicts[plan.fix]
            if verdict.refusal:
                choices[number] = FixChoice(why_no_fix=choices[number].why_no_fix or verdict.refusal)
                untried[number] = others
            else:
                choices[number] = FixChoice(replace(plan, fix=with_caveats(plan.fix, *verdict.caveats)))
            if not (verdict.refusal and others):
                del untried[number]
