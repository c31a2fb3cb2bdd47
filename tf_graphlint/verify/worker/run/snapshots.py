"""Put the command's objects back between trials, as far as that is possible.

A trace leaves symbolic tensors in attributes and lists, and a counter moves with each call. So the contents
of the user's objects, of Keras's, and of their containers are kept. Files and iterators cannot be.
"""

from __future__ import annotations

import collections
import contextlib
import functools
import inspect
import itertools
import random
import sys
from collections.abc import Iterable, Iterator
from types import CellType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, Callable

import numpy as np
import tensorflow as tf

from ..errors import is_library
from ..state import global_names

_MOST_OBJECTS = 200_000
_WIDEST = 1000
_LARGEST_ARRAY = 2**22
_OPEN_LIBRARIES = ("keras", "tf_keras", "tensorflow.python.trackable", "tensorflow.python.module", "argparse")
Restore = Callable[[], object]


class Holders:
    """All that can be changed from some roots."""

    def __init__(self, roots: Iterable[Any]) -> None:
        self._objects: dict[int, Any] = {}
        pending = collections.deque(roots)
        while pending and len(self._objects) < _MOST_OBJECTS:
            value = pending.popleft()
            if id(value) not in self._objects:
                self._objects[id(value)] = value
                pending.extend(self._inside(value))

    def of_type(self, *kinds: type) -> list[Any]:
        return [value for value in self._objects.values() if issubclass(type(value), kinds)]

    def add(self, values: Iterable[Any]) -> None:
        self._objects.update({id(value): value for value in values})

    def snapshot(self) -> Restore:
        steps = [step for value in self._objects.values() if (step := _saved(value))]
        return lambda: [step() for step in steps]

    def _inside(self, value: Any) -> Iterator[Any]:
        kind: Any = type(value)
        if issubclass(kind, dict):
            yield from itertools.islice(list(dict.values(value)), _WIDEST)
        elif issubclass(kind, (list, tuple, collections.deque)):
            yield from list(itertools.islice(value, _WIDEST))
        if kind is FunctionType:
            yield from self._used_by(value)
        elif kind is MethodType:
            yield from (value.__self__, value.__func__)
        elif kind is functools.partial:
            yield from (value.func, value.args, value.keywords)
        elif kind is CellType:
            with contextlib.suppress(ValueError):
                yield value.cell_contents
        elif kind in (staticmethod, classmethod):
            yield value.__func__
        elif kind is property:
            yield value.fget
        elif issubclass(kind, type):
            if _is_users(value):
                yield from (*vars(value).values(), *value.__bases__)
        elif hasattr(kind, "python_function"):
            yield value.python_function
        elif kind.__name__ == "_DictWrapper":
            yield value.__wrapped__
        elif _is_open(kind) and not issubclass(kind, tf.Variable):
            yield from (getattr(value, "__dict__", None), kind)

    def _used_by(self, function: FunctionType) -> Iterator[Any]:
        yield vars(function).get("__wrapped__")
        if not is_library(function.__code__.co_filename):
            yield from (*(function.__closure__ or ()), function.__defaults__)
            names = global_names(function.__code__)
            modules = [m for name in names if inspect.ismodule(m := function.__globals__.get(name))]
            for namespace in (function.__globals__, *map(vars, filter(is_users_module, modules))):
                # Its names are put back, but only those that the function reads are followed.
                self._objects.setdefault(id(namespace), namespace)
                yield from (namespace.get(name) for name in names)


def is_users_module(module: ModuleType | None) -> bool:
    path = vars(module).get("__file__") if issubclass(type(module), ModuleType) else None
    return not is_library(path) if path else module is sys.modules["__main__"]


def _is_users(kind: type) -> bool:
    # pytest and `runpy` run modules that are not in `sys.modules`.
    return kind.__module__ not in sys.modules or is_users_module(sys.modules[kind.__module__])


@functools.cache
def _is_open(kind: type) -> bool:
    return kind is SimpleNamespace or _is_users(kind) or str(kind.__module__).startswith(_OPEN_LIBRARIES)


def _saved(value: Any) -> Restore | None:
    """The containers' own methods are passed by, since Keras's subclasses track what is put into them."""
    kind = type(value)
    if issubclass(kind, tf.Variable):
        return functools.partial(value.assign, value.read_value())
    if issubclass(kind, list):
        return functools.partial(list.__setitem__, value, slice(None), list.copy(value))
    if issubclass(kind, dict):
        base = collections.OrderedDict if issubclass(kind, collections.OrderedDict) else dict
        return functools.partial(_restore_items, base, value, dict(base.items(value)))
    if kind in (set, collections.deque):
        items = list(value)
        return lambda: (value.clear(), (value.update if kind is set else value.extend)(items))
    if kind is np.ndarray and value.flags.writeable and value.nbytes <= _LARGEST_ARRAY:
        return functools.partial(np.copyto, value, value.copy())
    if kind is CellType:
        with contextlib.suppress(ValueError):
            return functools.partial(setattr, value, "cell_contents", value.cell_contents)
    if kind is np.random.Generator:
        return functools.partial(setattr, value.bit_generator, "state", value.bit_generator.state)
    if kind is np.random.RandomState:
        return functools.partial(value.set_state, value.get_state())
    if kind is random.Random:
        return functools.partial(value.setstate, value.getstate())
    if issubclass(kind, type) and _is_users(value):
        numbers = {name: v for name, v in vars(value).items() if type(v) in (int, float, bool)}
        return functools.partial(_restore_attributes, value, numbers)
    return None


def _restore_attributes(kind: type, saved: dict[str, Any]) -> None:
    for name, value in saved.items():
        if vars(kind)[name] is not value:
            setattr(kind, name, value)


def _restore_items(base: Any, target: dict[Any, Any], saved: dict[Any, Any]) -> None:
    # A module's names are never all gone, since a thread of TensorFlow's may be reading them.
    for key in dict.keys(target) - saved.keys():
        base.__delitem__(target, key)
    for key, item in saved.items():
        base.__setitem__(target, key, item)
