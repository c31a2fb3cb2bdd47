"""Which dimensions are open."""

import textwrap

import pytest

from tests.support.snippets import assert_marks, findings, program


def test_arithmetic_on_static_sizes_gives_static_sizes() -> None:
    assert_marks("""
        @tf.function(input_signature=[tf.TensorSpec([None, 4])])
        def run(x):
            size = tf.shape(x)
            tf.range(size[1] - 1).shape[0] * 2
            tf.zeros([tf.maximum(size[1] * 2, 1)]).shape[0] * 2
            tf.range(size[0] - 1).shape[0] * 2  # TFG203
            tf.range(tf.random.uniform([], 0, 4, tf.int32) + 1).shape[0] * 2  # TFG203
        """)


def test_selections_and_joined_shapes_are_open() -> None:
    assert_marks("""
        @tf.function(input_signature=[tf.TensorSpec([None, 4]), tf.TensorSpec([4])])
        def run(x, y):
            y[y > 0].shape[0] * 2  # TFG203
            tf.concat([x.shape[1:], [2]], 0)
            tf.concat([x.shape[:1], [2]], 0)  # TFG203
        """)


LAYER = """
class Block(keras.layers.Layer):
    def __init__(self, inner, scale):
        super().__init__()
        self.inner, self.scale, self.dense = inner, scale, keras.layers.Dense(4)

    def call(self, x):
"""


def in_layer(body):
    return LAYER + textwrap.indent(textwrap.dedent(body).strip(), " " * 8)


@pytest.mark.parametrize(
    "body",
    [
        "b, h, w, c = self.dense(x).shape\nreturn tf.reshape(x, [b, -1])",
        "b, h, w = self.inner(x).shape.as_list()\nreturn tf.reshape(x, [b, -1])",
        "y = tf.matmul(tf.cast(x, tf.float32) * self.scale, self.scale)\nreturn tf.zeros(y.shape)",
        "y = tf.transpose(x, [1, 0, 2])\nreturn y.shape[1] * 2",
        "y = tf.reshape(x, [tf.shape(x)[0], 4, -1])\nreturn tf.ones([y.shape[0], 1])",
        "first, second = x[0], x[1]\nreturn tf.ones(second.shape)",
        "return tf.ones(tf.image.resize(x, (4, 4)).shape)",
        "return tf.ones(tf.tensordot(x, self.scale, 1).shape)",
        "return tf.ones(keras.layers.concatenate([self.dense(x), self.dense(x)]).shape)",
        "import einops\nreturn tf.ones(einops.rearrange(x, 'b h w -> b (h w)').shape)",
        "import einops\nreturn einops.repeat(self.scale, 'n d -> b n d', b=x.shape[0])",
        "return tf.random.get_global_generator().normal(x.shape)",
        "x, mask = x\nreturn tf.ones(mask.shape[:-1])",
        "return tf.squeeze(x).shape.as_list()",
    ],
)
def test_a_fault_of_an_assumed_batch_says_that_it_assumes_one(body):
    [found] = findings(in_layer(body))
    assert found.line == len(program(in_layer(body)).splitlines())
    assert "dynamic" in [premise.kind for premise in found.finding.premises]


@pytest.mark.parametrize(
    "body",
    [
        "return tf.zeros(tf.reduce_mean(x, axis=0).shape)",
        "return tf.zeros(tf.reduce_sum(tf.reduce_sum(x, -1), -1).shape)",
        "return tf.transpose(x, [1, 0, 2]).shape[0] * 2",
        "b, h, w = self.dense(x).shape\nreturn tf.reshape(x, [-1, h * w])",
        "return x[0].shape[0] * x[None].shape[0]",
        "return (tf.cast(x, tf.float32) * tf.ones([3, 1, 1])).shape[0] * 2",
        "return tf.ones([tf.shape(x)[0] * 2]).shape[0] * 0.5",
        "y = tf.reshape(x, [-1, 4])\nreturn y if y.shape[0] is None else tf.zeros(y.shape)",
        "return tf.ones(tf.tensordot(x, self.scale, [[0], [0]]).shape)",
        "return tf.ones(keras.layers.concatenate([x, x], axis=0).shape[1:])",
        "import einops\nreturn tf.ones(einops.reduce(x, 'b h w -> h w', 'sum').shape)",
        "return tf.squeeze(x, 1).shape.as_list()",
    ],
)
def test_what_does_not_use_an_open_batch_is_quiet(body):
    assert_marks(in_layer(body))


def test_a_size_from_data_is_open_whatever_the_input():
    assert_marks("""
        @tf.function
        def run(x, table):
            tf.boolean_mask(x, table.lookup(x)).shape[0] * 2  # TFG203
            tf.gather(table.rows, tf.where(x)[:, 0]).shape[0] * 2  # TFG203
            tf.boolean_mask(x, table.lookup(x)).shape[-1] * 2
        """)


def test_a_size_that_ops_work_out_from_numbers_stays_static_through_int():
    assert_marks("""
        @tf.function(input_signature=[tf.TensorSpec([None, 8]), tf.TensorSpec([])])
        def run(x, n):
            tf.reshape(x, [-1, int(tf.math.ceil(7 / 4) * 4)]).shape[1] * 2
            tf.reshape(x, [-1, int(tf.math.ceil(n / 4) * 4)]).shape[1] * 2  # TFG203
        """)


def test_keras_2_carries_constant_sizes_between_layers():
    source = """
        class Pool(keras.layers.Layer):
            def call(self, x, size):
                x = tf.reshape(x, (-1, size, 2))
                return x, tf.convert_to_tensor(x.shape[1] // 2)

        x, size = Pool()(keras.Input((8, 2)), size=8)
        Pool()(x, size=size)
        """
    assert_marks(source, target="2.15")
