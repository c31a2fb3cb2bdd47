"""What Keras gives the project's code, and when it does not call it at all. Each has a faulty look-alike."""

import pytest

from tests.support.snippets import assert_marks, findings
from tf_graphlint.findings import Level


def test_keras_tensors_become_backend_tensors_in_any_argument():
    assert_marks("""
        import unseen
        class Join(keras.layers.Layer):
            def call(self, parts): return tf.concat(list(parts.values()), -1)
        class Pick(keras.layers.Layer):
            def call(self, x, positions):
                positions.numpy()  # TFG102
                return tf.gather(x, positions)
        inputs = {"a": keras.Input((1,)), "b": keras.Input((1,))}
        Join()(inputs)
        Pick()(unseen.features, inputs["a"])
        Pick()(unseen.features, positions=inputs["b"])
        tf.concat(list(inputs.values()), -1)  # TFG112
        """)


@pytest.mark.parametrize(
    ("arguments", "mark"), [("{'k': 2.0}", ""), ("{'k': None}", "# TFG101"), ("None", "# TFG101")]
)
def test_a_lambda_passes_its_arguments(arguments, mark):
    assert_marks(f"""
        def scale(x, k=None):
            if k is None:
                return np.square(x)  {mark}
            return x * k
        keras.layers.Lambda(scale, arguments={arguments})(keras.Input((4,)))
        """)


@pytest.mark.parametrize(("use", "mark"), [("model.loss(tf.ones(2), tf.ones(2))", ""), ("", "# TFG101")])
def test_a_stored_loss_runs_as_the_custom_loop_calls_it(use, mark):
    assert_marks(f"""
        def loss(y, p): return np.square(y - p)  {mark}
        model = keras.Sequential([keras.layers.Dense(2)])
        model.compile("sgd", loss)
        {use}
        """)


def test_a_stored_loss_is_checked_where_the_custom_loop_is_traced():
    assert_marks("""
        def loss(y, p):
            if "b" in p:
                return np.square(y - p["b"])  # TFG101
        model = keras.Sequential([keras.layers.Dense(2)])
        model.compile("sgd", loss)
        tf.function(lambda x: model.loss(x, {"b": x}))(tf.ones(2))
        """)


def test_a_loss_of_dictionaries_is_not_for_keras_to_call():
    assert_marks("""
        def by_name(y, p): return p["a"] if "a" in p else y
        def by_value(y, p): return p if 1.0 in p else y  # TFG302
        keras.Sequential([keras.layers.Dense(2)]).compile("sgd", [by_name, by_value])
        """)


@pytest.mark.parametrize("layer", ["Square()", "keras.Sequential([Square()])"])
@pytest.mark.parametrize(
    ("target", "run", "mark"), [("2.22", "", ""), ("2.22", ".predict", "# TFG101"), ("2.15", "", "# TFG101")]
)
def test_keras_3_builds_from_compute_output_spec(layer, target, run, mark):
    source = f"""
        class Square(keras.layers.Layer):
            def call(self, x): return np.square(x)  {mark}
            def compute_output_spec(self, x): return keras.KerasTensor(x.shape, x.dtype)
        start = keras.Input((4,))
        keras.Model(start, {layer}(start)){run}(np.ones((8, 4)))
        """
    assert_marks(source, target=target)


@pytest.mark.parametrize(
    ("target", "eagerly", "level"),
    [("2.22", True, Level.WARNING), ("2.22", False, Level.ERROR), ("2.15", True, Level.ERROR)],
)
def test_keras_3_builds_a_layer_without_its_activation(target, eagerly, level):
    source = f"""
        model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(1, activation=lambda x: np.tanh(x))])
        model.compile("sgd", "mse", run_eagerly={eagerly})
        model.predict(np.ones((8, 4)))
        """
    assert [found.finding.level for found in findings(source, target=target)] == [level]


def test_a_tuple_of_inputs_reaches_the_model_whole():
    assert_marks(
        """
        class Pair(keras.Model):
            def call(self, inputs):
                first, second = inputs
                return first + second.numpy()  # TFG102
        Pair().predict((np.ones((4, 2)), np.ones((4, 2))))
        """
    )


def test_a_layer_that_states_its_shape_may_give_several_tensors():
    assert_marks(
        """
        class Recurrent(keras.layers.LSTM):
            def call(self, x):
                return super().call(x)
            def compute_output_shape(self, shape):
                return super().compute_output_shape(shape)
        class Twice(keras.layers.Layer):
            def call(self, x):
                return 2 * x
            def compute_output_shape(self, shape):
                return shape
        len(Recurrent(4, return_state=True)(keras.Input((3, 2))))
        len(Twice()(keras.Input((3, 2))))  # TFG201
        """
    )


def test_a_step_for_jax_is_not_traced_by_tensorflow():
    assert_marks(
        """
        class ForJax(keras.Model):
            def train_step(self, state, data):
                return np.mean(state)
        class ForTensorFlow(keras.Model):
            def train_step(self, data):
                return np.mean(data)  # TFG101
        """
    )
