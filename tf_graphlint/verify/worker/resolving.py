"""Turn what follows `FILE::` into something to call."""

from __future__ import annotations

import ast
import builtins
import difflib
import inspect
from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from .names import FUNCTIONS, names_in, parameters
from .program import SlicedModule
from .protocol import CannotRun
from .slicing import Slicer

_ALWAYS_KNOWN = {"tf": tf, "np": np}


def evaluate(script: SlicedModule, expression: str) -> Any:
    tree = ast.parse(expression.strip(), "<expression>", "eval")
    names = names_in([tree])
    needed = names.reads | names.reads_later
    script.provide(needed)
    for name in sorted(needed - set(script.namespace) - set(vars(builtins))):
        if name not in _ALWAYS_KNOWN:
            raise CannotRun(_not_found(script, name))
        script.namespace[name] = _ALWAYS_KNOWN[name]
    return eval(compile(tree, "<expression>", "eval", dont_inherit=True), script.namespace)


def resolve(script: SlicedModule, expression: str) -> Any:
    parts = expression.split(".")
    if all(part.isidentifier() for part in parts):
        found, attributes = _outermost(script, parts)
    else:
        found, attributes = evaluate(script, expression), []
    for attribute in attributes:
        if not hasattr(found, attribute) and not inspect.isclass(found):
            raise CannotRun(f"`{expression}` does not exist: there is no attribute `{attribute}`")
        if inspect.isclass(found) and _needs_instance(found, attribute):
            found = _instantiate(script, found)
        if not hasattr(found, attribute):
            raise CannotRun(f"`{type(found).__name__}` has no method `{attribute}`")
        # Only `__call__` builds a layer, and decides about AutoGraph as Keras does.
        if not (attribute == "call" and is_layer(found)):
            found = getattr(found, attribute)
    if inspect.isclass(found):
        found = _instantiate(script, found)
    if not callable(found):
        raise CannotRun(f"`{expression}` is not callable: its type is `{type(found).__name__}`")
    return found


def scopes_along(tree: ast.Module, parts: list[str]) -> list[ast.AST | None]:
    """The module, then the definition that each part of a dotted name stands for, or None."""
    scopes: list[ast.AST | None] = [tree]
    for part in parts:
        inside = _definitions(scopes[-1]) if scopes[-1] else ()
        scopes.append(next((node for node in inside if node.name == part), None))
    return scopes


def is_layer(value: object) -> bool:
    # By name, because `keras` and `tf_keras` each have their own.
    return any(kind.__name__ == "Layer" and "keras" in kind.__module__ for kind in type(value).__mro__)


def _needs_instance(owner: type, attribute: str) -> bool:
    member = inspect.getattr_static(owner, attribute, None)
    return not isinstance(member, (staticmethod, classmethod, type))


def _instantiate(script: SlicedModule, kind: type) -> Any:
    """Construct it as the file does, else without arguments."""
    for node in ast.walk(script.tree):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == kind.__name__:
            needed = names_in([node]).reads
            if all(script.slicer.binds(name) or name in vars(builtins) for name in needed):
                return evaluate(script, ast.unparse(node))
    try:
        inspect.signature(kind.__init__).bind(None)  # type: ignore[misc]
    except TypeError as error:
        example = f"FILE::{kind.__name__}(ARGUMENTS).METHOD"
        raise CannotRun(f"cannot construct `{kind.__name__}`, {error}: write `{example}`") from None
    return kind()


def _outermost(script: SlicedModule, parts: list[str]) -> tuple[Any, list[str]]:
    """The first object on a dotted path that outlives a call, and the attributes that follow it."""
    enclosing: list[ast.FunctionDef | ast.AsyncFunctionDef] = []
    start = 0
    scopes = scopes_along(script.tree, parts)
    for index, (scope, inner) in enumerate(zip(scopes, scopes[1:])):
        if inner and isinstance(scope, FUNCTIONS):
            enclosing.append(scope)
            start = index
    found = _lift(script, enclosing, parts[start]) if enclosing else evaluate(script, parts[0])
    return found, parts[start + 1 :]


def _definitions(scope: ast.AST) -> Iterator[ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef]:
    for child in ast.iter_child_nodes(scope):
        if isinstance(child, (*FUNCTIONS, ast.ClassDef)):
            yield child
        else:
            yield from _definitions(child)


def _lift(script: SlicedModule, enclosing: list[ast.FunctionDef | ast.AsyncFunctionDef], name: str) -> Any:
    """Get a nested definition by running just those lines of the functions round it that it needs."""
    body: list[ast.stmt] = []
    for function in enclosing:
        signature = function.args
        positional = [*signature.posonlyargs, *signature.args]
        defaults = [*zip(reversed(positional), reversed(signature.defaults))]
        for parameter, default in [*defaults, *zip(signature.kwonlyargs, signature.kw_defaults)]:
            if default is not None:
                assignment = ast.Assign([ast.Name(parameter.arg, ast.Store())], default)
                body.append(ast.copy_location(assignment, parameter))
        body += function.body
    slicer = Slicer(body)
    steps, unbound = slicer.select([name])
    for function in enclosing:
        for parameter in parameters(function.args):
            if parameter.arg in unbound:
                raise CannotRun(
                    f"`{name}` needs `{parameter.arg}`, an argument of `{function.name}`: "
                    "name an expression that calls or returns it"
                )
    factory = ast.parse(f"def __lifted__(): return {name}").body[0]
    assert isinstance(factory, ast.FunctionDef)
    factory.body[:0] = slicer.statements(steps, set())
    script.provide(names_in([factory]).reads_later)
    script.run(factory)
    return script.namespace["__lifted__"]()


def _not_found(script: SlicedModule, name: str) -> str:
    close = difflib.get_close_matches(name, [node.name for node in _definitions(script.tree)], 1)
    return f"{script.path} defines no `{name}`" + (f": did you mean `{close[0]}`?" if close else "")
