"""Findings as a run reports them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from tf_graphlint.checks.registry import Rule
from tf_graphlint.findings import Finding, Fix, Note, Span
from tf_graphlint.report.text import relative_path
from tf_graphlint.source import Position, SourceFile


@dataclass(frozen=True, slots=True)
class Diagnostic:
    finding: Finding
    rule: Rule
    severity: Literal["error", "warning"] = "error"
    unsafe_allowed: bool = False
    withheld: str = ""
    """Why this run may not apply the finding's fix, if so."""

    @property
    def fix(self) -> Fix | None:
        return None if self.withheld else self.finding.fix

    @property
    def is_fixable(self) -> bool:
        """Whether `--fix` applies the fix, with the run's other flags."""
        return self.fix is not None and (self.fix.safe or self.unsafe_allowed)

    @property
    def related(self) -> list[tuple[Span, str]]:
        return located((*self.finding.chain, *self.finding.notes))


@dataclass(frozen=True, slots=True)
class Report:
    diagnostics: Sequence[Diagnostic]
    """In the order of path, place and code."""
    sources: Mapping[str, SourceFile]
    """Each file that a span lies in, as it was analysed."""

    def positions(self, span: Span) -> tuple[Position, Position]:
        return self.sources[span.path].positions(span)

    def place(self, span: Span, base: str | None = None) -> str:
        return describe_place(self.sources[span.path], span.start, base)


def describe_place(source: SourceFile, offset: int, base: str | None = None) -> str:
    """`path:row:column`, with the cell before the row in a notebook."""
    row, column, cell = source.position(offset)
    return f"{relative_path(source.path, base)}:{f'cell {cell}:' if cell else ''}{row}:{column}"


def located(notes: Sequence[Note]) -> list[tuple[Span, str]]:
    return [(note.span, note.text) for note in notes if note.span]


def paths_of(finding: Finding) -> set[str]:
    """The files that it points into, or that its fix changes."""
    notes = (*finding.chain, *finding.notes, *finding.premise_notes, *finding.no_fix_notes)
    related = (span.path for span, _ in located(notes))
    return {finding.span.path, *related, *(finding.fix.paths if finding.fix else ())}
