"""Source lines with a span marked under them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tf_graphlint.findings import Span
from tf_graphlint.report.styled import GUTTER, Line, display_width, with_code_styled
from tf_graphlint.report.text import printable
from tf_graphlint.source import SourceFile

_MAX_LINES = 4
_MAX_CONTEXT = 100
"""Characters shown before, within and after a mark. Generated code has lines of megabytes."""


def marked_source(source: SourceFile, marks: Iterable[tuple[Span, str, str]], width: int) -> Iterator[Line]:
    """Each mark is a span with its label and style. Marks on one line share that line."""
    rule = (f"{'':{width}} | ", GUTTER)
    yield [rule]
    text, last_shown = source.shown_text, None
    for span, label, style in marks:
        start = span.start
        for count in range(1, _MAX_LINES + 1):
            line = source.line_span(start)
            before, marked, after = around(text, line.start, start, min(span.end, line.end), line.end)
            if last_shown != (last_shown := (line, before + marked + after)):
                yield [(f"{source.position(start).row:>{width}} | ", GUTTER), before, marked, after]
            indent = display_width(before) + (len(marked) - len(marked.lstrip()) if marked.strip() else 0)
            carets: Line = [rule, " " * indent, ("^" * max(display_width(marked.strip()), 1), style)]
            if span.end <= line.end + 1 or count == _MAX_LINES:
                yield [*carets, " ", *with_code_styled(label, style)]
                break
            yield carets
            start = line.end + 1
    yield [rule]


def around(text: str, line_start: int, start: int, end: int, line_end: int) -> tuple[str, str, str]:
    """A line's text before, within and after a range, each shortened and fit to show."""
    first, last = max(line_start, start - _MAX_CONTEXT), min(line_end, end + _MAX_CONTEXT)
    before = "..." * (first > line_start) + text[first:start]
    after = text[end:last] + "..." * (last < line_end)
    within = (
        text[start:end] if end - start <= 2 * _MAX_CONTEXT else f"{text[start : start + _MAX_CONTEXT]}..."
    )
    return _shown(before), _shown(within), _shown(after)


def _shown(text: str) -> str:
    return printable(text.replace("\t", "    ").replace("\f", " "))
