"""What lies beyond the edge of an array."""

import tensorflow as tf

from tf_graphlint.fixes.snippets.casts import _to_float64


def _fold_index(index: tf.Tensor, size: tf.Tensor, mode: str) -> tf.Tensor:
    """The index in [0, size) that np.pad copies to `index` in the given mode."""
    if mode == "edge":
        return tf.maximum(tf.minimum(index, size - 1), 0)
    if mode == "wrap":
        return index % size
    if mode == "reflect":  # c b | a b c
        period = tf.maximum(2 * size - 2, 1)
        index = index % period
        return tf.minimum(index, period - index)
    if mode == "symmetric":  # b a | a b c
        index = index % (2 * size)
        return tf.minimum(index, 2 * size - 1 - index)
    raise ValueError(f"Unknown border mode {mode!r}")


def _nearest_index(position: tf.Tensor, size: tf.Tensor, mode: str) -> tf.Tensor:
    """The index that scipy.ndimage reads at order 0, for a mode of np.pad."""
    later = _fold_index(tf.cast(tf.floor(position + 0.5), tf.int32), size, mode)
    if mode in ("edge", "wrap"):
        return later
    # A tie goes to the higher index also in a mirror image, except just past the end.
    earlier = _fold_index(tf.cast(tf.math.ceil(position - 0.5), tf.int32), size, mode)
    past_end = (position > 0) & tf.equal(earlier, size - 1) & (mode == "reflect")
    return tf.where(past_end, later, tf.maximum(earlier, later))


def _pad_axis(
    array: tf.Tensor,
    axis: int,
    before: "tf.Tensor | int",
    after: "tf.Tensor | int",
    mode: str,
    cval: float = 0.0,
) -> tf.Tensor:
    """np.pad along one axis, by any width."""
    if mode == "constant":
        widths = [[0, 0]] * array.shape.rank
        widths[axis] = [before, after]
        fill = tf.cast(_to_float64(cval), array.dtype)
        return tf.pad(array, widths, constant_values=fill)
    size = tf.shape(array)[axis]
    head, tail = (
        tf.gather(array, _fold_index(index, size, mode), axis=axis)
        for index in (tf.range(-before, 0), tf.range(size, size + after))
    )
    return tf.concat([head, array, tail], axis)


def _pad_array(array: tf.Tensor, pad_width: "tf.Tensor | int", mode: str) -> tf.Tensor:
    """np.pad in the modes edge, wrap, reflect and symmetric, by any width."""
    array = tf.convert_to_tensor(array)
    widths = tf.broadcast_to(tf.cast(pad_width, tf.int32), [array.shape.rank, 2])
    known = tf.get_static_value(tf.convert_to_tensor(pad_width))
    if known is not None:
        widths = known + [[0, 0]] * array.shape.rank
    for axis in range(array.shape.rank):
        if known is None or widths[axis].any():
            before, after = (tf.cast(widths[axis, i], tf.int32) for i in (0, 1))
            array = _pad_axis(array, axis, before, after, mode)
    return array


def _ndimage_border(mode: str) -> str:
    """np.pad's name for a border mode of scipy.ndimage."""
    names = {
        "nearest": "edge",
        "mirror": "reflect",
        "reflect": "symmetric",
        "grid-mirror": "symmetric",
        "grid-wrap": "wrap",
        "grid-constant": "constant",
    }
    return names.get(mode, mode)
