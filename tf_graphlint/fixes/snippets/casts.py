"""Conversions between dtypes, as NumPy and the image libraries make them."""

import tensorflow as tf


def _to_float64(value: "tf.Tensor | float") -> tf.Tensor:
    """np.float64(value). tf.cast alone takes a Python float through float32."""
    return tf.cast(tf.convert_to_tensor(value, dtype_hint=tf.float64), tf.float64)


def _round_to_dtype(values: tf.Tensor, dtype: tf.DType) -> tf.Tensor:
    """Store floats as scipy.ndimage does: integers are rounded and do not wrap."""
    if not dtype.is_integer:
        return tf.cast(values, dtype)
    return tf.saturate_cast(values + tf.sign(values) / 2, dtype)


def _image_as_float(image: tf.Tensor, preserve_range: bool = False) -> tf.Tensor:
    """skimage.img_as_float, or only its dtype if the range is to be preserved."""
    image = tf.convert_to_tensor(image)
    if image.dtype.is_floating:
        return tf.cast(image, tf.float32) if image.dtype.size < 4 else image
    if preserve_range or image.dtype.is_bool:
        return tf.cast(image, tf.float64)
    return tf.maximum(tf.cast(image, tf.float64) / float(image.dtype.max), -1.0)


def _to_numpy_dtype(value: "tf.Tensor | float") -> tf.Tensor:
    """np.asarray(value): Python numbers become 64 bits wide."""
    tensor = tf.convert_to_tensor(value)
    if hasattr(value, "dtype") or tensor.dtype not in (tf.int32, tf.float32):
        return tensor
    wide = tf.float64 if tensor.dtype.is_floating else tf.int64
    return tf.convert_to_tensor(value, dtype_hint=wide)


def _promoted_dtype(first: tf.DType, second: tf.DType) -> tf.DType:
    """np.promote_types for two dtypes of TensorFlow."""
    return tf.as_dtype((first.as_numpy_dtype(0) + second.as_numpy_dtype(0)).dtype)


def _float_per_axis(value: "tf.Tensor | float", rank: int) -> "list[tf.Tensor]":
    """A float64 scalar for each axis, from one number or from a sequence."""
    if isinstance(value, (tuple, list)):
        return [_to_float64(item) for item in value]
    value = _to_float64(value)
    return [value] * rank if value.shape.rank == 0 else list(tf.unstack(value, rank))


def _to_float(values: "tf.Tensor | float") -> tf.Tensor:
    """Integers and booleans become float64, as in NumPy. Floats stay as they are."""
    values = tf.convert_to_tensor(values)
    is_float = values.dtype.is_floating or values.dtype.is_complex
    return values if is_float else tf.cast(values, tf.float64)


def _to_complex(values: tf.Tensor) -> tf.Tensor:
    """The complex numbers in which NumPy 2 computes a Fourier transform."""
    values = tf.convert_to_tensor(values)
    if values.dtype.is_complex:
        return values
    is_single = values.dtype.is_floating and values.dtype.size <= 4
    real = tf.cast(values, tf.float32 if is_single else tf.float64)
    return tf.complex(real, tf.zeros_like(real))


def _widened(values: tf.Tensor) -> tf.Tensor:
    """Integers and booleans become int64, so that a running total does not wrap."""
    values = tf.convert_to_tensor(values)
    is_whole = values.dtype.is_integer or values.dtype.is_bool
    return tf.cast(values, tf.int64) if is_whole else values
