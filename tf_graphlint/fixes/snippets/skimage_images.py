"""Blurring, resizing and gray conversion as scikit-image does them."""

import tensorflow as tf

from tf_graphlint.fixes.snippets.casts import (
    _float_per_axis,
    _image_as_float,
    _round_to_dtype,
    _to_float64,
)
from tf_graphlint.fixes.snippets.correlation import _correlate_axis, _gaussian_weights
from tf_graphlint.fixes.snippets.ndimage_filters import _ndimage_gaussian_filter
from tf_graphlint.fixes.snippets.skimage_warps import _clip_to_input_range
from tf_graphlint.fixes.snippets.splines import _spline_resample


def _skimage_gaussian(
    image: tf.Tensor,
    sigma: "tf.Tensor | float" = 1.0,
    mode: str = "nearest",
    cval: float = 0.0,
    preserve_range: bool = False,
    truncate: float = 4.0,
    channel_axis: "int | None" = None,
) -> tf.Tensor:
    """skimage.filters.gaussian. With a channel axis, sigma covers the other axes."""
    image = _image_as_float(image, preserve_range)
    rank = image.shape.rank
    sigmas = _float_per_axis(sigma, rank if channel_axis is None else rank - 1)
    if channel_axis is not None and len(sigmas) < rank:
        sigmas.insert(channel_axis % rank, 0.0)
    return _ndimage_gaussian_filter(image, sigmas, mode, cval, truncate)


def _skimage_rgb2gray(image: tf.Tensor) -> tf.Tensor:
    """skimage.color.rgb2gray, whose weights are not those of tf.image."""
    red, green, blue = tf.unstack(_image_as_float(image), 3, axis=-1)
    return 0.2125 * red + 0.7154 * green + 0.0721 * blue


def _skimage_resize(
    image: tf.Tensor,
    output_shape: "tf.Tensor | tuple[int, ...]",
    order: "int | None" = None,
    mode: str = "reflect",
    cval: float = 0.0,
    clip: bool = True,
    preserve_range: bool = False,
    anti_aliasing: "bool | None" = None,
) -> tf.Tensor:
    """skimage.transform.resize for orders 0, 1 and 3.
    Axes that output_shape leaves out keep their size."""
    image = tf.convert_to_tensor(image)
    if order is None:
        order = 0 if image.dtype.is_bool else 1
    if order > 0 or image.dtype.is_floating:
        image = _image_as_float(image, preserve_range)
    if anti_aliasing is None:
        anti_aliasing = image.dtype.is_floating
    sizes = tf.unstack(tf.cast(output_shape, tf.int32))
    image = image[(...,) + (None,) * (len(sizes) - image.shape.rank)]
    sizes += tf.unstack(tf.shape(image))[len(sizes) :]
    smooth, positions = image, []
    for axis, size in enumerate(sizes):
        step = tf.shape(image)[axis] / size
        positions.append((_to_float64(tf.range(size)) + 0.5) * step - 0.5)
        if anti_aliasing:
            sigma = tf.maximum((step - 1) / 2, 0)
            weights = _gaussian_weights(sigma, tf.cast(4 * sigma + 0.5, tf.int32))
            blurred = _correlate_axis(smooth, weights, axis, mode, cval)
            smooth = tf.cast(blurred, image.dtype)
    resized = _spline_resample(smooth, positions, order, mode, cval)
    resized = _round_to_dtype(resized, image.dtype)
    if clip and image.dtype.is_floating:
        fill = cval if mode == "constant" else float("nan")
        resized = _clip_to_input_range(resized, image, fill, axes=None)
    return resized
