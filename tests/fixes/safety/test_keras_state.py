"""Fixes beside what Keras keeps in Python, and results that leave a graph with another dtype."""

import pytest

from tests.fixes import support
from tests.support.rewriting import fixed, load

IMPORTS = """\
import math
import numpy as np
import tensorflow as tf
from tensorflow import keras
from tensorflow.keras import layers
"""


def model(body, inner="layers.Dense(4)"):
    return f"""{IMPORTS}
class Net(keras.Model):
    def __init__(self):
        super().__init__()
        self.inner = {inner}

    def call(self, x):
        {body}

Net().predict(np.ones((5, 4), "float32"), batch_size=2)
"""


BRANCH = "return self.inner(x) if tf.reduce_max(x) > 1 else x"
ROWS = "return tf.stack([self.inner(row[None])[0] for row in x])"
LOOP = "x = {}\n        while tf.reduce_max(x) > 1:\n            x = x / 2\n        return x"


@pytest.mark.parametrize("body", [BRANCH, ROWS])
def test_a_layer_that_adds_a_loss_stays_out_of_an_inner_graph(body, tmp_path):
    assert fixed(model(body), tmp_path, "2.22").is_changed
    assert not fixed(model(body, "layers.Dense(4, activity_regularizer='l2')"), tmp_path, "2.22").is_changed


def test_a_call_that_builds_layers_gets_no_decorator(tmp_path):
    assert "@tf.function" in fixed(model(LOOP.format("x + 1")), tmp_path, "2.22").text
    assert not fixed(model(LOOP.format("self.inner(x)")), tmp_path, "2.22").is_changed


@pytest.mark.parametrize(("inner", "is_fixed"), [("layers.Masking()", False), ("layers.ReLU()", True)])
def test_no_branch_comes_between_layers_that_pass_a_mask(inner, is_fixed, tmp_path):
    assert fixed(model(BRANCH, inner), tmp_path, "2.22").is_changed == is_fixed


def test_any_other_branch_may_lose_a_mask(tmp_path):
    source = model(BRANCH.replace("self.inner(x)", "-x"), "layers.Masking()")
    assert any("mask" in caveat for caveat in fixed(source, tmp_path, "2.22").caveats)


@pytest.mark.parametrize(
    ("source", "word"),
    [
        (
            "i = keras.Input((4,))\nkeras.Model(i, tf.reduce_mean(i, 1)).save('m.h5')",
            ".h5",
        ),
        (
            "m = keras.Sequential([keras.Input((4,)), layers.Lambda(lambda x: x / x.shape[0])])",
            "Lambda",
        ),
    ],
)
def test_a_fix_says_when_the_model_no_longer_loads(source, word, tmp_path):
    assert any(word in caveat for caveat in fixed(IMPORTS + source, tmp_path, "2.22").caveats)


@pytest.mark.parametrize(
    "source",
    [
        "@tf.function\ndef f(x):\n    return math.floor(x[0] * 30)\nf(tf.ones([2])) * tf.ones([2])",
        "def f(x):\n    return x, math.floor(x[0] * 3)\n"
        "tf.data.Dataset.from_tensors(tf.ones([2])).map(f).map(lambda x, k: k + tf.shape(x)[0])",
        "i = keras.Input((), dtype=tf.string)\nkeras.Model(i, tf.strings.split(i).to_tensor())",
        "keras.mixed_precision.set_global_policy('mixed_float16')\nd = layers.Dense(4)\n"
        "@tf.function\ndef f(x):\n    out = []\n    for i in tf.range(3):\n"
        "        out.append(d(x[i]))\n    return tf.stack(out)",
        "m = keras.models.load_model('m.keras')\n@tf.function(input_signature=[tf.TensorSpec([None, 4])])\n"
        "def f(x):\n    return m(x) / x.shape[0]",
        "m = keras.Sequential([keras.Input((4,)), layers.Lambda(lambda x: x / x.shape[0])])\n"
        "m.save('m.keras')\nkeras.models.load_model('m.keras', safe_mode=False)",
    ],
    ids=["caller", "stage", "ragged", "policy", "loaded policy", "loaded lambda"],
)
def test_no_fix_leaves_a_user_of_its_result_failing(source, tmp_path):
    fix = fixed(IMPORTS + source, tmp_path, "2.22")
    assert fix.remaining
    assert not fix.is_changed


@pytest.mark.tensorflow
@pytest.mark.unsampled
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("y = tf.math.divide_no_nan(i, 1000.0)", 250.0),
        ("q, k = tf.split(i * 0.0 + 1.0, 2, axis=-1)\n    y = tf.nn.relu(tf.multiply(q, k))", 1.0),
    ],
)
def test_a_rewritten_model_keeps_its_floats_and_loads_again(body, expected, tmp_path):
    keras = pytest.importorskip("keras", minversion="3")
    source = f"def build():\n    i = keras.Input((2,))\n    {body}\n    return keras.Model(i, y)"
    fix = fixed(IMPORTS + source, tmp_path)
    keras.mixed_precision.set_global_policy("mixed_float16")
    try:
        load(fix.after).build().save(path := tmp_path / "a.keras")
        result = keras.models.load_model(path).predict(keras.ops.full((1, 2), 250000.0), verbose=0)
    finally:
        keras.mixed_precision.set_global_policy("float32")
    assert result[0, 0] == expected


def test_a_function_that_returns_a_string_is_not_traced_alone(tmp_path):
    source = """
        import tensorflow as tf
        class Auto(tf.keras.layers.Layer):
            def kind(self, x):
                kind = "none"
                while tf.reduce_min(x) > 0:
                    x = x - 1
                return kind
            def call(self, x):
                return x if self.kind(x) in ["none"] else -x
        """
    (finding,) = support.found_in(tmp_path, {"a.py": source})
    assert finding.fix is None
    assert "string that `kind` returns" in str(finding.why_no_fix)


def test_a_file_that_imports_only_parts_of_keras_gets_no_tensorflow(tmp_path):
    source = """
        from keras import Layer, ops
        class Flip(Layer):
            def call(self, x):
                return x if ops.sum(x) > 0 else -x
        """
    text = support.fixed(tmp_path, source).text
    assert "return ops.cond(" in text
    assert "tensorflow" not in text


def test_a_function_whose_branches_give_indices_of_two_widths_is_not_traced_alone(tmp_path):
    source = """
        import tensorflow as tf
        class Lags(tf.keras.layers.Layer):
            def call(self, x):
                lags = tf.where(x[0] > 0.2)
                if tf.shape(lags)[0] < 1:
                    _, lags = tf.math.top_k(x[0], k=2)
                return lags
        """
    assert "tf.function" not in support.fixed(tmp_path, source).text
