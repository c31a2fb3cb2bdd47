"""An engine that reports what a test tells it to, for cases that the real one should never produce."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

import pytest

from tf_graphlint import engine
from tf_graphlint.engine.results import UnitFinding, UnitResult
from tf_graphlint.findings import Edit, Finding, Fix, Span
from tf_graphlint.project import Project
from tf_graphlint.source import SourceFile


def use_scripted_engine(
    monkeypatch: pytest.MonkeyPatch, script: Callable[[SourceFile], Iterable[Finding]]
) -> list[str]:
    """Returns a list that grows with the root of each unit that is analysed."""
    analysed: list[str] = []

    def analyse_unit(project: Project, root: str) -> UnitResult:
        analysed.append(root)
        unit_findings = tuple(UnitFinding(finding, "") for finding in script(project.source(root)))
        return UnitResult(root, unit_findings, frozenset(), frozenset(), (), (root,))

    monkeypatch.setattr(engine, "analyse_unit", analyse_unit)
    monkeypatch.setattr(
        engine,
        "merge",
        lambda results, unseen_use: [
            unit_finding.finding for each in results for unit_finding in each.unit_findings
        ],
    )
    return analysed


def spans(source: SourceFile, pattern: str) -> list[Span]:
    return [Span(source.path, *match.span()) for match in re.finditer(pattern, source.text)]


def flagged(span: Span, *edits: Edit) -> Finding:
    return Finding("TFG101", span, "flagged", fix=Fix("rewrite it", edits) if edits else None)


def replacing(source: SourceFile, pattern: str, content: str) -> list[Finding]:
    return [flagged(span, Edit(span, content)) for span in spans(source, pattern)]
