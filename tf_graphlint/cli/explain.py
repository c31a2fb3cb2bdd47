"""`tf-graphlint explain`: how one line runs, and what is known of its names."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import click

from tf_graphlint.cli.output import EXIT_FAILURE, EXIT_FINDINGS, complain, say
from tf_graphlint.cli.progress import progress_bar
from tf_graphlint.cli.settings_flags import analysis_options, workspace_for
from tf_graphlint.engine.explain.lines import Explanation, Name, Situation
from tf_graphlint.engine.explain.snapshots import UnitView, view_of
from tf_graphlint.findings import Span
from tf_graphlint.linter import LintOptions, lint
from tf_graphlint.project import SettingsError, Workspace
from tf_graphlint.report.diagnostic import describe_place
from tf_graphlint.report.formats.concise import headline
from tf_graphlint.report.snippet import around
from tf_graphlint.report.styled import GUTTER, Line, chain_lines, labelled, with_code_styled
from tf_graphlint.report.text import counted, relative_path
from tf_graphlint.source import SourceError, SourceFile
from tf_graphlint.source.identity import named_path

_EXAMPLES = """\b
Examples:
  tf-graphlint explain data/augment.py:8
  tf-graphlint explain train.ipynb:3:2     Row 2 of cell 3
"""
_NUMBER = r"([0-9]{1,9})"
_IN_SCRIPT = re.compile(rf"(.+?)():{_NUMBER}(?::[0-9]+)?:?")
_IN_NOTEBOOK = re.compile(rf"(.+\.ipynb):(?:cell )?{_NUMBER}:{_NUMBER}(?::[0-9]+)?:?", re.IGNORECASE)
_MOST_VALUES = 6

Locator = Callable[[Span], str]


class _Place(NamedTuple):
    path: str
    cell: int | None
    row: int


def _parse_place(ctx: click.Context, param: click.Parameter, text: str) -> _Place | None:
    if ctx.resilient_parsing:
        return None
    in_notebook = re.search(r"(?i)\.ipynb(:|$)", text)
    match = (_IN_NOTEBOOK if in_notebook else _IN_SCRIPT).fullmatch(text)
    if match is None:
        form = "FILE:CELL:ROW, as in `train.ipynb:3:2`" if in_notebook else "FILE:LINE, as in `train.py:8`"
        raise click.BadParameter(f"write {form}")
    return _Place(named_path(match[1]), int(match[2]) if match[2] else None, int(match[3]))


@click.command(epilog=_EXAMPLES, short_help="Say whether a line is traced, and what its names hold.")
@click.argument("place", metavar="FILE:LINE", callback=_parse_place)
@analysis_options
@click.pass_context
def explain(ctx: click.Context, /, place: _Place, **flags: Any) -> None:
    """Say whether a line is traced, converted by AutoGraph and compiled by XLA, through which calls,
    what is known of each name on it, and why a finding there has no fix."""
    workspace = workspace_for(flags)
    project = workspace.project_of(place.path)
    try:
        source = project.source(place.path)
    except SourceError as error:
        raise SettingsError(f"{place.path}: {error}") from None
    line = _line_at(source, place)
    for broken in source.syntax_errors:
        if source.position(broken.offset).cell == place.cell:
            complain(f"{describe_place(source, broken.offset)}: {broken}")
            ctx.exit(EXIT_FAILURE)

    def locate(span: Span) -> str:
        return describe_place(project.source(span.path), span.start)

    views = _views(workspace, place.path)
    explanation = Explanation(views)
    situations = explanation.of_line(line)
    shown = around(source.shown_text, line.start, line.start, line.end, line.end)[1]
    say(sys.stdout, [[(f"{locate(line).rpartition(':')[0]} | ", GUTTER), shown.strip()]])
    for situation in situations:
        say(sys.stdout, [[], *_paragraph(situation, locate)])
    if not situations:
        say(sys.stdout, [[], [_why_unseen(source, line, is_reached=bool(views))]])
    say(sys.stdout, (labelled("note", text) for text in explanation.unfollowed_on(line)))
    say(sys.stdout, _unfixed_on(workspace, line, locate))
    if explanation.truncated:
        places = counted(len(explanation.truncated), "call")
        complain(f"the analysis left {places} unfollowed, which `check --verbose` lists", "note")
    ctx.exit(0 if situations else EXIT_FINDINGS)


def _line_at(source: SourceFile, place: _Place) -> Span:
    name = relative_path(source.path)
    cell = next((span for span in source.cell_spans if source.position(span.start).cell == place.cell), None)
    if cell is None:
        raise SettingsError(f"{name} has no Python code in cell {place.cell}; Markdown cells count too")
    rows = source.text[cell.start : cell.end].removesuffix("\n").split("\n")
    if not 1 <= place.row <= len(rows):
        namespace = f"cell {place.cell} of {name}" if place.cell else name
        raise SettingsError(f"there is no line {place.row}: {namespace} has {counted(len(rows), 'line')}")
    return source.line_span(cell.start + sum(len(row) + 1 for row in rows[: place.row - 1]))


def _views(workspace: Workspace, path: str) -> list[UnitView]:
    roots, views = workspace.units_reaching([path]), []
    with progress_bar(enabled=True) as progress:
        for done, (project, root) in enumerate(roots, 1):
            try:
                views.append(view_of(project, root, path))
            except SourceError as error:
                complain(f"{relative_path(root)} may call this code, but was left out: {error}", "warning")
            progress(done, len(roots))
    return views


def _unfixed_on(workspace: Workspace, line: Span, locate: Locator) -> Iterator[Line]:
    options = LintOptions(use_suppressions=False, use_baseline=False)
    for diagnostic in lint(workspace, [line.path], options).report.diagnostics:
        finding = diagnostic.finding
        if finding.why_no_fix and line.start <= finding.span.start <= line.end:
            yield from ([], headline(diagnostic, finding.qualified_message, "bold"))
            for text, span in finding.no_fix_notes:
                place: Line = [(f" ({locate(span)})", "dim")] if span else []
                yield ["  ", *labelled("note", text), *place]


def _why_unseen(source: SourceFile, line: Span, *, is_reached: bool) -> str:
    if not is_reached:
        return "Nothing traces this line: neither its file nor any that imports it uses TensorFlow."
    if source.text[line.start : line.end].strip()[:1] in ("", "#"):
        return "There is no Python code on this line."
    return "No statement on this line was seen to run."


def _paragraph(situation: Situation, locate: Locator) -> Iterator[Line]:
    yield [(situation.headline, "bold")]
    yield from chain_lines(situation.chain, locate, indent=2)
    for name in situation.names:
        yield from _values(name, locate)
    for remark in situation.remarks:
        yield ["  ", *labelled("note", remark)]


def _values(name: Name, locate: Locator) -> Iterator[Line]:
    lead = f"`{name.text}` {'becomes' if name.is_assigned else 'is'}"
    for description, origin in name.values[:_MOST_VALUES]:
        yield ["  ", *with_code_styled(f"{lead} {description}")]
        if origin and origin.span:
            yield ["      ", *with_code_styled(f"from {origin.text}"), (f" ({locate(origin.span)})", "dim")]
        lead = "  or"
    if len(name.values) > _MOST_VALUES:
        yield [f"    or {counted(len(name.values) - _MOST_VALUES, 'other value')}"]
