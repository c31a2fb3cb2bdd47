"""Run another text of the project's files on the command's live objects, by exchanging code objects."""

from __future__ import annotations

import ast
import contextlib
import inspect
import os
import sys
import tempfile
import tokenize
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType
from typing import Any, Union
from unittest import mock

from ..names import FUNCTIONS, names_in
from ..protocol import CannotRun
from .heap import Heap
from .snapshots import is_users_module

Definition = Union[ast.FunctionDef, ast.AsyncFunctionDef]


class Text:
    """One text of a file, with its functions by qualified name."""

    def __init__(self, text: str, filename: str) -> None:
        self.filename = filename
        self.tree = ast.parse(text, filename)
        self.definitions: dict[str, list[Definition]] = {}
        self._gather(self.tree, "")
        self._names = {
            (node.name, first_row(node)): name for name in self.definitions for node in self.of(name)
        }
        codes = _codes_in(compile(self.tree, filename, "exec", dont_inherit=True))
        self._codes = {(code.co_name, code.co_firstlineno): code for code in codes}

    def of(self, name: str) -> list[Definition]:
        return self.definitions.get(name, [])

    def name_of(self, code: CodeType) -> str | None:
        return self._names.get((code.co_name, code.co_firstlineno))

    def code_of(self, node: Definition) -> CodeType:
        return self._codes[node.name, first_row(node)]

    def _gather(self, node: ast.AST, prefix: str) -> None:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, FUNCTIONS):
                self.definitions.setdefault(prefix + child.name, []).append(child)
            if not isinstance(child, ast.expr):
                is_scope = isinstance(child, (*FUNCTIONS, ast.ClassDef))
                self._gather(child, f"{prefix}{child.name}." if is_scope else prefix)  # type: ignore[attr-defined]


class Versions:
    """Knows the code that the command ran, so that any version can be opened inside any other."""

    def __init__(self, heap: Heap) -> None:
        self.heap = heap
        self.real_paths: dict[str, str] = {}
        """For each copy that holds another text, the file that it stands for."""
        self._running: dict[str, Text] = {}
        self._texts: dict[tuple[str, str], Text] = {}
        self._active = contextlib.ExitStack()
        self._current: Version | None = None

    def running(self, path: str) -> Text:
        if path not in self._running:
            with tokenize.open(path) as file:
                self._running[path] = Text(file.read(), path)
        return self._running[path]

    def text(self, path: str, text: str) -> Text:
        """It gets a file of its own, in which AutoGraph and the harness read it."""
        if (path, text) not in self._texts:
            copy = os.path.join(tempfile.mkdtemp(), os.path.basename(path))
            with open(copy, "w", encoding="utf-8", newline="") as file:
                file.write(text)
            self.real_paths[copy] = path
            self._texts[path, text] = Text(text, copy)
        return self._texts[path, text]

    def switch_to(self, version: Version | None) -> Version | None:
        """Returns the one that was active. None is the code that the command ran."""
        before, self._current = self._current, version
        self._active.close()
        self.heap.forget_traces()
        if version:
            version.apply(self._active)
        return before


class Version:
    def __init__(self, versions: Versions, sources: Mapping[str, str]) -> None:
        self._heap = versions.heap
        self.files = {path: (versions.running(path), versions.text(path, t)) for path, t in sources.items()}
        self.gaps: list[str] = []
        self._replacements: dict[Any, Any] = {}
        self._additions: list[tuple[dict[str, Any], dict[str, Any]]] = []
        self._changed: list[tuple[Any, str, Definition, Definition, Text]] = []
        for path, (old, new) in self.files.items():
            real = os.path.realpath(path)
            own = [f for f in self._heap.functions if os.path.realpath(f.__code__.co_filename) == real]
            for namespace in {id(f.__globals__): f.__globals__ for f in own}.values():
                self._additions.append((namespace, self._new_names(namespace, old, new)))
            for function in own:
                self._note_change(function, old, new)

    def apply(self, undo: contextlib.ExitStack) -> None:
        for namespace, names in self._additions:
            for name, value in names.items():
                _bind(undo, namespace, name, value)
            self._add_methods(undo, namespace)
        self._replacements = {}
        for function, name, old, new, text in self._changed:
            code = text.code_of(new)
            if code.co_freevars == function.__code__.co_freevars:
                undo.callback(setattr, function, "__code__", function.__code__)
                function.__code__ = code
            else:
                self._replacements[function] = _with_code(function, code)
            if _header(old) != _header(new):
                self._define_anew(undo, function, name, new)

    def counterpart(self, function: Any) -> Any:
        """While it is active, what runs for a function of the command. Mostly that is the same object."""
        found = self._replacements.get(function, function)
        if isinstance(found, str):
            raise CannotRun(found)
        return found

    def _note_change(self, function: Any, old: Text, new: Text) -> None:
        name = old.name_of(function.__code__)
        for before, after in zip(old.of(name or ""), new.of(name or "")):
            if (
                name
                and first_row(before) == function.__code__.co_firstlineno
                and ast.dump(before) != ast.dump(after)
            ):
                self._changed.append((function, name, before, after, new))

    def _new_names(self, namespace: dict[str, Any], old: Text, new: Text) -> dict[str, Any]:
        """Runs the imports, definitions and constants that only the new text has."""
        known = {ast.dump(node) for node in old.tree.body}
        bound = names_in(old.tree.body).binds
        names: dict[str, Any] = {}
        for node in (node for node in new.tree.body if ast.dump(node) not in known):
            binds = names_in([node]).binds
            is_constant = isinstance(node, ast.Assign) and not any(
                isinstance(n, ast.Call) for n in ast.walk(node)
            )
            if isinstance(node, (ast.Import, ast.ImportFrom)) or is_constant or (binds and not binds & bound):
                code = compile(ast.Module([node], []), new.filename, "exec", dont_inherit=True)
                with mock.patch.dict(namespace, names):
                    try:
                        exec(code, namespace)
                    except Exception as error:
                        raise CannotRun(f"`{_head(node)}` fails: {error}") from error
                    names.update({name: namespace[name] for name in binds if name in namespace})
            elif _outline(node) not in map(_outline, old.tree.body):
                self.gaps.append(f"the two versions differ outside any function, in `{_head(node)}`")
        return names

    def _add_methods(self, undo: contextlib.ExitStack, namespace: dict[str, Any]) -> None:
        for path, (old, new) in self.files.items():
            for name in new.definitions.keys() - old.definitions.keys():
                owner, node = owner_of(namespace, name), new.of(name)[-1]
                if isinstance(owner, type) and namespace.get("__file__", path).endswith(
                    os.path.basename(path)
                ):
                    code = new.code_of(node)
                    cells = tuple((lambda: owner).__closure__ or ())[: len(code.co_freevars)]  # noqa: B023
                    method = _decorated(FunctionType(code, namespace, closure=cells), node)
                    undo.enter_context(mock.patch.object(owner, node.name, method, create=True))

    def _define_anew(self, undo: contextlib.ExitStack, function: Any, name: str, node: Definition) -> None:
        """Its decorators or defaults differ, so every name for it gets another object."""
        owner = owner_of(function.__globals__, name)
        if owner is None:
            self._replacements[function] = "the decorators of a nested function cannot be applied again"
            return
        copy = self._replacements[function] = _with_code(function, self.counterpart(function).__code__)
        decorated = _decorated(copy, node)
        if isinstance(owner, type):
            undo.enter_context(mock.patch.object(owner, node.name, decorated))
            return
        before = owner[node.name]
        for namespace in [owner, *map(vars, filter(is_users_module, list(sys.modules.values())))]:
            for alias in [alias for alias, value in namespace.items() if value is before]:
                _bind(undo, namespace, alias, decorated)


def first_row(node: Definition) -> int:
    return min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])


def owner_of(namespace: dict[str, Any], name: str) -> Any:
    """The class or the module's namespace that holds a qualified name. None if it is local to a function."""
    owner: Any = namespace
    for part in name.split(".")[:-1]:
        owner = (owner if isinstance(owner, dict) else vars(owner)).get(part)
        if not isinstance(owner, type):
            return None
    return owner


def _bind(undo: contextlib.ExitStack, namespace: dict[str, Any], name: str, value: Any) -> None:
    if name in namespace:
        undo.callback(namespace.__setitem__, name, namespace[name])
    else:
        undo.callback(namespace.pop, name, None)
    namespace[name] = value


def _with_code(function: Any, code: CodeType) -> Any:
    """A copy with other code, or else the reason why there is none."""
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or ()))
    if missing := sorted(set(code.co_freevars) - cells.keys()):
        return f"it now reads `{missing[0]}` of the function round it, which the command did not keep"
    closure = tuple(cells[name] for name in code.co_freevars)
    copy = FunctionType(code, function.__globals__, None, function.__defaults__, closure)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def _decorated(function: Any, node: Definition) -> Any:
    namespace = function.__globals__

    def value(expression: ast.expr) -> Any:
        return eval(compile(ast.Expression(expression), function.__code__.co_filename, "eval"), namespace)

    try:
        function.__defaults__ = tuple(map(value, node.args.defaults)) or None
        defaults = zip(node.args.kwonlyargs, node.args.kw_defaults)
        function.__kwdefaults__ = {
            parameter.arg: value(default) for parameter, default in defaults if default
        }
        for decorator in reversed(node.decorator_list):
            function = value(decorator)(function)
    except Exception as error:
        raise CannotRun(f"`{node.name}` cannot be defined again: {error}") from error
    return function


def _header(node: Definition) -> list[str]:
    return [ast.dump(part) for part in (node.args, *node.decorator_list)]


def _head(node: ast.stmt) -> str:
    return ast.unparse(node).partition("\n")[0][:60]


def _outline(node: Any) -> Any:
    """Equal for statements that differ only in their functions and imports."""
    if isinstance(node, list):
        return [
            _outline(item) for item in node if not isinstance(item, (*FUNCTIONS, ast.Import, ast.ImportFrom))
        ]
    if isinstance(node, FUNCTIONS):
        return node.name
    return (
        [type(node), *(_outline(v) for _, v in ast.iter_fields(node))] if isinstance(node, ast.AST) else node
    )


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    for inner in filter(inspect.iscode, code.co_consts):
        yield inner
        yield from _codes_in(inner)
