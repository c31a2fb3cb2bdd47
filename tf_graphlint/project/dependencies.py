"""What a unit asks of its project. Its result holds for as long as the answers stay the same."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple, cast

from tf_graphlint.project.project import Project
from tf_graphlint.project.source_store import digest_of

Question = tuple[Any, ...]
"""The name of a method of `Project`, then its arguments."""

# For each method that a unit may call, the one that gives the same answer in a form that `repr` captures.
_ANSWERED_BY: dict[str, Callable[..., object]] = {
    "source": lambda project, path: (project.digest(path), project.identity(path)),
    "resolve_import": Project.resolve_import,
    "submodule": Project.submodule,
    "is_folder": Project.is_folder,
    "is_tensorflow_code": Project.is_tensorflow_code,
    "switch_setters": Project.switch_setters,
    "is_application": Project.is_application,
    "tracing_of": Project.tracing_of,
    "trains_only_by_hand": Project.trains_only_by_hand,
    "target": Project.target,
    "may_select": Project.may_select,
    "takes_unsafe_fixes": Project.takes_unsafe_fixes,
}


class Dependencies(NamedTuple):
    questions: tuple[Question, ...]
    answers: str
    """One digest of them all."""


class RecordingProject:
    """Stands in for a project, notes each question, and offers nothing that it cannot note."""

    def __init__(self, project: Project) -> None:
        self.settings = project.analysis_settings
        self.questions: dict[Question, None] = {}
        self._project = project

    def as_project(self) -> Project:
        return cast(Project, self)

    def __getattr__(self, name: str) -> Callable[..., object]:
        if name not in _ANSWERED_BY:
            raise AttributeError(f"a unit may use `Project.{name}` only once {__name__} lists it")
        method, questions = getattr(self._project, name), self.questions

        def ask(*arguments: object) -> object:
            questions[name, *arguments] = None
            return method(*arguments)

        setattr(self, name, ask)
        return ask


class DependencyChecker:
    """Answers for a project as it is now. After a file of it changes, make a new one."""

    def __init__(self, project: Project) -> None:
        self._answer = cache(lambda asked: repr(_ANSWERED_BY[asked[0]](project, *asked[1:])))

    def dependencies(self, questions: Iterable[Question]) -> Dependencies:
        asked = tuple(questions)
        return Dependencies(asked, digest_of("\n".join(map(self._answer, asked)).encode()))

    def confirms(self, dependencies: Dependencies) -> bool:
        return self.dependencies(dependencies.questions) == dependencies
