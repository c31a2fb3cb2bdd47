"""A fix as a small diff, with the imports and helpers that it inserts summarised."""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from tf_graphlint.findings import Edit, Fix, Span
from tf_graphlint.report.diagnostic import Report
from tf_graphlint.report.snippet import around
from tf_graphlint.report.styled import GUTTER, Line, with_code_styled
from tf_graphlint.report.text import counted
from tf_graphlint.source import SourceFile
from tf_graphlint.source.lines import Splice, apply_splices

_MAX_ROWS = 24
_IMPORT = re.compile(r"^(?:import|from) .*", re.MULTILINE)
_DEFINITION = re.compile(r"^(?:def|class) (\w+)", re.MULTILINE)


class _Row(NamedTuple):
    number: int
    sign: str
    text: str
    focus: int
    """The column at which the change begins."""


class FixPreview:
    def __init__(self, report: Report, fix: Fix, finding: Span) -> None:
        self._report = report
        self._finding = finding
        self._additions = [edit for edit in fix.edits if _is_addition(edit)]
        self._changes = sorted(
            (edit for edit in fix.edits if not _is_addition(edit)), key=lambda edit: edit.span
        )

    def lines(self) -> Iterator[Line]:
        hunks = [(hunk[0].span, _rows(self._source(hunk[0].span), hunk)) for hunk in self._hunks()]
        width = max((len(str(row.number)) for _, rows in hunks for row in rows), default=1)
        room, previous = _MAX_ROWS, self._finding
        for span, rows in hunks:
            if room > 0 and self._cell_of(span) != self._cell_of(previous):
                yield [(f"{'':{width}}--> ", GUTTER), self._report.place(span)]
            yield from (_draw(row, width) for row in rows[: max(room, 0)])
            room, previous = room - len(rows), span
        remarks = [f"and {counted(-room, 'more line')}; see them all with `--diff`"] if room < 0 else []
        for remark in (*remarks, *self._summaries()):
            yield [(f"{'':{width}} = ", GUTTER), *with_code_styled(remark)]

    def _source(self, span: Span) -> SourceFile:
        return self._report.sources[span.path]

    def _cell_of(self, span: Span) -> tuple[str, int]:
        return span.path, self._source(span).cell_start(span.start)

    def _hunks(self) -> list[list[Edit]]:
        """The edits, grouped where they share a line."""
        hunks: list[list[Edit]] = []
        for edit in self._changes:
            last = hunks[-1][-1].span if hunks else None
            if (
                last
                and last.path == edit.span.path
                and edit.span.start <= self._source(last).line_span(last.end).end
            ):
                hunks[-1].append(edit)
            else:
                hunks.append([edit])
        return hunks

    def _summaries(self) -> Iterator[str]:
        contents = [edit.content for edit in self._additions]
        if imports := [line for content in contents for line in _IMPORT.findall(content)]:
            yield f"adds {_listed(imports)}"
        helpers = [content.strip() for content in contents if _DEFINITION.search(content)]
        if names := [name for helper in helpers for name in _DEFINITION.findall(helper)]:
            words = {word for edit in self._changes for word in re.findall(r"\w+", edit.content)}
            called = [name for name in names if name in words] or names
            others = f", plus {len(names) - len(called)} more" * (called != names)
            size = counted(sum(helper.count("\n") + 1 for helper in helpers), "line")
            yield f"adds the {'helper' if len(names) == 1 else 'helpers'} {_listed(called)}{others} ({size})"


def _is_addition(edit: Edit) -> bool:
    if edit.span.start != edit.span.end or "\n" not in edit.content:
        return False
    return bool(edit.content.isspace() or _IMPORT.search(edit.content) or _DEFINITION.search(edit.content))


def _rows(source: SourceFile, hunk: list[Edit]) -> list[_Row]:
    start, end = source.line_span(hunk[0].span.start).start, source.line_span(hunk[-1].span.end).end
    text = source.shown_text[start:end]
    splices = [Splice(span.start - start, span.end - start, content) for span, content in hunk]
    old, new = text.split("\n"), apply_splices(text, splices).split("\n")
    first = source.position(start).row
    rows = []
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind == "equal":
            continue
        focus = _first_difference(old[old_start], new[new_start]) if kind == "replace" else 0
        rows += [_Row(first + index, "-", old[index], focus) for index in range(old_start, old_end)]
        rows += [_Row(first + index, "+", new[index], focus) for index in range(new_start, new_end)]
    return rows


def _first_difference(old: str, new: str) -> int:
    return next((index for index, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), 0)


def _draw(row: _Row, width: int) -> Line:
    focus = min(row.focus, len(row.text))
    shown = "".join(around(row.text, 0, focus, min(focus + 100, len(row.text)), len(row.text)))
    return [
        (f"{row.number:>{width}} ", GUTTER),
        (f"{row.sign} {shown}", "red" if row.sign == "-" else "green"),
    ]


def _listed(names: list[str]) -> str:
    *others, last = (f"`{name}`" for name in names)
    return f"{', '.join(others)} and {last}" if others else last
