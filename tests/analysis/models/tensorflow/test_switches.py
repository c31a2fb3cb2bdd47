"""Calls that change the whole process."""

from tests.support.snippets import assert_marks


def test_functions_can_run_eagerly_but_datasets_cannot() -> None:
    assert_marks("""
        tf.config.run_functions_eagerly(True)
        tf.function(lambda x: x.numpy())(tf.ones(1))
        tf.data.Dataset.range(2).map(lambda x: x.numpy())  # TFG102
        """)


def test_a_context_manager_switches_for_its_block() -> None:
    assert_marks("""
        import contextlib
        @contextlib.contextmanager
        def debugging():
            tf.config.run_functions_eagerly(True)
            yield
            tf.config.run_functions_eagerly(False)
        with debugging():
            tf.function(lambda x: x.numpy())(tf.ones(1))
        tf.function(lambda x: x.numpy())(tf.ones(1))  # TFG102
        """)


def test_numpy_behaviour_adds_some_methods() -> None:
    assert_marks("""
        tf.experimental.numpy.experimental_enable_numpy_behavior()
        @tf.function
        def run(x):
            x.reshape(2, 1).astype(np.float32)
            return x.numpy()  # TFG102
        run(tf.ones(2))
        """)


def test_keras_on_another_backend_traces_nothing_with_tensorflow() -> None:
    assert_marks("""
        os.environ["KERAS_BACKEND"] = "torch"
        import keras
        class Peek(keras.layers.Layer):
            def call(self, x): return x.numpy()
        Peek()
        """)
