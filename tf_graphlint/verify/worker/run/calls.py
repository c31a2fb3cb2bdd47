"""What is kept of a watched call. This runs inside the command, so it only copies and holds on."""

from __future__ import annotations

import gc
import inspect
import math
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from types import CodeType, FrameType, FunctionType
from typing import Any

_LARGEST_COPY = 2**26
_LONGEST_CONTAINER = 1000
_DEEPEST = 8
_MAPS = ("map", "filter", "flat_map", "interleave")
_LIBRARIES = ("tensorflow", "keras", "tf_keras")
_TENSORS = {"Tensor", "SparseTensor", "RaggedTensor", "KerasTensor"}


@dataclass
class Call:
    code: CodeType
    namespace: dict[str, Any]
    function: Any
    """None if no function object was at hand. The code and its module then are enough to make one."""
    cells: dict[str, Any]
    arguments: dict[str, Any]
    """By parameter, as the function's frame held them."""
    traced: bool
    mapped: tuple[Any, Any] | None = None
    """The dataset and the function whose tracing led here."""
    leaves: list[Any] = field(default_factory=list)

    @property
    def kind(self) -> tuple[Any, ...]:
        """Calls of different kinds are likely to take different paths."""
        return tuple(map(_kind, self.leaves))

    @property
    def size(self) -> int:
        return 0 if self.traced else sum(_bytes(leaf) for leaf in self.leaves if is_data(leaf))

    def differs_only_in_data(self, other: Call) -> bool:
        pairs = zip([*self.leaves, *self.cells.values()], [*other.leaves, *other.cells.values()])
        return all(a is b or is_data(a) or (type(a) in (int, float, str, bytes) and a == b) for a, b in pairs)


def call_in(frame: FrameType, code: CodeType, function: Any) -> Call:
    """`code` is the user's. The frame may run AutoGraph's version of it, which has the same parameters."""
    scope = frame.f_locals
    count = code.co_argcount + code.co_kwonlyargcount
    count += bool(code.co_flags & inspect.CO_VARARGS) + bool(code.co_flags & inspect.CO_VARKEYWORDS)
    arguments = {name: _copied(scope[name]) for name in code.co_varnames[:count]}
    cells = {name: scope[name] for name in code.co_freevars if name in scope}
    tf = sys.modules.get("tensorflow")
    leaves = list(leaves_of(arguments))
    traced = bool(tf and not tf.executing_eagerly()) or any(map(is_keras_tensor, leaves))
    mapped = _mapping_in(frame) if traced else None
    return Call(code, frame.f_globals, function, cells, arguments, traced, mapped, leaves)


def closure_of(call: Call) -> Any:
    """A frame does not tell which function object it runs. A closure may not last, so this cannot wait."""
    for found in gc.get_referrers(call.code):
        if type(found) is FunctionType and found.__code__ is call.code:
            held = inspect.getclosurevars(found).nonlocals
            if all(held.get(name) is value for name, value in call.cells.items()):
                return found
    return None


def is_array(value: Any) -> bool:
    numpy = sys.modules.get("numpy")
    return bool(numpy and issubclass(type(value), (numpy.ndarray, numpy.generic)) and value.dtype.kind != "O")


def is_data(value: Any) -> bool:
    """A variable is none: a graph takes it by its identity, as it takes any object."""
    lineage = (kind for kind in type(value).__mro__ if kind.__module__.startswith(_LIBRARIES))
    names = {kind.__name__ for kind in lineage}
    return is_array(value) or ("Variable" not in names and not names.isdisjoint(_TENSORS))


def is_keras_tensor(value: Any) -> bool:
    return type(value).__name__.endswith("KerasTensor")


def leaves_of(value: Any, depth: int = _DEEPEST) -> Iterator[Any]:
    if depth and isinstance(value, (list, tuple, dict)) and len(value) <= _LONGEST_CONTAINER:
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from leaves_of(item, depth - 1)
    else:
        yield value


def _copied(value: Any, depth: int = _DEEPEST) -> Any:
    """The function or its caller may change these in place."""
    kind = type(value)
    if is_array(value):
        return value.copy() if value.nbytes <= _LARGEST_COPY else value
    if kind not in (list, tuple, dict) or not depth or len(value) > _LONGEST_CONTAINER:
        return value
    if kind is dict:
        return {key: _copied(item, depth - 1) for key, item in value.items()}
    return kind(_copied(item, depth - 1) for item in value)


def _kind(leaf: Any) -> Any:
    if is_data(leaf):
        return "data", getattr(leaf.dtype, "name", leaf.dtype)
    return leaf if leaf is None or type(leaf) is bool else type(leaf)


def _bytes(data: Any) -> int:
    return 4 * int(math.prod(size or 1 for size in data.shape))


def _mapping_in(frame: FrameType | None) -> tuple[Any, Any] | None:
    while frame:
        code = frame.f_code
        if code.co_name in _MAPS and frame.f_globals.get("__name__", "").endswith("data.ops.dataset_ops"):
            dataset, function = (frame.f_locals[name] for name in code.co_varnames[:2])
            return dataset, function
        frame = frame.f_back
    return None
