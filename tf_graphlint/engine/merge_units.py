"""Merging the results of units, in a way that depends neither on their order nor on what was named."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from tf_graphlint.engine.assumptions import Assumptions
from tf_graphlint.engine.fix_conflicts import Agreement, Group, UnseenUse
from tf_graphlint.engine.general_fixes import generalised
from tf_graphlint.engine.results import UnitFinding, UnitResult
from tf_graphlint.findings import Finding, Note, Span


def merge(results: Iterable[UnitResult], unseen_use: UnseenUse) -> list[Finding]:
    ordered = sorted(results, key=lambda result: result.root)
    assumptions = Assumptions(ordered)
    eager_in: dict[str, set[str]] = defaultdict(set)
    unit_findings: dict[tuple[str, Span], Group] = defaultdict(list)
    for result in ordered:
        for call in result.host_calls:
            if assumptions.holds(call.assumption, result.root):
                eager_in[call.place].add(result.root)
        for given in result.unit_findings:
            if unit_finding := assumptions.weighed(given, result.root):
                unit_findings[unit_finding.finding.code, unit_finding.finding.span].append(
                    (result.root, unit_finding)
                )
    partly_seen = {path for result in ordered if result.truncated for path in result.files_read}
    groups = generalised(list(unit_findings.values()))
    agreement = Agreement(groups, eager_in, partly_seen, unseen_use)
    merged = [_one_of(group, agreement) for group in groups]
    return _by_cause(
        sorted(merged, key=lambda unit_finding: (unit_finding.finding.span, unit_finding.finding.code))
    )


def _one_of(group: Group, agreement: Agreement) -> UnitFinding:
    """The one that assumes least, and of those the one with the shortest chain."""

    def cost(unit_finding: UnitFinding) -> tuple[int, ...]:
        finding = unit_finding.finding
        return bool(finding.only_on), finding.level, len(finding.premises), len(finding.chain)

    best = min((unit_finding for _, unit_finding in group), key=cost)
    fix = best.finding.fix and agreement.on(best.finding.fix)
    why_no_fix = agreement.objection_to(best.finding.fix) if best.finding.fix else best.finding.why_no_fix
    return best._replace(finding=replace(best.finding, fix=fix, why_no_fix=why_no_fix))


def _by_cause(unit_findings: list[UnitFinding]) -> list[Finding]:
    """Within a file, the first of a cause's surest effects is reported, and notes the others."""
    effects: dict[object, list[Finding]] = defaultdict(list)
    for unit_finding in sorted(unit_findings, key=lambda each: each.finding.level):
        finding = unit_finding.finding
        cause = unit_finding.cause or finding.span
        effects[finding.code, finding.span.path, cause, finding.only_on].append(finding)
    return [
        replace(first, notes=(*first.notes, *(Note("it matters here too", other.span) for other in others)))
        for first, *others in effects.values()
    ]
