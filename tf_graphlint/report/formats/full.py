"""Findings as a compiler would put them: the marked source, why it is traced, and the fix.

Findings that one fix repairs have one cause, and get one report.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence

from tf_graphlint.findings import Note
from tf_graphlint.report.diagnostic import Diagnostic, Report
from tf_graphlint.report.fix_preview import FixPreview
from tf_graphlint.report.formats.concise import headline
from tf_graphlint.report.snippet import marked_source
from tf_graphlint.report.styled import GUTTER, SEVERITY_STYLES, Line, chain_lines, labelled


def lines(report: Report) -> Iterator[Line]:
    groups: dict[Hashable, list[Diagnostic]] = {}
    for position, diagnostic in enumerate(report.diagnostics):
        groups.setdefault(diagnostic.finding.fix or position, []).append(diagnostic)
    for group in groups.values():
        # A warning must not head a report that holds an error.
        first = min(group, key=lambda diagnostic: diagnostic.severity != "error")
        yield from _report(report, first, [diagnostic for diagnostic in group if diagnostic is not first])
        yield []


def _report(report: Report, first: Diagnostic, others: Sequence[Diagnostic]) -> Iterator[Line]:
    finding = first.finding
    width = max(len(str(report.positions(each.finding.span)[1].row)) for each in (first, *others))
    yield headline(first, finding.message, "bold")
    yield [(f"{'':{width}}--> ", GUTTER), report.place(finding.span)]
    if (source := report.sources[finding.span.path]).text:
        style = SEVERITY_STYLES[first.severity]
        yield from marked_source(source, [(finding.span, finding.consequence, style)], width)
    yield from _other_places(report, first, others, width)
    if finding.chain:
        yield labelled("note", "why this code is traced")
        yield from chain_lines(finding.chain, report.place, indent=6)
    yield from _notes(report, "note", finding.notes)
    yield from _notes(report, "premise", finding.premise_notes)
    yield from _help(report, first)


def _other_places(
    report: Report, first: Diagnostic, others: Sequence[Diagnostic], width: int
) -> Iterator[Line]:
    by_cell: dict[tuple[str, int], list[Diagnostic]] = {_cell_of(report, first): []}
    for diagnostic in others:
        by_cell.setdefault(_cell_of(report, diagnostic), []).append(diagnostic)
    for (path, start), group in by_cell.items():
        marks = [(each.finding.span, _label(each), SEVERITY_STYLES[each.severity]) for each in group]
        marked = marked_source(report.sources[path], marks, width) if marks else iter(())
        if (path, start) == _cell_of(report, first):
            next(marked, None)  # The first place has drawn the empty line above.
        else:
            yield [(f"{'':{width}}--> ", GUTTER), report.place(group[0].finding.span)]
        yield from marked


def _cell_of(report: Report, diagnostic: Diagnostic) -> tuple[str, int]:
    path, start, _ = diagnostic.finding.span
    return path, report.sources[path].cell_start(start)


def _label(diagnostic: Diagnostic) -> str:
    severity = " warning:" if diagnostic.severity == "warning" else ""
    return f"{diagnostic.rule.code}{severity} {diagnostic.finding.qualified_message}"


def _notes(report: Report, label: str, notes: Iterable[Note]) -> Iterator[Line]:
    for note in notes:
        place: Line = [(f" ({report.place(note.span)})", "dim")] if note.span else []
        yield [*labelled(label, note.text), *place]


def _help(report: Report, diagnostic: Diagnostic) -> Iterator[Line]:
    finding, fix = diagnostic.finding, diagnostic.finding.fix
    if fix is None:
        if finding.advice:
            yield labelled("help", finding.advice)
        yield from _notes(report, "note", finding.no_fix_notes)
        return
    yield labelled("help", fix.message)
    if diagnostic.withheld:
        yield labelled("note", f"`--fix` leaves this, as {diagnostic.withheld}")
    else:
        yield from FixPreview(report, fix, finding.span).lines()
        yield from (labelled("unsafe", caveat) for caveat in fix.caveats)
