"""A function's result as labelled arrays, and the comparison of two of them."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import tensorflow as tf

from . import streams
from .protocol import CannotRun
from .tolerances import PRECISIONS, Tolerance

_LONGEST_RECORD = 8
"""A longer list is a series of like values, and a shorter one may hold a loss beside a learning rate."""


class Difference(Exception):
    """Two results disagree. The message says where, and by how much."""


@dataclass(frozen=True)
class Leaf:
    path: str
    dtype: str
    """A dtype, or `int` or `float` for a Python number, which has no width."""
    array: Any
    series: str = ""
    """Its path with `[*]` for its place in a dataset or a long list, if it is in one."""
    streamed: bool = False
    """Whether it came out of a dataset or an iterator."""
    rounding: Any = 0.0
    """An error that comes from how it was measured."""

    @property
    def key(self) -> str:
        """Leaves of one key are taken to have one scale."""
        return self.series or self.path

    @property
    def numeric(self) -> bool:
        return self.dtype != "string"

    @property
    def inexact(self) -> bool:
        return self.dtype == "float" or self.dtype in PRECISIONS


@dataclass
class Captured:
    outline: str = ""
    """The structure, such as `(tensor, {'mask': tensor})`."""
    leaves: list[Leaf] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)
    """The paths of the datasets and iterators that gave nothing."""
    cut: dict[str, float | None] = field(default_factory=dict)
    """The lengths, where known, of those that were not read to the end."""


def capture(value: Any, path: str = "result", limits: streams.Limits = streams.ONCE) -> Captured:
    result = Captured()
    result.outline = _walk(value, _Position(path, path), result, limits)
    if not result.leaves and isinstance(value, (list, dict)):
        result.empty.append(path)
    return result


def tensors_in(value: Any) -> list[Any]:
    """The dense tensors that make up a value."""
    return [leaf for _, leaf in labelled(value) if isinstance(leaf, tf.Tensor)]


def labelled(value: Any, path: str = "result") -> Iterator[tuple[str, Any]]:
    """What a value holds, in the order and with the paths of `capture`. It works on symbolic tensors too."""
    parts = _parts(value)
    if parts is None:
        yield path, value
    else:
        for suffix, part in parts[1]:
            yield from labelled(part, path + suffix)


def compare(expected: Captured, actual: Captured, tolerance: Tolerance) -> float:
    """The largest absolute error. Raises `Difference`."""
    compare_types(expected, actual)
    pairs = zip(expected.leaves, actual.leaves)
    return max((compare_values(want, got, *tolerance.of(got)) for want, got in pairs), default=0.0)


def compare_types(expected: Captured, actual: Captured) -> None:
    if expected.outline != actual.outline:
        raise Difference(f"the structure is {actual.outline}, expected {expected.outline}")
    for path, length in expected.cut.items():
        if None not in (length, actual.cut.get(path)) and actual.cut[path] != length:
            raise Difference(f"{path} has length {actual.cut[path]}, expected {length}")
    for want, got in zip(expected.leaves, actual.leaves):
        dtypes = {want.dtype, got.dtype}
        if len(dtypes) > 1 and not any(all(kind in d for d in dtypes) for kind in dtypes & {"int", "float"}):
            raise Difference(f"{got.path} has dtype {got.dtype}, expected {want.dtype}")


def compare_values(want: Leaf, got: Leaf, rtol: float, atol: Any) -> float:
    if want.array.shape != got.array.shape:
        raise Difference(f"{got.path} has shape {list(got.array.shape)}, expected {list(want.array.shape)}")
    with np.errstate(all="ignore"):
        wrong = np.asarray(want.array != got.array)
        error = wrong.astype(float)
        if got.numeric and wrong.any():
            a, b = (leaf.array.astype(np.result_type(leaf.array, float)) for leaf in (want, got))
            wrong = wrong & ~(np.isnan(a) & np.isnan(b))
            # Integers beyond 2**53 may differ and still be the same float.
            error = np.where(wrong, np.maximum(np.abs(a - b), 0 if got.inexact else 1), 0)
            wrong = wrong & ~(np.isfinite(error) & (error <= atol + rtol * np.abs(a)))
    if not wrong.any():
        return float(error.max(initial=0))
    worst = np.unravel_index(np.argmax(np.where(wrong, np.nan_to_num(error, nan=np.inf), -1)), wrong.shape)
    place = got.path + (f" at {[int(i) for i in worst]}" if worst else "")
    message = f"{place} is {_show(got.array[worst])}, expected {_show(want.array[worst])}"
    if got.numeric and np.isfinite(error[worst]):
        message += f", off by {error[worst]:.3g}"
    if wrong.size > 1:
        message += f"; {int(wrong.sum())} of {wrong.size} values differ"
    raise Difference(message)


def _show(value: Any) -> str:
    return repr(value[:80]) if isinstance(value, bytes) else str(value)


def _parts(value: Any) -> tuple[str, list[tuple[str, Any]]] | None:
    """The kind of a container and its labelled items, or None for anything else."""
    if isinstance(value, tf.SparseTensor):
        return "sparse", [(f".{name}", getattr(value, name)) for name in ("indices", "values", "dense_shape")]
    if isinstance(value, tf.RaggedTensor):
        return "ragged", [(".values", value.values), (".row_splits", value.row_splits)]
    if isinstance(value, Mapping):
        return "dict", [(f"[{key!r}]", value[key]) for key in sorted(value, key=repr)]
    if isinstance(value, (list, tuple)):
        return "", [(f"[{index}]", item) for index, item in enumerate(value)]
    if dataclasses.is_dataclass(value):
        return type(value).__name__, [
            (f".{f.name}", getattr(value, f.name)) for f in dataclasses.fields(value)
        ]
    return None


@dataclass(frozen=True)
class _Position:
    path: str
    series: str
    streamed: bool = False


def _walk(value: Any, place: _Position, result: Captured, limits: streams.Limits) -> str:
    if value is None:
        return "None"
    stream = streams.read(value, limits) if streams.is_stream(value) else None
    parts = _parts(stream.elements if stream else value)
    if parts is None:
        leaf = _leaf(value, place.path)
        result.leaves.append(Leaf(leaf.path, leaf.dtype, leaf.array, place.series, place.streamed))
        return "tensor"
    kind, items = parts
    alike = stream is not None or (not kind and len(items) > _LONGEST_RECORD)
    streamed = place.streamed or stream is not None
    inner = [
        _walk(
            item,
            _Position(place.path + at, place.series + ("[*]" if alike else at), streamed),
            result,
            limits,
        )
        for at, item in items
    ]
    if kind == "dict":
        return "{" + ", ".join(f"{at[1:-1]}: {outline}" for (at, _), outline in zip(items, inner)) + "}"
    if alike:
        inner = [f"{len(list(run))} x {outline}" for outline, run in itertools.groupby(inner)]
    elif names := getattr(value, "_fields", None):
        # Callers may read a named tuple by its names.
        inner = [f"{name}={outline}" for name, outline in zip(names, inner)]
    if stream is None:
        return f"{kind}({', '.join(inner)})"
    if not stream.ended:
        result.cut[place.path] = stream.length
        inner.append("and more")
    elif not items:
        result.empty.append(place.series)
    return f"{'dataset' if isinstance(value, tf.data.Dataset) else 'iterator'}({', '.join(inner)})"


def _leaf(value: Any, path: str) -> Leaf:
    if isinstance(value, tf.TensorShape):
        return Leaf(path, "int", np.array(value.as_list(), np.int64))
    if type(value) in (int, float):
        # NumPy has no numeric type for an integer of more than 64 bits.
        return Leaf(path, type(value).__name__, np.array(value if abs(value) < 2**63 else float(value)))
    if isinstance(value, tf.IndexedSlices):
        value = tf.convert_to_tensor(value)
    if hasattr(value, "numpy"):
        value = value.numpy()
    # NumPy's own string types drop trailing zero bytes.
    array = np.array(value, object if isinstance(value, (str, bytes)) else None)
    if array.dtype.kind in "OSU":
        items = array.ravel().tolist()
        if not all(isinstance(item, (str, bytes)) for item in items):
            raise CannotRun(f"the {path} is of type `{type(value).__name__}`, which cannot be compared")
        encoded = [item.encode() if isinstance(item, str) else item for item in items]
        return Leaf(path, "string", np.array(encoded, object).reshape(array.shape))
    return Leaf(path, array.dtype.name, array.astype(np.float32) if array.dtype.name == "bfloat16" else array)
