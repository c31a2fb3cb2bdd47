"""`ready --run`: ask TensorFlow about each function that is called, and weigh that with the source."""

from __future__ import annotations

import ast
import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tf_graphlint.checks.failed_trial import FAILED_TRIAL
from tf_graphlint.checks.registry import Rule, all_rules
from tf_graphlint.findings import Finding, Level, Span
from tf_graphlint.linter import FixResult, LintResult
from tf_graphlint.project import Workspace
from tf_graphlint.report import Diagnostic, Report
from tf_graphlint.report.pages import rule_quoting
from tf_graphlint.report.text import printable
from tf_graphlint.report.verdict import Verdict
from tf_graphlint.source import SourceError, SourceFile
from tf_graphlint.verify.changes import changes_between
from tf_graphlint.verify.command_runner import CommandRunner, wanted_in
from tf_graphlint.verify.worker.protocol import Location
from tf_graphlint.verify.worker.run.messages import Confirmation, Question, Wanted, moved_rows

# A trial can pass while a `print` runs once, or while a branch or a seed goes wrong on other inputs.
_SILENT_CODES = ("TFG107", "TFG310", "TFG314", "TFG4")
_FROZEN_CODES = ("TFG401", "TFG402", "TFG403", "TFG404", "TFG406")


class Confirmations:
    def __init__(self, workspace: Workspace, runner: CommandRunner, goal: str, preview: FixResult) -> None:
        """Runs the command on the files as they are, and tries the preview's fixes. Raises `CannotRun`."""
        self._workspace = workspace
        self._tried = {after.path: after for _, after in preview.changed}
        verdicts = preview.remaining.verdicts
        runner.watch(list(_to_watch(preview)))
        sources = {path: source.text for path, source in self._tried.items() if not source.is_notebook}
        self._found = {
            (each.span.path, each.function): runner.confirm(
                Question(each.span.path, each.function, goal, sources)
            )
            for each in verdicts
        }

    def applied_to(self, result: LintResult) -> LintResult:
        sources = dict(result.report.sources)
        verdicts = [self._weigh(verdict, sources) for verdict in result.verdicts]
        return replace(result, verdicts=verdicts, report=Report(result.report.diagnostics, sources))

    def _weigh(self, verdict: Verdict, sources: dict[str, SourceFile]) -> Verdict:
        found = self._found.get((verdict.span.path, verdict.function))
        if found is None or found.status == "unknown":
            return replace(verdict, unconfirmed=printable(found.detail) if found else "")
        if found.status == "ready":
            if standing := [each for each in verdict.blockers if not self._is_refuted(each.finding, found)]:
                reason = "it agreed with its eager run on these calls, which do not show what blocks it"
                return replace(verdict, blockers=standing, gaps=(), unconfirmed=reason)
            return replace(verdict, blockers=(), gaps=(), confirmed=True)
        span = self._line_at(found.location, sources)
        statement = span and _with_its_statement(span, self._workspace.source(span.path))
        if any(_explains(each.finding, found, statement) for each in verdict.blockers):
            return replace(verdict, confirmed=True)
        blockers = [*verdict.blockers, _diagnostic(found, span or verdict.span)]
        return replace(verdict, blockers=blockers, gaps=(), confirmed=True)

    def _is_refuted(self, finding: Finding, found: Confirmation) -> bool:
        """Whether it rests on a guess about these calls, and its line ran in them without the error."""
        guesses = {premise.kind for premise in finding.premises}
        if not guesses or guesses - {"traced", "tensor", "path"} or finding.code.startswith(_SILENT_CODES):
            return False
        source = self._workspace.source(finding.span.path)
        real = os.path.realpath(source.path)
        rows = [row for path, own in found.rows_run.items() if os.path.realpath(path) == real for row in own]
        return source.position(finding.span.start).row in map(self._rows_now(source).get, rows)

    def _line_at(self, location: Location | None, sources: dict[str, SourceFile]) -> Span | None:
        if location is None:
            return None
        real = os.path.realpath(location.filename)
        path = next((known for known in sources if os.path.realpath(known) == real), real)
        with contextlib.suppress(SourceError):
            source = self._workspace.source(path)
            if row := self._rows_now(source).get(location.row):
                sources[path] = source
                lines = source.text.split("\n")
                start, line = sum(len(each) + 1 for each in lines[: row - 1]), lines[row - 1]
                return Span(path, start + len(line) - len(line.lstrip()), start + len(line.rstrip()))
        return None

    def _rows_now(self, source: SourceFile) -> dict[int, int]:
        """By their rows in the text that was tried. Writing the fixes moves their helpers into a module."""
        return moved_rows(self._tried.get(source.path, source).text, source.text)


def _to_watch(preview: FixResult) -> Iterator[Wanted]:
    sources = {**preview.remaining.report.sources, **{before.path: before for before, _ in preview.changed}}
    names: dict[str, list[str]] = {}
    for verdict in preview.remaining.verdicts:
        names.setdefault(verdict.span.path, []).append(verdict.function)
    for before, after in preview.changed:
        set_up: Sequence[str] = changes_between(before.tree, after.tree).set_up
        names.setdefault(before.path, []).extend(name for name in set_up if name.endswith(".__init__"))
    for path, own in names.items():
        yield from wanted_in(sources[path], own)


def _with_its_statement(line: Span, source: SourceFile) -> Span:
    """AutoGraph names the first line of a statement, wherever in it the fault lies."""
    simple = (
        node for node in ast.walk(source.tree) if isinstance(node, ast.stmt) and not hasattr(node, "body")
    )
    ends = (span.end for span in map(source.span, simple) if span.start == line.start)
    return line._replace(end=max(line.end, next(ends, 0)))


def _explains(finding: Finding, found: Confirmation, line: Span | None) -> bool:
    if line is None:
        is_difference = found.detail.startswith("it differs")
        return finding.code == _rule_of(found).code or (is_difference and finding.code in _FROZEN_CODES)
    span = finding.span
    return span.path == line.path and span.start <= line.end and line.start <= span.end


def _rule_of(found: Confirmation) -> Rule:
    return all_rules().get(found.code) or rule_quoting(found.detail) or FAILED_TRIAL


def _diagnostic(found: Confirmation, span: Span) -> Diagnostic:
    rule = _rule_of(found)
    finding = Finding(
        rule.code,
        span,
        printable(found.detail),
        "seen on a real call of the command",
        advice=f"`tf-graphlint rule {rule.code}` says what to do",
        level=Level.ERROR,
    )
    return Diagnostic(finding, rule)
