"""What Keras traces when no caller is in sight."""

import pytest

from tests.support.snippets import assert_marks


def test_every_role_has_its_traced_methods() -> None:
    assert_marks("""
        class Net(keras.Model):
            def call(self, x): return np.abs(x)  # TFG101
            def train_step(self, data): return np.abs(data)  # TFG101
            def act(self, x): return np.abs(x)
        class Loss(keras.losses.Loss):
            def call(self, y, p): return np.abs(p)  # TFG101
        class Metric(keras.metrics.Metric):
            def update_state(self, y, p): return np.abs(p)  # TFG101
        class Sparse(keras.regularizers.Regularizer):
            def __call__(self, w): return np.abs(w)  # TFG101
        """)


def test_a_script_with_its_own_loop_overrules_them() -> None:
    assert_marks("""
        class Critic(keras.Model):
            def call(self, x): return x.numpy()
            def train_step(self, data): return self(data), data.numpy()
        keras.Sequential().compile("sgd", "mse")
        Critic().train_step(tf.ones(2))
        """)


def test_the_batch_is_open_however_it_is_read() -> None:
    assert_marks("""
        class Norm(keras.layers.Layer):
            def call(self, x):
                x = tf.nn.relu(x * 2.0)
                b, h, w = x.shape
                tf.reshape(x, [-1, h * w])
                tf.reshape(x, [b, h * w])  # TFG203
                tf.zeros(x.shape)  # TFG203
                tf.zeros(x.shape[1:])
                tf.zeros(x[0].shape)
                tf.zeros(x.shape.as_list()[:-1] + [3])  # TFG203
                tf.range(tf.compat.dimension_value(x[:, 0].shape[0]))  # TFG203
        """)


def test_code_that_allows_for_an_open_batch_is_fine() -> None:
    assert_marks("""
        class Norm(keras.layers.Layer):
            def call(self, x):
                dims = x.shape.as_list()
                if None not in dims: tf.zeros(dims)
                if all(d is not None for d in dims): tf.zeros(dims)
                if x.shape.is_fully_defined(): tf.zeros(x.shape)
                tf.range(x.shape[0] or tf.shape(x)[0])
                dims[0] = -1
                tf.reshape(x, dims)
                size = x.shape[0]
                assert size is not None
                return tf.range(size)
        """)


def test_a_metric_of_one_argument_need_not_get_batches() -> None:
    assert_marks(
        """
        class Flips(keras.metrics.Metric):
            def update_state(self, values, sample_weight=None): return tf.zeros(values.shape)
        class Hits(keras.metrics.Metric):
            def update_state(self, y, p, sample_weight=None): return tf.zeros(y.shape)  # TFG203
        """
    )


def test_a_metric_may_replace_its_methods_when_it_is_made() -> None:
    assert_marks(
        """
        class OnHost(keras.metrics.Metric):
            def __new__(cls):
                made = super().__new__(cls)
                made.update_state = bridged(made.update_state)
                return made
            def update_state(self, y, p): return y.numpy()
        """
    )


def test_cells_and_optimizers_have_traced_methods_too() -> None:
    assert_marks("""
        class Cell(keras.layers.Layer):
            state_size = 2
            def get_initial_state(self, inputs=None, batch_size=None, dtype=None):
                return np.zeros((batch_size, 2))  # TFG101
        class Agent(keras.layers.Layer):
            def get_initial_state(self, batch_size): return np.zeros((batch_size, 2))
        class Sign(keras.optimizers.Optimizer):
            def update_step(self, gradient, variable, learning_rate):
                if tf.norm(gradient) > 1:  # TFG301
                    variable.assign_sub(tf.ones(gradient.shape))
        """)


def test_a_later_parameter_that_an_op_takes_is_a_tensor() -> None:
    assert_marks("""
        class Decoder(keras.layers.Layer):
            def call(self, x, lengths, sizes):
                longest = max(lengths)  # TFG302
                return tf.sequence_mask(lengths), tf.reshape(x, [-1, max(sizes)])
        """)


def test_ragged_inputs_are_followed_through_a_test_of_their_type() -> None:
    assert_marks("""
        class Edges(keras.layers.Layer):
            def checked(self, inputs):
                if isinstance(inputs, list):
                    assert len(inputs) == 2
                else:
                    assert isinstance(inputs, tf.RaggedTensor)
                return inputs
            def call(self, inputs):
                edges, named = self.checked(inputs)
                list(named.values())
                return np.all(edges.values < 3)  # TFG101
        """)


def test_a_batch_that_is_only_assumed_to_be_open_decides_no_branch() -> None:
    assert_marks("""
        class Layer(keras.layers.Layer):
            def call(self, x):
                if x.shape[0]:
                    tf.zeros([x.shape[0]])
                    return np.abs(x)  # TFG101
                return x
        """)


def test_an_open_batch_is_followed_through_lists_of_unknown_length() -> None:
    assert_marks("""
        class Layer(keras.layers.Layer):
            def call(self, x, y=None):
                tf.zeros((*x.shape[:-2], 1))  # TFG203
                tf.zeros([2] + list(x.shape))  # TFG203
                tf.zeros((2, *x.shape[1:]))
                [size * 2 for size in x.shape]  # TFG203
                [size * 2 for size in x.shape if size is not None]
                for axis, size in enumerate(x.shape):
                    if axis > 0:
                        size + 1
                for size, other in zip(x.shape, y):
                    size + 1  # TFG203
        """)


def test_a_function_that_relaxes_its_shapes_has_an_open_batch() -> None:
    assert_marks("""
        @tf.function(reduce_retracing=True)
        def relaxed(x): return tf.zeros([x.shape[0]])  # TFG203
        @tf.function
        def exact(x): return tf.zeros([x.shape[0]])
        """)


def test_a_size_that_is_true_is_not_none_however_it_was_read() -> None:
    assert_marks("""
        class Layer(keras.layers.Layer):
            def call(self, x):
                shape, sizes = x.shape, x.shape.as_list()
                if x.shape.as_list()[0]:
                    tf.zeros([x.shape[0]])
                if x.get_shape()[0]:
                    tf.zeros([x.shape[0]])
                if shape[0]:
                    tf.zeros([shape[0]])
                if sizes[0]:
                    tf.zeros([sizes[0]])
                return tf.zeros([sizes[0]])  # TFG203
        """)


@pytest.mark.parametrize(
    "base",
    [
        "from keras.layers.convolutional import Conv2D as Base",
        "from keras.engine.training import Model as Base",
        "from keras.src.layers.layer import Layer as Base",
        "from spektral.layers import GCNConv as Base",
    ],
)
def test_a_layer_is_known_by_a_base_from_a_private_module_or_a_library(base):
    assert_marks(f"""
        {base}
        class Own(Base):
            def call(self, x):
                return np.abs(x)  # TFG101
        """)


@pytest.mark.parametrize(
    ("base", "mark"), [("keras_cv.layers.BaseImageAugmentationLayer", "# TFG101"), ("keras.layers.Layer", "")]
)
def test_the_base_of_an_augmentation_traces_its_hooks(base, mark):
    assert_marks(f"""
        import keras_cv
        class Own({base}):
            def augment_image(self, image, transformation=None, **kwargs):
                return np.abs(image)  {mark}
        """)
