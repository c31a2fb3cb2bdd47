"""`try` and `with`."""

from tests.support.snippets import assert_marks


def test_errors_that_are_caught_or_expected_are_no_faults() -> None:
    assert_marks("""
        import contextlib, pytest
        @tf.function
        def run(x):
            try: x.numpy()
            except AttributeError: pass
            with contextlib.suppress(AttributeError): x.numpy()
            try: x.numpy()  # TFG102
            except KeyError: pass
        run(tf.ones(1))
        with pytest.raises(AttributeError):
            tf.function(lambda x: x.numpy())(tf.ones(1))
        """)


def test_init_scope_and_sessions_have_values() -> None:
    assert_marks("""
        gain = tf.Variable(1.0)
        @tf.function
        def run(x):
            with tf.init_scope(): gain.numpy()
            return gain.numpy()  # TFG102
        with tf.compat.v1.Session():
            (tf.compat.v1.placeholder(tf.float32) * 2).eval()
        """)
