"""Running units in this process."""

from __future__ import annotations

import contextlib
import gc
import sys
import traceback
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple, TypeAlias

from tf_graphlint import engine
from tf_graphlint.project import Project
from tf_graphlint.project.inquiry import Evidence, Inquiry, Witness
from tf_graphlint.source import SourceError

_OBJECTS_PER_COLLECTION = 50_000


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
    evidence: Evidence


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """Python's collector walks the same syntax trees again and again, for a third of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Analyst:
    """Analyses units one after another, and collects the garbage between them."""

    def __init__(self) -> None:
        self.witness = cache(Witness)
        self._blocks_kept = 0

    def analyse(self, project: Project, root: str) -> Analysed:
        self._collect_garbage()
        inquiry = Inquiry(project)
        outcome = _outcome(inquiry.as_project(), root)
        return Analysed(outcome, self.witness(project).evidence(inquiry.questions))

    def _collect_garbage(self) -> None:
        if gc.get_count()[0] < _OBJECTS_PER_COLLECTION:
            return
        gc.collect(0)
        # Trees that have left the store may hang in cycles, which only a full collection frees.
        blocks = sys.getallocatedblocks()
        if self._blocks_kept and blocks > 2 * self._blocks_kept:
            gc.collect()
            self._blocks_kept = 0
        self._blocks_kept = self._blocks_kept or sys.getallocatedblocks()


def _outcome(project: Project, root: str) -> Outcome:
    try:
        try:
            _ = project.source(root).tree
        except SourceError as error:
            return error.with_traceback(None)
        return engine.analyse_unit(project, root)
    except Exception as error:
        return Failure.of_bug(root, error)
