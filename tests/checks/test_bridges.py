"""TFG1xx: `tf.py_function` and `tf.numpy_function`. Faulty cases come before their look-alikes."""

import pytest

from tests.support.cases import script, traced


@pytest.mark.parametrize(
    "source",
    [
        traced("return tf.numpy_function(lambda t: 1, [tf.sparse.from_dense(x)], tf.int64)  # TFG109"),
        traced(
            "return tf.numpy_function(lambda t: 1, [tf.RaggedTensor.from_tensor(batch)], tf.int64)  # TFG109"
        ),
        traced('return tf.py_function(lambda t: 1, [{"a": x}], tf.int64)  # TFG109'),
        traced('return tf.numpy_function(lambda t: 1, [{"a": x}], tf.int64)  # TFG109'),
        traced("return tf.py_function(lambda t, u: 1, [x, None], tf.int64)  # TFG109"),
        traced("return tf.numpy_function(lambda t, u: 1, [x, None], tf.int64)  # TFG109"),
        traced("return tf.py_function(lambda t: 1, [Options()], tf.int64)  # TFG109", "class Options: ..."),
        traced(
            "return tf.numpy_function(lambda t: 1, [Options()], tf.int64)  # TFG109", "class Options: ..."
        ),
        traced("return tf.py_function(lambda t: 1, [lambda: 1], tf.int64)  # TFG109"),
        traced(
            "return tf.py_function(lambda t: 1, [layer], tf.int64)  # TFG109", "layer = keras.layers.ReLU()"
        ),
        traced(
            "return tf.py_function(lambda t: 1, [Options()], tf.int64)  # TFG109",
            "class Options(object): ...",
        ),
        traced("return tf.py_function(lambda t: 1, [tf.sparse.from_dense(x)], tf.int64)"),
        traced('return tf.py_function(lambda t, u, v: 1, [x, 3, "a"], tf.int64)'),
        traced("return tf.numpy_function(lambda t: 1, [[s, s]], tf.int64)"),
        traced("return tf.numpy_function(lambda t: 1, [np.ones(3)], tf.int64)"),
        traced("return tf.numpy_function(functools.partial(np.sum, axis=None), [x], tf.float32)"),
        traced(
            "return tf.py_function(lambda t: 1, [Pair(s, s)], tf.int64)",
            """
            import typing
            class Pair(typing.NamedTuple):
                a: float
                b: float
            """,
        ),
        traced('return tf.py_function(lambda t: 1, [Name("a")], tf.int64)', "class Name(str): ..."),
        traced(
            "return tf.py_function(lambda t: 1, [Pair(s)], tf.int64)",
            """
            class Pair(tf.experimental.ExtensionType):
                a: tf.Tensor
            """,
        ),
    ],
)
def test_bridge_argument(source, holds):
    holds(source)


@pytest.mark.parametrize(
    "source",
    [
        traced("return tf.numpy_function(lambda t: np.zeros(3), [x], tf.float32)  # TFG110"),
        traced("return tf.numpy_function(lambda t: 1, [x], tf.int32)  # TFG110"),
        traced("return tf.numpy_function(lambda t: (t, 0.5), [x], [tf.float32, tf.float32])  # TFG110"),
        traced("return tf.py_function(lambda t: tf.sparse.from_dense(t), [x], tf.float32)  # TFG110"),
        traced(
            "return tf.py_function(lambda t: tf.RaggedTensor.from_tensor(t), [batch], tf.float32)  # TFG110"
        ),
        traced('return tf.py_function(lambda t: {"a": t}, [x], {"a": tf.float32})  # TFG110'),
        traced('return tf.numpy_function(lambda t: {"a": t}, [x], {"a": tf.float32})  # TFG110'),
        traced("return tf.py_function(lambda t: np.zeros(3), [x], tf.float32)"),
        traced("return tf.numpy_function(lambda t: np.zeros(3, np.float32), [x], tf.float32)"),
        traced("return tf.numpy_function(lambda t: t * 0.5, [x], tf.float32)"),
        traced("return tf.numpy_function(lambda t: 1, [x], tf.int64)"),
        traced("return tf.py_function(tf.sparse.from_dense, [x], tf.SparseTensorSpec([4]))"),
        script("tf.numpy_function(lambda t: np.zeros(3), [tf.ones(3)], tf.float32)"),
    ],
)
def test_bridge_result(source, holds):
    holds(source)


@pytest.mark.parametrize(
    "source",
    [
        traced("""
            with tf.GradientTape() as tape:
                tape.watch(x)
                squares = tf.numpy_function(np.square, [x], tf.float32)  # TFG114
            return tape.gradient(squares, x)
            """),
        traced("""
            with tf.GradientTape():
                return tf.py_function(tf.square, [x], tf.float32)
            """),
        traced("""
            with tf.GradientTape():
                return tf.numpy_function(np.argmax, [x], tf.int64)
            """),
        traced("return tf.numpy_function(np.square, [x], tf.float32)"),
    ],
)
def test_bridge_cuts_gradient(source, holds):
    holds(source)
