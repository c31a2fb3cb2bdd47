"""What the formats for CI systems share: they know files by their place in the repository, and no cells."""

from __future__ import annotations

import os
from typing import NamedTuple

from tf_graphlint.findings import Span
from tf_graphlint.project.find_root import ancestors, is_repository
from tf_graphlint.report.diagnostic import Diagnostic, Report


class Region(NamedTuple):
    row: int
    column: int
    end_row: int
    end_column: int


def repository_root() -> str:
    return next(filter(is_repository, ancestors(os.getcwd())), os.getcwd())


def saved_region(report: Report, span: Span) -> Region:
    """In a notebook, the start of the line of JSON that holds the code."""
    source = report.sources[span.path]
    if source.is_notebook:
        row = source.saved_row(span.start)
        return Region(row, 1, row, 1)
    start, end = source.positions(span)
    return Region(start.row, start.column, end.row, end.column)


def with_cell(report: Report, span: Span, text: str) -> str:
    row, _, cell = report.positions(span)[0]
    return f"cell {cell}, line {row}: {text}" if cell else text


def explanation(report: Report, diagnostic: Diagnostic, base: str) -> list[str]:
    """The lines that follow the message, in plain text."""
    finding = diagnostic.finding
    lines = [finding.consequence] if finding.consequence else []
    for label, notes in (
        ("traced", finding.chain),
        ("note", finding.notes),
        ("premise", finding.premise_notes),
    ):
        lines += [
            f"{label}: {text}" + (f" ({report.place(span, base)})" if span else "") for text, span in notes
        ]
    if advice := finding.fix.message if finding.fix else finding.advice:
        lines.append(f"help: {advice}")
    return lines + [f"unsafe: {caveat}" for caveat in (finding.fix.caveats if finding.fix else ())]
