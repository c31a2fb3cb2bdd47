"""Import statements to the project's files."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from tf_graphlint.project.find_root import above_top_package, is_package, marked_root
from tf_graphlint.project.import_scan import BY_PATH

# An installed package beats a plain folder of its name, and repositories of examples have many such.
_INSTALLED = sys.stdlib_module_names | {
    *("PIL", "absl", "cv2", "jax", "keras", "matplotlib", "numpy", "pandas", "scipy", "skimage", "sklearn"),
    *("tensorflow", "tensorflow_addons", "tensorflow_probability", "tf_keras", "torch"),
}


class Resolver:
    """Remembers the folders as it first saw them."""

    def __init__(
        self, root: str, source_roots: Sequence[str], neighbours: Callable[[], Iterable[str]]
    ) -> None:
        """`neighbours` gives the folders of the other projects that may be installed beside this one."""
        self._root, self._source_roots, self._neighbours = root, source_roots, neighbours
        self._offered = cache(self._compute_offered)
        self._names_in = cache(_names_in)
        self._search_path = cache(self._compute_search_path)
        self._resolve_from = cache(self._compute_resolution)
        self._folder_of = cache(os.path.dirname)
        self.submodule = cache(self._compute_submodule)
        self.is_folder = cache(os.path.isdir)

    def __reduce__(self) -> tuple[type[Resolver], tuple[object, ...]]:
        return Resolver, (self._root, self._source_roots, self._neighbours)

    def resolve(self, importer: str, name: str, level: int, added: tuple[str, ...] = ()) -> str | None:
        """`added` has the folders that the importer puts on `sys.path`, relative to its own."""
        found = self._resolve_from(self._folder_of(importer), name, level, added)
        # A script named keras.py that imports keras means the library.
        return None if found == importer and not level and name in _INSTALLED else found

    def _compute_submodule(self, package: str, name: str) -> str | None:
        if os.path.basename(package) == "__init__.py":
            package = os.path.dirname(package)
        return self._child(package, name)

    def _compute_resolution(self, folder: str, name: str, level: int, added: tuple[str, ...]) -> str | None:
        if level == BY_PATH:
            return next(filter(os.path.isfile, self._placed(folder, name)), None)
        parts = name.split(".") if name else []
        if level:
            for _ in range(level - 1):
                folder = os.path.dirname(folder)
            return self._descend(self._package_at(folder), parts)
        if not parts or parts[0] in sys.builtin_module_names:
            return None
        tops = [top for base in self._search_path(folder, added) if (top := self._child(base, parts[0]))]
        if regular := next((top for top in tops if top.endswith(".py")), None):
            return self._descend(regular, parts[1:])
        if parts[0] in _INSTALLED:
            return None
        found = next(filter(None, (self._descend(top, parts[1:]) for top in tops)), None)
        # The folder of a project often has the name of the package within it.
        if found and (len(parts) > 1 or not self._offers_itself(found)):
            return found
        offered = {self._descend(top, parts[1:]) for top in self._offered().get(parts[0], ())}
        modules = [module for module in offered if module]
        files = [module for module in modules if module.endswith(".py")] or modules
        return files[0] if len(files) == 1 else found

    def _offers_itself(self, folder: str) -> bool:
        offered = self._offered().get(os.path.basename(folder), ())
        return any(top.startswith(os.path.join(folder, "")) for top in offered)

    def _compute_offered(self) -> dict[str, list[str]]:
        """By name: the neighbours themselves, and the modules and packages at their tops."""
        offered: dict[str, list[str]] = {}
        for neighbour in self._neighbours():
            offered.setdefault(os.path.basename(neighbour), []).append(self._package_at(neighbour))
            for base in (neighbour, os.path.join(neighbour, "src")):
                for name in {entry.removesuffix(".py") for entry in self._names_in(base)}:
                    if name.isidentifier() and (top := self._child(base, name)) and top.endswith(".py"):
                        offered.setdefault(name, []).append(top)
        return offered

    def _compute_search_path(self, folder: str, added: tuple[str, ...]) -> list[str]:
        scripts = [] if is_package(folder) else [folder]
        extra = [path for relative in added for path in self._placed(folder, relative)]
        # A file of another project finds the modules of that one first.
        home = marked_root(folder)
        foreign = [home, os.path.join(home, "src")] if home and home != self._root else []
        return list(
            dict.fromkeys([*scripts, *extra, above_top_package(folder), *foreign, *self._source_roots])
        )

    def _placed(self, folder: str, relative: str) -> list[str]:
        """A program is started either in its own folder or at the top of the project."""
        bases = [folder] if relative.startswith("..") else [folder, self._root]
        return [os.path.normpath(os.path.join(base, relative)) for base in bases]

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
