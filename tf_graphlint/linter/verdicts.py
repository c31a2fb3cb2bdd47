"""`ready`: each function's verdict, from its answer and from the findings that the settings leave."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from tf_graphlint.engine.readiness.answers import Answer, key_of
from tf_graphlint.findings import Finding, Level, Note, Span
from tf_graphlint.report import Diagnostic
from tf_graphlint.report.verdict import Verdict


def verdicts_for(answers: Iterable[Answer], diagnostics: Sequence[Diagnostic]) -> Iterator[Verdict]:
    """A finding that is not reported does not block a function, but keeps it from being called ready."""
    shown = {key_of(diagnostic.finding): diagnostic for diagnostic in diagnostics}
    for answer in answers:
        blockers, gaps = [], []
        for finding in answer.findings:
            diagnostic = shown.get(key_of(finding))
            if diagnostic and not finding.only_on and finding.level < Level.UNSURE:
                severity = "warning" if finding.level else diagnostic.severity
                blockers.append(replace(diagnostic, finding=finding, severity=severity))
            else:
                gaps.append(Note(_why_not_shown(finding), finding.span))
        gaps += [
            gap for gap in answer.gaps if not any(_overlap(gap.span, each.span) for each in answer.findings)
        ]
        yield Verdict(answer.function, answer.span, answer.kind, blockers, gaps)


def _overlap(one: Span | None, other: Span) -> bool:
    """A place with a finding needs no second remark."""
    return one is not None and one.path == other.path and one.start < other.end and other.start < one.end


def _why_not_shown(finding: Finding) -> str:
    if finding.only_on:
        return f"on {finding.only_on}, {finding.message}; `--target-tensorflow` would settle it"
    if finding.level is Level.UNSURE:
        return finding.qualified_message
    return f"{finding.code} is suppressed or not selected: {finding.message}"
