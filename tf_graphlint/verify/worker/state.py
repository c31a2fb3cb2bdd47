"""What a call reads and changes beside its arguments: variables and random generators."""

from __future__ import annotations

import contextlib
import functools
import inspect
import pickle
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from unittest import mock

import numpy as np
import tensorflow as tf
from tensorflow.python.eager import context
from tensorflow.python.framework import op_callbacks

from .errors import is_library

_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
_RANDOM_OP = re.compile(
    r"Random|Multinomial|TruncatedNormal|Rng|Stateful(Unif|Stand)|SampleDistorted|Sampler"
)
_DEEPEST = 6
_WIDEST = 200


@dataclass
class Randomness:
    drawn: bool = False
    """Whether the same arguments can give another result."""
    stateless: bool = False
    """Whether an op turned a seed into numbers."""


@contextlib.contextmanager
def watch_randomness(function: Any) -> Iterator[Randomness]:
    """See whether eager code draws. Its results cannot tell, since a rare event may not show for long."""
    seen = Randomness()
    ops: set[str] = set()
    generators = [item for item in reachable(function) if isinstance(item, _GENERATORS)]

    def states() -> bytes:
        own = [g for g in generators if not isinstance(g, random.SystemRandom)]
        return pickle.dumps((random.getstate(), np.random.get_state(), own))

    def record(op: Any, *_: Any, **__: Any) -> None:
        ops.add(op.decode() if isinstance(op, bytes) else op)

    def default_rng(seed: Any = None, make: Any = np.random.default_rng) -> Any:
        seen.drawn |= seed is None
        return make(seed)

    before = states()
    op_callbacks.add_op_callback(record)
    try:
        with mock.patch.object(np.random, "default_rng", default_rng):
            yield seen
    finally:
        op_callbacks.remove_op_callback(record)
    draws = {op for op in ops if _RANDOM_OP.search(op)}
    seen.stateless = any(op.startswith("Stateless") for op in draws)
    # Keras 3 feeds stateless ops from a variable that it advances.
    advanced = seen.stateless and any(op.startswith("Assign") for op in ops)
    seen.drawn |= advanced or states() != before or any(not op.startswith("Stateless") for op in draws)


@contextlib.contextmanager
def repeatable(seed: int) -> Iterator[None]:
    """Make what is drawn the same each time."""
    random.seed(seed)
    np.random.seed(seed)
    tf.random.set_seed(seed)
    make, default = np.random.default_rng, seed
    with mock.patch.object(
        np.random, "default_rng", lambda seed=None: make(default if seed is None else seed)
    ):
        yield


@contextlib.contextmanager
def seeded(function: Any, seed: int) -> Iterator[None]:
    """Like `repeatable`, and afterwards the generators are as they were."""
    found = [item for item in reachable(function) if isinstance(item, _GENERATORS)]
    own: list[Any] = [getattr(g, "bit_generator", g) for g in found if not isinstance(g, random.SystemRandom)]
    states = [generator.__getstate__() for generator in own]
    python, numpy, tensorflow = random.getstate(), np.random.get_state(), context.global_seed()
    try:
        with repeatable(seed):
            yield
    finally:
        for generator, state in zip(own, states):
            generator.__setstate__(state)
        random.setstate(python)
        np.random.set_state(numpy)
        tf.random.set_seed(tensorflow)


@contextlib.contextmanager
def collect_variables(into: list[Any]) -> Iterator[None]:
    def create(creator: Any, **options: Any) -> Any:
        into.append(creator(**options))
        return into[-1]

    with tf.variable_creator_scope(create):
        yield


def variables_of(function: Any) -> list[Any]:
    """The variables of a function that was made without `collect_variables` looking on."""
    found: dict[int, Any] = {}
    for item in reachable(function):
        owned = item.variables if isinstance(item, tf.Module) or _is_keras(item, "variables") else [item]
        for variable in owned() if callable(owned) else owned:
            # A variable of Keras 3 wraps one of TensorFlow.
            wrapped = not isinstance(variable, tf.Variable) and _is_keras(variable, "assign")
            variable = variable.value if wrapped else variable
            if isinstance(variable, tf.Variable):
                found[id(variable)] = variable
    return list(found.values())


def reachable(function: Any) -> list[Any]:
    """The objects that a callable refers to, followed through the user's own functions and objects."""
    found = {id(function): function}
    level = [function]
    for _ in range(_DEEPEST):
        fresh = {id(item): item for owner in level for item in _referents(owner) if id(item) not in found}
        found.update(fresh)
        level = list(fresh.values())
    return list(found.values())


def _is_keras(value: Any, attribute: str) -> bool:
    from_keras = any("keras" in str(kind.__module__) for kind in type(value).__mro__)
    return from_keras and hasattr(type(value), attribute)


def _referents(value: Any) -> list[Any]:
    kind = type(value)
    if kind in (list, tuple, dict):
        return list(value.values() if kind is dict else value)[:_WIDEST]
    if kind is functools.partial:
        return [value.func, value.args, value.keywords]
    if inspect.ismethod(value):
        return [value.__self__, value.__func__]
    if inspect.isbuiltin(value):
        return [value.__self__]
    if inspect.isfunction(value):
        if is_library(value.__code__.co_filename):
            return [getattr(value, "__wrapped__", None)]
        cells = []
        for cell in value.__closure__ or ():
            with contextlib.suppress(ValueError):
                cells.append(cell.cell_contents)
        names = global_names(value.__code__)
        named = [value.__globals__.get(name) for name in names]
        named += [vars(module).get(name) for module in named if inspect.ismodule(module) for name in names]
        return [*cells, *named, value.__defaults__]
    if hasattr(kind, "python_function"):
        return [value.python_function]
    methods = _own_methods(kind)
    return [*own_attributes(value).values(), *methods]


def _own_methods(kind: type) -> list[Any]:
    methods = [m for m in vars(kind).values() if inspect.isfunction(m) or hasattr(type(m), "python_function")]
    return methods if methods and not is_library(inspect.unwrap(methods[0]).__code__.co_filename) else []


def own_attributes(value: Any) -> dict[str, Any]:
    """Nothing for an object of a library's class."""
    return dict(getattr(value, "__dict__", {})) if _own_methods(type(value)) else {}


def global_names(code: Any) -> list[str]:
    inner = [name for const in code.co_consts if inspect.iscode(const) for name in global_names(const)]
    return [*code.co_names, *inner]
