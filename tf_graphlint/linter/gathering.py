"""All findings about some files, before any is hidden."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import partial

from tf_graphlint import engine
from tf_graphlint.cache import Cache
from tf_graphlint.checks.files import finding_for
from tf_graphlint.findings import Finding, Note
from tf_graphlint.linter import unseen_callers
from tf_graphlint.linter.analysing import Failure
from tf_graphlint.linter.units import Units
from tf_graphlint.project import Project, Workspace
from tf_graphlint.project.discovery import is_excluded
from tf_graphlint.report.diagnostic import located
from tf_graphlint.report.suppression import may_name_our_rules
from tf_graphlint.source import SourceError


@dataclass
class Gathered:
    findings: list[Finding] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    gave_up: list[Note] = field(default_factory=list)
    cut_short: list[Note] = field(default_factory=list)
    files_read: set[str] = field(default_factory=set)
    incomplete: set[str] = field(default_factory=set)
    """The files that may have more findings, because a unit that reaches them could not be analysed."""
    plain: set[str] = field(default_factory=set)
    """The files that can be read, and have neither a broken cell nor a comment that names a rule."""


def gather(workspace: Workspace, files: Collection[str], units: Units, *, include_callees: bool) -> Gathered:
    by_project: defaultdict[Project, list[str]] = defaultdict(list)
    for path in files:
        by_project[workspace.project_of(path)].append(path)
    jobs = [
        (project, root)
        for project, paths in by_project.items()
        for root in _roots(project, paths, units.cache)
    ]
    gathered = Gathered()
    results: defaultdict[Project | None, dict[str, engine.UnitResult]] = defaultdict(dict)
    errors: dict[str, SourceError] = {}
    stopped: defaultdict[Project, list[str]] = defaultdict(list)
    for (project, root), outcome in units.run(jobs).items():
        if not isinstance(outcome, SourceError | Failure):
            results[_group(project)][root] = outcome
            gathered.gave_up += outcome.gave_up
            gathered.cut_short += [
                note for note in outcome.cut_short if root in files or (note.span and note.span.path in files)
            ]
            gathered.files_read.update(outcome.files_read)
            continue
        stopped[project].append(root)
        if isinstance(outcome, Failure):
            gathered.failures.append(outcome)
        else:
            errors[root] = outcome
    for project, unanalysed in stopped.items():
        gathered.incomplete |= project.reached_from(unanalysed)
    roots = {root for _, root in jobs}
    for project, paths in by_project.items():
        gathered.plain |= _plain_files(project, paths, units.cache)
    for path in files:
        if path in errors or path not in gathered.plain:
            gathered.findings += _file_findings(workspace, path, errors.get(path), is_root=path in roots)
    named: defaultdict[Project | None, set[str]] = defaultdict(set)
    for project, paths in by_project.items():
        named[_group(project)].update(paths)
    for group, by_root in results.items():
        own = named[group]
        unseen_use = partial(unseen_callers.caveat_for, workspace, by_root)
        merged = engine.merge(by_root.values(), unseen_use)
        gathered.findings += [found for found in merged if found.span.path in own]
        if include_callees:
            caused = engine.merge([result for root, result in by_root.items() if root in own], unseen_use)
            gathered.findings += _in_callees(workspace, caused, files)
    return gathered


def _roots(project: Project, paths: list[str], cache: Cache | None) -> list[str]:
    if cache is None:
        return project.roots_reaching(paths)
    with cache.table(project, "scans") as scans:
        project.reuse_scans(scans)
        roots = project.roots_reaching(paths)
        project.reuse_scans(None)
    return roots


def _plain_files(project: Project, paths: list[str], cache: Cache | None) -> set[str]:
    if cache is None:
        return {path for path in paths if _is_plain(project, path)}
    with cache.table(project, "plain") as digests:
        for path in paths:
            if digests.get(path) != project.digest(path) and _is_plain(project, path):
                digests[path] = project.digest(path)
        return {path for path in paths if digests.get(path) == project.digest(path)}


def _is_plain(project: Project, path: str) -> bool:
    try:
        source = project.source(path)
    except SourceError:
        return False
    return not (source.is_notebook and source.syntax_errors) and not may_name_our_rules(source)


def _group(project: Project) -> Project | None:
    """Where no root is marked, `main.py` and its `utils/` without an `__init__.py` are two projects."""
    return None if project.loose else project


def _file_findings(
    workspace: Workspace, path: str, error: SourceError | None, *, is_root: bool
) -> list[Finding]:
    try:
        source = workspace.source(path)
    except SourceError as unreadable:
        return [finding_for(path, unreadable)]
    # A notebook is analysed without its broken cells, so its unit reports no error.
    if is_root and source.is_notebook:
        return [finding_for(path, broken) for broken in source.syntax_errors]
    return [finding_for(path, error)] if error else []


def _in_callees(workspace: Workspace, findings: Iterable[Finding], named: Collection[str]) -> list[Finding]:
    kept = []
    for finding in findings:
        path = finding.span.path
        causes = located((*finding.chain, *finding.notes))
        if path not in named and any(span.path in named for span, _ in causes):
            project = workspace.project_of(path)
            if not is_excluded(path, str(project.root), project.settings):
                kept.append(finding)
    return kept
