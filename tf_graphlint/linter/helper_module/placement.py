"""Which folder holds a file's helpers, and an import that finds them however the file is loaded."""

from __future__ import annotations

import ast
import keyword
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum, auto
from typing import NamedTuple

from tf_graphlint.analysis import syntax
from tf_graphlint.project import Workspace
from tf_graphlint.project.find_root import above_top_package, ancestors, is_inside, is_package, module_name
from tf_graphlint.project.import_scan import scan_imports
from tf_graphlint.source import SourceFile

_LOADS_BY_PATH = re.compile(r"spec_from_file_location|SourceFileLoader|load_source|run_path|exec\(|%run")
_BUILD_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_BAZEL_FILES = ("BUILD", "BUILD.bazel")


class Spelling(Enum):
    BARE = auto()
    QUALIFIED = auto()
    """By the name of its package, which may be relative."""
    EITHER = auto()
    """`__package__` tells whether the file was loaded as a part of a package."""


class Placement(NamedTuple):
    folder: str
    spelling: Spelling
    package: str = ""
    """What stands before the module's name in a qualified import, such as `..` or `models.`."""


def placement_of(workspace: Workspace, source: SourceFile) -> Placement | None:
    """None for a file that has to stand alone."""
    users = workspace.possible_users([source.path]) - {source.path}
    texts = {user: workspace.text_to_search(user) for user in users}
    if _stands_alone(workspace, source, texts.values()):
        return None
    return _Layout(workspace, source, texts).placement()


def _stands_alone(workspace: Workspace, source: SourceFile, users: Iterable[str]) -> bool:
    """Whether a new file beside it would not be found, or not be shipped."""
    folder, name = os.path.split(source.path)
    if source.is_notebook or os.path.islink(source.path) or "# /// script" in source.text:
        return True
    if any(name in text and _LOADS_BY_PATH.search(text) for text in users):
        return True
    if any(os.path.isfile(os.path.join(folder, each)) for each in _BAZEL_FILES):
        return True
    stem = re.escape(module_name(source.path)).replace("_", "[-_]")
    lists_it = re.compile(rf"""py[-_]modules\b(?s:.*)\b{stem}\b|\bname\s*=\s*["']?{stem}["'\n]""")
    root = workspace.project_of(source.path).root
    builds = (workspace.text_to_search(str(root / each)) for each in _BUILD_FILES)
    return not is_package(folder) and any(map(lists_it.search, builds))


class _Layout:
    """A file's own imports prove what it can import. Those of its users only suggest how it is loaded."""

    def __init__(self, workspace: Workspace, source: SourceFile, users: Mapping[str, str]) -> None:
        self._workspace = workspace
        self._source = source
        self._folder = os.path.dirname(source.path)
        self._project = workspace.project_of(source.path)
        own = list(_leading_imports(source.tree))
        self._own_names = {name for name, level in own if not level}
        self._own_level = max((level for _, level in own), default=0)
        if os.path.basename(source.path) == "__init__.py":
            self._own_level = max(self._own_level, 1)
        self._users_of: defaultdict[str, set[str]] = defaultdict(set)
        for user, text in users.items():
            for found in scan_imports(text):
                if not found.level:
                    self._users_of[found.module.partition(".")[0]].add(user)
        self._packages = list(_importable_folders(self._folder))
        """The folders that may be packages around the file, from the innermost."""

    def placement(self) -> Placement:
        if qualified := self._by_own_package():
            return qualified
        is_bare = self._starts_an_import(self._source.path)
        runs_alone = not self._own_level and (is_bare or _is_script(self._source))
        if not runs_alone and (top := self._top_package()):
            return Placement(top, Spelling.QUALIFIED, "." * (self._packages.index(top) + 1))
        if self._own_level:
            return Placement(self._folder, Spelling.QUALIFIED, ".")
        return Placement(self._folder, Spelling.BARE if self._is_on_path(is_bare) else Spelling.EITHER)

    def _by_own_package(self) -> Placement | None:
        """For a file that imports a package around it by an absolute name."""
        for package in self._packages:
            base, name = os.path.split(package)
            is_shadowed = any(os.path.exists(os.path.join(self._folder, name + end)) for end in ("", ".py"))
            if name in self._own_names and not is_shadowed and self._resolved(name) == package:
                # Several distributions may share a namespace package.
                regular = self._regular_top()
                top = regular if regular and is_inside(regular, package) else package
                return Placement(
                    top, Spelling.QUALIFIED, os.path.relpath(top, base).replace(os.sep, ".") + "."
                )
        return None

    def _top_package(self) -> str | None:
        """The innermost that any import starts at, since a relative import cannot climb past that."""
        regular = self._regular_top()
        return next((p for p in self._packages if p == regular or self._starts_an_import(p)), None)

    def _starts_an_import(self, place: str) -> bool:
        """Whether the first name of a user's import may mean this file or folder."""
        name = module_name(place)
        found = {self._resolved(name, user) for user in self._users_of[name]}
        is_own = is_inside(os.path.dirname(place), str(self._project.root))
        return place in found or (None in found and is_own and name not in sys.stdlib_module_names)

    def _regular_top(self) -> str | None:
        """An `__init__.py` at the top of a project is most often a stray one."""
        base = above_top_package(self._folder)
        if not is_inside(base, str(self._project.root)):
            return None
        return next((package for package in self._packages if os.path.dirname(package) == base), None)

    def _is_on_path(self, is_imported_bare: bool) -> bool:
        """Whether the file's folder is on `sys.path` whenever the file is loaded."""
        if not self._packages:
            return True
        if self._top_package():
            return False
        project = self._project
        roots = [os.getcwd()] if project.loose else [str(project.root), str(project.root / "src")]
        neighbours = filter(None, map(self._resolved, self._own_names))
        return (
            is_imported_bare
            or self._folder in (*roots, *(project.settings.src or ()))
            or any(os.path.dirname(found) == self._folder for found in neighbours)
        )

    def _resolved(self, name: str, importer: str | None = None) -> str | None:
        """A module's file, or a package's folder."""
        importer = importer or self._source.path
        found = self._workspace.project_of(importer).resolve_import(importer, name)
        return found and found.removesuffix(f"{os.sep}__init__.py")


def _importable_folders(folder: str) -> Iterator[str]:
    for ancestor in ancestors(folder):
        name = os.path.basename(ancestor)
        if not name.isidentifier() or keyword.iskeyword(name):
            return
        yield ancestor


def _leading_imports(tree: ast.Module) -> Iterator[tuple[str, int]]:
    """The first name and the level of each import that always runs before any function is defined."""
    for statement in tree.body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            return
        if isinstance(statement, ast.Import):
            yield from ((alias.name.partition(".")[0], 0) for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            yield (statement.module or "").partition(".")[0], statement.level


def _is_script(source: SourceFile) -> bool:
    """Whether running the file by its path does anything."""
    if source.text.startswith("#!") or "__main__" in source.text or module_name(source.path) == "__main__":
        return True
    return any(
        isinstance(statement, ast.For | ast.While | ast.With)
        or (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call))
        for statement in syntax.own_statements(source.tree.body)
    )
