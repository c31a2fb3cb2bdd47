"""A functional model that is fixed computes what the code does eagerly, and loads again by default."""

import numpy as np
import pytest

from tests.support.rewriting import fixed, load
from tests.support.running import installed_version
from tf_graphlint.knowledge import keras_ops

X = np.random.default_rng(0).uniform(0.1, 0.9, (2, 4, 3)).astype("float32")
MODEL = """\
import numpy as np
import tensorflow as tf
from tensorflow import keras


def compute(x, n=2):
    return [
{outputs}    ]


def build():
    x = keras.Input((4, 3))
    return keras.Model(x, compute(x))
"""
IN_KERAS_OPS = [
    "tf.reduce_mean(input_tensor=x, axis=1, keepdims=True, name='mean')",
    "tf.reduce_sum(x, [1, 2], True)",
    "tf.concat(values=[x, tf.nn.softmax(x)], axis=-1)",
    "tf.stack([x, x * 2], 1)",
    "tf.transpose(tf.cast(x * 9, dtype=tf.int32), perm=[0, 2, 1])",
    "tf.where(x > 0.5, x, 0.0)",
    "tf.clip_by_value(x, clip_value_max=0.6, clip_value_min=0.3)",
    "tf.argmax(x, axis=1)",
    "tf.matmul(x, x * 2, transpose_b=True)",
    "tf.linalg.inv(tf.matmul(x, x, transpose_a=True) + np.eye(3, dtype='float32'))",
    "tf.einsum('bij,bkj->bik', x, x)",
    "tf.roll(x, n, 1)",
    "tf.reverse(x, [1])",
    "tf.cumsum(x, 1)",
    "tf.repeat(x, n, axis=2)",
    "tf.tile(x, [1, n, 1])",
    "tf.pad(x, [[0, 0], [1, n], [0, 0]], constant_values=1.0)",
    "tf.split(x, n, axis=1)[1]",
    "tf.squeeze(tf.expand_dims(x, axis=-1), [3])",
    "tf.image.resize(x[..., None], (6, 5))",
    "tf.nn.gelu(x)",
    "tf.nn.leaky_relu(x - 0.5, alpha=0.1)",
    "tf.zeros_like(x, tf.int32)",
    "tf.reshape(x, shape=(-1, n, 6))",
    "tf.reshape(x, [-1, x.shape[1] * x.shape[2]])",
    "tf.reshape(x, [-1, tf.shape(x)[1] * tf.shape(x)[2]])",
    "tf.reshape(x, (x.shape[0], 3, 4))",
    "tf.reshape(x, (x.shape[0], -1))",
    "tf.reshape(x, [tf.shape(x)[0], -1, tf.shape(x)[1]])",
    "tf.image.resize(x[:, :2, :, None], tf.shape(x)[1:3])",
    "x - np.mean(x, axis=1, keepdims=True)",
    "np.sqrt(np.clip(x, 0.2, 0.8)) * 2",
    "np.argmax(x, axis=-1)",
]
IN_LAYERS = [
    "tf.math.l2_normalize(x, axis=-1)",
    "tf.math.l2_normalize(x, axis=n - 1)",
    "tf.math.l2_normalize(x * 2, axis=-1)",
    "tf.math.squared_difference(x, x * x)",
    "tf.split(x, [1, 3], axis=1)[1]",
    "tf.reduce_mean(tf.cast(x * 9, tf.int32), 1)",
    "tf.math.cumsum(tf.cast(x, tf.float64) / 3, axis=1, reverse=True)",
    "tf.tile(tf.ones((1, 2)), [tf.shape(x)[0], n])",
    "np.pad(x, ((0, 0), (1, 1), (0, 0)), mode='edge')",
]
TAKE_BOOLS = ("any", "all", "logical_and", "logical_or", "logical_xor", "logical_not")
NEED_MORE = ("where", "stack", "concatenate", "squeeze", "flip", "matmul", "tensordot", "cond", "size")


def program(outputs):
    return MODEL.format(outputs="".join(f"        {output},\n" for output in outputs))


def assert_computes_and_loads(fix, folder, inputs=X):
    import tensorflow as tf

    print(fix.text)
    assert not fix.remaining
    assert "Lambda" not in fix.text
    meant, model = load(fix.before).compute(tf.constant(inputs)), load(fix.after).build()
    model.save(folder / "model.keras")
    for each in (model, tf.keras.models.load_model(folder / "model.keras")):
        for position, (got, wanted) in enumerate(zip(each(inputs), meant, strict=True)):
            assert np.asarray(got).dtype == np.asarray(wanted).dtype, position
            np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-5, err_msg=str(position))


@pytest.fixture
def _keras_3():
    if installed_version() == "2.15":
        pytest.skip("Keras 2 wraps an op by itself")


@pytest.mark.tensorflow
@pytest.mark.usefixtures("_keras_3")
def test_ops_become_keras_ops(tmp_path):
    fix = fixed(program(IN_KERAS_OPS), tmp_path)
    assert_computes_and_loads(fix, tmp_path)
    assert "class " not in fix.text


@pytest.mark.tensorflow
@pytest.mark.usefixtures("_keras_3")
def test_each_function_of_plain_tensors_has_its_equal(tmp_path):
    import tensorflow as tf

    def exists(name):
        return hasattr(
            {"": tf, "math": tf.math, "nn": tf.nn}.get(".".join(name.split(".")[1:-1])), name.split(".")[-1]
        )

    calls = {}
    for name, equal in keras_ops.EQUAL.items():
        roles = [parameter.role for parameter in equal.parameters]
        if exists(name) and keras_ops.Role.SETTING not in roles and equal.name not in NEED_MORE:
            first = "x > 0.5" if equal.name in TAKE_BOOLS else "x + 1" if equal.name == "arccosh" else "x"
            operands = [first, "x < 0.8" if equal.name in TAKE_BOOLS else "1 - x"][
                : roles.count(keras_ops.Role.DATA)
            ]
            axis = ["axis=1"] * any(parameter.name == "axis" for parameter in equal.parameters)
            calls[name.split(".")[-1]] = f"{name}({', '.join([*operands, *axis])})"
    fix = fixed(program([*calls.values(), "x * 1"]), tmp_path)
    assert_computes_and_loads(fix, tmp_path)
    assert "class " not in fix.text


@pytest.mark.tensorflow
@pytest.mark.usefixtures("_keras_3")
def test_other_ops_get_a_layer_of_their_own(tmp_path):
    fix = fixed(program(IN_LAYERS), tmp_path)
    assert_computes_and_loads(fix, tmp_path)
    assert fix.text.count("class L2Normalize") == 2


@pytest.mark.tensorflow
@pytest.mark.usefixtures("_keras_3")
def test_sizes_that_have_names(tmp_path):
    source = program(["tf.reshape(x, (batch, steps * 3))", "tf.reshape(x, (batch, -1))"]).replace(
        "    return [", "    batch = tf.shape(x)[0]\n    steps = tf.shape(x)[1]\n    return ["
    )
    assert_computes_and_loads(fixed(source, tmp_path), tmp_path)


@pytest.mark.tensorflow
def test_padded_sequences(tmp_path):
    options = ["6", "3", "6, padding='post', truncating='post'", "3, padding='post', value=n"]
    source = program([f"keras.utils.pad_sequences(x, {each})" for each in options])
    fix = fixed(source.replace("Input((4, 3))", "Input((None,), dtype='int32')"), tmp_path)
    assert_computes_and_loads(fix, tmp_path, np.arange(1, 9, dtype="int32").reshape(2, 4))
    assert fix.text.count("keras.ops.pad(") == (0 if installed_version() == "2.15" else 3)
