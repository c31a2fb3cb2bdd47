"""What the TFLite converter makes of each call, as `scripts/generate_tflite_table.py` measures."""

from __future__ import annotations

import json
import string
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tf_graphlint.knowledge.names import canonical_path, words
from tf_graphlint.knowledge.releases import Version

PLAIN, STATIC = "", "static"
_FAILS, _NOT_MEASURED, _SELECTED = "!", "?", "Flex"
# The interpreter of TFLite has no Python to call, whatever the converter writes.
_BRIDGES = words("FlexPyFunc FlexEagerPyFunc")

# Few kernels take these, so what holds for a float says nothing of them.
_RARE_DTYPES = words("complex64 complex128 float16 bfloat16")

Row = dict[str, str]
"""The result of each variant of a call: `int64`, `rank 6`, `static`, or `method@2=area` for an option."""


class Conversion(NamedTuple):
    ops: tuple[str, ...] = ()
    """Those that are no builtins."""
    is_possible: bool = True
    """With `SELECT_TF_OPS`."""
    variant: str = PLAIN
    """What about the call decides this."""
    converts_if_static: bool = False

    @property
    def is_builtin(self) -> bool:
        return self.is_possible and not self.ops


TENSOR_LIST = Conversion(("TensorListSetItem",))
"""A `TensorArray` whose items have an open size, or whose length may grow."""
LIST_DTYPES = words("float32 int32 int64 bool")
"""A list of these, with items of a static shape, becomes builtin ops."""
TRAINING_NORM = Conversion(("FusedBatchNormV3",), variant="training@call=<tensor>")
"""Keras 2 keeps both branches of a `BatchNormalization` of images, and the one for training is no builtin."""
UNFUSING_OPTIONS = words("axis fused renorm virtual_batch_size adjustment synchronized")
"""With these, it may compute by other ops."""
OPEN_SLICE = Conversion(("StridedSlice",))
"""A subscript that adds axes to a tensor with several open sizes."""
FILTERS = dict.fromkeys(
    words("conv1d conv2d conv3d convolution conv2d_transpose depthwise_conv2d", "tf.nn.")
    | words("ops.conv ops.depthwise_conv backend.conv2d", "keras."),
    ("filters", "filter", "kernel"),
)
"""The second argument of each has to have a static shape. These are its names."""


@cache
def _tables() -> dict[Version, dict[str, Row]]:
    stored = json.loads(Path(__file__).with_name("tflite_ops.json").read_text(encoding="utf-8"))
    return {
        (int(version.split(".")[0]), int(version.split(".")[1])): {
            canonical_path(name): {key: result for result, keys in results.items() for key in keys}
            for names, results in rows.items()
            for name in names.split()
        }
        for version, rows in stored.items()
    }


def rows_for(name: str, versions: tuple[Version, ...]) -> list[Row]:
    """A version that was not measured lies between or beyond measured ones, so they all count."""
    tables = _tables()
    consulted = [tables[v] for v in versions] if set(versions) <= set(tables) else list(tables.values())
    return [table[name] for table in consulted if name in table]


def options_of(row: Row) -> set[tuple[str, str]]:
    """The name and position of each parameter that changes the result. `call` is no position."""
    keys = (key for key, result in row.items() if "@" in key and result != row.get(PLAIN))
    return {(name, rest.partition("=")[0]) for name, _, rest in (key.partition("@") for key in keys)}


def lowest_failing_rank(row: Row) -> int | None:
    failing = (key for key, result in row.items() if key.startswith("rank ") and result != row[PLAIN])
    return min((int(key.removeprefix("rank ")) for key in failing), default=None)


def plain_equation(equation: str) -> str:
    """An equation of `einsum`, with its letters renamed in the order of their first use."""
    letters = dict.fromkeys(filter(str.isalpha, equation))
    renamed = dict(zip(letters, string.ascii_lowercase, strict=False))
    return "".join(renamed.get(each, each) for each in equation if not each.isspace())


def agreed(found: list[Conversion | None]) -> Conversion | None:
    """None where the versions disagree."""
    verdicts = {each and (each.is_builtin, each.is_possible) for each in found}
    return found[0] if len(verdicts) == 1 else None


def conversion(row: Row, variants: Collection[str]) -> Conversion | None:
    """None where it was not measured."""
    plain = row.get(PLAIN)
    if any(("@" in each or each in _RARE_DTYPES) and each not in row for each in variants):
        return None
    telling = [each for each in variants if row.get(each, plain) != plain]
    variant = next((each for each in telling if not row[each]), telling[0] if telling else PLAIN)
    result = row.get(variant)
    if result in (None, _NOT_MEASURED):
        return None
    ops = [] if result == _FAILS else str(result).split()
    is_possible = result != _FAILS and all(op.startswith(_SELECTED) and op not in _BRIDGES for op in ops)
    names = tuple(op.removeprefix(_SELECTED) for op in ops)
    return Conversion(names, is_possible, variant, not variant and row.get(STATIC) == "")
