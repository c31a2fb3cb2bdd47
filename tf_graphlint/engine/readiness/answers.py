"""One answer for each function, from its runs in all units."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, get_args

from tf_graphlint.engine.assumptions import Assumptions
from tf_graphlint.engine.results import FunctionRun, UnitResult
from tf_graphlint.findings import Finding, FunctionKind, Note, Span
from tf_graphlint.knowledge.goals import Goal

FindingKey = tuple[str, Span]


class Answer(NamedTuple):
    function: str
    span: Span
    kind: FunctionKind
    findings: Sequence[Finding]
    """At every level, and of every rule."""
    gaps: Sequence[Note]


def key_of(finding: Finding) -> FindingKey:
    return finding.code, finding.span


def surest(findings: Iterable[Finding]) -> list[Finding]:
    """One for each rule and place."""
    best: dict[FindingKey, Finding] = {}
    for finding in sorted(findings, key=lambda f: (bool(f.only_on), f.level, len(f.premises), len(f.chain))):
        best.setdefault(key_of(finding), finding)
    return sorted(best.values(), key=lambda finding: (finding.span, finding.code))


def answers(results: Collection[UnitResult], merged: Iterable[Finding], goal: Goal) -> list[Answer]:
    """`merged` has the findings of these units, with the fixes on which they agree."""
    ordered = sorted(results, key=lambda result: result.root)
    assumptions, agreed = Assumptions(ordered), {key_of(finding): finding for finding in merged}
    runs: defaultdict[Span, list[tuple[str, FunctionRun]]] = defaultdict(list)
    supposed: defaultdict[tuple[str, str], list[Finding]] = defaultdict(list)
    today: list[Finding] = []
    for result in ordered:
        keys = {run.key for run in result.function_runs}
        for run in result.function_runs:
            runs[run.span].append((result.root, run))
        for given in result.unit_findings:
            if given.assumption in keys:
                supposed[result.root, given.assumption].append(given.finding)
            elif (weighed := assumptions.weighed(given, result.root)) and _counts(weighed.finding, goal):
                today.append(weighed.finding)

    def with_agreed_fix(finding: Finding) -> Finding:
        other = agreed.get(key_of(finding)) or replace(finding, fix=None)
        return replace(finding, fix=other.fix, why_no_fix=other.why_no_fix)

    found = []
    for span, all_runs in sorted(runs.items()):
        counted = _best_informed(all_runs, assumptions)
        first = min((run for _, run in counted), key=lambda run: get_args(FunctionKind).index(run.kind))
        if first.kind == "program" or (first.kind == "builder" and not goal.covers_builders):
            continue
        counted = [(root, run) for root, run in counted if goal.covers_builders or run.kind != "builder"]
        findings = [finding for root, run in counted for finding in supposed[root, run.key]]
        if first.kind != "loop":
            findings += [finding for finding in today if _passes_through(finding, first.body)]
        gaps = sorted({gap for _, run in counted for gap in run.gaps}, key=lambda gap: (gap.span, gap.text))
        found.append(Answer(first.name, span, first.kind, list(map(with_agreed_fix, surest(findings))), gaps))
    return found


def _counts(finding: Finding, goal: Goal) -> bool:
    """An export is traced as it would be, which replaces the guess that Keras may train a layer."""
    return not (goal.exported and any(premise.kind == "traced" for premise in finding.premises))


def _best_informed(
    runs: list[tuple[str, FunctionRun]], assumptions: Assumptions
) -> list[tuple[str, FunctionRun]]:
    """A caller replaces assumed arguments, and the callers of that caller replace its own."""
    called = [(root, run) for root, run in runs if run.caller is not None]
    standing = [(root, run) for root, run in called if assumptions.holds(run.caller or "", root)]
    return standing or called or runs


def _passes_through(finding: Finding, body: Span) -> bool:
    """Whether a fault of the program as it is traced today lies in this function, or in what it calls."""
    places = (finding.span, *(step.span for step in finding.chain[1:] if step.span))
    return any(path == body.path and body.start <= start < body.end for path, start, _ in places)
