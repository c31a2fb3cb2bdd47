"""The methods of `str` that tf.strings lacks, for scalar string tensors."""

import tensorflow as tf


def _starts_with(text: "tf.Tensor | str", prefix: "tf.Tensor | str") -> tf.Tensor:
    """text.startswith(prefix)."""
    return tf.equal(tf.strings.substr(text, 0, tf.strings.length(prefix)), prefix)


def _ends_with(text: "tf.Tensor | str", suffix: "tf.Tensor | str") -> tf.Tensor:
    """text.endswith(suffix)."""
    start = tf.maximum(tf.strings.length(text) - tf.strings.length(suffix), 0)
    return tf.equal(tf.strings.substr(text, start, -1), suffix)


def _contains(text: "tf.Tensor | str", part: "tf.Tensor | str") -> tf.Tensor:
    """part in text."""
    is_split = tf.size(tf.strings.split(text, part, maxsplit=1)) > 1
    return tf.logical_or(is_split, tf.equal(part, ""))


def _rsplit(text: "tf.Tensor | str", separator: str, maxsplit: int) -> tf.Tensor:
    """text.rsplit(separator, maxsplit) for a separator of one character."""
    parts = tf.strings.split(text, separator)
    cut = tf.maximum(tf.size(parts) - maxsplit, 1)
    head = tf.strings.reduce_join(parts[:cut], separator=separator)
    return tf.concat([[head], parts[cut:]], 0)


def _partition(text: "tf.Tensor | str", separator: str) -> "tuple[tf.Tensor, ...]":
    """text.partition(separator)."""
    parts = tf.strings.split(text, separator, maxsplit=1)
    middle = tf.where(tf.size(parts) > 1, separator, "")
    return parts[0], middle, tf.strings.reduce_join(parts[1:])


def _substring(
    text: "tf.Tensor | str",
    start: "tf.Tensor | int | None" = None,
    stop: "tf.Tensor | int | None" = None,
    unit: str = "UTF8_CHAR",
) -> tf.Tensor:
    """text[start:stop]."""
    positions = tf.range(tf.strings.length(text, unit=unit))[start:stop]
    return tf.strings.substr(
        text, tf.reduce_sum(positions[:1]), tf.size(positions), unit=unit
    )
