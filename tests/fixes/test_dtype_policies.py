"""A layer casts its input, so a fix in it may not name the dtype that the caller has passed."""

import pytest

from tests.support.rewriting import fixed, load

PROGRAM = """\
import numpy as np
import tensorflow as tf


class Layer(tf.keras.layers.Layer):
    def call(self, x):
        return {body}


def run():
    {setting}
    layer = Layer({options})
    return {use}
"""
USES = [
    "tf.keras.Sequential([tf.keras.Input((3,)), layer]).predict(np.ones((2, 3)), verbose=0)",
    "tf.function(layer)(tf.ones([2, 3]))",
    "tf.function(layer)(tf.ones([2, 3], tf.float64))",
]
POLICIES = [
    ("pass", ""),
    ("pass", "dtype='float64'"),
    ("tf.keras.mixed_precision.set_global_policy('mixed_float16')", ""),
]


@pytest.mark.tensorflow
@pytest.mark.parametrize("use", USES, ids=["predict", "float32", "float64"])
@pytest.mark.parametrize(("setting", "options"), POLICIES, ids=["default", "own", "mixed"])
def test_the_fix_takes_the_dtype_that_the_layer_computes_in(use, setting, options, tmp_path):
    import tensorflow as tf

    body = "x / (1.0 + np.mean(x)) + np.random.normal(0.0, 0.0, 3)"
    fix = fixed(PROGRAM.format(body=body, setting=setting, options=options, use=use), tmp_path)
    assert "np.mean" not in fix.text
    assert "np.random" not in fix.text
    try:
        assert tf.reduce_all(load(fix.after).run() == 0.5)
    finally:
        tf.keras.mixed_precision.set_global_policy("float32")


@pytest.mark.parametrize(
    ("setting", "is_named"), [("", True), ("keras.backend.set_floatx('float64')", False)]
)
def test_arrays_reach_a_step_as_floatx(setting, is_named, tmp_path):
    source = f"""
        import numpy as np
        import tensorflow as tf
        from tensorflow import keras
        {setting}
        class Model(keras.Model):
            def predict_step(self, x):
                return x / len(x)
        Model().predict(np.ones((3, 2)), batch_size=2)
        """
    assert ("tf.float32" in fixed(source, tmp_path).text) == is_named
