"""Reading images between and beyond their pixels."""

import tensorflow as tf

from tf_graphlint.fixes.snippets.borders import _fold_index, _nearest_index
from tf_graphlint.fixes.snippets.casts import _round_to_dtype, _to_float64


def _as_image_batch(image: tf.Tensor) -> tf.Tensor:
    """Reshape [H, W], [H, W, C] or [N, H, W, C] to [N, H, W, C]."""
    missing = tf.cast(tf.rank(image) < [4, 3], tf.int32)
    return tf.reshape(image, tf.pad(tf.shape(image), [missing], constant_values=1))


def _mirror_position(position: tf.Tensor, size: tf.Tensor, mode: str) -> tf.Tensor:
    """Mirror at the outer pixels ("reflect") or at their far sides ("symmetric")."""
    margin = 0.5 if mode == "symmetric" else 0.0
    period = tf.maximum(2 * (tf.cast(size, position.dtype) - 1 + 2 * margin), 1)
    position = position + margin
    return tf.abs(position - tf.round(position / period) * period) - margin


def _sample_images(
    images: tf.Tensor,
    y: tf.Tensor,
    x: tf.Tensor,
    mode: str,
    cval: float,
    order: int,
) -> tf.Tensor:
    """Read [N, H, W, C] at the rows y and columns x, both [N or 1, h, w].
    Order 0 is nearest and 1 is bilinear. The modes are those of np.pad."""
    if order not in (0, 1):
        raise ValueError(f"The order must be 0 or 1, not {order!r}")
    frame = 0
    if mode == "constant":  # Frame the images with cval, and repeat the frame.
        fill = _round_to_dtype(_to_float64(cval), images.dtype)
        images = tf.pad(images, [[0, 0], [1, 1], [1, 1], [0, 0]], constant_values=fill)
        frame, mode = 1, "edge"
    count, height, width, channels = tf.unstack(tf.shape(images), 4)
    pixels = tf.reshape(images, [count * height * width, channels])
    first_row = tf.range(count)[:, None, None, None] * height
    y, x = y[..., None], x[..., None]
    if order == 0:
        row = (first_row + _nearest_index(y + frame, height, mode)) * width
        return tf.gather_nd(pixels, row + _nearest_index(x + frame, width, mode))
    if mode in ("reflect", "symmetric"):  # Faster than mirroring every index.
        y, x = _mirror_position(y, height, mode), _mirror_position(x, width, mode)
        mode = "edge"

    def index(position: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
        return _fold_index(tf.cast(position, tf.int32) + frame, size, mode)

    def blend_row(position: tf.Tensor) -> tf.Tensor:
        row = (first_row + index(position, height)) * width
        start = tf.gather_nd(pixels, row + left)
        return start + (tf.gather_nd(pixels, row + right) - start) * across

    left, right = index(tf.floor(x), width), index(tf.math.ceil(x), width)
    across, down = x - tf.floor(x), y - tf.floor(y)
    top = blend_row(tf.floor(y))
    return top + (blend_row(tf.math.ceil(y)) - top) * down


def _project_grid(
    matrix: tf.Tensor, height: "tf.Tensor | int", width: "tf.Tensor | int"
) -> "tuple[tf.Tensor, tf.Tensor]":
    """The rows and columns to which 3x3 matrices take each pixel (x, y, 1)."""
    matrix = tf.reshape(matrix, [-1, 3, 3, 1, 1])
    rows = tf.cast(tf.range(height), matrix.dtype)[:, None]
    columns = tf.cast(tf.range(width), matrix.dtype)
    x, y, scale = (
        m[:, 0] * columns + (m[:, 1] * rows + m[:, 2])
        for m in tf.unstack(matrix, axis=1)
    )
    return y / scale, x / scale
