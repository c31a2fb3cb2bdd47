"""What people write only in code that they mean to run in a graph."""

from __future__ import annotations

import re

from tf_graphlint.knowledge import host_libraries
from tf_graphlint.knowledge.names import last_part, table, words
from tf_graphlint.knowledge.premises import Basis

CALLS = table(
    dict.fromkeys(words("tf.shape keras.ops.shape keras.backend.shape"), Basis.READS_SHAPE_AT_RUN_TIME),
    dict.fromkeys(
        words("cond case switch_case while_loop TensorArray control_dependencies get_static_value", "tf.")
        | words("cond while_loop fori_loop", "keras.ops."),
        Basis.GRAPH_CONTROL_FLOW,
    ),
    dict.fromkeys(
        words("equal rank less less_equal greater greater_equal shapes", "tf.debugging.assert_"),
        Basis.GRAPH_CONTROL_FLOW,
    ),
    dict.fromkeys(words("tf.name_scope keras.name_scope keras.backend.name_scope"), Basis.NAME_SCOPE),
)
MODULES = words("tf.Module sonnet.Module sonnet.v2.Module sonnet.RNNCore gpflow.Module")
TRACING_DECORATOR = re.compile(r"(?:^|[._])(?:function|jit|graph)(?:_|$)")
"""The name of a project's own wrapper of `tf.function`."""
OTHER_COMPILERS = ("numba.", "jax.", "torch.", "cupy.", "cython.", "taichi.")
ANYWHERE = re.compile(rf"\.(?:{'|'.join(sorted(map(last_part, CALLS)))})\(|\btf\.function\b")
"""The same signs, in text."""

EAGER_METHODS = words(
    """numpy fit evaluate predict compile save get_weights set_weights
    train_on_batch test_on_batch predict_on_batch"""
)
# Code that asks `is_tensor` serves arrays too.
_EAGER_CALLS = (
    "builtins.print",
    "builtins.open",
    "time.",
    "os.",
    "tf.data.",
    "tfds.",
    "tqdm.",
    "tf.is_tensor",
    "keras.ops.convert_to_numpy",
)


def is_eager_call(name: str) -> bool:
    """Whether calling this is the work of a program, as opposed to a slip among ops."""
    is_host_library = not name.startswith(("np.", "math.")) and host_libraries.library_named(name) is not None
    return is_host_library or name.startswith(_EAGER_CALLS)
