"""Merging the results of units, in a way that depends neither on their order nor on what was named."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from tf_graphlint.engine.results import Claim, UnitResult
from tf_graphlint.findings import Edit, Finding, Fix, Note, Span

_EAGER_ELSEWHERE = "another file runs this code eagerly, and then gets a tensor in place of an array"
_CUT_SHORT = "the analysis was cut short, so not every use of this code was seen"

Edits = tuple[Edit, ...]


def overruling(seen: Iterable[tuple[str, frozenset[str]]]) -> Callable[[str, str], bool]:
    """From what each root has seen: a test of whether an assumption of a root stands against the others."""
    seen_by: dict[str, set[str]] = defaultdict(set)
    for root, keys in seen:
        for key in keys:
            seen_by[key].add(root)
    return lambda assumption, root: seen_by.get(assumption, set()) <= {root}


def merge(results: Iterable[UnitResult]) -> list[Finding]:
    ordered = sorted(results, key=lambda result: result.root)
    holds = overruling((result.root, result.seen) for result in ordered)
    eager_in: dict[str, set[str]] = defaultdict(set)
    claims: dict[tuple[str, Span], list[tuple[str, Claim]]] = defaultdict(list)
    for result in ordered:
        for call in result.host_calls:
            if holds(call.assumption, result.root):
                eager_in[call.place].add(result.root)
        for claim in result.claims:
            if holds(claim.assumption, result.root):
                claims[claim.finding.code, claim.finding.span].append((result.root, claim))
    partly_seen = {path for result in ordered if result.gave_up for path in result.files_read}
    fixes = _agreed_fixes(list(claims.values()), eager_in, partly_seen)
    merged = [_one_of(group, fixes) for group in claims.values()]
    return _by_cause(sorted(merged, key=lambda claim: (claim.finding.span, claim.finding.code)))


def _agreed_fixes(
    groups: list[list[tuple[str, Claim]]], eager_in: dict[str, set[str]], partly_seen: set[str]
) -> dict[Fix, Fix]:
    """A fix stands only if every unit arrived at the same edits, for each finding that it mends."""
    caveats: dict[Edits, dict[str, None]] = defaultdict(dict)
    messages: dict[Edits, str] = {}
    disputed: set[Edits] = set()
    offered: set[Fix] = set()
    unfixable = {claim.place for group in groups for _, claim in group if claim.finding.fix is None}
    for group in groups:
        roots = {root for root, _ in group}
        proposals = {claim.finding.fix.edits if claim.finding.fix else () for _, claim in group}
        disputed |= proposals if len(proposals) > 1 else set()
        for _, claim in group:
            if fix := claim.finding.fix:
                offered.add(fix)
                if not unfixable.isdisjoint(claim.changed):
                    disputed.add(fix.edits)
                messages.setdefault(fix.edits, fix.message)
                caveats[fix.edits] |= dict.fromkeys(fix.caveats)
                if any(eager_in.get(place, set()) - roots for place in claim.changed):
                    caveats[fix.edits][_EAGER_ELSEWHERE] = None
                if any(edit.span.path in partly_seen for edit in fix.edits):
                    caveats[fix.edits][_CUT_SHORT] = None
    return {
        fix: Fix(messages[fix.edits], fix.edits, tuple(caveats[fix.edits]))
        for fix in offered
        if fix.edits not in disputed
    }


def _one_of(group: list[tuple[str, Claim]], fixes: dict[Fix, Fix]) -> Claim:
    """The claim with the shortest chain."""
    best = min((claim for _, claim in group), key=lambda claim: len(claim.finding.chain))
    fix = fixes.get(best.finding.fix) if best.finding.fix else None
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
