"""Python's built-in functions."""

from tests.support.snippets import assert_marks


def test_getattr_follows_a_computed_name() -> None:
    assert_marks("""
        class Augmenter:
            def op_invert(self, x): return np.invert(x)  # TFG101
            def op_unused(self, x): return np.invert(x)
            @tf.function
            def __call__(self, x):
                for name in ("invert",):
                    x = getattr(self, f"op_{name}")(x)
        """)


def test_getattr_with_a_default_is_a_guard() -> None:
    assert_marks("""
        @tf.function
        def run(x):
            return x.numpy() if getattr(x, "numpy", None) is not None else x
        run(tf.ones(1))
        """)


def test_keys_are_compared_in_python() -> None:
    assert_marks("""
        @tf.function
        def run(a, b):
            min([a, b], key=lambda v: v.shape[0])
            return min([a, b], key=lambda v: tf.norm(v))  # TFG301
        run(tf.ones(2), tf.ones(3))
        """)
