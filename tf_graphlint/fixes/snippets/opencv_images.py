"""OpenCV's image functions. Sizes are (width, height), and borders have np.pad's names.

BORDER_CONSTANT is "constant", BORDER_REPLICATE "edge", BORDER_REFLECT "symmetric",
BORDER_REFLECT_101 "reflect" and BORDER_WRAP "wrap".
"""

import tensorflow as tf

from tf_graphlint.fixes.snippets.borders import _fold_index
from tf_graphlint.fixes.snippets.casts import _float_per_axis, _to_float64
from tf_graphlint.fixes.snippets.correlation import _correlate_axis, _gaussian_weights
from tf_graphlint.fixes.snippets.sampling import (
    _as_image_batch,
    _project_grid,
    _sample_images,
)


def _opencv_result(values: tf.Tensor, image: tf.Tensor) -> tf.Tensor:
    """Round to the image's dtype and drop a single channel, as OpenCV does."""
    if image.dtype.is_integer and values.dtype.is_floating:
        values = tf.saturate_cast(tf.round(values), image.dtype)
    single = values.shape.rank == 3 and (image.shape.rank == 2 or image.shape[2] == 1)
    return tf.cast(values[..., 0] if single else values, image.dtype)


def _without_single_channel(image: tf.Tensor) -> tf.Tensor:
    """OpenCV returns [H, W] for an image of [H, W, 1]."""
    return image[..., 0] if image.shape.rank == 3 and image.shape[2] == 1 else image


def _opencv_gray(image: tf.Tensor, channels: str = "bgr") -> tf.Tensor:
    """cv2.cvtColor with COLOR_BGR2GRAY, or with COLOR_RGB2GRAY for channels="rgb"."""
    image = tf.convert_to_tensor(image)
    red, green, blue = (image[..., channels.index(name)] for name in "rgb")
    if image.dtype.is_floating:
        return 0.299 * red + 0.587 * green + 0.114 * blue
    red, green, blue = (tf.cast(plane, tf.int32) for plane in (red, green, blue))
    total = 9798 * red + 19235 * green + 3735 * blue + 16384
    return tf.cast(tf.bitwise.right_shift(total, 15), image.dtype)


def _opencv_rotation_matrix(
    center: "tf.Tensor | tuple[float, float]",
    angle: "tf.Tensor | float",
    scale: "tf.Tensor | float",
) -> tf.Tensor:
    """cv2.getRotationMatrix2D. The angle is in degrees, counter-clockwise."""
    x, y = _float_per_axis(center, 2)
    radians = _to_float64(angle) * 0.017453292519943295  # pi / 180
    a, b = _to_float64(scale) * tf.cos(radians), _to_float64(scale) * tf.sin(radians)
    return tf.stack([[a, b, (1 - a) * x - b * y], [-b, a, b * x + (1 - a) * y]])


def _opencv_warp_affine(
    image: tf.Tensor,
    matrix: tf.Tensor,
    dsize: "tf.Tensor | tuple[int, int]",
    interpolation: str = "linear",
    border: str = "constant",
    border_value: "float | tuple[float, ...]" = 0.0,
) -> tf.Tensor:
    """cv2.warpAffine, "linear" or "nearest". OpenCV 4 rounds positions to 1/32 pixel;
    this does not. One border value fills the first channel only, as in OpenCV."""
    image = tf.convert_to_tensor(image)
    a, b, tx, c, d, ty = tf.unstack(tf.reshape(_to_float64(matrix), [6]))
    det = a * d - b * c
    inverse = [[d, -b, b * ty - d * tx], [-c, a, c * tx - a * ty], [0, 0, det]]
    width, height = (tf.cast(dsize[i], tf.int32) for i in (0, 1))
    y, x = _project_grid(tf.stack(inverse), height, width)
    images = _to_float64(_as_image_batch(image))
    channels = tf.shape(images)[3]
    fill = tf.pad(tf.reshape(_to_float64(border_value), [-1]), [[0, channels]])
    fill = fill[:channels]
    order = {"nearest": 0, "linear": 1}[interpolation]
    warped = _sample_images(images - fill, y, x, border, 0.0, order) + fill
    return _opencv_result(warped[0], image)


def _opencv_blur(
    image: tf.Tensor, ksize: "tf.Tensor | tuple[int, int]", border: str = "reflect"
) -> tf.Tensor:
    """cv2.blur: the mean over a box of (width, height)."""
    values = image = tf.convert_to_tensor(image)
    for axis in (0, 1):
        size = tf.cast(ksize[1 - axis], tf.int32)
        weights = tf.fill([size], 1 / size)
        values = _correlate_axis(values, weights, axis, border)
    return _opencv_result(values, image)


def _opencv_gaussian_kernel(size: tf.Tensor, sigma: tf.Tensor) -> tf.Tensor:
    """cv2.getGaussianKernel as a vector, for an odd size."""
    radius = size // 2
    default = 0.3 * _to_float64(radius) + 0.5
    weights = _gaussian_weights(tf.where(sigma > 0, sigma, default), radius)
    # Without a sigma, the sizes up to 9 have fixed weights, here from the middle out.
    fixed = [[256, 0, 0, 0, 0], [128, 64, 0, 0, 0], [96, 64, 16, 0, 0]]
    fixed += [[72, 56, 28, 8, 0], [60, 51, 30, 13, 4]]
    distance = tf.minimum(tf.abs(tf.range(-radius, radius + 1)), 4)
    small = tf.gather(tf.gather(fixed, tf.minimum(radius, 4)), distance) / 256
    return tf.where((sigma > 0) | (radius > 4), weights, small)


def _opencv_gaussian_blur(
    image: tf.Tensor,
    ksize: "tf.Tensor | tuple[int, int]",
    sigma_x: "tf.Tensor | float",
    sigma_y: "tf.Tensor | float" = 0.0,
    border: str = "reflect",
) -> tf.Tensor:
    """cv2.GaussianBlur. A size or a sigma of zero follows from the other."""
    values = image = tf.convert_to_tensor(image)
    sigma_x, sigma_y = _to_float64(sigma_x), _to_float64(sigma_y)
    reach = 6 if image.dtype == tf.uint8 else 8
    for axis, sigma in enumerate([tf.where(sigma_y > 0, sigma_y, sigma_x), sigma_x]):
        size = tf.cast(ksize[1 - axis], tf.int32)
        if not tf.get_static_value(size):  # A fixed size must stay a constant for XLA.
            derived = tf.cast(tf.round(sigma * reach + 1), tf.int32) // 2 * 2 + 1
            size = tf.where(size > 0, size, derived)
        kernel = _opencv_gaussian_kernel(size, sigma)
        values = _correlate_axis(values, kernel, axis, border)
    return _opencv_result(values, image)


def _opencv_resize_rows(values: tf.Tensor, size: tf.Tensor, method: str) -> tf.Tensor:
    """Bring axis 0 to `size` as cv2.resize does. "box" is INTER_AREA when it shrinks,
    and "area" is INTER_AREA when either axis grows."""
    old, index = tf.shape(values)[0], _to_float64(tf.range(size))
    step = 1 / (size / old)  # Rounded as in OpenCV, which decides the nearest pixel.
    trailing = (...,) + (None,) * (values.shape.rank - 1)

    def read(rows: tf.Tensor, at: tf.Tensor) -> tf.Tensor:
        return tf.gather(
            rows, _fold_index(tf.cast(tf.floor(at), tf.int32), old, "edge")
        )

    def integral(at: tf.Tensor) -> tf.Tensor:
        part = at - tf.minimum(tf.floor(at), _to_float64(old - 1))
        return read(tf.cumsum(values, exclusive=True), at) + part[trailing] * read(
            values, at
        )

    if method == "nearest":
        return read(values, index * step)
    if method == "box":
        return (integral((index + 1) * step) - integral(index * step)) / step
    if method == "area":
        start = tf.floor(index * step)
        overlap = tf.cast(index + 1 - (start + 1) * (size / old), tf.float32)
        t = _to_float64(tf.maximum(overlap, 0) % 1)
    else:
        position = (index + 0.5) * step - 0.5
        start, t = tf.floor(position), position - tf.floor(position)
    u = 1 - t
    weights = {0: u, 1: t}
    if method == "cubic":  # Keys' kernel with a = -0.75.
        weights = {
            -1: -0.75 * t * u * u,
            0: (1.25 * t - 2.25) * t * t + 1,
            1: (1.25 * u - 2.25) * u * u + 1,
            2: -0.75 * u * t * t,
        }
    return tf.add_n([read(values, start + i) * w[trailing] for i, w in weights.items()])


def _opencv_resize(
    image: tf.Tensor,
    dsize: "tf.Tensor | tuple[int, int]",
    interpolation: str = "linear",
) -> tf.Tensor:
    """cv2.resize to (width, height) with "nearest", "linear", "cubic" or "area"."""
    if interpolation not in ("nearest", "linear", "cubic", "area"):
        raise ValueError(f"Unknown interpolation {interpolation!r}")
    image = tf.convert_to_tensor(image)
    width, height = (tf.cast(dsize[i], tf.int32) for i in (0, 1))

    def resize(method: str) -> tf.Tensor:
        if method == "linear" and image.dtype == tf.float32:
            planes = image[..., None] if image.shape.rank == 2 else image
            return tf.image.resize(planes, [height, width])
        if method == "nearest":
            old = tf.unstack(tf.shape(image))
            y = _opencv_resize_rows(tf.range(old[0]), height, method)
            x = _opencv_resize_rows(tf.range(old[1]), width, method)
            pixels = tf.reshape(image, [old[0] * old[1], *old[2:]])
            return tf.gather_nd(pixels, (y[:, None] * old[1] + x)[..., None])
        values = _to_float64(image)
        for size in (height, width):
            values = _opencv_resize_rows(values, size, method)
            values = tf.transpose(values, [1, 0, 2][: image.shape.rank])
        return values

    values = resize(interpolation)
    if interpolation == "area":
        shrinks = (height <= tf.shape(image)[0]) & (width <= tf.shape(image)[1])
        values = tf.where(shrinks, resize("box"), values)
    return _opencv_result(values, image)
