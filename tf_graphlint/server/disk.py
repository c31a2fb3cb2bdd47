"""Noticing what has changed on the disk. Not every editor watches files, and none watches all that count."""

from __future__ import annotations

import os
from collections.abc import Iterable

from tf_graphlint.project import Project
from tf_graphlint.project.evidence.pin_files import PIN_FILES
from tf_graphlint.project.find_root import ancestors
from tf_graphlint.project.settings_file import OWN_FILES, PYPROJECT

_SETTINGS_FILES = (*OWN_FILES, PYPROJECT, ".gitignore", ".ignore")
SETUP_FILES = tuple(dict.fromkeys((*_SETTINGS_FILES, *PIN_FILES)))

Stamp = tuple[int, int, int] | None


class DiskWatch:
    """Files are added before they are read, so that no change falls between the two."""

    def __init__(self) -> None:
        self._listings: dict[Project, frozenset[str]] = {}
        self._folders: dict[str, dict[str, Stamp]] = {}
        self._named_setup: dict[str, Stamp] = {}
        self._code: dict[str, Stamp] = {}

    def add_folder(self, folder: str) -> None:
        """Watches the settings and ignore files in it and above it."""
        for each in ancestors(folder):
            if each in self._folders:
                break
            self._folders[each] = _setup_in(each)

    def add_project(self, project: Project) -> None:
        if project in self._listings:
            return
        files = self._listings[project] = project.list_files()
        self.add_code(files)
        for folder in {os.path.dirname(path) for path in files}:
            self.add_folder(folder)
        for path in filter(None, (project.settings.file, project.settings.baseline)):
            self._named_setup.setdefault(path, _stamp(path))

    def add_code(self, paths: Iterable[str]) -> None:
        self._code |= {path: _stamp(path) for path in paths if path not in self._code}

    def is_rearranged(self) -> bool:
        """Whether settings or pins have changed, or files came or went, which a `Workspace` cannot follow."""
        return (
            any(_stamp(path) != stamp for path, stamp in self._named_setup.items())
            or any(_setup_in(folder) != setup for folder, setup in self._folders.items())
            or any(project.has_new_pins() for project in self._listings)
            or any(project.list_files() != files for project, files in self._listings.items())
            or any(
                project.files_left_out is not None and project.files_left_out != project.list_files_left_out()
                for project in self._listings
            )
        )

    def take_modified(self) -> list[str]:
        """The code that has changed since the last call."""
        now = {path: _stamp(path) for path in self._code}
        modified = [path for path, stamp in now.items() if stamp != self._code[path]]
        self._code = now
        return modified


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def _setup_in(folder: str) -> dict[str, Stamp]:
    return {name: _stamp(os.path.join(folder, name)) for name in _names_in(folder) if name in _SETTINGS_FILES}


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except (OSError, ValueError):
        return []
