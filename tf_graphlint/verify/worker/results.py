"""A function's result as labelled arrays, and the comparison of two of them."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from .protocol import CannotRun, Options

# (rtol, atol), loosest first.
_TOLERANCES = {
    "bfloat16": (3e-2, 3e-2),
    "float16": (1e-2, 1e-2),
    "float32": (1e-4, 1e-5),
    "complex64": (1e-4, 1e-5),
    "float64": (1e-7, 1e-9),
    "complex128": (1e-7, 1e-9),
}
_DATASET_ELEMENTS = 16


class Difference(Exception):
    """Two results disagree. The message says where, and by how much."""


@dataclass(frozen=True)
class Leaf:
    path: str
    dtype: str
    """A dtype, or `int` or `float` for a Python number, which has no width."""
    array: Any

    @property
    def numeric(self) -> bool:
        return self.dtype != "string"

    @property
    def inexact(self) -> bool:
        return self.dtype == "float" or self.dtype in _TOLERANCES


@dataclass(frozen=True)
class Result:
    outline: str
    """The structure, such as `(tensor, {'mask': tensor})`."""
    leaves: list[Leaf]


class Tolerance:
    """Allows `atol + rtol * abs(expected)`. A result is no more precise than the inputs it came from."""

    def __init__(self, options: Options, input_dtypes: Sequence[str]) -> None:
        self._options = options
        self._input_dtypes = input_dtypes
        self.used: dict[str, dict[str, float]] = {}

    def of(self, leaf: Leaf) -> tuple[float, float]:
        if not leaf.inexact:
            return 0.0, self._options.atol or 0.0
        involved = {"float32" if leaf.dtype == "float" else leaf.dtype, *self._input_dtypes}
        rtol, atol = next(pair for dtype, pair in _TOLERANCES.items() if dtype in involved)
        rtol = rtol if self._options.rtol is None else self._options.rtol
        atol = atol if self._options.atol is None else self._options.atol
        self.used[leaf.dtype] = {"rtol": rtol, "atol": atol}
        return rtol, atol


def capture(value: Any, path: str = "result") -> Result:
    leaves: list[Leaf] = []
    return Result(_walk(value, path, leaves), leaves)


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


def compare(expected: Result, actual: Result, tolerance: Tolerance) -> float:
    """The largest absolute error. Raises `Difference`."""
    compare_types(expected, actual)
    pairs = zip(expected.leaves, actual.leaves)
    return max((compare_values(want, got, *tolerance.of(got)) for want, got in pairs), default=0.0)


def compare_types(expected: Result, actual: Result) -> None:
    if expected.outline != actual.outline:
        raise Difference(f"the structure is {actual.outline}, expected {expected.outline}")
    for want, got in zip(expected.leaves, actual.leaves):
        dtypes = {want.dtype, got.dtype}
        if len(dtypes) > 1 and not any(all(kind in d for d in dtypes) for kind in dtypes & {"int", "float"}):
            raise Difference(f"{got.path} has dtype {got.dtype}, expected {want.dtype}")


def compare_values(want: Leaf, got: Leaf, rtol: float, atol: float) -> float:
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
    if isinstance(value, tf.data.Dataset) and tf.executing_eagerly():
        elements = itertools.islice(value, _DATASET_ELEMENTS)
        return "dataset", [(f"[{index}]", element) for index, element in enumerate(elements)]
    if isinstance(value, Mapping):
        return "dict", [(f"[{key!r}]", value[key]) for key in sorted(value, key=repr)]
    if isinstance(value, (list, tuple)):
        return "", [(f"[{index}]", item) for index, item in enumerate(value)]
    if dataclasses.is_dataclass(value):
        return type(value).__name__, [
            (f".{f.name}", getattr(value, f.name)) for f in dataclasses.fields(value)
        ]
    return None


def _walk(value: Any, path: str, leaves: list[Leaf]) -> str:
    if value is None:
        return "None"
    parts = _parts(value)
    if parts is None:
        leaves.append(_leaf(value, path))
        return "tensor"
    kind, items = parts
    inner = [(suffix, _walk(item, path + suffix, leaves)) for suffix, item in items]
    if kind == "dict":
        return "{" + ", ".join(f"{suffix[1:-1]}: {outline}" for suffix, outline in inner) + "}"
    return f"{kind}({', '.join(outline for _, outline in inner)})"


def _leaf(value: Any, path: str) -> Leaf:
    if isinstance(value, tf.TensorShape):
        return Leaf(path, "int", np.array(value.as_list(), np.int64))
    if type(value) in (int, float):
        return Leaf(path, type(value).__name__, np.array(value))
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
