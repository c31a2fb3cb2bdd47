"""Read a project's modules without running them, and follow names across their imports."""

from __future__ import annotations

import ast
import importlib.util
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Callable, NamedTuple

from .errors import is_library
from .names import names_in
from .protocol import CannotRun
from .slicing import Slicer, Step


class Symbol(NamedTuple):
    path: str
    name: str
    """`*` stands for the module itself, and so for any of its names."""


ENVIRONMENT = Symbol("", "os.environ")
TENSORFLOW = Symbol("", "tensorflow")
_LONGEST_IMPORT_CHAIN = 10


class ParsedModule:
    def __init__(self, name: str, path: str, text: str) -> None:
        self.path = path
        self.tree = ast.parse(text, path)
        self.slicer = Slicer(self.tree.body)
        self._package = name if os.path.basename(path) == "__init__.py" else name.rpartition(".")[0]
        self.imports: dict[str, list[str]] = {}
        """The dotted names behind each imported name, and the modules behind `*`."""
        for node in ast.walk(self.tree):
            for bound, dotted, _ in self.imported_by(node):
                self.imports.setdefault(bound, []).append(dotted)

    def imported_by(self, node: ast.AST) -> Iterator[tuple[str, str, str]]:
        """Each name that a statement binds, what it stands for, and the longest name that it imports."""
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                yield alias.asname or top, alias.name if alias.asname else top, alias.name
        elif isinstance(node, ast.ImportFrom):
            try:
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), self._package)
            except ImportError:
                return
            for alias in node.names:
                dotted = base if alias.name == "*" else f"{base}.{alias.name}"
                yield alias.asname or alias.name, dotted, dotted


class Symbols:
    """The target's module, and all of the project's modules that it imports, directly or not."""

    def __init__(self, name: str, path: str, folders: Sequence[str], read: Callable[[str], str]) -> None:
        self._folders = folders
        self._read = read
        self.target = ParsedModule(name, path, read(path))
        self._by_name: dict[str, ParsedModule | None] = {name: self.target}
        self.modules = {path: self.target}
        self.imported_at: dict[str, tuple[ParsedModule, Step]] = {}
        """The top-level statement that first imports each file."""
        pending = [self.target]
        for module in pending:
            steps = {step.node: step for step in module.slicer.steps}
            for node in ast.walk(module.tree):
                for other in (m for *_, dotted in module.imported_by(node) for m in self._along(dotted)):
                    if other.path not in self.modules:
                        self.modules[other.path] = other
                        pending.append(other)
                        if node in steps:
                            self.imported_at[other.path] = module, steps[node]

    def resolve(self, module: ParsedModule, parts: Sequence[str]) -> Iterator[tuple[Symbol, int]]:
        """What a dotted name starts with, and how many of its parts are left over."""
        return self._resolve(module, tuple(parts), _LONGEST_IMPORT_CHAIN, {})

    def _resolve(
        self, module: ParsedModule, parts: tuple[str, ...], depth: int, tried: dict[tuple[str, ...], int]
    ) -> Iterator[tuple[Symbol, int]]:
        # Star imports lead to one module in many ways.
        key = (module.path, *parts)
        if tried.get(key, -1) >= depth:
            return
        tried[key] = depth
        name, *rest = parts
        binders = module.slicer.binders(name)
        dotted = [[*source.split("."), *rest] for source in module.imports.get(name, [])]
        if not binders and not dotted:
            dotted = [[*source.split("."), *parts] for source in module.imports.get("*", [])]
        if name not in module.imports or any(not isinstance(s.node, _IMPORTS) for s in binders):
            yield Symbol(module.path, name), len(rest)
        for full in dotted if depth else ():
            if full[0] in ("tensorflow", "keras", "tf_keras"):
                yield TENSORFLOW, len(rest)
            elif full[:2] in (["os", "environ"], ["os", "getenv"]):
                yield ENVIRONMENT, len(full) - 2
            for count in range(1, len(full) + 1):
                if owner := self._module(".".join(full[:count])):
                    if count == len(full):
                        yield Symbol(owner.path, "*"), 0
                    elif owner.slicer.binders(full[count]) or not self._module(".".join(full[: count + 1])):
                        yield from self._resolve(owner, tuple(full[count:]), depth - 1, tried)

    def read_by(self, module: ParsedModule, nodes: Sequence[ast.AST]) -> set[Symbol]:
        names = names_in(nodes)
        imported = {bound for node in _walk(nodes) for bound, *_ in module.imported_by(node)}
        free = names.reads | names.reads_later | imported
        inner = {node.value for node in _walk(nodes) if isinstance(node, ast.Attribute)}
        chains = (dotted_name(node) for node in _walk(nodes) if node not in inner)
        return {
            symbol
            for parts in chains
            if parts and parts[0] in free
            for symbol, _ in self.resolve(module, parts)
        }

    def binders(self, symbol: Symbol) -> Iterator[tuple[ParsedModule, Step]]:
        if module := self.modules.get(symbol.path):
            yield from ((module, step) for step in module.slicer.binders(symbol.name))

    def reach(self, symbols: Iterable[Symbol]) -> set[Symbol]:
        """Those, and all that their values are made from."""
        found = set(symbols)
        pending = list(found)
        for symbol in pending:
            for module, step in self.binders(symbol):
                new = self.read_by(module, step.own_nodes) - found
                found |= new
                pending += new
        return found

    def _along(self, dotted: str) -> Iterator[ParsedModule]:
        parts = dotted.split(".")
        return filter(None, (self._module(".".join(parts[: count + 1])) for count in range(len(parts))))

    def _module(self, name: str) -> ParsedModule | None:
        if name not in self._by_name:
            self._by_name[name] = None
            stems = (os.path.join(folder, *name.split(".")) for folder in self._folders)
            paths = (path for stem in stems for path in (os.path.join(stem, "__init__.py"), f"{stem}.py"))
            if (path := next(filter(os.path.isfile, paths), None)) and not is_library(path):
                try:
                    self._by_name[name] = self.modules.get(path) or ParsedModule(name, path, self._read(path))
                except (CannotRun, SyntaxError, ValueError):  # Loading reports it, if it is needed.
                    return None
        return self._by_name[name]


_LONGEST_IMPORT_CHAIN = 10
_IMPORTS = (ast.Import, ast.ImportFrom)


def dotted_name(node: ast.AST) -> list[str]:
    """The parts of `a.b.c`. Nothing for any other expression."""
    if isinstance(node, ast.Attribute):
        return [*owner, node.attr] if (owner := dotted_name(node.value)) else []
    return [node.id] if isinstance(node, ast.Name) else []


def _walk(nodes: Sequence[ast.AST]) -> Iterator[ast.AST]:
    return (inner for node in nodes for inner in ast.walk(node))
