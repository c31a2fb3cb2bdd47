"""What `tf-graphlint ready` prints. Diffs, failures and report files are as in `check`."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TextIO

from tf_graphlint.cli.check_output import CheckOutput
from tf_graphlint.cli.output import say, wants_color
from tf_graphlint.knowledge.goals import Goal
from tf_graphlint.linter import FixResult
from tf_graphlint.linter.standalone_fixes import with_standalone_fixes
from tf_graphlint.project import Workspace
from tf_graphlint.report import Report
from tf_graphlint.report.formats import readiness, readiness_json
from tf_graphlint.report.styled import Line, draw, with_code_styled
from tf_graphlint.report.summary import fix_hints, fixed_lines
from tf_graphlint.report.verdict import Verdict


class ReadyOutput(CheckOutput):
    def __init__(self, flags: Mapping[str, Any], stream: TextIO, goal: Goal) -> None:
        super().__init__({**flags, "statistics": False}, stream)
        self._goal = goal

    def verdicts(self, workspace: Workspace, result: FixResult) -> None:
        verdicts, report = readiness.in_order(result.remaining.verdicts), result.remaining.report
        if self._format == "json":
            standalone = [_standalone(workspace, verdict, report) for verdict in verdicts]
            self._deliver(readiness_json.document(standalone, report))
            if not self._quiet:
                say(sys.stderr, [*fixed_lines(result.fixed, result.modules), *self._scope()])
        else:
            color = wants_color(None if self._file else self._stream)
            self._deliver([draw(self._lines(verdicts, result), color=color)])

    def _lines(self, verdicts: Sequence[Verdict], result: FixResult) -> Iterator[Line]:
        report = result.remaining.report
        if not verdicts:
            yield ["No function that computes with tensors was found."]
            return
        if not self._quiet:
            yield from readiness.blocker_lines(verdicts, report, in_full=self._format == "full")
            yield from readiness.gap_lines(verdicts, report, show_all=self._verbose)
            yield from readiness.unconfirmed_lines(verdicts)
            if result.fixed:
                yield from (*fixed_lines(result.fixed, result.modules), [])
        yield from readiness.table_lines(verdicts, report, self._goal.title, show_all=self._verbose)
        if not self._quiet:
            yield from fix_hints(report.diagnostics, after_fixes=bool(result.fixed))
            yield from self._scope()

    def _scope(self) -> list[Line]:
        return [with_code_styled(self._goal.scope)] if self._goal.scope else []


def _standalone(workspace: Workspace, verdict: Verdict, report: Report) -> Verdict:
    own = with_standalone_fixes(workspace, Report(verdict.blockers, report.sources))
    return replace(verdict, blockers=own.diagnostics)
