"""Each fault's fix: the first of its candidates that stands the analysis of the fixed code."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from tf_graphlint.checks.results import CheckResult
from tf_graphlint.engine.portable_fixes import PortableFixes
from tf_graphlint.engine.recheck import Recheck
from tf_graphlint.engine.release_runs import ReleaseRuns
from tf_graphlint.findings import Fix, Note
from tf_graphlint.fixes.planner import PlannedFix


class FixChoice(NamedTuple):
    plan: PlannedFix | None = None
    why_no_fix: Note | None = None


def choose_fixes(runs: ReleaseRuns, faults: Sequence[tuple[CheckResult, str]]) -> list[FixChoice]:
    """In the order of the faults, which are as `ReleaseRuns.faults` gives them."""
    portable, recheck = PortableFixes(runs), Recheck(runs)
    with_caveats = cache(Fix.with_caveats)
    choices = [FixChoice()] * len(faults)
    untried: dict[int, list[PlannedFix]] = {}
    for number, (result, only_on) in enumerate(faults):
        if only_on:
            choices[number] = FixChoice(why_no_fix=Note(f"the code fails only on {only_on}"))
        elif plans := portable.candidates(result):
            untried[number] = plans
        else:
            choices[number] = FixChoice(why_no_fix=portable.why_none(result))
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
    return choices
