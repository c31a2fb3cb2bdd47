"""Images of uint8, as OpenCV and Pillow read and resize them."""

import tensorflow as tf


def _read_image(path: "tf.Tensor | str", channels: int = 3) -> tf.Tensor:
    """A JPEG or a PNG file as RGB, or as grey of [H, W] for channels=1."""
    data = tf.io.read_file(path)
    image = tf.io.decode_jpeg(data, channels, dct_method="INTEGER_ACCURATE")
    return image[..., 0] if channels == 1 else image


def _resize_uint8(
    image: tf.Tensor,
    size: "tf.Tensor | tuple[int, int]",
    method: str = "bilinear",
    antialias: bool = False,
) -> tf.Tensor:
    """tf.image.resize to (height, width) that keeps uint8, and takes [H, W] too."""
    is_grey = len(image.shape) == 2
    image = image[..., None] if is_grey else image
    image = tf.image.resize(image, size, method, antialias=antialias)
    if method == "bicubic":
        image = tf.clip_by_value(image, 0, 255)
    if method != "nearest":
        image = tf.cast(image + 0.5, tf.uint8)
    return image[..., 0] if is_grey else image
