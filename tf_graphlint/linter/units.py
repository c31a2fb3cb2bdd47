"""Running units of analysis, and keeping their results until a file that they read changes."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple, TypeAlias

from tf_graphlint import engine
from tf_graphlint.project import Project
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


Outcome: TypeAlias = "engine.UnitResult | SourceError | Failure"
Job = tuple[Project, str]


class Units:
    """`progress` is told how many of the units that are needed have been run, and how many there are."""

    def __init__(self, progress: Callable[[int, int], None] = lambda done, total: None) -> None:
        self._progress = progress
        self._outcomes: dict[Job, Outcome] = {}

    def run(self, jobs: Sequence[Job]) -> dict[Job, Outcome]:
        missing = [job for job in jobs if job not in self._outcomes]
        for done, job in enumerate(missing, 1):
            self._outcomes[job] = _analyse(*job)
            self._progress(done, len(missing))
        return {job: self._outcomes[job] for job in jobs}

    def invalidate(self, changed: Collection[str]) -> None:
        self._outcomes = {
            (project, root): outcome
            for (project, root), outcome in self._outcomes.items()
            if not isinstance(outcome, SourceError | Failure)
            and not any(path in changed for path in (root, *outcome.files_read))
        }


def _analyse(project: Project, root: str) -> Outcome:
    try:
        try:
            _ = project.source(root).tree
        except SourceError as error:
            return error.with_traceback(None)
        return engine.analyse_unit(project, root)
    except Exception as error:
        return Failure.of_bug(root, error)
