"""The spline interpolation behind scipy.ndimage."""

import tensorflow as tf

from tf_graphlint.fixes.snippets.borders import _fold_index, _nearest_index, _pad_axis
from tf_graphlint.fixes.snippets.casts import _to_float64
from tf_graphlint.fixes.snippets.correlation import _correlate_axis


def _spline_taps(
    position: tf.Tensor, size: tf.Tensor, order: int, mode: str
) -> "list[tuple[tf.Tensor, tf.Tensor]]":
    """The (index, weight) pairs that a B-spline of order 0, 1 or 3 reads."""
    if order == 0:
        return [(_nearest_index(position, size, mode), tf.ones_like(position))]
    start, t = tf.cast(tf.floor(position), tf.int32), position - tf.floor(position)
    u = 1 - t
    if order == 1:
        weights = {0: u, 1: t}
    elif order == 3:
        weights = {
            -1: u * u * u / 6,
            0: t * t * (t / 2 - 1) + 2 / 3,
            1: u * u * (u / 2 - 1) + 2 / 3,
            2: t * t * t / 6,
        }
    else:
        raise ValueError(f"The order must be 0, 1 or 3, not {order!r}")
    return [(_fold_index(start + i, size, mode), w) for i, w in weights.items()]


def _spline_interpolate(
    array: tf.Tensor, positions: "list[tf.Tensor]", order: int, mode: str, cval: float
) -> tf.Tensor:
    """Read the leading axes at `positions`, one tensor for each, all of one shape.
    The modes are those of np.pad, and "cut": cval as soon as a position is outside."""
    array = _to_float64(array)
    margin = 12 if mode == "constant" or (mode == "edge" and order == 3) else 0
    border = {"cut": "reflect", "constant": "edge"}.get(mode, mode)
    trailing = (...,) + (None,) * (array.shape.rank - len(positions))
    inside, taps = tf.constant(True), []
    for axis, position in enumerate(positions):
        if margin:
            array = _pad_axis(array, axis, margin, margin, mode, cval)
        if order == 3:  # Undo the spline's blur, so that it passes through the data.
            inverse = [3**0.5 * (3**0.5 - 2) ** abs(i) for i in range(-16, 17)]
            array = _correlate_axis(array, _to_float64(inverse), axis, border)
        size = tf.shape(array)[axis]
        taps.append(_spline_taps(position + margin, size, order, border))
        inside &= (position >= 0) & (position <= _to_float64(size - 1))
    shape, count = tf.shape(array), len(positions)
    rows = tf.reshape(
        array, [tf.reduce_prod(shape[:count]), *tf.unstack(shape)[count:]]
    )

    def read(axis: int, row: "tf.Tensor | int") -> tf.Tensor:
        if axis == count:
            return tf.gather(rows, row)
        start = row * shape[axis]
        return tf.add_n(
            [read(axis + 1, start + i) * w[trailing] for i, w in taps[axis]]
        )

    if mode == "cut":
        return tf.where(inside[trailing], read(0, 0), _to_float64(cval))
    return read(0, 0)


def _spline_resample(
    array: tf.Tensor, positions: "list[tf.Tensor]", order: int, mode: str, cval: float
) -> tf.Tensor:
    """Read an array on the grid that one vector of positions for each axis spans."""
    for vector in positions:
        array = _spline_interpolate(array, [vector], order, mode, cval)
        array = tf.transpose(array, [*range(1, len(positions)), 0])
    return array
