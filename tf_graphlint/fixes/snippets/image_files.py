"""Images and masks, as OpenCV and Pillow read and prepare them."""

import tensorflow as tf


def _read_image(path: "tf.Tensor | str", channels: int = 3) -> tf.Tensor:
    """A JPEG or a PNG file as RGB, or as grey of [H, W] for channels=1."""
    data = tf.io.read_file(path)
    image = tf.io.decode_jpeg(data, channels, dct_method="INTEGER_ACCURATE")
    return image[..., 0] if channels == 1 else image


def _pillow_grey(image: tf.Tensor) -> tf.Tensor:
    """Image.convert("L") of RGB or RGBA."""
    red, green, blue = (tf.cast(image[..., i], tf.int32) for i in range(3))
    total = 19595 * red + 38470 * green + 7471 * blue + 32768
    return tf.cast(tf.bitwise.right_shift(total, 16), tf.uint8)


def _read_grey(path: "tf.Tensor | str") -> tf.Tensor:
    """Image.open(path).convert("L"), for a JPEG or a PNG file."""
    image = tf.io.decode_jpeg(tf.io.read_file(path), dct_method="INTEGER_ACCURATE")
    is_grey = tf.shape(image)[2] < 3
    return tf.cond(is_grey, lambda: image[..., 0], lambda: _pillow_grey(image))


def _resize_uint8(image: tf.Tensor, size: "tf.Tensor | tuple[int, int]") -> tf.Tensor:
    """tf.image.resize to (height, width) that keeps uint8, and takes [H, W] too."""
    is_grey = len(image.shape) == 2
    image = tf.image.resize(image[..., None] if is_grey else image, size)
    image = tf.cast(image + 0.5, tf.uint8)
    return image[..., 0] if is_grey else image


def _pillow_nearest(image: tf.Tensor, size: "tf.Tensor | tuple[int, int]") -> tf.Tensor:
    """Image.resize to (height, width) with NEAREST."""

    def positions(old: tf.Tensor, new: tf.Tensor) -> tf.Tensor:
        # Pillow adds its steps up, and their rounding decides a tie.
        step = tf.cast(old, tf.float64) / tf.cast(new, tf.float64)
        steps = tf.where(tf.range(new) > 0, step, step / 2)
        return tf.cast(tf.cumsum(steps), tf.int32)

    old = tf.unstack(tf.shape(image))
    y, x = positions(old[0], size[0]), positions(old[1], size[1])
    pixels = tf.reshape(image, [old[0] * old[1], *old[2:]])
    return tf.gather_nd(pixels, (y[:, None] * old[1] + x)[..., None])


def _pillow_resize(
    image: tf.Tensor, size: "tf.Tensor | tuple[int, int]", method: str = "bicubic"
) -> tf.Tensor:
    """Image.resize of uint8 to (height, width). It rounds after each axis."""
    swap = [1, 0, 2][: len(image.shape)]

    def rows(image: tf.Tensor, count: int) -> tf.Tensor:
        # The op is quickest where a whole row is one pixel's channels.
        shape = tf.shape(image)
        lines = tf.reshape(image, [1, shape[0], -1])
        lines = tf.image.resize(lines, [1, count], method, antialias=True)
        lines = tf.cast(tf.clip_by_value(lines + 0.5, 0, 255), tf.uint8)
        return tf.reshape(lines, [count, shape[1], *image.shape[2:]])

    def columns(image: tf.Tensor, count: int) -> tf.Tensor:
        return tf.transpose(rows(tf.transpose(image, swap), count), swap)

    # Only a cubic filter overshoots, and needs Pillow's usual order, which is slower.
    if method == "bilinear":
        return columns(rows(image, size[0]), size[1])
    return rows(columns(image, size[1]), size[0])


def _opencv_threshold(
    image: tf.Tensor, level: float, value: float, inverted: bool = False
) -> "tuple[tf.Tensor, tf.Tensor]":
    """cv2.threshold with THRESH_BINARY, or THRESH_BINARY_INV if inverted."""
    chosen = image <= level if inverted else image > level
    return tf.constant(level, tf.float64), tf.cast(chosen, image.dtype) * value


def _median_level(image: tf.Tensor) -> tf.Tensor:
    """np.median of uint8. Counting its levels is quicker than sorting."""
    levels = tf.cast(tf.reshape(image, [-1]), tf.int32)
    size = tf.size(levels)
    # XLA cannot compile tf.math.bincount, and a GPU's kernel is not deterministic.
    with tf.device("CPU"):
        counts = tf.raw_ops.DenseBincount(input=levels, size=256, weights=levels[:0])
    below = tf.cumsum(counts) <= tf.stack([[(size - 1) // 2], [size // 2]])
    middle = tf.reduce_sum(tf.cast(below, tf.float64)) / 2
    return tf.where(size > 0, middle, tf.constant(float("nan"), tf.float64))
