"""TFG506, and ops that hide one without a kernel. Faulty cases come before their look-alikes."""

import inspect
from operator import attrgetter

import pytest

from tests.support.cases import compiled, script, traced
from tf_graphlint.knowledge import xla

DRAW = "n = tf.random.uniform([], 1, 3, tf.int32)\n"
WEIGHTS = "w, b = tf.Variable(tf.ones([9, 4])), tf.Variable(tf.ones([9]))"
SAMPLED = "tf.nn.nce_loss(w, b, tf.ones([1, 1], tf.int64), x[None], 2, 9"


@pytest.mark.parametrize(
    "source",
    [
        compiled(DRAW + "return tf.image.resize(image, [n * 2, 4])  # TFG506"),
        compiled(DRAW + "return tf.sequence_mask(ids + n)  # TFG506"),
        compiled(DRAW + "return tf.math.bincount(ids * n, minlength=4, maxlength=4)  # TFG506"),
        compiled("return tf.range(tf.argmax(x + tf.random.normal([4])))  # TFG506"),
        compiled("for k in tf.range(1, 3):\n    s += tf.reduce_sum(tf.ones([k]))  # TFG506\nreturn s"),
        compiled(f"return {SAMPLED})  # TFG501", WEIGHTS),
        compiled(DRAW + "return tf.sequence_mask(ids + n, 4), x[:n], tf.roll(x, n, 0), tf.range(tf.size(n))"),
        compiled("return tf.ones(tf.shape(tf.random.normal([2]))), tf.range(i), tf.math.bincount(ids)"),
        compiled("for k in range(1, 3):\n    s += tf.reduce_sum(tf.ones([k]))\nreturn s"),
        compiled(f"return {SAMPLED}, sampled_values=([1, 2], [[1.0]], [1.0, 1.0]))", WEIGHTS),
        traced(DRAW + "return tf.ones([n])"),
        script("""
            fill = tf.function(lambda n: tf.ones([n]), jit_compile=True)
            tf.function(lambda: fill(tf.random.uniform([], 1, 3, tf.int32)))()
            """),
    ],
)
def test_constants(source, holds):
    holds(source)


@pytest.mark.tensorflow
def test_each_listed_parameter_is_where_the_table_says():
    tf = pytest.importorskip("tensorflow")
    for name, parameters in xla.CONSTANTS.items():
        if name.startswith("tf."):
            names = list(inspect.signature(attrgetter(name[3:])(tf)).parameters)
            assert {key: names.index(key) for key in parameters} == parameters, name
