"""Calling layers, and building functional models."""

from tests.support.snippets import assert_marks


def test_only_keras_2_converts_call() -> None:
    assert_marks("""
        import tf_keras
        class Old(tf_keras.layers.Layer):
            def call(self, x): return x if tf.reduce_sum(x) > 0 else -x
        class New(keras.layers.Layer):
            def call(self, x): return x if tf.reduce_sum(x) > 0 else -x  # TFG301
        class Decorated(keras.layers.Layer):
            @tf.function
            def call(self, x): return x if tf.reduce_sum(x) > 0 else -x
        """)


def test_the_target_decides_what_tf_keras_is() -> None:
    assert_marks(
        """
        class Gate(keras.layers.Layer):
            def call(self, x): return x if tf.reduce_sum(x) > 0 else -x
        """,
        target="2.15",
    )


def test_functional_construction_traces_lambdas_and_refuses_ops() -> None:
    assert_marks("""
        inputs = keras.Input((2,))
        keras.layers.Lambda(lambda x: np.abs(x))(inputs)  # TFG101
        tf.reduce_sum(inputs)  # TFG112
        """)


def test_open_dimensions_pass_through_library_layers() -> None:
    assert_marks("""
        tokens = keras.Input((None,), dtype="int32")
        h = keras.layers.LSTM(2, return_sequences=True)(keras.layers.Embedding(4, 2)(tokens))
        h = keras.layers.Add()([h, keras.layers.MultiHeadAttention(1, 2)(h, h)])
        keras.layers.Lambda(lambda x: tf.eye(x.shape[1]))(h)  # TFG203
        keras.layers.Lambda(lambda x: tf.eye(x.shape[2]))(h)
        last = keras.layers.GRU(2)(h)
        keras.layers.Lambda(lambda x: tf.eye(x.shape[0]))(last)  # TFG203
        keras.layers.Lambda(lambda x: tf.eye(x.shape[1]))(last)
        """)


def test_a_layer_that_is_told_its_shape_is_traced_when_the_model_runs() -> None:
    assert_marks("""
        inputs = keras.Input((2,))
        noise = keras.layers.Lambda(lambda x: tf.ones(x.shape), output_shape=(2,))  # TFG203
        keras.Model(inputs, noise(inputs)).predict(np.ones((3, 2)), batch_size=2)
        """)


def test_attributes_from_build_are_known() -> None:
    assert_marks("""
        class Table(keras.layers.Layer):
            def build(self, shape):
                self.rows = np.arange(shape[-1])
            def call(self, x):
                return self.rows[tf.argmax(x)]  # TFG202
        """)
