"""What is cached, where, and under which key."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from dataclasses import astuple
from functools import cache
from typing import Any

from tf_graphlint.cache import codec
from tf_graphlint.cache.folder import DEFAULT_NAME, Folder
from tf_graphlint.checks import registry
from tf_graphlint.engine import UnitResult
from tf_graphlint.project import Project
from tf_graphlint.project.dependencies import Dependencies
from tf_graphlint.source import InvalidSyntax, SourceError


def default_folder(project: Project) -> str:
    """Loose scripts share one in the working folder, as each of their folders is a project."""
    return os.path.join(os.getcwd() if project.loose else project.root, DEFAULT_NAME)


class Cache:
    """Without a `folder`, each project has its own."""

    def __init__(self, folder: str | None = None) -> None:
        folder_at = cache(Folder)
        self._folder_of = cache(lambda project: folder_at(folder or default_folder(project)))
        self._key_of = cache(lambda project: repr((str(project.root), project.analysis_settings)))
        self.is_read = True
        """Once this is False, results are still saved for later runs, and none is loaded."""
        self.was_used = False

    def load_unit(self, project: Project, root: str) -> tuple[UnitResult | SourceError, Dependencies] | None:
        """The outcome holds only if the project confirms the evidence."""
        entry = self._read(project, self._key_of(project) + root)
        if entry is None:
            return None
        dependencies = Dependencies(tuple(map(tuple, entry["questions"])), entry["answers"])
        return codec.decode(entry["outcome"]), dependencies

    def save_unit(
        self, project: Project, root: str, outcome: UnitResult | SourceError, dependencies: Dependencies
    ) -> None:
        # The other errors may be the machine's, such as a lack of memory.
        if isinstance(outcome, UnitResult | InvalidSyntax):
            entry = {"outcome": codec.encode(outcome), **dependencies._asdict()}
            self._folder_of(project).write(self._key_of(project) + root, entry)

    @contextlib.contextmanager
    def table(self, project: Project, name: str) -> Iterator[dict[str, Any]]:
        """Rows by path, each of which must hold its file's digest. Changes are saved."""
        folder, key = self._folder_of(project), f"{name} {project.root}"
        saved = self._read(project, key) or {}
        rows = dict(saved)
        yield rows
        if rows != saved:
            folder.write(key, {path: row for path, row in rows.items() if os.path.lexists(path)})

    def recall_rules(self, project: Project) -> None:
        """Spares a run that analyses nothing the import of every check, and so of the interpreter."""
        if rules := self._read(project, "rules"):
            registry.remember(registry.Rule(*rule) for rule in rules)
        else:
            self._folder_of(project).write("rules", [astuple(rule) for rule in registry.all_rules().values()])

    def _read(self, project: Project, key: str) -> Any:
        entry = self._folder_of(project).read(key) if self.is_read else None
        self.was_used |= entry is not None
        return entry
