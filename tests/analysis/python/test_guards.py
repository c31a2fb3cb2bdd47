"""Tests that make host code safe."""

from tests.support.snippets import assert_marks


def test_guards_keep_host_code_from_tensors() -> None:
    assert_marks("""
        @tf.function
        def run(x):
            if tf.executing_eagerly(): x.numpy()
            if not tf.inside_function(): x.numpy()
            if isinstance(x, np.ndarray): np.abs(x)
            if type(x) is np.ndarray: np.abs(x)
            if hasattr(x, "numpy"): x.numpy()
            if tf.is_tensor(x): np.abs(x)  # TFG101
        run(tf.ones(1))
        """)


def test_a_python_iterator_is_not_one_of_tf_data() -> None:
    assert_marks("""
        items = iter([1, 2])
        @tf.function
        def run(x):
            return next(items) if isinstance(items, tf.data.Iterator) else x
        """)
