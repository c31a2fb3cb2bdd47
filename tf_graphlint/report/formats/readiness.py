"""The verdicts of `ready` for people: each blocker with what it holds up, then a table."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import get_args

from tf_graphlint.findings import FunctionKind, Note
from tf_graphlint.report.diagnostic import Diagnostic, Report
from tf_graphlint.report.formats import concise, full
from tf_graphlint.report.styled import Line, chain_lines, display_width, with_code_styled
from tf_graphlint.report.text import counted
from tf_graphlint.report.verdict import Status, Verdict

_STYLES: dict[Status, str] = {"blocked": "bold red", "unknown": "bold yellow", "ready": "bold green"}
_KINDS: dict[FunctionKind, str] = {
    "step": "training step",
    "loop": "training loop",
    "model": "model",
    "builder": "model",
}
_MOST_ROWS = 25
_MOST_GAPS = 8
_MOST_NAMES = 4


def in_order(verdicts: Sequence[Verdict]) -> list[Verdict]:
    """Training steps, then models, then the rest. Within each, what needs work comes first."""
    kinds, statuses = get_args(FunctionKind), get_args(Status)
    return sorted(verdicts, key=lambda v: (kinds.index(v.kind), statuses.index(v.status), v.span))


def blocker_lines(verdicts: Sequence[Verdict], report: Report, *, in_full: bool) -> Iterator[Line]:
    groups: defaultdict[Hashable, dict[Hashable, Diagnostic]] = defaultdict(dict)
    held_up: defaultdict[Hashable, list[Verdict]] = defaultdict(list)
    for verdict in verdicts:
        for blocker in verdict.blockers:
            place = blocker.finding.code, blocker.finding.span
            groups[blocker.finding.fix or place].setdefault(place, blocker)
            held_up[blocker.finding.fix or place].append(verdict)
    for key, group in groups.items():
        part = Report(list(group.values()), report.sources)
        yield from list(full.lines(part))[:-1] if in_full else concise.lines(part)
        yield ["" if in_full else "  ", ("blocks", "bold red"), ": ", *_names(held_up[key])]
        if in_full:
            yield []
    if groups and not in_full:
        yield []


def gap_lines(verdicts: Sequence[Verdict], report: Report, *, show_all: bool) -> Iterator[Line]:
    held_up: defaultdict[Note, list[Verdict]] = defaultdict(list)
    for verdict in verdicts:
        for gap in verdict.gaps if show_all or verdict.status == "unknown" else ():
            held_up[gap].append(verdict)
    if not held_up:
        return
    yield [("Not seen through", "bold yellow")]
    shown = list(held_up)[: None if show_all else _MOST_GAPS]
    for gap in shown:
        yield from chain_lines([gap], report.place, indent=2)
        yield [("    holds up ", "dim"), *_names(held_up[gap])]
    if more := len(held_up) - len(shown):
        yield with_code_styled(f"  and {more} more, which `--verbose` lists")
    yield []


def unconfirmed_lines(verdicts: Sequence[Verdict]) -> Iterator[Line]:
    by_reason: defaultdict[str, list[Verdict]] = defaultdict(list)
    for verdict in verdicts:
        if verdict.unconfirmed:
            by_reason[verdict.unconfirmed].append(verdict)
    if by_reason:
        yield [("Not confirmed", "bold yellow")]
        yield from (["  ", *_names(each), ": ", *with_code_styled(why)] for why, each in by_reason.items())
        yield []


def table_lines(verdicts: Sequence[Verdict], report: Report, title: str, *, show_all: bool) -> Iterator[Line]:
    shown = verdicts if show_all else verdicts[:_MOST_ROWS]
    rows = [(each.function, _KINDS.get(each.kind, ""), _line_of(report, each)) for each in shown]
    widths = [max(map(display_width, column)) for column in zip(*rows, strict=True)]
    yield with_code_styled(f"Ready for {title}?", "bold")
    for verdict, row in zip(shown, rows, strict=True):
        name, kind, place = (
            cell + " " * (width - display_width(cell) + 2 * bool(width))
            for cell, width in zip(row, widths, strict=True)
        )
        status = (f"{verdict.status:9}", _STYLES[verdict.status])
        yield ["  ", status, (name, "bold"), kind, (place, "dim"), _remark(verdict)]
    if hidden := verdicts[len(shown) :]:
        yield with_code_styled(f"  and {len(hidden)} more, which `--verbose` lists")
    yield []
    counts = Counter(verdict.status for verdict in verdicts)
    parts = [(f"{counts[each]} {each}", _STYLES[each]) for each in reversed(_STYLES) if counts[each]]
    yield [*[piece for part in parts for piece in (part, ", ")][:-1], "."]


def _line_of(report: Report, verdict: Verdict) -> str:
    return report.place(verdict.span).rpartition(":")[0]


def _remark(verdict: Verdict) -> str:
    parts = []
    if verdict.blockers:
        fixable = sum(blocker.fix is not None for blocker in verdict.blockers)
        parts += [counted(len(verdict.blockers), "blocker"), f"{fixable} with a fix" * bool(fixable)]
    parts += [f"{len(verdict.gaps)} not seen through" * bool(verdict.gaps), "confirmed" * verdict.confirmed]
    return ", ".join(filter(None, parts))


def _names(verdicts: Sequence[Verdict]) -> Line:
    names = [f"`{name}`" for name in dict.fromkeys(verdict.function for verdict in verdicts)]
    more = f" and {len(names) - _MOST_NAMES} more" * (len(names) > _MOST_NAMES)
    return with_code_styled(", ".join(names[:_MOST_NAMES]) + more)
