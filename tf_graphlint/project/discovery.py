"""Finding the Python files and notebooks under a folder."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

from tf_graphlint.project.find_root import ancestors, git_folder, is_inside, is_repository
from tf_graphlint.project.globs import Globs
from tf_graphlint.project.settings import Settings
from tf_graphlint.source import SourceError
from tf_graphlint.source.encoding import decode_settings
from tf_graphlint.source.file import read_bytes

SUFFIXES = (".py", ".ipynb")
DEFAULT_EXCLUDES = frozenset(
    (
        *(".bzr", ".direnv", ".eggs", ".hg", ".ipynb_checkpoints", ".mypy_cache", ".nox", ".pants.d"),
        *(".pyenv", ".pytest_cache", ".pytype", ".ruff_cache", ".svn", ".tox", ".venv", ".vscode"),
        *("__MACOSX", "__pycache__", "__pypackages__", "_build", "buck-out", "dist", "node_modules"),
        *("site-packages", "venv"),
    )
)
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


def walk(
    top: str,
    settings_for: Callable[[str], Settings],
    enter: Callable[[str], bool] = lambda folder: True,
    on_error: Callable[[str, OSError], None] = lambda folder, error: None,
) -> Iterator[str]:
    """Absolute paths. Links to folders are not followed, so the walk ends."""
    sparing_top = cache(lambda settings: _sparing(settings, top))
    pending = [(top, _inherited_ignores(top))]
    while pending:
        folder, ignores = pending.pop()
        try:
            with os.scandir(folder) as listing:
                entries = {entry.name: entry for entry in listing}
        except OSError as error:
            on_error(folder, error)
            continue
        if folder != top and any(mark in entries for mark in _ENVIRONMENT_MARKS):
            continue
        settings = sparing_top(settings_for(folder))
        ignores = [*([] if ".git" in entries else ignores), *_ignores_in(folder, entries.__contains__)]
        for name, entry in entries.items():
            is_folder = entry.is_dir(follow_symlinks=False)
            # `.#x.py` is Emacs's lock, and `._x.py` holds macOS's attributes.
            is_code = name.endswith(SUFFIXES) and not name.startswith((".#", "._"))
            if (
                name == ".git"
                or not (is_folder or is_code)
                or _matches_excludes(entry.path, is_folder, settings)
            ):
                continue
            if settings.respect_gitignore and _is_ignored(entry.path, is_folder, ignores):
                continue
            if not is_folder:
                yield entry.path
            elif enter(entry.path):
                pending.append((entry.path, ignores))


def is_excluded(path: str, root: str, settings: Settings) -> bool:
    """Whether the exclude settings cover a path, or a folder between it and the project's root."""
    if settings.file and is_inside(root, os.path.dirname(settings.file)):
        root = os.path.dirname(settings.file)
    below_root = [part for part in ancestors(path) if part != root and is_inside(part, root)]
    return any(_matches_excludes(part, os.path.isdir(part), settings) for part in below_root)


def _sparing(settings: Settings, folder: str) -> Settings:
    exclude = settings.exclude and settings.exclude.sparing(folder)
    extended = tuple(globs.sparing(folder) for globs in settings.extend_exclude)
    return replace(settings, exclude=exclude, extend_exclude=extended)


def _matches_excludes(path: str, is_folder: bool, settings: Settings) -> bool:
    if settings.exclude is None and os.path.basename(path) in DEFAULT_EXCLUDES:
        return True
    excludes = (settings.exclude, *settings.extend_exclude)
    return any(globs.verdict(path, is_folder=is_folder) for globs in excludes if globs)


def _is_ignored(path: str, is_folder: bool, ignores: list[Globs]) -> bool:
    for globs in reversed(ignores):
        if (verdict := globs.verdict(path, is_folder=is_folder)) is not None:
            return verdict
    return False


def _inherited_ignores(top: str) -> list[Globs]:
    """The ignore files above a folder, within its repository."""
    above = []
    for folder in ancestors(top):
        above.append(folder)
        if is_repository(folder):
            return [globs.sparing(top) for parent in reversed(above[1:]) for globs in _ignores_in(parent)]
    return []


def _ignores_in(folder: str, has_entry: Callable[[str], bool] = lambda name: True) -> list[Globs]:
    ignores = []
    for name in filter(has_entry, (".git", ".gitignore", ".ignore")):
        path = (git_folder(folder), "info", "exclude") if name == ".git" else (folder, name)
        try:
            lines = decode_settings(read_bytes(os.path.join(*path))).splitlines()
        except SourceError:
            continue
        if patterns := tuple(line for line in lines if line.strip() and not line.startswith("#")):
            ignores.append(Globs(folder, patterns))
    return ignores
