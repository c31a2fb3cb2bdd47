"""From a root module to its unit's result: analyse, check, plan the fixes, and word the findings."""

from __future__ import annotations

from functools import cache

from tf_graphlint.analysis.core.recording import Thrift
from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.run import analyse
from tf_graphlint.analysis.site import Site
from tf_graphlint.checks.results import CheckResult, run_checks
from tf_graphlint.engine.oldest_version import OldestVersion
from tf_graphlint.engine.results import EagerHostCall, UnitFinding, UnitResult
from tf_graphlint.engine.to_finding import finding_for, span_of
from tf_graphlint.findings import Note
from tf_graphlint.fixes.planner import Planner
from tf_graphlint.project import Project


def analyse_unit(project: Project, root: str) -> UnitResult:
    """Raises `SourceError` if the root cannot be parsed."""
    unit, check_results = _judged(project, root)
    reported = _surest_ways([check_result for check_result in check_results if check_result.reported])
    planner = Planner(unit, check_results) if reported else None
    # All the findings of a group share its sites, however many there are.
    keys_of = cache(lambda sites: frozenset(site.key for site in sites))
    on_oldest = OldestVersion(project, root)
    unit_findings = []
    for check_result in reported:
        plan = planner.plan_for(check_result) if planner else None
        cause = check_result.problem.cause
        unit_findings.append(
            UnitFinding(
                finding_for(check_result, on_oldest.rated(plan.fix) if plan else None),
                check_result.fact.context.assumption or "",
                cause.key if isinstance(cause, Site) else str(cause or ""),
                keys_of(plan.sites) if plan else frozenset(),
                check_result.fact.site.key if check_result.rule.default else "",
                plan.names if plan else frozenset(),
            )
        )
    return UnitResult(
        root,
        tuple(unit_findings),
        frozenset(unit.log.overruled),
        _host_calls(unit),
        _notes(unit.budget.truncated),
        tuple(sorted(unit.imports.files_read)),
        _notes(unit.budget.cut_short),
    )


def _judged(project: Project, root: str) -> tuple[Unit, list[CheckResult]]:
    """Most units have no fault, and only one that has needs every caller's facts."""
    thrift = Thrift()
    unit = analyse(project, root, thrift=thrift)
    check_results = run_checks(unit.log.facts)
    if thrift.has_skipped and any(check_result.reported for check_result in check_results):
        unit = analyse(project, root)
        check_results = run_checks(unit.log.facts)
    return unit, check_results


def _notes(texts: dict[Site, str]) -> tuple[Note, ...]:
    return tuple(Note(text, span_of(site)) for site, text in texts.items())


def _surest_ways(check_results: list[CheckResult]) -> list[CheckResult]:
    """For each rule, place and assumption, the way that assumes least. Of those, the shortest."""

    def cost(check_result: CheckResult) -> tuple[int, int, int]:
        chain = check_result.fact.context.chain
        return check_result.level, len(check_result.premises), chain.length if chain else 0

    best: dict[tuple[str, Site, str | None], CheckResult] = {}
    for check_result in sorted(check_results, key=cost):
        best.setdefault(
            (check_result.rule.code, check_result.site, check_result.fact.context.assumption), check_result
        )
    return list(best.values())


def _host_calls(unit: Unit) -> frozenset[EagerHostCall]:
    """Only those in other files: the unit that traces a function reads that function's own file too."""
    calls = (fact for fact in unit.log.facts if isinstance(fact, Call) and not fact.context.traced)
    return frozenset(
        EagerHostCall(call.site.key, call.context.assumption or "")
        for call in calls
        if call.site.source.path != unit.root
        and not call.callee.startswith(("tf.", "builtins.", "list.", "dict."))
    )
