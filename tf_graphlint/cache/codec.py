"""A unit's outcome as JSON's lists, and back."""

from __future__ import annotations

from typing import Any

from tf_graphlint.engine.results import EagerHostCall, UnitFinding, UnitResult
from tf_graphlint.findings import Edit, Finding, Fix, Level, Note, Premise, PremiseKind, Span
from tf_graphlint.source import InvalidSyntax


def encode(outcome: UnitResult | InvalidSyntax) -> dict[str, Any]:
    if isinstance(outcome, InvalidSyntax):
        return {"error": outcome.args}
    # A thousand findings may share one fix of a thousand edits, so what they share is written once.
    fixes: dict[Fix | None, int] = {None: 0}
    changes: dict[frozenset[str], int] = {}
    unit_findings = []
    for found, assumption, cause, changed, place, names, option in outcome.unit_findings:
        words = (found.message, found.consequence, found.advice, found.only_on)
        fix = fixes.setdefault(found.fix, len(fixes))
        finding = (found.code, found.span, *words, found.chain, found.notes, fix, found.premises, found.level)
        changed_at, names_at = (changes.setdefault(each, len(changes)) for each in (changed, names))
        unit_findings.append(
            ((*finding, found.why_no_fix), assumption, cause, changed_at, place, names_at, option)
        )
    return {
        "root": outcome.root,
        "unit_findings": unit_findings,
        "fixes": [(fix.message, fix.edits, fix.caveats) for fix in fixes if fix],
        "changes": [sorted(changed) for changed in changes],
        "overruled": sorted(outcome.overruled),
        "host_calls": sorted(outcome.host_calls),
        "truncated": outcome.truncated,
        "files_read": outcome.files_read,
        "cut_short": outcome.cut_short,
    }


def decode(data: dict[str, Any]) -> UnitResult | InvalidSyntax:
    if "error" in data:
        return InvalidSyntax(*data["error"])
    fixes = [None, *(_fix(*fix) for fix in data["fixes"])]
    changes = [frozenset(changed) for changed in data["changes"]]
    return UnitResult(
        data["root"],
        tuple(
            UnitFinding(
                _finding(finding, fixes), assumption, cause, changes[changed], place, changes[names], option
            )
            for finding, assumption, cause, changed, place, names, option in data["unit_findings"]
        ),
        frozenset(data["overruled"]),
        frozenset(EagerHostCall(*call) for call in data["host_calls"]),
        _notes(data["truncated"]),
        tuple(data["files_read"]),
        _notes(data["cut_short"]),
    )


def _finding(data: list[Any], fixes: list[Fix | None]) -> Finding:
    code, span, message, consequence, advice, only_on, chain, notes, fix, premises, level, why_no_fix = data
    return Finding(
        *(code, Span(*span), message, consequence, _notes(chain), _notes(notes), advice, fixes[fix]),
        tuple(_premise(*premise) for premise in premises),
        Level(level),
        only_on,
        _notes([why_no_fix])[0] if why_no_fix else None,
    )


def _premise(kind: PremiseKind, text: str, remedy: str, span: list[Any] | None, level: int) -> Premise:
    return Premise(kind, text, remedy, Span(*span) if span else None, Level(level))


def _fix(message: str, edits: list[Any], caveats: list[str]) -> Fix:
    return Fix(message, tuple(Edit(Span(*span), content) for span, content in edits), tuple(caveats))


def _notes(data: list[Any]) -> tuple[Note, ...]:
    return tuple(Note(text, span and Span(*span)) for text, span in data)
