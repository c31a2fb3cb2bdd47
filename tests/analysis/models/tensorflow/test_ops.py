"""Ops with results of their own kind."""

from tests.support.snippets import assert_marks


def test_top_k_gives_named_tensors() -> None:
    assert_marks("""
        @tf.function
        def run(x):
            values, indices = tf.math.top_k(x)
            return tf.math.top_k(x).values.numpy()  # TFG102
        """)


def test_a_write_to_a_tensor_array_must_be_kept() -> None:
    assert_marks("""
        @tf.function
        def run(x):
            array = tf.TensorArray(tf.float32, size=2)
            array = array.write(0, x)
            array.write(1, x)  # TFG408
            return array.stack()
        """)


def test_a_warp_of_addons_gives_the_image_and_the_flow():
    assert_marks(
        """
        import tensorflow_addons as tfa
        @tf.function
        def f(image, points):
            image, flow = tfa.image.sparse_image_warp(image, points, points)
            top, bottom = tfa.image.rotate(image, 1.0)  # TFG302
        """,
        target="2.15",
    )
