"""Merging the results of units, in a way that depends neither on their order nor on what was named."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from tf_graphlint.engine.results import Claim, UnitResult
from tf_graphlint.findings import Finding, Fix, Note, Span

_EAGER_ELSEWHERE = "another file runs this code eagerly, and then gets a tensor in place of an array"


def merge(results: Iterable[UnitResult]) -> list[Finding]:
    ordered = sorted(results, key=lambda result: result.root)
    seen_by: dict[str, set[str]] = defaultdict(set)
    for result in ordered:
        for key in result.seen:
            seen_by[key].add(result.root)

    def holds(assumption: str, result: UnitResult) -> bool:
        return seen_by.get(assumption, set()) <= {result.root}

    eager_in: dict[str, set[str]] = defaultdict(set)
    claims: dict[tuple[str, Span], list[tuple[str, Claim]]] = defaultdict(list)
    for result in ordered:
        for call in result.host_calls:
            if holds(call.assumption, result):
                eager_in[call.place].add(result.root)
        for claim in result.claims:
            if holds(claim.assumption, result):
                claims[claim.finding.code, claim.finding.span].append((result.root, claim))
    merged = [_one_of(group, eager_in) for group in claims.values()]
    return _by_cause(sorted(merged, key=lambda claim: (claim.finding.span, claim.finding.code)))


def _one_of(group: list[tuple[str, Claim]], eager_in: dict[str, set[str]]) -> Claim:
    """The claim with the shortest chain. It keeps its fix only if every unit arrived at the same edits."""
    best = min((claim for _, claim in group), key=lambda claim: len(claim.finding.chain))
    fixes = [claim.finding.fix for _, claim in group]
    fix = best.finding.fix
    if fix and all(other and other.edits == fix.edits for other in fixes):
        caveats = [caveat for other in fixes if other for caveat in other.caveats]
        roots = {root for root, _ in group}
        if any(eager_in.get(place, set()) - roots for place in best.changed):
            caveats.append(_EAGER_ELSEWHERE)
        fix = Fix(fix.message, fix.edits, tuple(dict.fromkeys(caveats)))
    else:
        fix = None
    return best._replace(finding=replace(best.finding, fix=fix))


def _by_cause(claims: list[Claim]) -> list[Finding]:
    """Within a file, the first effect of a cause is reported, and notes the others."""
    findings: dict[object, Finding] = {}
    for claim in claims:
        finding = claim.finding
        key = (finding.code, finding.span.path, claim.cause or finding.span)
        if first := findings.get(key):
            finding = replace(first, notes=(*first.notes, Note("it matters here too", finding.span)))
        findings[key] = finding
    return list(findings.values())
