"""A finding as a compiler would put it: the marked source, why it is traced, and the fix."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tf_graphlint.findings import Fix, Note, Span
from tf_graphlint.report.diagnostic import Diagnostic, Report
from tf_graphlint.report.fix_preview import FixPreview
from tf_graphlint.report.formats.concise import headline
from tf_graphlint.report.snippet import marked_source
from tf_graphlint.report.styled import GUTTER, SEVERITY_STYLES, Line, display_width, with_code_styled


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
        yield from _chain(report, finding.chain)
        for note in finding.notes:
            place: Line = [(f" ({report.place(note.span)})", "dim")] if note.span else []
            yield [*_labelled("note", note.text), *place]
        yield from _help(report, diagnostic, shown_at)
        yield []


def _chain(report: Report, chain: Sequence[Note]) -> Iterator[Line]:
    if not chain:
        return
    yield _labelled("note", "why this code is traced")
    places = [report.place(step.span) if step.span else "" for step in chain]
    width = max(map(display_width, places))
    for place, step in zip(places, chain, strict=True):
        padding = " " * (width - display_width(place) + 2 if width else 0)
        yield ["      ", (place, "dim"), padding, *with_code_styled(step.text)]


def _help(report: Report, diagnostic: Diagnostic, shown_at: dict[Fix, Span]) -> Iterator[Line]:
    finding, fix = diagnostic.finding, diagnostic.finding.fix
    if fix is None:
        if finding.advice:
            yield _labelled("help", finding.advice)
    elif diagnostic.withheld:
        yield _labelled("help", fix.message)
        yield _labelled("note", f"`--fix` leaves this, as {diagnostic.withheld}")
    elif fix in shown_at:
        yield _labelled("help", f"the fix shown for {report.place(shown_at[fix])} mends this too")
    else:
        shown_at[fix] = finding.span
        yield _labelled("help", fix.message)
        yield from FixPreview(report, fix, finding.span).lines()
        for caveat in fix.caveats:
            yield _labelled("unsafe", caveat)


def _labelled(label: str, text: str) -> Line:
    style = {"note": "bold", "help": "bold cyan", "unsafe": "bold yellow"}[label]
    return [(label, style), ": ", *with_code_styled(text)]
