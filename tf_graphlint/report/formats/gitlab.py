"""GitLab's code quality report."""

from __future__ import annotations

from collections.abc import Iterator

from tf_graphlint.report.diagnostic import Report
from tf_graphlint.report.fingerprint import fingerprints
from tf_graphlint.report.formats.ci import repository_root, saved_region, with_cell
from tf_graphlint.report.formats.json_stream import dump
from tf_graphlint.report.text import relative_path


def document(report: Report) -> Iterator[str]:
    base = repository_root()
    entries = []
    for diagnostic, fingerprint in zip(report.diagnostics, fingerprints(report, base), strict=True):
        finding = diagnostic.finding
        region = saved_region(report, finding.span)
        message = with_cell(report, finding.span, finding.qualified_message)
        entries.append(
            {
                "description": f"{finding.code}: {message}",
                "check_name": finding.code,
                "fingerprint": fingerprint,
                "severity": "major" if diagnostic.severity == "error" else "minor",
                "location": {
                    "path": relative_path(finding.span.path, base),
                    "lines": {"begin": region.row, "end": region.end_row},
                },
            }
        )
    return dump(entries)
