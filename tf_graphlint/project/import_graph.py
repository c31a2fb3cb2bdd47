"""Which of the project's files import which."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from functools import cache

from tf_graphlint.project.discovery import SUFFIXES
from tf_graphlint.project.find_root import module_name
from tf_graphlint.project.import_scan import Import, Scan
from tf_graphlint.project.name_uses import NameUses
from tf_graphlint.project.resolution import Resolver

_MENTIONS, _REQUIRES, _SWITCH = "mentions TensorFlow", "relies on TensorFlow", "may set a switch"
_LOADS_ANY = "may load any file"
_ONE_OF_SEVERAL = "may import TensorFlow or another framework"
_WHOLE = "*"
_MODULE = "<module>"
"""What `import package` takes: the object, and of its names only those that the file spells."""
_LIBRARIES = ("tensorflow", "keras", "tf_keras")
_OTHER_FRAMEWORKS = ("torch", "jax", "flax")


class ImportGraph:
    def __init__(
        self, resolver: Resolver, scan: Callable[[str], Scan], identity: Callable[[str], str]
    ) -> None:
        self._resolver = resolver
        self._scan = scan
        self._identity = identity
        # The paths through which each file is reached, by its identity.
        self._names: defaultdict[str, set[str]] = defaultdict(set)
        self._added_folders: dict[str, tuple[str, ...]] = {}
        self._imported: dict[str, set[str]] = {}
        self._importers: defaultdict[str, set[str]] = defaultdict(set)
        self._firm_importers: defaultdict[str, set[str]] = defaultdict(set)
        # For each module or folder: its importers, with the names that each takes of it.
        self._taken: defaultdict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
        # The files with an import that leads to no file, by each name in it.
        self._unresolved: defaultdict[str, set[str]] = defaultdict(set)
        # The files with each of the marks above.
        self._marked: defaultdict[str, set[str]] = defaultdict(set)
        self._reaching_marked: dict[str, set[str]] = {}

    def add(self, paths: Iterable[str]) -> None:
        """Index these files, and those that they import."""
        pending = list(paths)
        while pending:
            path = pending.pop()
            if path not in self._imported:
                pending += self._index(path)

    def names_of(self, identities: Set[str]) -> set[str]:
        """The indexed paths that lead to these files."""
        return {path for identity in identities for path in self._names.get(identity, ())}

    def resolve(self, importer: str, name: str, level: int) -> str | None:
        if not level and importer not in self._added_folders:
            self.add([importer])
        return self._resolver.resolve(importer, name, level, () if level else self._added_folders[importer])

    def refresh(self, path: str) -> None:
        for name in {path, *self._names.get(self._identity(path), ())}:
            self._refresh(name)

    def _refresh(self, path: str) -> None:
        if path not in self._imported:
            return
        for imported in self._imported.pop(path):
            self._importers[imported].discard(path)
            self._firm_importers[imported].discard(path)
        for importers in self._taken.values():
            importers.pop(path, None)
        for marked in (*self._marked.values(), *self._unresolved.values()):
            marked.discard(path)
        self.add([path])

    def reaching(self, paths: Iterable[str]) -> set[str]:
        """These files, and all that import one of them, directly or not."""
        given = set(paths)
        return _closure(given | self.names_of(set(map(self._identity, given))), self._importers)

    def using(self, paths: Iterable[str], names_in: Callable[[str], NameUses]) -> set[str]:
        """Like `reaching`, but a package that only hands a name on leads to those alone that take that name.

        A unit runs only the statements of a package that bind the names it uses.
        """
        given = set(paths)
        given |= self.names_of(set(map(self._identity, given)))
        reaching = _closure(given, self._importers)
        if reaching == given:
            return given
        names_in = cache(names_in)
        offered: defaultdict[str, set[str]] = defaultdict(set)
        pending = {path: {_WHOLE} for path in given}
        while pending:
            module, names = pending.popitem()
            if _WHOLE in offered[module] or names <= offered[module]:
                continue
            offered[module] |= names
            for other, handed_on in self._handed_on(module, names, names_in, reaching):
                pending.setdefault(other, set()).update(handed_on)
        return {path for path, names in offered.items() if _WHOLE in names}

    def _handed_on(
        self,
        module: str,
        names: set[str],
        names_in: Callable[[str], NameUses],
        candidates: set[str],
    ) -> Iterator[tuple[str, set[str]]]:
        """The modules in which these names can be reached next, each with its own names for them."""
        place = os.path.dirname(module) if _is_package(module) else module
        if (folder := os.path.dirname(place)) != place:
            for parent in (folder, os.path.join(folder, "__init__.py")):
                yield parent, {module_name(module)}
        # Whoever loads it runs its switches, whichever names they take.
        if _WHOLE in names and module in self._marked[_SWITCH]:
            yield from ((path, {_WHOLE}) for path in _closure([module], self._firm_importers))
        for importer, taken in self._taken.get(module, {}).items():
            if importer not in candidates:
                continue
            for name in taken if _WHOLE in names else (names | {_WHOLE, _MODULE}).intersection(taken):
                if (
                    name == _MODULE
                    and _WHOLE not in names
                    and names.isdisjoint(names_in(importer).attributes)
                ):
                    continue
                aliases = names_in(importer).re_exports.get(name) if _is_package(importer) else None
                yield importer, aliases or {_WHOLE}

    def reached_from(self, paths: Iterable[str]) -> set[str]:
        return _closure(paths, self._imported)

    def possible_users(self, paths: Iterable[str]) -> set[str]:
        """Like `reaching`, but an import that leads nowhere may mean any module of its name."""
        users: set[str] = set()
        fresh = set(paths)
        while fresh:
            users |= (reaching := self.reaching(fresh) - users)
            fresh = {
                user for path in reaching for user in self._unresolved.get(module_name(path), ())
            } - users
        return users | self._marked[_LOADS_ANY]

    def uses_tensorflow(self, path: str) -> bool:
        return self.is_tensorflow_code(path) or path in self._marked[_MENTIONS]

    def is_tensorflow_code(self, path: str) -> bool:
        """Whether it, or a file that it imports, relies on TensorFlow."""
        self.add([path])
        if _REQUIRES not in self._reaching_marked:
            self._reaching_marked[_REQUIRES] = _closure(self._marked[_REQUIRES], self._firm_importers)
        requiring = self._reaching_marked[_REQUIRES]
        near = {path, *self._imported[path]}
        if not near.isdisjoint(requiring):
            return True
        # In a package for several frameworks, nearly every module imports one that may load TensorFlow.
        is_script = self._resolver.resolve(path, "__init__", 1) is None
        return not self._marked[_ONE_OF_SEVERAL].isdisjoint(near if is_script else [path])

    def switch_setters(self, path: str) -> list[str]:
        """The files that may set a process-wide switch, among those that importing this one always loads."""
        self.add([path])
        for setter in self._marked[_SWITCH]:
            if setter not in self._reaching_marked:
                self._reaching_marked[setter] = _closure([setter], self._firm_importers)
        return sorted(setter for setter in self._marked[_SWITCH] if path in self._reaching_marked[setter])

    def _index(self, path: str) -> set[str]:
        self._reaching_marked.clear()
        imports, mentions_tensorflow, may_set_switch, may_load_any, added_folders = self._scan(path)
        self._names[self._identity(path)].add(path)
        self._added_folders[path] = tuple(added_folders)
        if mentions_tensorflow:
            self._marked[_MENTIONS].add(path)
        if mark_of_use := _use_of_tensorflow(imports):
            self._marked[mark_of_use].add(path)
        if may_set_switch:
            self._marked[_SWITCH].add(path)
        if may_load_any:
            self._marked[_LOADS_ANY].add(path)
        self._imported[path] = set()
        for found in imports:
            files = self._files_of(path, found)
            for name in () if files else (found.module.rpartition(".")[2], *found.names):
                self._unresolved[name].add(path)
            for imported in files:
                self._imported[path].add(imported)
                self._importers[imported].add(path)
                if found.unconditional:
                    self._firm_importers[imported].add(path)
        return self._imported[path]

    def _files_of(self, importer: str, found: Import) -> list[str]:
        module = self.resolve(importer, found.module, found.level)
        if module is None:
            return []
        taken = self._taken[module]
        taken[importer] = (*taken.get(importer, ()), *(found.names or [_MODULE]))
        submodules = [self._resolver.submodule(module, name) for name in found.names]
        return [file for file in (module, *submodules) if file and file.endswith(SUFFIXES)]


def _is_package(path: str) -> bool:
    return os.path.basename(path) == "__init__.py"


def _closure(paths: Iterable[str], edges: Mapping[str, set[str]]) -> set[str]:
    reached = set(paths)
    pending = list(reached)
    while pending:
        fresh = edges.get(pending.pop(), set()) - reached
        reached |= fresh
        pending += fresh
    return reached


def _use_of_tensorflow(imports: list[Import]) -> str | None:
    """An import counts wherever it stands. But a file for several frameworks says little of its users."""
    ours = [
        found
        for found in imports
        if (not found.level and found.module.startswith(_LIBRARIES)) or "tf" in found.names
    ]
    if not ours:
        return None
    has_others = any(found.module.partition(".")[0] in _OTHER_FRAMEWORKS for found in imports)
    return _ONE_OF_SEVERAL if has_others and not any(found.unconditional for found in ours) else _REQUIRES
