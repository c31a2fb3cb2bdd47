"""The NumPy functions that sort or search their input."""

import tensorflow as tf

from tf_graphlint.fixes.snippets.casts import (
    _promoted_dtype,
    _to_float64,
    _to_numpy_dtype,
)


def _quantile_of(
    a: tf.Tensor,
    q: "tf.Tensor | float",
    axis: "int | tuple[int, ...] | None" = None,
    keepdims: bool = False,
) -> tf.Tensor:
    """np.quantile with linear interpolation, in the dtype that NumPy 2 returns."""
    a = _to_numpy_dtype(a)
    dtype = a.dtype
    if type(q) not in (int, float):
        dtype = _promoted_dtype(dtype, _to_numpy_dtype(q).dtype)
    dtype = dtype if dtype.is_floating else tf.float64
    a, q = _to_float64(a), _to_float64(q)
    has_nan = tf.reduce_any(tf.math.is_nan(a), axis, keepdims)
    if axis is not None:  # Bring the reduced axes to the end.
        reduced = [i % a.shape.rank for i in tf.nest.flatten(axis)]
        a = tf.transpose(
            a, [i for i in range(a.shape.rank) if i not in reduced] + reduced
        )
    count = tf.size(a) // tf.maximum(tf.size(has_nan), 1)
    rows = tf.sort(tf.reshape(a, [tf.size(has_nan), count]))
    empty = tf.cast(tf.equal(count, 0), tf.int32)  # Nothing at all gives NaN.
    rows = tf.pad(rows, [[0, 0], [0, empty]], constant_values=float("nan"))
    position = tf.reshape(q, [-1]) * _to_float64(count + empty - 1)
    below = tf.gather(rows, tf.cast(tf.floor(position), tf.int32), axis=1)
    above = tf.gather(rows, tf.cast(tf.math.ceil(position), tf.int32), axis=1)
    weight = position - tf.floor(position)
    between = below * (1 - weight) + above * weight
    result = tf.transpose(tf.where(tf.equal(below, above), below, between))
    result = tf.reshape(result, tf.concat([tf.shape(q), tf.shape(has_nan)], 0))
    result = tf.ensure_shape(result, q.shape.concatenate(has_nan.shape))
    return tf.cast(tf.where(has_nan, _to_float64(float("nan")), result), dtype)


def _percentile_of(
    a: tf.Tensor,
    q: "tf.Tensor | float",
    axis: "int | tuple[int, ...] | None" = None,
    keepdims: bool = False,
) -> tf.Tensor:
    """np.percentile with linear interpolation, in the dtype that NumPy 2 returns."""
    if type(q) not in (int, float):
        q = _to_numpy_dtype(q)
        q = q if q.dtype.is_floating else _to_float64(q)
    return _quantile_of(a, q / 100, axis, keepdims)


def _median_of(
    a: tf.Tensor, axis: "int | tuple[int, ...] | None" = None, keepdims: bool = False
) -> tf.Tensor:
    """np.median."""
    return _quantile_of(a, 0.5, axis, keepdims)


def _sorted_unique(
    a: tf.Tensor, return_counts: bool = False
) -> "tf.Tensor | tuple[tf.Tensor, tf.Tensor]":
    """np.unique for numbers other than NaN. tf.unique alone does not sort."""
    flat = tf.reshape(_to_numpy_dtype(a), [-1])
    key = flat if flat.dtype.is_floating else tf.cast(flat, tf.int64)
    if not return_counts:
        return tf.cast(tf.sort(tf.unique(key).y), flat.dtype)
    values, _, counts = tf.unique_with_counts(key, tf.int64)
    order = tf.argsort(values)
    return tf.cast(tf.gather(values, order), flat.dtype), tf.gather(counts, order)


def _interp_linear(
    x: "tf.Tensor | float",
    xp: tf.Tensor,
    fp: tf.Tensor,
    left: "tf.Tensor | float | None" = None,
    right: "tf.Tensor | float | None" = None,
) -> tf.Tensor:
    """np.interp for increasing xp and finite fp."""
    x, xp, fp = _to_float64(x), _to_float64(xp), _to_float64(fp)
    after = tf.reshape(tf.searchsorted(xp, tf.reshape(x, [-1]), "right"), tf.shape(x))
    low, high = (
        tf.clip_by_value(after - 1, 0, tf.size(xp) - 1),
        tf.minimum(after, tf.size(xp) - 1),
    )
    x0, x1, y0, y1 = (tf.gather(table, i) for table in (xp, fp) for i in (low, high))
    y = y0 + tf.math.divide_no_nan(y1 - y0, x1 - x0) * (x - x0)
    y = tf.where(x < xp[0], fp[0] if left is None else _to_float64(left), y)
    return tf.where(x > xp[-1], fp[-1] if right is None else _to_float64(right), y)


def _histogram_of(
    a: tf.Tensor,
    bins: "tf.Tensor | int" = 10,
    bounds: "tuple[float, float] | None" = None,
) -> "tuple[tf.Tensor, tf.Tensor]":
    """np.histogram(a, bins, range=bounds): the counts and the edges of the bins."""
    a, edges = tf.reshape(_to_numpy_dtype(a), [-1]), _to_numpy_dtype(bins)
    values = _to_float64(a)
    if edges.shape.rank == 0:
        low = tf.reduce_min(values) if bounds is None else _to_float64(bounds[0])
        high = tf.reduce_max(values) if bounds is None else _to_float64(bounds[1])
        widen = _to_float64(tf.equal(low, high)) / 2
        step = (high - low + 2 * widen) / _to_float64(edges)
        starts = _to_float64(tf.range(edges)) * step + (low - widen)
        edges = tf.concat([starts, [high + widen]], 0)
        edges = tf.cast(edges, a.dtype if a.dtype.is_floating else tf.float64)
    limits, count = _to_float64(edges), tf.size(edges) - 1
    # The last bin includes its upper edge.
    index = tf.clip_by_value(tf.searchsorted(limits, values, "right") - 1, 0, count - 1)
    inside = tf.cast((limits[0] <= values) & (values <= limits[-1]), tf.int64)
    return tf.math.unsorted_segment_sum(inside, index, count), edges


def _search_sorted(
    ordered: tf.Tensor, values: "tf.Tensor | float", side: str = "left"
) -> tf.Tensor:
    """np.searchsorted for values of any shape. Numbers are compared as float64."""
    ordered, values = _to_float64(ordered), _to_float64(values)
    found = tf.searchsorted(ordered, tf.reshape(values, [-1]), side, tf.int64)
    return tf.reshape(found, tf.shape(values))
