"""A misspelt name in a table would silently match nothing."""

import importlib
import inspect
from functools import reduce

import pytest

from tf_graphlint.knowledge import (
    dtypes,
    keras_api,
    random_and_clocks,
    tensor_methods,
    tf_argument_needs,
    tf_ops,
)
from tf_graphlint.knowledge.names import last_part

pytestmark = [pytest.mark.tensorflow, pytest.mark.unsampled]


def exists(name: str) -> bool:
    import tensorflow as tf

    root, *path = name.replace("()", "").split(".")
    libraries = {"tf": [tf, tf.compat.v1], "keras": [tf.keras], "np": [importlib.import_module("numpy")]}
    return any(
        reduce(lambda owner, part: getattr(owner, part, None), path, library) is not None
        for library in libraries.get(root) or [importlib.import_module(root)]
    )


def is_checkable(name: str) -> bool:
    """Addons has tests of its own, and other libraries are not installed. Keras 2 lacks some names."""
    is_new = name.startswith(
        ("keras.ops", "keras.random", "keras.layers.RandomPerspective", "keras.layers.RandomShear")
    ) or name in ("keras.activations.relu6", "keras.activations.silu")
    return not name.startswith(("tfa.", "tfio.", "keras_", "spektral.")) and (
        exists("keras.ops") or not is_new
    )


def qualified_names_in(module) -> set[str]:
    tables = (table for table in vars(module).values() if isinstance(table, dict | frozenset))
    return {name for table in tables for name in table if isinstance(name, str) and "." in name}


@pytest.mark.parametrize(
    "module", [random_and_clocks, keras_api, tf_argument_needs], ids=lambda m: last_part(m.__name__)
)
def test_every_qualified_name_exists(module):
    names = sorted(filter(is_checkable, qualified_names_in(module)))
    assert names
    assert [name for name in names if not exists(name)] == []


def test_every_op_exists_in_one_of_the_modules_that_it_is_listed_for():
    """A row lists its functions under several modules at once, and each has only some of them."""
    real = {(last_part(name), op) for name, op in tf_ops.OPS.items() if is_checkable(name) and exists(name)}
    unsure = {(last_part(name), op) for name, op in tf_ops.OPS.items() if not is_checkable(name)}
    assert [name for name, op in tf_ops.OPS.items() if (last_part(name), op) not in real | unsure] == []


def test_no_op_with_a_parameter_for_its_dtype_is_listed_with_a_fixed_one():
    import tensorflow as tf

    fixed = [name for name, op in tf_ops.OPS.items() if op.dtype in dtypes.ALL and name.startswith("tf.")]
    ops = {name: reduce(lambda o, part: getattr(o, part, None), name.split(".")[1:], tf) for name in fixed}
    parameters = {name: set(inspect.signature(op).parameters) for name, op in ops.items() if op}
    assert parameters
    assert [name for name in parameters if parameters[name] & {"dtype", "out_type", "output_type"}] == []


def test_every_op_that_advice_names_exists():
    assert [name for name in tensor_methods.EQUIVALENTS.values() if not exists(name)] == []


def test_a_symbolic_tensor_has_just_the_members_that_the_tables_say():
    import tensorflow as tf

    with tf.Graph().as_default():
        tensor = tf.zeros([2, 2])
    foreign = tensor_methods.OF_ARRAYS | tensor_methods.OF_STRINGS | tensor_methods.OF_PYTORCH
    assert [name for name in sorted(foreign) if hasattr(tensor, name)] == []
    assert [name for name in sorted(tensor_methods.REAL) if not hasattr(tensor, name)] == []
