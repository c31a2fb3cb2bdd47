"""The geometric transforms of scikit-image."""

import tensorflow as tf

from tf_graphlint.fixes.snippets.casts import _image_as_float, _to_float64
from tf_graphlint.fixes.snippets.sampling import (
    _as_image_batch,
    _project_grid,
    _sample_images,
)


def _affine_matrix(
    scale: "tf.Tensor | float | None" = None,
    rotation: "tf.Tensor | float | None" = None,
    shear: "tf.Tensor | float | None" = None,
    translation: "tf.Tensor | None" = None,
) -> tf.Tensor:
    """skimage.transform.AffineTransform(...).params. Angles are in radians.
    Vectors as the rotation, or inside an (x, y) tuple, give [N, 3, 3]."""

    def pair(value: tf.Tensor, second: "float | None" = None) -> "list[tf.Tensor]":
        if not isinstance(value, (tuple, list)):
            value = _to_float64(value)
            if value.shape.rank == 0:
                value = value, value if second is None else second
        return [_to_float64(value[0]), _to_float64(value[1])]

    sx, sy = pair(1.0 if scale is None else scale)
    kx, ky = pair(0.0 if shear is None else shear, second=0.0)
    tx, ty = pair(0.0 if translation is None else translation)
    angle = _to_float64(0.0 if rotation is None else rotation)
    cos, sin, kx, ky = tf.cos(angle), tf.sin(angle), tf.tan(kx), tf.tan(ky)
    rows = [
        [sx * (cos + ky * sin), -sy * (kx * cos + sin), tx],
        [sx * (sin - ky * cos), -sy * (kx * sin - cos), ty],
        [0.0, 0.0, 1.0],
    ]
    zero = tf.zeros_like(sx + sy + kx + ky + tx + ty + angle)
    return tf.stack([tf.stack([zero + v for v in row], -1) for row in rows], -2)


def _clip_to_input_range(
    warped: tf.Tensor, images: tf.Tensor, cval: float, axes: "list[int] | None"
) -> tf.Tensor:
    """scikit-image's clip=True: each image keeps its range, plus cval if that shows."""
    fill = tf.cast(_to_float64(cval), warped.dtype)
    low, high = tf.reduce_min(images, axes, True), tf.reduce_max(images, axes, True)
    shows = tf.reduce_min(warped, axes, True) <= fill
    shows &= fill <= tf.reduce_max(warped, axes, True)
    low = tf.where(shows, tf.minimum(low, fill), low)
    high = tf.where(shows, tf.maximum(high, fill), high)
    # A bound that is NaN would spread over the whole image.
    low = tf.where(tf.math.is_nan(low), tf.cast(float("-inf"), low.dtype), low)
    high = tf.where(tf.math.is_nan(high), tf.cast(float("inf"), high.dtype), high)
    return tf.minimum(tf.maximum(warped, low), high)


def _warp_image(
    image: tf.Tensor,
    matrix: tf.Tensor,
    mode: str = "constant",
    cval: float = 0.0,
    order: "int | None" = None,
    preserve_range: bool = False,
    clip: bool = True,
) -> tf.Tensor:
    """skimage.transform.warp(image, inverse_map=matrix) for orders 0 and 1.
    A batch [N, H, W, C] takes one 3x3 matrix, or one for each image."""
    image, matrix = tf.convert_to_tensor(image), _to_float64(matrix)
    if order is None:
        order = 0 if image.dtype.is_bool else 1
    if order > 0:
        image = _image_as_float(image, preserve_range)
        matrix = tf.cast(matrix, image.dtype)
    images = _as_image_batch(image)
    y, x = _project_grid(matrix, tf.shape(images)[1], tf.shape(images)[2])
    warped = _sample_images(images, y, x, mode, cval, order)
    if clip and order > 0 and mode == "constant":  # Nothing else can leave the range.
        warped = _clip_to_input_range(warped, images, cval, axes=[1, 2, 3])
    return tf.ensure_shape(tf.reshape(warped, tf.shape(image)), image.shape)


def _rotate_image(
    image: tf.Tensor,
    degrees: "tf.Tensor | float",
    mode: str = "constant",
    cval: float = 0.0,
    order: "int | None" = None,
    preserve_range: bool = False,
    clip: bool = True,
) -> tf.Tensor:
    """skimage.transform.rotate for orders 0 and 1: counter-clockwise, same size.
    A batch [N, H, W, C] takes one angle, or one for each image."""
    size = _to_float64(tf.shape(_as_image_batch(image)))
    x, y = (size[2] - 1) / 2, (size[1] - 1) / 2
    radians = _to_float64(degrees) * 0.017453292519943295  # pi / 180
    turn = _affine_matrix(rotation=radians, translation=(x, y))
    matrix = turn @ _affine_matrix(translation=(-x, -y))
    return _warp_image(image, matrix, mode, cval, order, preserve_range, clip)
