"""`check --fix --verify`: let through only the fixes whose functions the harness confirms.

A function with two faults fails until both are fixed, so no fix can be judged alone. All are applied in
memory, and each changed function is verified. The fixes of those that do not pass are then refused, and that
repeats, because a function that passed may have relied on one of them.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tf_graphlint.linter import Candidate, FixResult, Veto
from tf_graphlint.project import Workspace
from tf_graphlint.report.text import printable
from tf_graphlint.source import SourceFile
from tf_graphlint.verify import next_steps, targets
from tf_graphlint.verify.changes import changes_between
from tf_graphlint.verify.command_runner import CommandRunner, wanted_in
from tf_graphlint.verify.inference import inferred_inputs, options_for
from tf_graphlint.verify.named_differences import NamedDifferences
from tf_graphlint.verify.runner import Runner
from tf_graphlint.verify.table import problems
from tf_graphlint.verify.worker.protocol import Job, VerifyReport
from tf_graphlint.verify.worker.run.messages import BUILDS_MODELS, Wanted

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


def _to_watch(changed: Changed) -> list[Wanted]:
    """The changed functions, with those round them and the constructors that may have to be called again."""
    wanted = []
    for old, new in changed:
        changes = changes_between(old.tree, new.tree)
        constructors = [name for name in changes.set_up if name.endswith(".__init__")]
        wanted += wanted_in(old, [*constructors, *(n for name in changes.functions for n in _outwards(name))])
    return wanted


def _outwards(function: str) -> list[str]:
    parts = function.split(".<locals>.")
    return [".<locals>.".join(parts[:count]) for count in range(len(parts), 0, -1)]


class Gate:
    def __init__(self, workspace: Workspace, runner: Runner | CommandRunner) -> None:
        self._workspace = workspace
        self._runner = runner
        self._reports: dict[str, VerifyReport] = {}
        self._named = NamedDifferences()
        self.confirmed: list[Place] = []
        self.refused: dict[Place, str] = {}

    def settle(self, fix_in_memory: Callable[[Veto], FixResult]) -> None:
        """After this, `veto` allows only confirmed fixes. Raises `CannotRun` without TensorFlow."""
        while True:
            self._named = NamedDifferences()
            changed = fix_in_memory(self.veto).changed
            try:
                if isinstance(self._runner, CommandRunner) and changed and not self._runner.outcome:
                    self._runner.watch(_to_watch(changed))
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
        return self.refused.setdefault(place, f"it was not tried: {cause}; {next_steps.WITHOUT_A_TRIAL}")

    def _judge(self, changed: Changed, place: Place) -> str | None:
        """Why the function is refused, or None."""
        function = place.function.replace(".<locals>", "")
        ran = str(self._runner.command) if isinstance(self._runner, CommandRunner) else None
        report = self._try(changed, place, place)
        # A function that cannot be called alone may still run within another.
        for outer in self._callers(changed, place) if ran and report.exit_code == 2 else ():
            if (within := self._try(changed, place, outer)).exit_code != 2:
                report = within
                break
        if report.exit_code == 1:
            return printable(f"it was refuted in `{function}`: {problems(report)[0]}")
        if not report.error:
            return None
        project = self._workspace.project_of(place.path)
        cause = next_steps.for_a_fix(project, place.path, function, report.error, ran)
        return printable(f"it was not tried in `{function}`: {cause}")

    def _callers(self, changed: Changed, place: Place) -> Iterator[Place]:
        """The functions round it, and those that build a model, in which the command died before its turn."""
        yield from (Place(place.path, outer) for outer in _outwards(place.function)[1:])
        for other in changed_functions(changed):
            if other != place and BUILDS_MODELS in self._try(changed, other, other).notes:
                yield other

    def _try(self, changed: Changed, place: Place, called: Place) -> VerifyReport:
        """A job that an earlier round ran is not run again."""
        source = self._workspace.source(called.path)
        options = dataclasses.replace(
            options_for(self._workspace.project_of(called.path), *called),
            fixed=place.function.rpartition(".")[2],
            ignored=self._named.of(called.function, source.tree),
        )
        job = dataclasses.replace(job_for(self._workspace, changed, called), options=options)
        if (key := repr(job)) not in self._reports:
            self._reports[key] = self._runner.run(job, targets.environment_of(source))
            targets.count_rows_by_cell(self._reports[key], source)
        return self._reports[key]


def _has_sibling(method: str, functions: Sequence[str]) -> bool:
    return any(name.startswith(method.rpartition(".")[0] + ".") for name in functions)
