"""Fixes for another program to apply: each one leaves the imports as `--fix` would after that fix alone."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from itertools import chain, pairwise, repeat

from tf_graphlint.findings import Edit, Fix, Span
from tf_graphlint.linter.lint_files import edits_by_file
from tf_graphlint.project import Workspace
from tf_graphlint.report import Report
from tf_graphlint.source import SourceError, SourceFile


def with_standalone_fixes(workspace: Workspace, report: Report) -> Report:
    @cache
    def standalone(fix: Fix) -> Fix:
        by_file = edits_by_file(fix.edits).items()
        edits = (edit for path, own in by_file for edit in _tidied(workspace, report.sources[path], own))
        return replace(fix, edits=tuple(edits))

    diagnostics = [
        replace(each, finding=replace(each.finding, fix=standalone(each.fix))) if each.fix else each
        for each in report.diagnostics
    ]
    return Report(diagnostics, report.sources)


def _tidied(workspace: Workspace, before: SourceFile, edits: list[Edit]) -> list[Edit]:
    from tf_graphlint.fixes.text.remove_imports import may_orphan, tidy_imports

    if not may_orphan(before, edits):
        return edits
    try:
        tidied = _composed(edits, tidy_imports(workspace, before, before.edited(edits)))
        return edits if len(before.edited(tidied).syntax_errors) > len(before.syntax_errors) else tidied
    except SourceError:
        return edits  # an unused import does no harm


def _composed(edits: list[Edit], removals: list[Edit]) -> list[Edit]:
    """As one round of edits, in the order of the text. The removals are edits of what the others leave."""
    removed = {offset for span, _ in removals for offset in range(span.start, span.end)}
    result, placed, growth = [], [], 0
    for span, content in sorted(edits, key=lambda edit: edit.span):
        start = span.start + growth
        placed.append((start, start + len(content), span))
        result.append(Edit(span, "".join(c for at, c in enumerate(content, start) if at not in removed)))
        growth += len(content) - (span.end - span.start)

    def origin(offset: int) -> int:
        earlier = ((end, span) for start, end, span in reversed(placed) if start < offset)
        end, span = next(earlier, (0, None))
        return max(offset - end, 0) + (span.end if span else 0)

    for span, content in removals:
        # A removal that runs across another edit is cut around it, since edits must not overlap.
        start, end = origin(span.start), origin(span.end)
        others = {old[1:] for old, _ in edits}
        cuts = sorted({start, end, *(at for old in others for at in old if start < at < end)})
        pieces = [Span(span.path, *piece) for piece in pairwise(cuts) if piece not in others]
        result += map(Edit, pieces, chain([content], repeat("")))
    changes = (edit for edit in result if edit.content or edit.span.start < edit.span.end)
    return sorted(changes, key=lambda edit: edit.span)
