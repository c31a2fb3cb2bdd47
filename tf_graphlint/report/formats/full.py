"""A finding as a compiler would put it: the marked source, why it is traced, and the fix."""

from __future__ import annotations

from collections.abc import Iterator

from tf_graphlint.findings import Fix, Span
from tf_graphlint.report.diagnostic import Diagnostic, Report
from tf_graphlint.report.fix_preview import FixPreview
from tf_graphlint.report.formats.concise import headline
from tf_graphlint.report.snippet import marked_source
from tf_graphlint.report.styled import GUTTER, SEVERITY_STYLES, Line, chain_lines, labelled


def lines(report: Report) -> Iterator[Line]:
    shown_at: dict[Fix, Span] = {}
    for diagnostic in report.diagnostics:
        finding = diagnostic.finding
        source = report.sources[finding.span.path]
        width = len(str(report.positions(finding.span)[1].row))
        yield headline(diagnostic, "bold")
        yield [(f"{'':{width}}--> ", GUTTER), report.place(finding.span)]
        if source.text:
            style = SEVERITY_STYLES[diagnostic.severity]
            yield from marked_source(source, finding.span, finding.consequence, style, width)
        if finding.chain:
            yield labelled("note", "why this code is traced")
            yield from chain_lines(finding.chain, report.place, indent=6)
        for note in finding.notes:
            place: Line = [(f" ({report.place(note.span)})", "dim")] if note.span else []
            yield [*labelled("note", note.text), *place]
        yield from _help(report, diagnostic, shown_at)
        yield []


def _help(report: Report, diagnostic: Diagnostic, shown_at: dict[Fix, Span]) -> Iterator[Line]:
    finding, fix = diagnostic.finding, diagnostic.finding.fix
    if fix is None:
        if finding.advice:
            yield labelled("help", finding.advice)
    elif diagnostic.withheld:
        yield labelled("help", fix.message)
        yield labelled("note", f"`--fix` leaves this, as {diagnostic.withheld}")
    elif fix in shown_at:
        yield labelled("help", f"the fix shown for {report.place(shown_at[fix])} fixes this too")
    else:
        shown_at[fix] = finding.span
        yield labelled("help", fix.message)
        yield from FixPreview(report, fix, finding.span).lines()
        for caveat in fix.caveats:
            yield labelled("unsafe", caveat)
