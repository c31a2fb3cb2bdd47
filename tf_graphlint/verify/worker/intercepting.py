"""Run a caller until it first calls the function, and take the object and the arguments of that call."""

from __future__ import annotations

import ast
import functools
import inspect
import types
from typing import Any

import tensorflow as tf

from .binding import positional_names
from .inputs import ArgumentSlots
from .names import FUNCTIONS
from .program import SlicedModule
from .protocol import CannotRun
from .resolving import evaluate, is_layer, scopes_along
from .subject import functions_run_eagerly


class _Reached(BaseException):
    """Not an `Exception`, which the code in between might handle."""


def intercept(script: SlicedModule, name: str, caller: str) -> tuple[Any, ArgumentSlots]:
    *_, owner, definition = scopes_along(script.tree, name.split("."))
    if not isinstance(definition, FUNCTIONS):
        raise CannotRun(f"`--called-by` needs the name of a `def`, and {script.path} has no `{name}`")

    function, args, kwargs = _first_call(script, definition, caller)
    static = any(ast.unparse(decorator) == "staticmethod" for decorator in definition.decorator_list)
    if isinstance(owner, ast.ClassDef) and not static:
        receiver, *args = args
        function = _method(function, receiver, owner.name)
    elif owner is script.tree:
        function = script.namespace[name]  # With its decorators.
    args, kwargs = tf.nest.map_structure(_described, (list(args), kwargs))
    return function, ArgumentSlots(args, kwargs, positional_names(function))


def _first_call(script: SlicedModule, definition: ast.FunctionDef | ast.AsyncFunctionDef, caller: str) -> Any:
    calls: list[Any] = []
    waiting = True

    def stop_at_first_call(function: Any) -> Any:
        @functools.wraps(function)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            if waiting:
                calls.append((function, args, kwargs))
                raise _Reached
            return function(*args, **kwargs)

        # Keras 2 does not follow `__wrapped__` when it asks whether `call` takes `training`.
        vars(wrapper)["__signature__"] = inspect.signature(function)
        return wrapper

    script.namespace["__intercept__"] = stop_at_first_call
    definition.decorator_list.append(ast.copy_location(ast.Name("__intercept__", ast.Load()), definition))
    try:
        with functions_run_eagerly(True):
            evaluate(script, caller)
    except (_Reached, Exception):  # From inside a `py_function`, it comes out as an error of TensorFlow's.
        if not calls:
            raise
    finally:
        waiting = False
    if not calls:
        raise CannotRun(f"`{caller}` never called `{definition.name}`")
    return calls[0]


def _method(function: Any, receiver: Any, class_name: str) -> Any:
    name = function.__name__
    kinds = (receiver if isinstance(receiver, type) else type(receiver)).__mro__
    if next(kind for kind in kinds if name in vars(kind) or kind is object).__name__ != class_name:
        return types.MethodType(function, receiver)  # A subclass overrides it.
    return receiver if name == "call" and is_layer(receiver) else getattr(receiver, name)


def _described(value: Any) -> Any:
    """A symbolic tensor, as from `Dataset.map`, has no values. Its spec stands for random ones."""
    parts = tf.nest.flatten(value, expand_composites=True)
    symbolic = not isinstance(value, tf.Variable) and any(map(tf.is_symbolic_tensor, parts))
    return tf.type_spec_from_value(value) if symbolic else value
