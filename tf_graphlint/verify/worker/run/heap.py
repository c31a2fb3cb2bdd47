"""The functions, `tf.function`s and variables of the stopped command, wherever they are held."""

from __future__ import annotations

import contextlib
import gc
from collections.abc import Iterator
from types import FunctionType
from typing import Any

import tensorflow as tf
from tensorflow.python.eager.polymorphic_function.polymorphic_function import Function
from tensorflow.python.framework import op_callbacks

from ..state import collect_variables
from ..watching import is_users


class Heap:
    def __init__(self) -> None:
        objects = gc.get_objects()
        self.functions = [o for o in objects if type(o) is FunctionType and is_users(o.__code__.co_filename)]
        self.tf_functions = [o for o in objects if type(o) is Function]
        self.variables = [o for o in objects if issubclass(type(o), tf.Variable) and _has_value(o)]
        kinds: set[Any] = set(map(type, objects))
        of_models = {
            kind for kind in kinds if any("make_train_function" in vars(each) for each in kind.__mro__)
        }
        self.models = [o for o in objects if type(o) in of_models]
        gc.freeze()  # Else each collection during the trials walks all of it.

    def forget_traces(self) -> None:
        """A trace holds the code and the Python values of its time."""
        self.tf_functions += [
            o for o in gc.get_objects() if type(o) is Function and o not in self.tf_functions
        ]
        for function in self.tf_functions:
            # The command may have been stopped while it made one.
            if vars(function).get("_variable_creation_config") is not None:
                vars(function).update(vars(function._clone(None)))
            # Once a method has been traced, its object's copy runs what AutoGraph made of it, even eagerly.
            vars(function).get("_descriptor_cache", {}).clear()

    @contextlib.contextmanager
    def watching_variables(self, used: dict[int, Any]) -> Iterator[None]:
        """Adds those that eager ops read or change. No attribute need lead to them."""
        handles: set[int] = set()

        def record(_op: Any, inputs: Any, *_: Any, **__: Any) -> None:
            handles.update(id(each) for each in inputs if getattr(each, "dtype", None) is tf.resource)

        op_callbacks.add_op_callback(record)
        try:
            with collect_variables(self.variables):
                yield
        finally:
            op_callbacks.remove_op_callback(record)
            used.update({id(v): v for v in self.variables if id(getattr(v, "_handle", None)) in handles})


def _has_value(variable: Any) -> bool:
    # `assign` returns a view of its variable, and a variable of a session's graph has no value here.
    handle = vars(variable).get("_handle")
    return type(variable).__name__ != "_UnreadVariable" and hasattr(handle, "numpy")
