"""One project: its settings, its files and how they import each other."""

from __future__ import annotations

import os
from collections.abc import Collection, Set
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from tf_graphlint.project import applications
from tf_graphlint.project.discovery import walk
from tf_graphlint.project.evidence.finder import TargetFinder
from tf_graphlint.project.find_root import ancestors, is_inside, is_marked, is_package
from tf_graphlint.project.import_graph import ImportGraph
from tf_graphlint.project.import_scan import Import, Scan, scan
from tf_graphlint.project.name_uses import NameUses, name_uses
from tf_graphlint.project.resolution import Resolver
from tf_graphlint.project.settings import Settings
from tf_graphlint.project.source_store import SourceStore
from tf_graphlint.project.target import Target
from tf_graphlint.source import SourceError, SourceFile
from tf_graphlint.source.file import is_notebook


class Project:
    """All paths are absolute. A project is `loose` when no settings file or repository marks its root."""

    def __init__(
        self,
        root: Path | str,
        settings: Settings | None = None,
        *,
        loose: bool = False,
        sources: SourceStore | None = None,
        outer: Project | None = None,
        checked_roots: Collection[str] = (),
    ) -> None:
        """`outer` is the project that this one lies in, and `checked_roots` has those of the whole run."""
        self.outer = outer
        self._top: Project = outer._top if outer else self
        self._checked_roots = checked_roots
        self.root = Path(os.path.abspath(root))
        self.settings = settings or Settings()
        self.analysis_settings = self.settings.for_analysis()
        self.loose = loose
        self._sources = sources or SourceStore()
        default_roots = (str(self.root), str(self.root / "src"))
        own_roots = default_roots if self.settings.src is None else self.settings.src
        self._source_roots: tuple[str, ...] = (*own_roots, *(outer._source_roots if outer else ()))
        self._resolver = Resolver(str(self.root), self._source_roots, self._neighbours)
        self._imports = ImportGraph(self._resolver, self._scan, self.identity)
        self.files_left_out: frozenset[str] | None = None
        """The excluded and ignored files. They are listed only once a fix has to be rated."""
        self._earlier_scans: dict[str, Any] | None = None
        self._habits = self._fresh_habits()
        top = None if loose else str(self._top.root)
        self._finder = TargetFinder(str(self.root), top, self._own_files, self._sources)

    def source(self, path: str) -> SourceFile:
        """Raises `SourceError`."""
        return self._sources.get(path)

    def digest(self, path: str) -> str:
        return self._sources.digest(path)

    def identity(self, path: str) -> str:
        return self._sources.identities.of(path)

    def names_of(self, path: str) -> set[str]:
        """The paths under which the index has this file."""
        return self._imports.names_of({self.identity(path)})

    def share_memory(self, processes: int) -> None:
        self._sources.share_memory(processes)

    def overlay(self, source: SourceFile) -> None:
        """Read this in place of the file at its path, which need not exist."""
        self._sources.overlay(source)
        self.reindex(source.path)

    def reuse_scans(self, table: dict[str, Any] | None) -> None:
        """Index files by way of this table, and add to it. It may have been through JSON."""
        self._earlier_scans = table

    def reuse_evidence(self, table: dict[str, Any] | None) -> None:
        """Likewise for what files show about the version."""
        self._finder.earlier = table

    def has_new_pins(self) -> bool:
        """Whether the pins or the environment that were read have changed on the disk."""
        return self._finder.is_outdated()

    def reindex(self, path: str) -> None:
        self._habits = self._fresh_habits()
        self._finder.forget(path)
        self._imports.refresh(path)

    def forget_imports(self) -> None:
        self._habits = self._fresh_habits()
        self._finder.forget()
        self._imports = ImportGraph(self._resolver, self._scan, self.identity)

    def forget_folders(self) -> None:
        self._resolver = Resolver(str(self.root), self._source_roots, self._neighbours)
        self.forget_imports()

    def resolve_import(self, importer: str, name: str, level: int = 0) -> str | None:
        """The module's `x.py` or `x/__init__.py`, or the folder of a namespace package."""
        return self._imports.resolve(importer, name, level)

    def submodule(self, package_path: str, name: str) -> str | None:
        return self._resolver.submodule(package_path, name)

    def is_folder(self, path: str) -> bool:
        return self._resolver.is_folder(path)

    def roots_reaching(self, paths: Collection[str], others: Set[str] = frozenset()) -> list[str]:
        """Whose units can have findings in these files: they and their users, if they use TensorFlow.

        `others` has the identities of more such files, which may lie in any project.
        """
        # Only a notebook can run a notebook, so a run on notebooks alone needs no index of the rest.
        has_modules = not all(map(is_notebook, (*paths, *others)))
        indexed = {*paths, *(self._files if has_modules else filter(is_notebook, self._files))}
        self._imports.add(indexed)
        # An excluded file may link two others, but is a root only when it is named.
        candidates = self._imports.using({*paths, *self._imports.names_of(others)}, self._name_uses) & indexed
        return sorted(filter(self._imports.uses_tensorflow, candidates))

    def possible_users(self, paths: Collection[str]) -> set[str]:
        """The files that may load one of these in any way, among the excluded and ignored ones too."""
        if self.files_left_out is None:
            self.files_left_out = self.list_files_left_out()
        self._imports.add(self._files | self.files_left_out)
        return self._imports.possible_users(paths)

    def reached_from(self, roots: Collection[str]) -> set[str]:
        """These files, and all that they import, directly or not."""
        self._imports.add(roots)
        return self._imports.reached_from(roots)

    def is_tensorflow_code(self, path: str) -> bool:
        return self._imports.is_tensorflow_code(path)

    def switch_setters(self, path: str) -> list[str]:
        return self._imports.switch_setters(path)

    def may_select(self, code: str, name: str) -> bool:
        """Whether a selector names this rule. Whether another one then ignores it is not asked."""
        choices = self.settings.rule_choices
        selectors = (each for choice in choices for each in (*(choice.select or ()), *choice.extend_select))
        return any(
            each == name or each.upper() == "ALL" or code.startswith(each.upper()) for each in selectors
        )

    def takes_unsafe_fixes(self) -> bool:
        return self.settings.unsafe_fixes

    def is_application(self, path: str) -> bool:
        """Whether the project trains models itself, and does not offer this file to others."""
        return self._habits.is_application(os.path.dirname(path))

    def tracing_of(self, layer: str) -> applications.Tracing:
        """How an application runs a class of this name, by its text, where the calls are not followed."""
        return self._habits.tracing_of(layer)

    def trains_only_by_hand(self) -> bool:
        return self._habits.trains_only_by_hand

    def _fresh_habits(self) -> applications.Habits:
        return applications.Habits(str(self._top.root), self._own_files, self._sources.text_for_index)

    def target(self, path: str) -> Target:
        if self.settings.target_tensorflow:
            given = Target(self.settings.target_tensorflow, self.settings.target_reason)
            target = self._finder.with_variables(given, path)
        else:
            target = self._finder.target(path)
        return replace(target, keras=self.settings.target_keras)

    def _scan(self, path: str) -> Scan:
        table = self._earlier_scans
        if table is None:
            return scan(self._sources.text_for_index(path))
        digest, earlier = table.get(path, ("", None))
        if digest != self.digest(path):
            fresh = scan(self._sources.text_for_index(path))
            table[path] = (self.digest(path), fresh)
            return fresh
        imports, *marks = earlier
        return Scan(
            [Import(module, level, tuple(names), firm) for module, level, names, firm in imports], *marks
        )

    def _name_uses(self, path: str) -> NameUses:
        try:
            return name_uses(self.source(path).tree)
        except SourceError:
            return NameUses()

    def _own_files(self) -> frozenset[str]:
        return self._files

    @cached_property
    def _files(self) -> frozenset[str]:
        return self.list_files()

    def _neighbours(self) -> list[str]:
        return sorted({*self._top._inner_roots, *self._checked_roots} - {str(self.root)})

    @cached_property
    def _inner_roots(self) -> list[str]:
        folders = {above for folder in set(map(os.path.dirname, self._files)) for above in ancestors(folder)}
        return [folder for folder in folders if is_inside(folder, str(self.root)) and is_marked(folder)]

    def list_files_left_out(self) -> frozenset[str]:
        """By the settings or by git. Environments and tools' folders hold none of the project's code."""
        return self._walk(Settings(respect_gitignore=False)) - self._files

    def list_files(self) -> frozenset[str]:
        """The project's files as they are on the disk now."""
        return self._walk(self.settings)

    def _walk(self, settings: Settings) -> frozenset[str]:
        root = str(self.root)

        def belongs(folder: str) -> bool:
            # A loose script may lie in a home folder, of which only the packages can import it.
            return not self.loose or os.path.dirname(folder) != root or is_package(folder)

        return frozenset(walk(root, lambda folder: settings, belongs))
