"""Fixes where no op of TensorFlow is allowed."""

import numpy as np
import pytest

from tests.support.rewriting import fixed, load
from tests.support.running import installed_version

X = np.random.default_rng(0).uniform(0.1, 1, (2, 4, 3)).astype("float32")
MODEL = """\
import numpy as np
import tensorflow as tf
from tensorflow import keras


def compute(x):
    {}


def build():
    x = keras.Input((4, 3))
    return keras.Model(x, compute(x))
"""
LAYER = """\
import keras
import numpy as np


class Scale(keras.layers.Layer):
    def call(self, x):
        return {}
"""


@pytest.mark.tensorflow
@pytest.mark.parametrize(
    ("body", "in_keras_3"),
    [
        ("return tf.reduce_mean(x, axis=1, keepdims=True)", "keras.ops.mean(x, axis=1, keepdims=True)"),
        ("return tf.concat([x, tf.nn.softmax(x)], -1)", "keras.ops.concatenate([x, keras.ops.softmax(x)]"),
        ("return tf.transpose(tf.cast(x * 9, tf.int32), perm=[0, 2, 1])", "axes=[0, 2, 1]"),
        ("return tf.where(x > 0.5, x, 0.0)", "keras.ops.where"),
        ("return tf.math.l2_normalize(x, axis=-1)", "lambda t: tf.math.l2_normalize(t, axis=-1)"),
        ("return tf.argmax(x, axis=1)", 'dtype="int64"'),
        ("return tf.matmul(x, x * 2, transpose_b=True)", "tf.matmul(t[0], t[1], transpose_b=True)"),
        ("for n in (1, 2):\n        x = tf.roll(x, n, axis=1) * n\n    return x", "lambda t, n=n:"),
        ("return tf.split(x, 2, axis=1)[1]", "Lambda"),
        ("return x - np.mean(x, axis=1, keepdims=True)", "keras.ops.mean"),
        ("return np.sqrt(np.clip(x, 0.2, 0.8)) * 2", "keras.ops.sqrt(keras.ops.clip"),
        ("return np.argmax(x, axis=-1)", "keras.ops.argmax"),
        ("return np.pad(x, ((0, 0), (1, 1), (0, 0)))", "Lambda"),
    ],
)
def test_a_functional_model_computes_what_the_code_does_eagerly(body, in_keras_3, tmp_path):
    import tensorflow as tf

    fix = fixed(MODEL.format(body), tmp_path)
    print(fix.text)
    assert not fix.remaining
    assert installed_version() == "2.15" or in_keras_3 in "".join(fix.text.split("\n"))
    meant, got = np.asarray(load(fix.before).compute(tf.constant(X))), load(fix.after).build().predict(X)
    assert got.dtype == meant.dtype
    np.testing.assert_allclose(got, meant, atol=1e-6)


def test_an_op_in_a_layer_is_unsafe_and_keras_ops_are_not(tmp_path):
    assert not fixed(MODEL.format("return tf.tanh(x)"), tmp_path, "2.22").caveats
    assert "safe_mode" in fixed(MODEL.format("return tf.roll(x, 1, 1)"), tmp_path, "2.22").caveats[0]


def test_a_file_for_any_backend_gets_keras_ops(tmp_path):
    fix = fixed(LAYER.format("np.tanh(x.astype('float32')).sum(axis=-1)"), tmp_path, "2.22")
    assert not fix.remaining
    assert "keras.ops.sum(" in fix.text
    assert "tensorflow" not in fix.text


def test_a_file_for_any_backend_gets_no_helper_and_no_bridge(tmp_path):
    fix = fixed(LAYER.format("np.percentile(x, 90)"), tmp_path, "2.22")
    assert fix.remaining
    assert not fix.is_changed


def test_an_early_return_in_keras_ops_leaves_no_statement_behind(tmp_path):
    source = """
        import keras

        class Halving(keras.Model):
            def predict_step(self, data):
                if keras.ops.sum(data) > 1:
                    return data / 2
                return data

        Halving().predict(keras.ops.ones((2, 2)))
        """
    text = fixed(source, tmp_path, "2.22").text
    assert "return keras.ops.cond(" in text
    assert text.count("return") == 1


def test_keras_2_has_only_one_backend(tmp_path):
    assert "_percentile_of(x, 90)" in fixed(LAYER.format("np.percentile(x, 90)"), tmp_path, "2.15").text
