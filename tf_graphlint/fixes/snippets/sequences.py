"""Keras's pad_sequences."""

import tensorflow as tf


def _pad_sequences(
    sequences: tf.Tensor,
    maxlen: "tf.Tensor | int | None" = None,
    dtype: "str | type" = "int32",
    padding: str = "pre",
    truncating: str = "pre",
    value: "float | str" = 0.0,
) -> tf.Tensor:
    """keras.utils.pad_sequences for a dense batch of rank 2 or more."""
    if not {padding, truncating} <= {"pre", "post"}:
        raise ValueError("padding and truncating must be 'pre' or 'post'")
    if dtype in (int, "int", float, "float"):  # 64 bits wide in NumPy.
        dtype = "int64" if dtype in (int, "int") else "float64"
    batch = tf.cast(tf.convert_to_tensor(sequences, dtype_hint=dtype), dtype)
    if maxlen is None:
        return batch
    width = tf.get_static_value(maxlen)
    shape = batch.shape[:1].concatenate([width]).concatenate(batch.shape[2:])
    maxlen = tf.cast(maxlen, tf.int32)
    batch = batch[:, -maxlen:] if truncating == "pre" else batch[:, :maxlen]
    missing = maxlen - tf.shape(batch)[1]
    sides = [missing, 0] if padding == "pre" else [0, missing]
    paddings = tf.pad([sides], [[1, tf.rank(batch) - 2], [0, 0]])
    fill = tf.cast(tf.convert_to_tensor(value, dtype_hint=dtype), dtype)
    return tf.ensure_shape(tf.pad(batch, paddings, constant_values=fill), shape)


def _pad_ragged_sequences(
    sequences: "tf.RaggedTensor | list[tf.Tensor]",
    maxlen: "tf.Tensor | int | None" = None,
    dtype: "str | type" = "int32",
    padding: str = "pre",
    truncating: str = "pre",
    value: "float | str" = 0.0,
) -> tf.Tensor:
    """keras.utils.pad_sequences for a RaggedTensor or a list of tensors."""
    if not isinstance(sequences, tf.RaggedTensor):
        if maxlen is None:
            lengths = [tf.shape(row)[0] for row in sequences]
            known = [tf.get_static_value(length) for length in lengths]
            maxlen = tf.reduce_max(lengths) if None in known else max(known)
        options = maxlen, dtype, padding, truncating, value
        return tf.concat([_pad_sequences([row], *options) for row in sequences], 0)

    sequences = sequences.with_row_splits_dtype(tf.int32)
    starts, ends = sequences.row_starts()[:, None], sequences.row_limits()[:, None]
    width = tf.reduce_max(ends - starts) if maxlen is None else maxlen
    width = tf.cast(width, tf.int32)
    if truncating == "pre":
        starts = tf.maximum(starts, ends - width)
    else:
        ends = tf.minimum(ends, starts + width)
    index = (ends - width if padding == "pre" else starts) + tf.range(width)
    # One padding value follows the real ones, and every gap reads it.
    values = sequences.values
    if isinstance(values, tf.RaggedTensor):
        values = values.to_tensor()
    gap = tf.shape(values)[0]
    values = _pad_sequences([values], gap + 1, dtype, "post", "post", value)[0]
    return tf.gather(values, tf.where((starts <= index) & (index < ends), index, gap))
