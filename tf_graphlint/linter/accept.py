"""Accepting today's findings: in a baseline, or with suppression comments."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection
from functools import cache

from tf_graphlint.checks.files import UNCHECKED_CODES, UNUSED_SUPPRESSION
from tf_graphlint.findings import Edit, Finding
from tf_graphlint.linter.selection import Selection
from tf_graphlint.project import SettingsError, Workspace
from tf_graphlint.report import Report
from tf_graphlint.report.baseline import Baseline
from tf_graphlint.report.suppression_edits import suppressing_edits
from tf_graphlint.report.text import relative_path
from tf_graphlint.source import SourceError, SourceFile


def current_baselines(workspace: Workspace, files: Collection[str]) -> dict[str, Baseline]:
    """The baseline of each file as it is on the disk, or empty if there is none yet."""
    read = cache(lambda path: Baseline.read(path) if os.path.lexists(path) else Baseline(path))
    baselines = {}
    for file in files:
        path = workspace.project_of(file).settings.baseline
        if path is None:
            raise SettingsError(
                f"`--write-baseline` needs `--baseline FILE`, as {relative_path(file)} has no such setting"
            )
        baselines[file] = read(path)
    return baselines


def updated_baselines(workspace: Workspace, baselines: dict[str, Baseline], report: Report) -> list[Baseline]:
    selection = cache(lambda project: Selection(project.settings))
    enabled = cache(lambda path: selection(workspace.project_of(path)).enabled_for(path))
    findings: dict[Baseline, list[Finding]] = {baseline: [] for baseline in baselines.values()}
    for diagnostic in report.diagnostics:
        if baseline := baselines.get(diagnostic.finding.span.path):
            findings[baseline].append(diagnostic.finding)
    return [
        baseline.updated(
            found, report.sources, lambda path, code: path in baselines and code in enabled(path)
        )
        for baseline, found in findings.items()
    ]


def with_suppressions(report: Report, files: Collection[str]) -> list[tuple[SourceFile, SourceFile, int]]:
    """Each file before and after, and the number of lines that got a comment."""
    by_file: defaultdict[str, list[Finding]] = defaultdict(list)
    for diagnostic in report.diagnostics:
        finding = diagnostic.finding
        if finding.span.path in files and finding.code not in (*UNCHECKED_CODES, UNUSED_SUPPRESSION.code):
            by_file[finding.span.path].append(finding)
    changed = []
    for path, findings in by_file.items():
        before = report.sources[path]
        edits = [edit for edit in suppressing_edits(before, findings) if _is_possible(before, edit)]
        after = before.edited(edits)
        if edits and len(after.syntax_errors) <= len(before.syntax_errors):
            changed.append((before, after, len(edits)))
    return changed


def _is_possible(source: SourceFile, edit: Edit) -> bool:
    try:
        source.check_edits([edit])
    except SourceError:
        return False
    return True
