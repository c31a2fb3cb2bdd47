"""Values that come out of code which is not followed, and sizes that may be tensors."""

import pytest

from tests.support.cases import traced
from tests.support.snippets import findings
from tf_graphlint.findings import Level

# The analysis does not see through `eval`, and TensorFlow does.
UNSEEN = """
import types
model = eval("tf.abs")
tools = eval("types.SimpleNamespace(draw=lambda: tf.random.normal([2]), count=lambda x: x.shape[0])")
"""


@pytest.mark.parametrize(
    "source",
    [
        traced("return model(x).numpy()  # TFG102", UNSEEN),
        traced("y = model(x) - 1\nreturn np.argmax(y)  # TFG101", UNSEEN),
        traced("return x[:2] + tools.draw().numpy()  # TFG102", UNSEEN),
        traced("drawn = tools.draw()\nreturn x[:2] + drawn.numpy()  # TFG102", UNSEEN),
        traced("return x / np.sqrt(tools.count(x))", UNSEEN),
        traced("return x[:2] + kept.numpy()", UNSEEN + "kept = tools.draw()"),
    ],
)
def test_what_unseen_code_gives(holds, source):
    holds(source)


def rated(source, **options):
    return [(each.finding.code, each.finding.level) for each in findings(source, **options)]


@pytest.mark.parametrize(
    ("value", "level"),
    [
        ("model(x)", Level.WARNING),
        ("model(x) / 2", Level.WARNING),
        ("model(x) - x", Level.ERROR),
        ("x - model(x)", Level.ERROR),
        ("tf.abs(model(x))", Level.ERROR),
    ],
)
def test_the_doubt_lasts_until_an_op_or_a_real_tensor_settles_it(value, level):
    assert rated(traced(f"np.mean({value})", UNSEEN)) == [("TFG101", level)]


@pytest.mark.parametrize("calls", ["mean(model(x)), mean(x)", "mean(x), mean(model(x))"])
def test_the_surer_caller_decides_whichever_comes_first(calls):
    helper = "def mean(value):\n    return np.mean(value)"
    assert rated(traced(calls, UNSEEN + helper)) == [("TFG101", Level.ERROR)]


def test_a_field_that_is_fetched_is_a_tensor():
    source = "@tf.function\ndef step(batch):\n    return batch.reward.numpy(), np.sqrt(batch.size)"
    assert rated(source) == [("TFG102", Level.WARNING)]


def test_a_later_parameter_is_data_only_if_numpy_treats_it_so():
    source = "@tf.function\ndef step(x, labels, width):\n    return x, np.mean(labels), np.sqrt(width)"
    assert rated(source) == [("TFG101", Level.WARNING)]


LAYER = """
class Layer(keras.layers.Layer):
    def call(self, x):
        {}
"""


@pytest.mark.parametrize(
    ("body", "codes"),
    [
        ("return x / float(keras.ops.shape(x)[0])", ["TFG106"]),
        ("b, t, c = keras.ops.shape(x); return x if b > 1 else -x", ["TFG301"]),
        ("b, t, c = keras.ops.shape(x); return x / math.sqrt(c) if t > 1 else x", []),
        ("b = keras.ops.shape(x)[0]; return x if isinstance(b, int) and b > 1 else -x", []),
        ("b, t, c = keras.ops.shape(x); return keras.ops.reshape(x, (b * t, c))", []),
    ],
)
def test_the_open_batch_of_keras_ops_shape_is_a_tensor(body, codes):
    assert rated(LAYER.format(body)) == [(code, Level.WARNING) for code in codes]


@pytest.mark.parametrize(
    "source",
    [
        traced("return batch / float(keras.ops.shape(batch)[0])  # TFG106", options="autograph=False"),
        traced("return batch / float(keras.ops.shape(batch)[1])", options="autograph=False"),
    ],
)
def test_keras_ops_shape_gives_a_tensor_only_for_an_open_size(holds, source, request):
    if request.node.get_closest_marker("tensorflow"):
        pytest.importorskip("keras.ops")
    holds(source)


def test_the_fields_of_a_composite_result_are_eager_again(holds):
    holds("""
        class Stats(tf.experimental.ExtensionType):
            loss: tf.Tensor
        @tf.function
        def step(x):
            return Stats(tf.reduce_sum(x))
        np.minimum(1.0, step(tf.ones([2])).loss)
        """)


def test_a_loop_on_a_size_that_may_be_static_rests_on_that():
    source = """
        from keras import ops
        class Layer(keras.layers.Layer):
            def call(self, x):
                rows = []
                for row in range(ops.shape(x)[0]):
                    rows.append(x[row])
                return rows
        """
    [found] = findings(source, target="2.15")
    assert found.finding.code == "TFG308"
    assert "dynamic" in [premise.kind for premise in found.finding.premises]
