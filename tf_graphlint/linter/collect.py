"""All findings about some files, before any is hidden."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from tf_graphlint import engine
from tf_graphlint.cache import Cache
from tf_graphlint.checks.files import broken_cell, finding_for
from tf_graphlint.checks.registry import all_rules
from tf_graphlint.engine.readiness.answers import Answer, answers, key_of, surest
from tf_graphlint.engine.renaming import under_one_name
from tf_graphlint.findings import Finding, Note
from tf_graphlint.knowledge.goals import GOALS
from tf_graphlint.linter import unseen_callers
from tf_graphlint.linter.run.in_process import Failure
from tf_graphlint.linter.run.scheduler import Units
from tf_graphlint.project import Project, Target, Workspace
from tf_graphlint.project.discovery import is_excluded
from tf_graphlint.report.diagnostic import located
from tf_graphlint.report.suppression import may_name_our_rules
from tf_graphlint.source import SourceError


@dataclass
class Gathered:
    findings: list[Finding] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    truncated: list[Note] = field(default_factory=list)
    cut_short: list[Note] = field(default_factory=list)
    files_read: set[str] = field(default_factory=set)
    targets: set[Target] = field(default_factory=set)
    incomplete: set[str] = field(default_factory=set)
    """The files that may have more findings, because a unit that reaches them could not be analysed."""
    plain: set[str] = field(default_factory=set)
    """The files that can be read, and have neither a broken cell nor a comment that names a rule."""
    answers: list[Answer] = field(default_factory=list)


def gather(
    workspace: Workspace,
    files: Collection[str],
    units: Units,
    *,
    include_callees: bool,
    asked_files: Collection[str] = (),
) -> Gathered:
    """With `asked_files`, the findings are those that their functions meet, wherever they lie."""
    by_project = workspace.projects_around(files)
    with contextlib.ExitStack() as stack:
        for project in by_project:
            stack.enter_context(_reusing_scans(project, units.cache))
        jobs = workspace.units_reaching(files)
        # Worked out here, where earlier runs help, and before any worker starts.
        gathered = Gathered(targets={project.target(root) for project, root in jobs})
    analysed: list[engine.UnitResult] = []
    errors: dict[str, SourceError] = {}
    stopped: defaultdict[Project, list[str]] = defaultdict(list)
    for (project, root), outcome in units.run(jobs).items():
        if not isinstance(outcome, SourceError | Failure):
            analysed.append(outcome)
            continue
        stopped[project].append(root)
        if isinstance(outcome, Failure):
            gathered.failures.append(outcome)
        else:
            errors[root] = outcome
    named, identity = set(files), workspace.identities.of
    spoilt = {identity(path) for project, roots in stopped.items() for path in project.reached_from(roots)}
    gathered.incomplete = {path for path in files if identity(path) in spoilt}
    roots = {root for _, root in jobs}
    for project, paths in by_project.items():
        gathered.plain |= _plain_files(project, paths, units.cache)
    for path in files:
        if path in errors or path not in gathered.plain:
            gathered.findings += _file_findings(workspace, path, errors.get(path), is_root=path in roots)
    results = under_one_name(analysed, files, workspace.identities)
    for root, result in results.items():
        gathered.truncated += result.truncated
        gathered.files_read.update(result.files_read)
        gathered.cut_short += [
            note for note in result.cut_short if root in named or (note.span and note.span.path in named)
        ]
    unseen_use = partial(unseen_callers.caveat_for, workspace, results)
    merged = engine.merge(results.values(), unseen_use)
    if asked_files:
        _answer(workspace, gathered, results.values(), merged, asked_files)
        return gathered
    gathered.findings += [found for found in merged if found.span.path in named]
    if include_callees:
        caused = engine.merge([result for root, result in results.items() if root in named], unseen_use)
        gathered.findings += _in_callees(workspace, caused, named)
    return gathered


def _answer(
    workspace: Workspace,
    gathered: Gathered,
    results: Collection[engine.UnitResult],
    merged: Collection[Finding],
    asked: Collection[str],
) -> None:
    question = workspace.project_of(min(asked)).settings.question
    assert question
    goal = GOALS[question.goal]
    gathered.failures += [
        Failure(finding.span.path, finding.message)
        for finding in gathered.findings
        if finding.span.path in asked
    ]

    def blocking(findings: Iterable[Finding]) -> list[Finding]:
        relevant = (each for each in findings if each.code not in goal.harmless)
        return [each for each in relevant if all_rules()[each.code].default or each.code in goal.rules]

    gathered.answers = [
        answer._replace(findings=blocking(answer.findings))
        for answer in answers(results, merged, goal)
        if answer.span.path in asked
    ]
    if goal.keras:
        # A warm `check` must not import the analysis.
        from tf_graphlint.engine.readiness.leftovers import with_leftovers

        supposed = {run.key for result in results for run in result.function_runs}
        own = [each for result in results if question.covers(result.root) for each in result.unit_findings]
        met = {key_of(each.finding) for each in own if each.assumption not in supposed}
        today = blocking(finding for finding in merged if key_of(finding) in met)
        gathered.answers = with_leftovers(gathered.answers, today, workspace.source)
    gathered.findings = surest(finding for answer in gathered.answers for finding in answer.findings)
    # The findings that only `check` reports are left out, so no comment can be called unused.
    gathered.incomplete |= gathered.files_read | set(asked)


@contextlib.contextmanager
def _reusing_scans(project: Project, cache: Cache | None) -> Iterator[None]:
    if cache is None:
        yield
        return
    with cache.table(project, "scans") as scans, cache.table(project, "evidence") as evidence:
        project.reuse_scans(scans)
        project.reuse_evidence(evidence)
        yield
        project.reuse_scans(None)
        project.reuse_evidence(None)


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


def _file_findings(
    workspace: Workspace, path: str, error: SourceError | None, *, is_root: bool
) -> list[Finding]:
    try:
        source = workspace.source(path)
    except SourceError as unreadable:
        return [finding_for(path, unreadable)]
    # A notebook is analysed without its broken cells, so its unit reports no error.
    if is_root and source.is_notebook:
        return [broken_cell(path, broken) for broken in source.syntax_errors]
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
