"""Running units in this process."""

from __future__ import annotations

import traceback
from functools import cache
from typing import NamedTuple, TypeAlias

from tf_graphlint import engine
from tf_graphlint.linter.run import gc_tuning
from tf_graphlint.project import Project
from tf_graphlint.project.dependencies import Dependencies, DependencyChecker, RecordingProject
from tf_graphlint.source import SourceError


class Failure(NamedTuple):
    """A part of its job that the run could not do. It makes the exit status 2."""

    path: str
    message: str
    details: str = ""
    """The traceback, where the cause is a bug."""

    @classmethod
    def of_bug(cls, path: str, error: Exception) -> Failure:
        message = f"a bug in tf-graphlint stopped the analysis: {type(error).__name__}: {error}"
        return cls(path, message, "".join(traceback.format_exception(error, limit=-20)))


Outcome: TypeAlias = engine.UnitResult | SourceError | Failure
Job = tuple[Project, str]


class Analysed(NamedTuple):
    outcome: Outcome
    dependencies: Dependencies


class UnitRunner:
    """Analyses units one after another, and collects the garbage between them."""

    def __init__(self) -> None:
        self.checker = cache(DependencyChecker)

    def analyse(self, project: Project, root: str) -> Analysed:
        recording = RecordingProject(project)
        outcome = gc_tuning.on_roomy_stack(lambda: _outcome(recording.as_project(), root))
        return Analysed(outcome, self.checker(project).dependencies(recording.questions))


def _outcome(project: Project, root: str) -> Outcome:
    try:
        try:
            with gc_tuning.collector.making_lasting_objects():
                _ = project.source(root).tree
        except SourceError as error:
            return error.with_traceback(None)
        return engine.analyse_unit(project, root)
    except Exception as error:
        return Failure.of_bug(root, error)
