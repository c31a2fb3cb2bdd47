"""Import statements to the project's files."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from functools import cache

from tf_graphlint.project.layout import above_top_package, is_package

# An installed package beats a plain folder of its name, and repositories of examples have many such.
_INSTALLED = sys.stdlib_module_names | {
    *("PIL", "absl", "cv2", "jax", "keras", "matplotlib", "numpy", "pandas", "scipy", "skimage", "sklearn"),
    *("tensorflow", "tensorflow_addons", "tensorflow_probability", "tf_keras", "torch"),
}


class Resolver:
    """Remembers the folders as it first saw them."""

    def __init__(self, source_roots: Sequence[str]) -> None:
        self._source_roots = source_roots
        self._names_in = cache(_names_in)
        self._search_path = cache(self._compute_search_path)
        self._resolve_from = cache(self._compute_resolution)
        self._folder_of = cache(os.path.dirname)
        self.submodule = cache(self._compute_submodule)
        self.is_folder = cache(os.path.isdir)

    def __reduce__(self) -> tuple[type[Resolver], tuple[Sequence[str]]]:
        return Resolver, (self._source_roots,)

    def resolve(self, importer: str, name: str, level: int) -> str | None:
        found = self._resolve_from(self._folder_of(importer), name, level)
        # A script named keras.py that imports keras means the library.
        return None if found == importer and not level and name in _INSTALLED else found

    def _compute_submodule(self, package: str, name: str) -> str | None:
        if os.path.basename(package) == "__init__.py":
            package = os.path.dirname(package)
        return self._child(package, name)

    def _compute_resolution(self, folder: str, name: str, level: int) -> str | None:
        parts = name.split(".") if name else []
        if level:
            for _ in range(level - 1):
                folder = os.path.dirname(folder)
            return self._descend(self._package_at(folder), parts)
        if not parts or parts[0] in sys.builtin_module_names:
            return None
        tops = [top for base in self._search_path(folder) if (top := self._child(base, parts[0]))]
        if regular := next((top for top in tops if top.endswith(".py")), None):
            return self._descend(regular, parts[1:])
        if parts[0] in _INSTALLED:
            return None
        return next(filter(None, (self._descend(top, parts[1:]) for top in tops)), None)

    def _compute_search_path(self, folder: str) -> list[str]:
        scripts = [] if is_package(folder) else [folder]
        return list(dict.fromkeys([*scripts, above_top_package(folder), *self._source_roots]))

    def _descend(self, module: str, parts: Sequence[str]) -> str | None:
        for part in parts:
            child = self.submodule(module, part)
            if child is None:
                return None
            module = child
        return module

    def _child(self, folder: str, name: str) -> str | None:
        names = self._names_in(folder)
        if name not in names and f"{name}.py" not in names:
            return None
        path = os.path.join(folder, name)
        if name in names and "__init__.py" in self._names_in(path):
            return self._package_at(path)
        if f"{name}.py" in names:
            return f"{path}.py"
        return path if self._names_in(path) else None

    def _package_at(self, folder: str) -> str:
        return os.path.join(folder, "__init__.py") if "__init__.py" in self._names_in(folder) else folder


def _names_in(folder: str) -> frozenset[str]:
    """A listing, unlike `exists`, keeps names case-sensitive on every system, as Python's imports are."""
    try:
        return frozenset(os.listdir(folder))
    except OSError:
        return frozenset()
