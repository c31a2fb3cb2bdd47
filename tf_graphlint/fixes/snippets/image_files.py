"""Images of uint8, as OpenCV and Pillow read and resize them."""

import tensorflow as tf


def _read_image(path: "tf.Tensor | str", channels: int = 3) -> tf.Tensor:
    """A JPEG or a PNG file as RGB, or as grey of [H, W] for channels=1."""
    data = tf.io.read_file(path)
    image = tf.io.decode_jpeg(data, channels, dct_method="INTEGER_ACCURATE")
    return image[..., 0] if channels == 1 else image


def _resize_uint8(
    image: tf.Tensor, size: "tf.Tensor | tuple[int, int]", method: str = "bilinear"
) -> tf.Tensor:
    """tf.image.resize to (height, width) that keeps uint8, and takes [H, W] too."""
    is_grey = len(image.shape) == 2
    image = tf.image.resize(image[..., None] if is_grey else image, size, method)
    if method != "nearest":
        image = tf.cast(image + 0.5, tf.uint8)
    return image[..., 0] if is_grey else image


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
