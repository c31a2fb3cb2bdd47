"""Findings as the protocol's diagnostics."""

from __future__ import annotations

from lsprotocol import types

from tf_graphlint.checks.files import UNUSED_SUPPRESSION
from tf_graphlint.report import Diagnostic, Report
from tf_graphlint.server.places import Places

SOURCE = "tf-graphlint"
_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}


def diagnostics_by_uri(report: Report, places: Places) -> dict[str, list[types.Diagnostic]]:
    by_uri: dict[str, list[types.Diagnostic]] = {}
    for diagnostic in report.diagnostics:
        span = diagnostic.finding.span
        uri = places.location(report.sources[span.path], span).uri
        by_uri.setdefault(uri, []).append(converted(diagnostic, report, places))
    return by_uri


def converted(diagnostic: Diagnostic, report: Report, places: Places) -> types.Diagnostic:
    finding = diagnostic.finding
    return types.Diagnostic(
        places.location(report.sources[finding.span.path], finding.span).range,
        "\n".join([finding.message, *(note.text for note in finding.premise_notes)]),
        _SEVERITIES[diagnostic.severity],
        code=finding.code,
        source=SOURCE,
        tags=[types.DiagnosticTag.Unnecessary] if diagnostic.rule == UNUSED_SUPPRESSION else None,
        related_information=[
            types.DiagnosticRelatedInformation(places.location(report.sources[span.path], span), text)
            for span, text in diagnostic.related
        ],
    )
