"""GitHub Actions' annotations."""

from __future__ import annotations

from collections.abc import Iterator

from tf_graphlint.report.diagnostic import Diagnostic, Report
from tf_graphlint.report.formats.ci import explanation, repository_root, saved_region
from tf_graphlint.report.text import printable, relative_path


def document(report: Report) -> Iterator[str]:
    base = repository_root()
    return (f"{_annotation(report, diagnostic, base)}\n" for diagnostic in report.diagnostics)


def _annotation(report: Report, diagnostic: Diagnostic, base: str) -> str:
    finding, rule = diagnostic.finding, diagnostic.rule
    region = saved_region(report, finding.span)
    properties: dict[str, object] = {
        "title": f"tf-graphlint {rule.code} ({rule.name})",
        "file": relative_path(finding.span.path, base),
        "line": region.row,
        "endLine": region.end_row,
    }
    # GitHub refuses columns on an annotation of several lines.
    if region.row == region.end_row:
        properties |= {"col": region.column, "endColumn": region.end_column}
    listed = ",".join(f"{key}={_escape_property(str(value))}" for key, value in properties.items())
    # Only ten annotations a step are shown, so the log must say where the others are.
    headline = f"{report.place(finding.span, base)}: {rule.code} {finding.message}"
    message = "%0A".join(map(_escape, [headline, *explanation(report, diagnostic, base)]))
    return f"::{diagnostic.severity} {listed}::{message}"


def _escape(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _escape_property(text: str) -> str:
    return _escape(text).replace(":", "%3A").replace(",", "%2C")
