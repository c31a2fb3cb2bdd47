"""Which dimensions are open."""

from tests.support.snippets import assert_marks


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
