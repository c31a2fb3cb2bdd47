"""The projects that a run touches. Each file belongs to the nearest one, whatever else was named."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable
from functools import cache

from tf_graphlint.project.discovery import is_excluded, walk
from tf_graphlint.project.find_root import (
    above_top_package,
    enclosing_root,
    is_inside,
    is_repository,
    marked_root,
)
from tf_graphlint.project.project import Project
from tf_graphlint.project.settings import Settings, SettingsError
from tf_graphlint.project.settings_file import settings_in
from tf_graphlint.project.source_store import SourceStore
from tf_graphlint.source import SourceFile
from tf_graphlint.source.identity import named_path


class Workspace:
    """Sees folders and settings as they first were. After those change, make a new one.

    `settings` stands in for every settings file, and `adjust` lays the command's flags over them.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        adjust: Callable[[Settings], Settings] = lambda settings: settings,
    ) -> None:
        self._fixed_settings = settings
        self._adjust = adjust
        self._sources = SourceStore()
        self.identities = self._sources.identities
        self._checked_roots: set[str] = set()
        self._projects: dict[str, Project] = {}
        self._project_in = cache(self._find_project)
        self._written_settings = cache(self._find_settings)
        self._settings_in = cache(lambda folder: self._adjust(self._written_settings(folder)))

    def project_of(self, path: str) -> Project:
        return self._project_in(os.path.dirname(path))

    def project_in(self, folder: str) -> Project:
        return self._project_in(folder)

    def projects_around(self, paths: Iterable[str]) -> dict[Project, list[str]]:
        """Those that may hold an importer of these files, each with the files that are its own."""
        projects: dict[Project, list[str]] = {}
        for path in paths:
            projects.setdefault(self.project_of(path), []).append(path)
        for project in list(projects):
            while project.outer:
                projects.setdefault(project := project.outer, [])
        return projects

    def units_reaching(self, paths: Collection[str]) -> list[tuple[Project, str]]:
        """The roots whose units can have findings in these files, each with its own project."""
        identities = set(map(self.identities.of, paths))
        around = self.projects_around(paths).items()
        roots = {root for project, own in around for root in project.roots_reaching(own, identities)}
        return [(self.project_of(root), root) for root in sorted(roots)]

    def source(self, path: str) -> SourceFile:
        return self._sources.get(path)

    def overlay(self, source: SourceFile) -> None:
        """Read this in place of the file at its path: standard input, an unsaved buffer or a fixed file."""
        self._sources.overlay(source)
        self._reindex(source.path)

    def add(self, source: SourceFile) -> None:
        """Take in a file that was just written, so that imports lead to it."""
        self._sources.overlay(source)
        for project in self._projects.values():
            project.forget_folders()

    def overlay_bytes(self, path: str, data: bytes) -> None:
        """Bytes that cannot be read become a finding, as they would on the disk."""
        self._sources.overlay_bytes(path, data)
        self._reindex(path)

    def forget(self, path: str) -> None:
        """Read the file from the disk again."""
        self._sources.forget(path)
        self._reindex(path)

    def forget_imports(self) -> None:
        """Index every file again, from its text."""
        for project in self._projects.values():
            project.forget_imports()

    def possible_users(self, paths: Collection[str]) -> set[str]:
        """The files that may load one of these, in their own projects and in those around them."""
        projects = set(self.projects_around(paths))
        projects.update(
            project
            for project in self._projects.values()
            if project.loose
            or any(is_inside(path, str(project.root)) or project.names_of(path) for path in paths)
        )
        return {user for project in projects for user in project.possible_users(paths)}

    def names_of(self, path: str) -> set[str]:
        """This path, and the others through which a file is imported."""
        return {path}.union(*(project.names_of(path) for project in self._projects.values()))

    def text_to_search(self, path: str) -> str:
        """The code of any file, with its magics, or "" if it cannot be read."""
        return self._sources.text_for_index(path)

    def discover(
        self, paths: Iterable[str], on_error: Callable[[str, OSError], None] = lambda folder, error: None
    ) -> list[str]:
        """The files to check, absolute and sorted. A file with several names is listed once."""
        files: set[str] = set()
        for named in paths:
            path = named_path(named)
            if not os.path.lexists(path):
                raise SettingsError(f"{named}: no such file or folder")
            if not self.is_force_excluded(path):
                files.update(
                    walk(path, self._settings_in, on_error=on_error) if os.path.isdir(path) else [path]
                )
        projects = {self.project_of(path) for path in files}
        self._checked_roots.update(str(project.root) for project in projects if not project.loose)
        return sorted(self.identities.best_names(files).values())

    def is_force_excluded(self, path: str) -> bool:
        project = self.project_in(path) if os.path.isdir(path) else self.project_of(path)
        if not project.settings.force_exclude:
            return False
        # A loose file is its own root, so the folders that count are those below the working one.
        return is_excluded(path, os.getcwd() if project.loose else str(project.root), project.settings)

    def _reindex(self, path: str) -> None:
        for project in self._projects.values():
            project.reindex(path)

    def _find_project(self, folder: str) -> Project:
        marked = marked_root(folder)
        root = marked or above_top_package(folder)
        if root not in self._projects:
            outer = enclosing_root(marked) if marked else None
            self._projects[root] = Project(
                root,
                self._settings_in(root),
                loose=marked is None,
                sources=self._sources,
                outer=self._project_in(outer) if outer else None,
                checked_roots=self._checked_roots,
            )
        return self._projects[root]

    def _find_settings(self, folder: str) -> Settings:
        if found := self._fixed_settings or settings_in(folder):
            return found
        parent = os.path.dirname(folder)
        return Settings() if parent == folder or is_repository(folder) else self._written_settings(parent)
