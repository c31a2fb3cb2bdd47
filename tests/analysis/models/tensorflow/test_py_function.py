"""The ways back to eager Python."""

from tests.support.snippets import assert_marks


def test_callbacks_run_eagerly() -> None:
    assert_marks("""
        @tf.numpy_function(Tout=tf.float32)
        def decorated(x): return np.abs(x)
        @tf.function
        def run(x):
            tf.py_function(lambda t: t.numpy(), [x], tf.float32)
            tf.numpy_function(lambda t: np.abs(t), [x], tf.float32)
            return decorated(x)
        run(tf.ones(2))
        """)


def test_a_bridge_loses_the_rank_until_it_is_set() -> None:
    assert_marks("""
        def pin(tensor): tensor.set_shape([2, 2, 1])
        @tf.function
        def run(x):
            lost, kept = tf.numpy_function(load, [x], [tf.float32] * 2)
            pin(kept)
            tf.image.resize(kept, (1, 1))
            tf.image.resize(lost, (1, 1))  # TFG204
        """)


def test_only_plain_tensors_cross() -> None:
    assert_marks("""
        @tf.function
        def run(x):
            tf.numpy_function(load, [tf.sparse.from_dense(x)], tf.float32)  # TFG109
            tf.py_function(load, [x, {"gain": 2}], tf.float32)  # TFG109
        """)
