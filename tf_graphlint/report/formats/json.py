"""Ruff's JSON, with `related` places and with the file and cell of each edit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache

from tf_graphlint.checks.files import UNREADABLE_FILE
from tf_graphlint.findings import Fix, Premise, Span
from tf_graphlint.report.diagnostic import Diagnostic, Report
from tf_graphlint.report.formats.json_stream import Rendered, dump
from tf_graphlint.report.summary import statistics
from tf_graphlint.report.suppression import Suppressions


def document(report: Report) -> Iterator[str]:
    return dump(entries(report))


def entries(report: Report) -> Iterator[dict[str, object]]:
    shared_fix = cache(lambda fix: Rendered.of(_fix(report, fix)))
    suppressions = cache(lambda path: Suppressions(report.sources[path]))

    def noqa_row(diagnostic: Diagnostic) -> int | None:
        path, start, _ = diagnostic.finding.span
        if diagnostic.rule == UNREADABLE_FILE:
            return None
        return report.sources[path].position(suppressions(path).line_end(start)).row

    return (
        {
            "code": diagnostic.rule.code,
            "name": diagnostic.rule.name,
            "severity": diagnostic.severity,
            "message": diagnostic.finding.message,
            "url": None,
            **place(report, diagnostic.finding.span),
            "noqa_row": noqa_row(diagnostic),
            "fix": shared_fix(diagnostic.fix) if diagnostic.fix else None,
            "related": [{**place(report, span), "message": text} for span, text in diagnostic.related],
            "premises": [_premise(report, premise) for premise in diagnostic.finding.premises],
        }
        for diagnostic in report.diagnostics
    )


def statistics_document(diagnostics: Sequence[Diagnostic]) -> Iterator[str]:
    return dump(
        [
            {"code": example.rule.code, "name": example.rule.name, "count": count, "fixable_count": fixable}
            for example, count, fixable in statistics(diagnostics)
        ]
    )


def place(report: Report, span: Span) -> dict[str, object]:
    start, end = report.positions(span)
    return {
        "filename": span.path,
        "cell": start.cell,
        "location": {"row": start.row, "column": start.column},
        "end_location": {"row": end.row, "column": end.column},
    }


def _premise(report: Report, premise: Premise) -> dict[str, object]:
    nowhere = dict.fromkeys(("filename", "cell", "location", "end_location"))
    where = place(report, premise.span) if premise.span else nowhere
    return {"kind": premise.kind, "message": premise.text, "remedy": premise.remedy, **where}


def _fix(report: Report, fix: Fix) -> dict[str, object]:
    return {
        "applicability": "safe" if fix.safe else "unsafe",
        "message": fix.message,
        "edits": [
            {"content": report.sources[edit.span.path].as_saved(edit), **place(report, edit.span)}
            for edit in fix.edits
        ],
    }
