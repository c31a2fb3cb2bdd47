"""From a root module to its unit's result: analyse, check, plan the fixes, and word the findings."""

from __future__ import annotations

from functools import cache

from tf_graphlint.analysis.core.recording import Thrift
from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.run import analyse
from tf_graphlint.analysis.site import Site
from tf_graphlint.checks.results import Verdict, judge
from tf_graphlint.engine.oldest_version import OldestVersion
from tf_graphlint.engine.results import Claim, HostCall, UnitResult
from tf_graphlint.engine.to_finding import finding_for, span_of
from tf_graphlint.findings import Note
from tf_graphlint.fixes.planner import Planner
from tf_graphlint.project import Project


def analyse_unit(project: Project, root: str) -> UnitResult:
    """Raises `SourceError` if the root cannot be parsed."""
    unit, verdicts = _judged(project, root)
    reported = _shortest_chains([verdict for verdict in verdicts if verdict.reported])
    planner = Planner(unit, verdicts) if reported else None
    # All the findings of a group share its sites, however many there are.
    keys_of = cache(lambda sites: frozenset(site.key for site in sites))
    on_oldest = OldestVersion(project, root)
    claims = []
    for verdict in reported:
        plan = planner.plan_for(verdict) if planner else None
        cause = verdict.problem.cause
        claims.append(
            Claim(
                finding_for(verdict, on_oldest.rated(plan.fix) if plan else None),
                verdict.fact.context.assumption or "",
                cause.key if isinstance(cause, Site) else str(cause or ""),
                keys_of(plan.sites) if plan else frozenset(),
                verdict.fact.site.key if verdict.rule.default else "",
                plan.names if plan else frozenset(),
            )
        )
    return UnitResult(
        root,
        tuple(claims),
        frozenset(unit.seen),
        _host_calls(unit),
        _notes(unit.gave_up),
        tuple(sorted(unit.files_read)),
        _notes(unit.cut_short),
    )


def _judged(project: Project, root: str) -> tuple[Unit, list[Verdict]]:
    """Most units have no fault, and only one that has needs every caller's facts."""
    thrift = Thrift()
    unit = analyse(project, root, thrift=thrift)
    verdicts = judge(unit.facts)
    if thrift.has_skipped and any(verdict.reported for verdict in verdicts):
        unit = analyse(project, root)
        verdicts = judge(unit.facts)
    return unit, verdicts


def _notes(texts: dict[Site, str]) -> tuple[Note, ...]:
    return tuple(Note(text, span_of(site)) for site, text in texts.items())


def _shortest_chains(verdicts: list[Verdict]) -> list[Verdict]:
    """One for each rule, place and assumption."""

    def length(verdict: Verdict) -> int:
        chain = verdict.fact.context.chain
        return chain.length if chain else 0

    best: dict[tuple[str, Site, str | None], Verdict] = {}
    for verdict in sorted(verdicts, key=length):
        best.setdefault((verdict.rule.code, verdict.site, verdict.fact.context.assumption), verdict)
    return list(best.values())


def _host_calls(unit: Unit) -> frozenset[HostCall]:
    """Only those in other files: the unit that traces a function reads that function's own file too."""
    calls = (fact for fact in unit.facts if isinstance(fact, Call) and not fact.context.traced)
    return frozenset(
        HostCall(call.site.key, call.context.assumption or "")
        for call in calls
        if call.site.source.path != unit.root
        and not call.callee.startswith(("tf.", "builtins.", "list.", "dict."))
    )
