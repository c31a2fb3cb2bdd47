"""Where a project begins, and where a file's top package does."""

from __future__ import annotations

import os
from collections.abc import Iterator

from tf_graphlint.project.settings_file import OWN_FILES, PYPROJECT
from tf_graphlint.source import SourceError
from tf_graphlint.source.file import read_bytes

# A package may hold folders without an `__init__.py`, but seldom more than this in a row.
_NAMESPACE_DEPTH = 2


def ancestors(folder: str) -> Iterator[str]:
    """The folder itself, then each one above it."""
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def is_inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))


def is_package(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, "__init__.py"))


def is_test(path: str) -> bool:
    name = os.path.basename(path)
    return name.startswith("test_") or name.endswith("_test.py")


def module_name(path: str) -> str:
    """The last part of the name under which a file is imported."""
    folder, name = os.path.split(os.path.splitext(path)[0])
    return os.path.basename(folder) if name == "__init__" else name


def above_top_package(folder: str) -> str:
    """The folder itself, if it lies in no package."""
    base, gap = folder, 0
    for ancestor in ancestors(folder):
        if is_package(ancestor):
            base, gap = os.path.dirname(ancestor), 0
        elif (gap := gap + 1) > _NAMESPACE_DEPTH or is_repository(ancestor):
            break
    return base


def is_repository(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, ".git"))


def is_submodule(folder: str) -> bool:
    """Its `.git` is a file, as that of a second working tree is too."""
    linked = _path_in(folder, ".git")
    return linked is not None and _path_in(linked, "commondir") is None


def git_folder(repository: str) -> str:
    """Where git keeps what all the working trees of a repository share."""
    linked = _path_in(repository, ".git") or os.path.join(repository, ".git")
    return _path_in(linked, "commondir") or linked


def _path_in(folder: str, name: str) -> str | None:
    """The path that one of git's files of one line holds."""
    try:
        line = read_bytes(os.path.join(folder, name)).removeprefix(b"gitdir:").strip()
    except SourceError:
        return None
    return None if b"\0" in line else os.path.join(folder, os.fsdecode(line))


def enclosing_root(root: str) -> str | None:
    """The project that this one is a part of. A home folder under version control is none."""
    if is_repository(root) and not is_submodule(root):
        return None
    outer = marked_root(os.path.dirname(root))
    return None if outer in (root, os.path.expanduser("~")) else outer


def is_marked(folder: str) -> bool:
    has_settings = any(os.path.isfile(os.path.join(folder, name)) for name in (*OWN_FILES, PYPROJECT))
    return has_settings or is_repository(folder)


def marked_root(folder: str) -> str | None:
    """The nearest folder with settings or a `pyproject.toml`, else the repository's."""
    return next(filter(is_marked, ancestors(folder)), None)
