"""The image transforms of TensorFlow Addons, on the core op that they call."""

import tensorflow as tf

from tf_graphlint.fixes.snippets.sampling import _as_image_batch


def _addons_transform(
    images: tf.Tensor,
    transforms: tf.Tensor,
    interpolation: str = "nearest",
    fill_mode: str = "constant",
    fill_value: float = 0.0,
) -> tf.Tensor:
    """tfa.image.transform at the same size. XLA cannot compile it."""
    images = tf.convert_to_tensor(images)
    batch = _as_image_batch(images)
    result = tf.raw_ops.ImageProjectiveTransformV3(
        images=batch,
        transforms=tf.reshape(tf.cast(transforms, tf.float32), [-1, 8]),
        output_shape=tf.shape(batch)[1:3],
        fill_value=tf.cast(fill_value, tf.float32),
        interpolation=interpolation.upper(),
        fill_mode=fill_mode.upper(),
    )
    return tf.ensure_shape(tf.reshape(result, tf.shape(images)), images.shape)


def _addons_rotate(
    images: tf.Tensor,
    angles: "tf.Tensor | float",
    interpolation: str = "nearest",
    fill_mode: str = "constant",
    fill_value: float = 0.0,
) -> tf.Tensor:
    """tfa.image.rotate: radians, counter-clockwise, one angle or one for each image."""
    last = tf.cast(tf.shape(_as_image_batch(images)) - 1, tf.float32)
    y, x, angles = last[1], last[2], tf.cast(angles, tf.float32)
    cos, sin, zero = tf.cos(angles), tf.sin(angles), tf.zeros_like(angles)
    dx, dy = (x - (cos * x - sin * y)) / 2, (y - (sin * x + cos * y)) / 2
    transforms = tf.stack([cos, -sin, dx, sin, cos, dy, zero, zero], -1)
    return _addons_transform(images, transforms, interpolation, fill_mode, fill_value)


def _addons_translate(
    images: tf.Tensor,
    translations: tf.Tensor,
    interpolation: str = "nearest",
    fill_mode: str = "constant",
    fill_value: float = 0.0,
) -> tf.Tensor:
    """tfa.image.translate: one [dx, dy], or one for each image."""
    dx, dy = tf.unstack(tf.cast(translations, tf.float32), 2, axis=-1)
    zero, one = tf.zeros_like(dx), tf.ones_like(dx)
    transforms = tf.stack([one, zero, -dx, zero, one, -dy, zero, zero], -1)
    return _addons_transform(images, transforms, interpolation, fill_mode, fill_value)
