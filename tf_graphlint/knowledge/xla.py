"""What XLA needs: a kernel for each op, as `scripts/generate_xla_table.py` measures, and constant sizes."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tf_graphlint.knowledge.names import canonical_path, table, words

Version = tuple[int, int]

# XLA has to work these out while it compiles. It can from constants, shapes, arguments and variables.
CONSTANTS: dict[str, dict[str, int]] = table(
    {name: {"shape": 0} for name in words("tf.zeros tf.ones keras.ops.zeros keras.ops.ones")},
    {
        name: {"shape": 0}
        for name in words("normal uniform truncated_normal stateless_normal stateless_uniform", "tf.random.")
    },
    {name: {"num_segments": 2} for name in words("sum mean max min prod", "tf.math.unsorted_segment_")},
    {
        name: {"axis": 1}
        for name in words(
            "reduce_sum reduce_mean reduce_max argmax argmin expand_dims concat reverse cumsum", "tf."
        )
    },
    {
        name: {"target_height": 1, "target_width": 2}
        for name in words("resize_with_pad resize_with_crop_or_pad", "tf.image.")
    },
    {
        "tf.range": {"start": 0, "limit": 1, "delta": 2},
        "keras.ops.arange": {"start": 0, "stop": 1},
        "tf.linspace": {"num": 2},
        "tf.fill": {"dims": 0},
        "tf.eye": {"num_rows": 0},
        "tf.reshape": {"shape": 1},
        "keras.ops.reshape": {"newshape": 1},
        "tf.broadcast_to": {"shape": 1},
        "tf.tile": {"multiples": 1},
        "keras.ops.tile": {"repeats": 1},
        "tf.repeat": {"repeats": 1},
        "tf.pad": {"paddings": 1},
        "tf.split": {"num_or_size_splits": 1},
        "tf.one_hot": {"depth": 1},
        "tf.scatter_nd": {"shape": 2},
        "tf.sequence_mask": {"maxlen": 1},
        "tf.math.bincount": {"arr": 0},
        "tf.math.confusion_matrix": {"num_classes": 2},
        "tf.random.categorical": {"num_samples": 1},
        "tf.image.resize": {"size": 1},
        "tf.image.pad_to_bounding_box": {"offset_height": 1, "offset_width": 2},
    },
)


class Width(NamedTuple):
    """An optional size, and the parameters whose largest value is taken in its place."""

    name: str
    position: int
    data: dict[str, int]


SIZED_BY_DATA = {
    "tf.sequence_mask": Width("maxlen", 1, {"lengths": 0}),
    "tf.math.confusion_matrix": Width("num_classes", 2, {"labels": 0, "predictions": 1}),
}

ALWAYS_SIZED_BY_DATA = words("bincount segment_sum segment_mean segment_max segment_min", "tf.math.")

# XLA takes no draw for a constant, not even one from a constant seed.
DRAWS = (
    words("uniform normal truncated_normal categorical stateless_uniform stateless_normal", "tf.random.")
    | words("uniform normal randint", "keras.random.")
    | words("uniform randint", "tf.experimental.numpy.random.")
)

# These use a sampler that has no kernel, unless they are given its results.
SAMPLED = {"tf.nn.sampled_softmax_loss": 7, "tf.nn.nce_loss": 7}
"""With the position of `sampled_values`."""


def _canonical_key(key: str) -> str:
    name, bracket, condition = key.partition("(")
    return canonical_path(name) + bracket + condition


@cache
def _tables() -> dict[Version, dict[str, str]]:
    stored = json.loads(Path(__file__).with_name("xla_unsupported.json").read_text(encoding="utf-8"))
    return {
        (int(version.split(".")[0]), int(version.split(".")[1])): {
            _canonical_key(key): op for key, op in table.items()
        }
        for version, table in stored.items()
    }


def depends_on_version(call: str) -> bool:
    return len({table.get(call) for table in _tables().values()}) > 1


def missing_kernel(call: str, versions: tuple[Version, ...]) -> str | None:
    """The op without a kernel behind `tf.print` or `tf.image.resize(method='area')`, on all these versions.

    A version that was not measured lies between or beyond measured ones, so they all have to agree.
    """
    tables = _tables()
    consulted = [tables[v] for v in versions] if set(versions) <= set(tables) else list(tables.values())
    return consulted[0][call] if all(call in table for table in consulted) else None


def may_lack_kernel(call: str) -> bool:
    """On any version that was measured."""
    return any(call in table for table in _tables().values())
