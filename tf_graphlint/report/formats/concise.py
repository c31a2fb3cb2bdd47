"""One line a finding."""

from __future__ import annotations

from collections.abc import Iterator

from tf_graphlint.report.diagnostic import Diagnostic, Report
from tf_graphlint.report.styled import SEVERITY_STYLES, Line, with_code_styled


def lines(report: Report) -> Iterator[Line]:
    for diagnostic in report.diagnostics:
        yield [
            (report.place(diagnostic.finding.span), "bold"),
            ": ",
            *headline(diagnostic, diagnostic.finding.qualified_message),
        ]


def headline(diagnostic: Diagnostic, message: str, style: str = "") -> Line:
    code = diagnostic.rule.code + (" warning:" if diagnostic.severity == "warning" else "")
    fixable: Line = ["[", ("*", "bold cyan"), "] "] if diagnostic.is_fixable else []
    return [(code, SEVERITY_STYLES[diagnostic.severity]), " ", *fixable, *with_code_styled(message, style)]
