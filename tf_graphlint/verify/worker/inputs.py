"""The arguments of a function: which of them are tensors, and the values that are tried."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Callable, Literal, TypeVar, cast

import numpy as np
import tensorflow as tf

from .protocol import CannotRun

# For each call, the size of a dynamic dimension by axis. They differ by axis to expose a transposition,
# and agree between arguments so that an image and its mask fit. The second call repeats the first's
# sizes, so it reuses that trace and shows what was frozen into it.
_SIZES = ((3, 5, 4, 2), (3, 5, 4, 2), (8, 13, 17, 3), (1, 2, 3, 1))
_LARGE_SIZES = ((2, 32, 40, 3), (2, 32, 40, 3), (4, 48, 36, 3), (1, 64, 64, 3))
CALLS = len(_SIZES)
Form = Literal["tensors", "arrays", "bytes"]
_Function = TypeVar("_Function", bound=Callable[..., Any])
_COMPOSITES = (tf.SparseTensor, tf.RaggedTensor)
_SPECS = (tf.TensorSpec, tf.SparseTensorSpec, tf.RaggedTensorSpec)


def unconverted(function: _Function) -> _Function:
    """Spare AutoGraph the harness's own code."""
    return cast(_Function, tf.autograph.experimental.do_not_convert(function))


@dataclass(frozen=True)
class Random:
    """A tensor whose values, and sizes where the shape has a string, are drawn for each call."""

    dtype: Any
    shape: Sequence[int | str]
    bounds: Sequence[float] | None = None
    layout: Any = None
    """The spec of a sparse or ragged tensor."""
    may_be_empty: bool = True
    has_own_sizes: bool = False
    """A `None` in a `TensorSpec` need not equal that of another argument, as a `?` does."""

    @property
    def spec(self) -> Any:
        return self.layout or tf.TensorSpec(
            [n if isinstance(n, int) else None for n in self.shape], self.dtype
        )


@dataclass(frozen=True)
class Given:
    tensor: Any
    spec: Any
    watched: Sequence[Any] = ()
    """What a command passed in each of its calls. Nobody chose these values, so edges may replace them."""

    def in_call(self, call: int) -> Any:
        return self.watched[call % len(self.watched)] if self.watched else self.tensor


class ArgumentSlots:
    """Positional and keyword arguments, with a slot wherever a tensor goes."""

    def __init__(
        self, args: Sequence[Any], kwargs: dict[str, Any], names: Sequence[str] = (), dynamic: bool = False
    ) -> None:
        self._structure = (tuple(args), kwargs)
        self._leaves = [_classify(leaf, dynamic) for leaf in tf.nest.flatten(self._structure)]
        self.slots = [leaf for leaf in self._leaves if isinstance(leaf, (Random, Given))]
        self.parameters = set(names)
        self.given = {*names[: len(args)], *kwargs}
        """The parameters that get an argument."""
        self.labels: list[str] = []
        """What to call each slot in a message."""
        self._names = names
        leaves = iter(self._leaves)
        for name, value in self.by_name(args, kwargs).items():
            count = sum(isinstance(next(leaves), (Random, Given)) for _ in tf.nest.flatten(value))
            self.labels += [name] if count == 1 else [f"tensor {i + 1} of {name}" for i in range(count)]

    def by_name(self, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
        """Each argument under what a message calls it."""
        names = self._names
        found = {
            f"`{names[i]}`" if i < len(names) else f"argument {i + 1}": arg for i, arg in enumerate(args)
        }
        return {**found, **{f"`{name}`": kwargs[name] for name in sorted(kwargs)}}

    @property
    def has_containers(self) -> bool:
        return any(map(tf.nest.is_nested, self.by_name(*self._structure).values()))

    def in_form(self, tensors: Sequence[Any], form: Form) -> Any:
        return self.fill([_in_form(tensor, form) for tensor in tensors])

    @unconverted
    def fill(self, tensors: Sequence[Any]) -> Any:
        remaining = iter(tensors)
        leaves = [next(remaining) if isinstance(leaf, (Random, Given)) else leaf for leaf in self._leaves]
        return tf.nest.pack_sequence_as(self._structure, leaves)

    @property
    def signature(self) -> list[Any]:
        return [slot.spec for slot in self.slots]

    @property
    def dynamic(self) -> bool:
        return any(not spec.shape.is_fully_defined() for spec in self.signature)

    @property
    def drawn(self) -> bool:
        return any(isinstance(slot, Random) for slot in self.slots)

    @property
    def calls(self) -> int:
        """How many different inputs there are."""
        return (
            CALLS if self.drawn else max([1, *(len(s.watched) for s in self.slots if isinstance(s, Given))])
        )

    @property
    def constants(self) -> list[Any]:
        return [leaf for leaf in self._leaves if not isinstance(leaf, (Random, Given))]

    def shapes(self, sizes: Sequence[int]) -> list[list[int]]:
        named: dict[str, int] = {}
        return [_shape(slot, sizes, named) for slot in self.slots if isinstance(slot, Random)]

    def draw(
        self, slots: Sequence[Any] = (), sizes: Sequence[int] = _SIZES[0], call: int = 0, tameness: int = 0
    ) -> list[Any]:
        """Tensors for one call. `slots` stand in for its own."""
        generator = np.random.default_rng([call, tameness])
        shapes = iter(self.shapes(sizes))
        return [
            _draw(slot, next(shapes), call, tameness, generator)
            if isinstance(slot, Random)
            else slot.in_call(call)
            for slot in slots or self.slots
        ]

    def attempts(self, call: int) -> Iterator[list[Any]]:
        """Tensors for one call, then tamer ones, in case the function does not accept those."""
        sizes = [_SIZES[call]]
        if self.dynamic and self.drawn:
            sizes += [(_SIZES[call][1],) * 4, _LARGE_SIZES[call]]
        for by_axis in sizes:
            for tameness in range(3 if self.drawn else 1):
                yield self.draw(sizes=by_axis, call=call, tameness=tameness)


def describe(tensors: Sequence[Any]) -> str:
    return ", ".join(
        f"{t.dtype.name}[{','.join('?' if n is None else str(n) for n in t.shape)}]" for t in tensors
    )


def is_seed(tensor: Any) -> bool:
    return isinstance(tensor, tf.Tensor) and tensor.dtype in (tf.int32, tf.int64) and tensor.shape == [2]


def with_new_seeds(call: Callable[[Sequence[Any]], Any], tensors: Sequence[Any]) -> Callable[[], Any]:
    generator = np.random.default_rng(0)
    return lambda: call(
        [tf.constant(generator.integers(2**31, size=2), t.dtype) if is_seed(t) else t for t in tensors]
    )


def _in_form(tensor: Any, form: Form) -> Any:
    """What code that was written for arrays, with text or with bytes, expects in place of this tensor."""
    if form == "tensors" or isinstance(tensor, _COMPOSITES):
        return tensor
    if form == "bytes" or tensor.dtype != tf.string:
        return tensor.numpy()
    try:
        return np.char.decode(np.asarray(tensor.numpy(), bytes), "utf-8").tolist()
    except UnicodeDecodeError:
        return tensor.numpy()


def _classify(leaf: Any, dynamic: bool) -> Any:
    if isinstance(leaf, _SPECS):
        if leaf.shape.rank is None:
            raise CannotRun(f"cannot draw values for {leaf}, whose rank is unknown: give its shape")
        shape = ["?" if size is None else size for size in leaf.shape.as_list()]
        layout = None if isinstance(leaf, tf.TensorSpec) else leaf
        return Random(leaf.dtype, shape, layout=layout, has_own_sizes=True)
    if isinstance(leaf, _COMPOSITES):
        return Given(leaf, tf.type_spec_from_value(leaf))
    if isinstance(leaf, (np.ndarray, np.generic, tf.Tensor)):
        tensor = tf.convert_to_tensor(leaf)
        return Given(
            tensor, tf.TensorSpec([None] * tensor.shape.rank if dynamic else tensor.shape, tensor.dtype)
        )
    return leaf


def _shape(slot: Random, by_axis: Sequence[int], named: dict[str, int]) -> list[int]:
    shape = []
    for axis, size in enumerate(slot.shape):
        if size == "?":
            size = by_axis[min(axis, len(by_axis) - 1)]
        elif isinstance(size, str):
            size = named.setdefault(size, by_axis[len(named) % len(by_axis)])
        shape.append(size)
    return shape


def _draw(slot: Random, shape: list[int], call: int, tameness: int, generator: np.random.Generator) -> Any:
    dense = tf.constant(_values(slot, shape, call, tameness, generator), slot.dtype, shape)
    if isinstance(slot.layout, tf.SparseTensorSpec):
        indices = np.argwhere(generator.random(shape) < 0.6)
        return tf.SparseTensor(indices, tf.gather_nd(dense, indices), shape)
    if isinstance(slot.layout, tf.RaggedTensorSpec):
        splits = slot.layout.row_splits_dtype
        if slot.layout.ragged_rank == 1 and slot.shape[1] == "?":
            lengths = generator.integers(0, shape[1], shape[0], endpoint=True)
            return tf.RaggedTensor.from_tensor(dense, lengths, row_splits_dtype=splits)
        if slot.layout.ragged_rank:
            return tf.RaggedTensor.from_tensor(
                dense, ragged_rank=slot.layout.ragged_rank, row_splits_dtype=splits
            )
    return dense


def _values(slot: Random, shape: list[int], call: int, tameness: int, generator: np.random.Generator) -> Any:
    """`tameness` is 0 for the widest choice. 1 and 2 suit code that takes an index, a logarithm or a PNG."""
    dtype = slot.dtype
    if dtype == tf.string:
        texts: Any = (
            ["graph", "mode/Tensor.png", "eager run", "7", "ünï"] if tameness == 0 else ["1", "2", "7"]
        )
        if tameness == 1:
            size = (*_SIZES[call][1:3], 3)
            texts = [tf.io.encode_png(generator.integers(0, 256, size, np.uint8)).numpy()]
        return np.array(texts, object)[generator.integers(len(texts), size=shape)]
    if dtype == tf.bool:
        return generator.random(shape) < 0.5 if shape else call % 2 == 0
    if dtype.is_integer:
        wide = (0, 255) if dtype == tf.uint8 else (0, 9)
        low, high = slot.bounds or (wide, (1, 2), (0, 1))[tameness]
        return generator.integers(int(low), int(high), shape, dtype.as_numpy_dtype, endpoint=True)
    if not (dtype.is_floating or dtype.is_complex):
        raise CannotRun(f"cannot draw values of type {dtype.name}")
    # A scalar often decides a branch, so it is sure to take both signs.
    signed = (-3, 3) if shape else ((-3, 0), (1, 3))[call // 2]
    low, high = slot.bounds or (signed if call % 2 else (0, 1), (0.05, 0.95), (1, 3))[tameness]
    values = generator.uniform(low, high, shape)
    return values + 1j * generator.uniform(low, high, shape) if dtype.is_complex else values


def open_batch(signature: Sequence[Any]) -> list[Any]:
    return [
        tf.TensorSpec([None, *spec.shape[1:]], spec.dtype)
        if isinstance(spec, tf.TensorSpec) and spec.shape.rank
        else spec
        for spec in signature
    ]
