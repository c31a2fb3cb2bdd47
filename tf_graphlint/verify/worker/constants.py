"""Find results that never varied although they are computed from the arguments.

Such a result was clipped or saturated on every input, so any code that saturates alike agrees with it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from .inputs import ArgumentSlots, unconverted
from .results import Captured, Leaf, labelled
from .subject import Subject

_IGNORES_VALUES = ("Shape", "ShapeN", "Size", "Rank", "ZerosLike", "OnesLike")
_LAYOUT = (".dense_shape", ".row_splits")


def constant_parts(results: Sequence[Captured], inputs_vary: bool) -> set[str]:
    """The keys of the parts that held one value throughout, or the same array for different inputs."""
    by_key: dict[str, list[Leaf]] = {}
    for leaf in (leaf for result in results for leaf in result.leaves):
        by_key.setdefault(leaf.key, []).append(leaf)
    return {
        key
        for key, leaves in by_key.items()
        if _holds_one_value([leaf.array for leaf in leaves]) or (inputs_vary and _repeats(leaves))
    }


def computed_from_arguments(
    rewrite: Subject, samples: Sequence[Sequence[Any]], keys: set[str], through_bodies: bool
) -> list[str]:
    """Those of the keys that the rewrite's graph computes from the values of an argument that varied.

    A loop or a call may hand a constant through beside other results. `through_bodies` counts those too.
    """
    varied = list(_varied(rewrite.arguments, samples))
    if not varied:
        return []
    found: list[str] = []

    def inspect(call: Any, tensors: Sequence[Any]) -> None:
        found.extend(_fed_parts(call(tensors), [tensors[index] for index in varied], keys, through_bodies))

    rewrite.traced("graph", None, inspect).get_concrete_function(*samples[0])
    return found


@unconverted
def _fed_parts(result: Any, sources: list[Any], keys: set[str], through_bodies: bool) -> list[str]:
    fed: set[Any] = set()
    pending = [tensor.op for tensor in _symbolic(sources)]
    while pending:
        op = pending.pop()
        opaque = "PyFunc" in op.type or any(value.HasField("func") for value in op.node_def.attr.values())
        if op not in fed and op.type not in _IGNORES_VALUES and (through_bodies or not opaque):
            fed.add(op)
            pending += [consumer for output in op.outputs for consumer in output.consumers()]
    paths = [path for path, part in labelled(result) if any(t.op in fed for t in _symbolic(part))]
    return sorted(
        key
        for key in keys
        if not key.endswith(_LAYOUT) and any(key == path or key.startswith(f"{path}[") for path in paths)
    )


def _symbolic(value: Any) -> list[Any]:
    return [part for part in tf.nest.flatten(value, expand_composites=True) if tf.is_symbolic_tensor(part)]


def _varied(arguments: ArgumentSlots, samples: Sequence[Sequence[Any]]) -> Iterator[int]:
    """Beside random arguments a given one is a setting. Alone, it varies if its elements do."""
    for index, tensors in enumerate(zip(*samples)):
        arrays = [np.asarray(tf.nest.flatten(tensor, expand_composites=True)[0]) for tensor in tensors]
        if arguments.drawn:
            if any(not np.array_equal(array, arrays[0]) for array in arrays):
                yield index
        elif not _holds_one_value(arrays):
            yield index


def _holds_one_value(arrays: Sequence[Any]) -> bool:
    flats = [array[np.isfinite(array)] if array.dtype.kind in "fc" else array.ravel() for array in arrays]
    first = next((flat[:1] for flat in flats if flat.size), None)
    return first is None or all((flat == first).all() for flat in flats)


def _repeats(leaves: Sequence[Leaf]) -> bool:
    first: dict[str, Any] = {}
    return all(np.array_equal(first.setdefault(leaf.path, leaf.array), leaf.array) for leaf in leaves)
