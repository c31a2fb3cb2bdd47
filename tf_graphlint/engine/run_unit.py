"""From a root module to its unit's result: analyse, check, plan the fixes, and word the findings."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.roots import options
from tf_graphlint.analysis.site import Site
from tf_graphlint.engine.fix_choice import choose_fixes
from tf_graphlint.engine.readiness.runs import function_runs
from tf_graphlint.engine.release_runs import ReleaseRuns
from tf_graphlint.engine.results import EagerHostCall, UnitFinding, UnitResult
from tf_graphlint.engine.to_finding import finding_for, span_of
from tf_graphlint.findings import Note
from tf_graphlint.project import Project


def analyse_unit(project: Project, root: str) -> UnitResult:
    """Raises `SourceError` if the root cannot be parsed."""
    runs = ReleaseRuns(project, root)
    unit_findings = _unit_findings(runs)
    while runs.complete():
        unit_findings = _unit_findings(runs)
    units = [run.unit for run in runs.all]
    result = UnitResult(
        root,
        unit_findings,
        frozenset(runs.newest.unit.log.overruled),
        frozenset(call for unit in units for call in _host_calls(unit)),
        tuple(dict.fromkeys(note for unit in units for note in _notes(unit.budget.truncated))),
        tuple(sorted({path for unit in units for path in unit.imports.files_read})),
        tuple(dict.fromkeys(note for unit in units for note in _notes(unit.budget.cut_short))),
        tuple(function_runs(runs.newest.unit)),
    )
    for unit in units:
        unit.release()
    return result


def _unit_findings(runs: ReleaseRuns) -> tuple[UnitFinding, ...]:
    faults = list(runs.faults())
    # All the findings of a group share its sites, however many there are.
    keys_of = cache(lambda sites: frozenset(site.key for site in sites))
    unit_findings = []
    for (check_result, only_on), (plan, why_no_fix) in zip(faults, choose_fixes(runs, faults), strict=True):
        finding = finding_for(check_result, plan.fix if plan else None)
        # Each function needs its own blockers, so `ready` joins none by their cause.
        cause = None if runs.project.settings.question else check_result.problem.cause
        unit_findings.append(
            UnitFinding(
                replace(finding, only_on=only_on, why_no_fix=why_no_fix),
                check_result.fact.context.assumption or "",
                cause.key if isinstance(cause, Site) else str(cause or ""),
                keys_of(plan.sites) if plan else frozenset(),
                check_result.fact.site.key if check_result.rule.default and not only_on else "",
                plan.names if plan else frozenset(),
                options.option_of(check_result.fact.context),
            )
        )
    return tuple(unit_findings)


def _notes(texts: dict[Site, str]) -> tuple[Note, ...]:
    return tuple(Note(text, span_of(site)) for site, text in texts.items())


def _host_calls(unit: Unit) -> frozenset[EagerHostCall]:
    """Only those in other files: the unit that traces a function reads that function's own file too."""
    calls = (fact for fact in unit.log.facts if isinstance(fact, Call) and not fact.context.traced)
    return frozenset(
        EagerHostCall(call.site.key, call.context.assumption or "")
        for call in calls
        if call.site.source.path != unit.root
        and not call.callee.startswith(("tf.", "builtins.", "list.", "dict."))
    )
