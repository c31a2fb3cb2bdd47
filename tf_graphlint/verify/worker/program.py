"""Import a project's modules so that each runs only the statements behind the names asked of it."""

from __future__ import annotations
import __future__

import ast
import builtins
import contextlib
import importlib
import importlib.util
import linecache
import os
import sys
import tokenize
from collections.abc import Iterable, Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any
from unittest import mock

from .errors import is_library
from .protocol import CannotRun, FileFunction
from .set_up import SetUp, Statement, plan_set_up
from .slicing import Slicer, Step
from .symbols import Symbols


class SlicedModule:
    """The source of one module, and how much of it has run."""

    def __init__(self, path: str, text: str, namespace: dict[str, Any], set_up: Iterable[int] = ()) -> None:
        self._set_up = set(set_up)
        self.path = path
        self.namespace = namespace
        self.tree = ast.parse(text, path)
        self.slicer = Slicer(self.tree.body)
        self._asked: set[str] = set()
        self._done: set[Step] = set()
        self._flags = 0
        for node in self.tree.body:
            if isinstance(node, ast.ImportFrom) and node.module == "__future__":
                for alias in node.names:
                    self._flags |= getattr(__future__, alias.name).compiler_flag

    def provide(self, names: Iterable[str]) -> None:
        new = set(names) - self._asked
        if not new and not self._set_up:
            return
        set_up, self._set_up = self._set_up, set()
        steps, unbound = self.slicer.select(new, set_up)
        stars = {step for step in steps if "*" in step.names.binds}
        for statement in self.slicer.statements(steps, self._done):
            if isinstance(statement, ast.ImportFrom) and "*" in (alias.name for alias in statement.names):
                self._import_from_star(statement, unbound)
            else:
                self.run(statement)
        self._done -= stars  # They may have other names to give next time.
        self._asked |= new

    def has_run(self, position: int) -> bool:
        return self.slicer.steps[position] in self._done

    def calls_left_out(self) -> list[str]:
        calls = self.slicer.calls_left_out(self._done)
        return [f"`{ast.unparse(call.func)}` ({os.path.basename(self.path)}:{call.lineno})" for call in calls]

    def run(self, statement: ast.stmt) -> None:
        module = ast.fix_missing_locations(ast.Module([statement], []))
        exec(compile(module, self.path, "exec", self._flags, dont_inherit=True), self.namespace)

    def _import_from_star(self, statement: ast.ImportFrom, names: set[str]) -> None:
        name = "." * statement.level + (statement.module or "")
        module = importlib.import_module(name, self.namespace["__package__"])
        public = getattr(module, "__all__", None)
        for wanted in sorted(names - set(self.namespace)):
            offered = not wanted.startswith("_") if public is None else wanted in public
            if offered and hasattr(module, wanted):
                self.namespace[wanted] = getattr(module, wanted)


class _LazyModule(ModuleType):
    def __getattribute__(self, name: str) -> Any:
        script = super().__getattribute__("__dict__").get("__script__")
        if script and (script.slicer.binds(name) or (script.slicer.binds("*") and name[:2] != "__")):
            script.provide([name])
        return super().__getattribute__(name)


class Program:
    """One version of a project. It has its own modules, so two versions can share a process."""

    def __init__(self, target: FileFunction, plan: SetUp | None = None) -> None:
        self._target = target
        self._plan = plan or SetUp()
        self._modules: dict[str, ModuleType] = {}
        self._lines: dict[str, Any] = {}
        self._search_path = list(target.roots)

    @contextlib.contextmanager
    def active(self) -> Iterator[Program]:
        """Make imports and source look-ups, such as AutoGraph's, find this version."""
        outer_path = list(sys.path)
        sys.path[:0] = self._search_path
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        sys.modules.update(self._modules)
        linecache.cache.update(self._lines)
        reread = linecache.updatecache

        def keep_ours(path: str, namespace: Any = None) -> Any:
            # AutoGraph has each source read again, and the disk may hold another version.
            return self._lines[path][2] if path in self._lines else reread(path, namespace)

        try:
            with mock.patch.object(linecache, "updatecache", keep_ours), mock.patch.dict(os.environ):
                yield self
        finally:
            sys.meta_path.remove(self)
            self._search_path = [entry for entry in sys.path if entry not in outer_path]
            sys.path[:] = outer_path
            for name in self._modules:
                sys.modules.pop(name, None)

    def open_target(self) -> SlicedModule:
        path = self._target.path
        name = self._target.module
        if name in sys.modules:
            name += "_under_test"  # A `layers.py` is fine, but a `random.py` must not replace `random`.
        spec = ModuleSpec(name, self, origin=path)  # type: ignore[arg-type]
        spec.has_location = True
        if os.path.basename(path) == "__init__.py":
            spec.submodule_search_locations = [os.path.dirname(path)]
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        self.exec_module(module)
        script: SlicedModule = module.__script__
        return script

    def find_set_up(self) -> SetUp:
        """After a load, since the code may have extended the search path."""
        target = self._target
        return plan_set_up(
            Symbols(target.module, target.path, self._search_path, self._read), target.expression
        )

    def has_run(self, statement: Statement) -> bool:
        return any(s.path == statement.path and s.has_run(statement.position) for s in self._scripts())

    def calls_left_out(self) -> list[str]:
        return [call for script in self._scripts() for call in script.calls_left_out()]

    def _scripts(self) -> list[SlicedModule]:
        return [s for module in self._modules.values() if (s := vars(module).get("__script__"))]

    # What follows is the protocol of a finder and a loader.

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path)
        if spec is None:
            return None
        place = spec.origin or next(iter(spec.submodule_search_locations or []), "")
        if is_library(place) or (spec.origin and not spec.origin.endswith(".py")):
            return None
        spec.loader = self  # type: ignore[assignment]
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        module = self._modules[spec.name] = _LazyModule(spec.name)
        return module

    def exec_module(self, module: ModuleType) -> None:
        namespace = vars(module)
        path = namespace["__spec__"].origin
        if path is None:
            return
        text = self._read(path)
        # Without a modification time, the entry is never refreshed from the disk.
        lines = [f"{line}\n" for line in text.split("\n")]
        linecache.cache[path] = self._lines[path] = (len(text), None, lines, path)
        namespace["__builtins__"] = vars(builtins)
        script = namespace["__script__"] = SlicedModule(
            path, text, namespace, self._plan.positions.get(path, ())
        )
        if path != self._target.path:
            script.provide(self._plan.names.get(path, ()))

    def _read(self, path: str) -> str:
        if (text := self._target.sources.get(os.path.abspath(path))) is not None:
            return text.replace("\r\n", "\n").replace("\r", "\n")
        try:
            with tokenize.open(path) as file:
                return file.read()
        except (OSError, UnicodeError) as error:
            raise CannotRun(f"cannot read {path}: {error}") from error
