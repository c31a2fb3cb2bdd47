"""`check --fix --verify`: let through only the fixes whose functions the harness confirms.

A function with two faults fails until both are fixed, so no fix can be judged alone. All are applied in
memory, and each changed function is verified. The fixes of those that do not pass are then refused, and that
repeats, because a function that passed may have relied on one of them.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import NamedTuple

from tf_graphlint.linter import Candidate, FixResult, Veto
from tf_graphlint.project import Workspace
from tf_graphlint.report.text import printable
from tf_graphlint.source import SourceFile
from tf_graphlint.verify import targets
from tf_graphlint.verify.changes import changes_between
from tf_graphlint.verify.inference import inferred_inputs, options_for
from tf_graphlint.verify.named_differences import NamedDifferences
from tf_graphlint.verify.runner import Runner
from tf_graphlint.verify.table import problems
from tf_graphlint.verify.worker.protocol import Job, VerifyReport

Changed = Sequence[tuple[SourceFile, SourceFile]]
"""Each file before and after its fixes."""


class Place(NamedTuple):
    path: str
    function: str
    """Empty for what lies outside the file's functions."""


def job_for(workspace: Workspace, changed: Changed, place: Place) -> Job:
    """Compare a function with its original. The workspace holds the fixed files."""
    project = workspace.project_of(place.path)
    after = workspace.source(place.path)
    before = next((original for original, _ in changed if original.path == place.path), after)
    expression = place.function.replace(".<locals>", "")
    return Job(
        target=targets.target_in(project, after, expression, [fixed for _, fixed in changed]),
        reference=targets.target_in(project, before, expression, [original for original, _ in changed]),
        inferred=inferred_inputs(project, place.path, expression),
    )


def changed_functions(changed: Changed) -> list[Place]:
    return [
        Place(old.path, name)
        for old, new in changed
        for name in changes_between(old.tree, new.tree).functions
    ]


class Gate:
    def __init__(self, workspace: Workspace, runner: Runner) -> None:
        self._workspace = workspace
        self._runner = runner
        self._verdicts: dict[str, str | None] = {}
        self._named = NamedDifferences()
        self.confirmed: list[Place] = []
        self.refused: dict[Place, str] = {}

    def settle(self, fix_in_memory: Callable[[Veto], FixResult]) -> None:
        """After this, `veto` allows only confirmed fixes. Raises `CannotRun` without TensorFlow."""
        while True:
            self._named = NamedDifferences()
            changed = fix_in_memory(self.veto).changed
            try:
                verdicts = {place: self._judge(changed, place) for place in changed_functions(changed)}
            finally:
                for before, _ in changed:
                    self._workspace.overlay(before)
            refused = {place: reason for place, reason in verdicts.items() if reason}
            if not refused:
                self.confirmed = list(verdicts)
                return
            assert refused.keys() - self.refused.keys(), "a refused function was changed"
            self.refused |= refused

    def veto(self, candidate: Candidate) -> str | None:
        """Why a fix is left out: it changes a refused function, or code that no verified function runs."""
        by_file = {
            p: changes_between(old.tree, candidate.after[p].tree) for p, old in candidate.before.items()
        }
        any_function = any(changes.functions for changes in by_file.values())
        for path, changes in by_file.items():
            for place in (Place(path, name) for name in changes.functions):
                if place in self.refused:
                    return self.refused[place]
            unseen = [name for name in changes.set_up if not _has_sibling(name, changes.functions)]
            if unseen:
                return self._refuse_untried(Place(path, unseen[0]), f"`{unseen[0]}` has no result")
            if changes.elsewhere or not any_function:
                return self._refuse_untried(Place(path, ""), "code outside any function cannot be run")
        self._named.record(candidate)
        return None

    def _refuse_untried(self, place: Place, cause: str) -> str:
        return self.refused.setdefault(place, f"it was not tried: {cause}")

    def _judge(self, changed: Changed, place: Place) -> str | None:
        """Why the function is refused, or None. A job that an earlier round ran is not run again."""
        options = options_for(self._workspace.project_of(place.path), *place)
        named = self._named.of(place.function, self._workspace.source(place.path).tree)
        options = dataclasses.replace(options, fixed=place.function.rpartition(".")[2], ignored=named)
        job = dataclasses.replace(job_for(self._workspace, changed, place), options=options)
        if (key := repr(job)) not in self._verdicts:
            source = self._workspace.source(place.path)
            report = self._runner.run(job, targets.environment_of(source))
            targets.count_rows_by_cell(report, source)
            self._verdicts[key] = _refusal(job.target.expression, report)
        return self._verdicts[key]


def _refusal(function: str, report: VerifyReport) -> str | None:
    if report.exit_code == 1:
        return printable(f"it was refuted in `{function}`: {problems(report)[0]}")
    return printable(f"it was not tried in `{function}`: {report.error}") if report.error else None


def _has_sibling(method: str, functions: Sequence[str]) -> bool:
    return any(name.startswith(method.rpartition(".")[0] + ".") for name in functions)
