"""Telling that two paths are names of one file."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path


class Identities:
    """The real path of each file, as it first was. A project's files share few folders."""

    def __init__(self) -> None:
        self._files: dict[str, str] = {}
        self._folders: dict[str, str] = {}

    def of(self, path: str) -> str:
        if path not in self._files:
            folder, name = os.path.split(path)
            if folder not in self._folders:
                self._folders[folder] = real_path(folder)
            is_link = os.path.islink(path)
            self._files[path] = real_path(path) if is_link else os.path.join(self._folders[folder], name)
        return self._files[path]

    def forget(self, path: str) -> None:
        self._files.pop(path, None)
        self._folders.pop(os.path.dirname(path), None)

    def best_names(self, paths: Iterable[str]) -> dict[str, str]:
        """One of the paths for each file, by its identity. It goes through no link if it can."""
        names: dict[str, str] = {}
        for path in sorted(paths, key=lambda path: (self.of(path) != path, os.path.islink(path), path)):
            names.setdefault(self.of(path), path)
        return names


def real_path(path: str) -> str:
    try:
        return os.path.realpath(path)
    except ValueError:  # an editor may send a name that no file can have
        return path


def named_path(name: str) -> str:
    """Absolute, and spelled as the working folder is, where a link such as `$PWD` leads to or above it."""
    path, here = Path(os.path.abspath(name)), Path.cwd()
    for folder in () if path.is_relative_to(here) else (path, *path.parents):
        if here.is_relative_to(real := real_path(str(folder))):
            return str(real / path.relative_to(folder))
    return str(path)
