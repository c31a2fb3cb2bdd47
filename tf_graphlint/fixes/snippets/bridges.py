"""Running Python code from a graph."""

import tensorflow as tf


def _run_in_python(function, inputs, dtype, shape=None, fetch=True, decode=True):
    """Call function(*inputs) on the values of tensors, also from a graph.
    For several results, dtype and shape are lists. No gradient flows."""
    leaves = tf.nest.flatten(inputs)
    tensors = {i: leaf for i, leaf in enumerate(leaves) if tf.is_tensor(leaf)}
    several = isinstance(dtype, list)
    dtypes = [tf.as_dtype(each) for each in (dtype if several else [dtype])]

    def value_of(tensor):
        if not fetch or not isinstance(tensor, (tf.Tensor, tf.Variable)):
            return tensor
        if not decode or tensor.dtype != tf.string:
            return tensor.numpy()
        if tensor.shape.rank:
            return [value_of(row) for row in tf.unstack(tensor)]
        return tensor.numpy().decode()

    def call(given):
        values = dict(zip(tensors, map(value_of, given)))
        merged = [values.get(i, leaf) for i, leaf in enumerate(leaves)]
        return function(*tf.nest.pack_sequence_as(inputs, merged))

    def callback(*given):
        result = call(given)
        pairs = zip(result if several and dtypes else [result], dtypes)
        return [tf.cast(tf.convert_to_tensor(x, dtype_hint=t), t) for x, t in pairs]

    if tf.executing_eagerly():
        return call(tensors.values())
    results = tf.py_function(callback, list(tensors.values()), dtypes)
    if not dtypes:
        return None
    shapes = (shape or [None] * len(dtypes)) if several else [shape]
    results = [
        tf.stop_gradient(tf.ensure_shape(*pair)) for pair in zip(results, shapes)
    ]
    return tuple(results) if several else results[0]


def _bridge_nests(bridge, func, inp, Tout, **options):
    """tf.py_function or tf.numpy_function for dictionaries and Python objects.
    Only the tensors among the inputs pass through the graph."""
    leaves = tf.nest.flatten(inp)
    tensors = {i: leaf for i, leaf in enumerate(leaves) if tf.is_tensor(leaf)}

    def callback(*given):
        values = dict(zip(tensors, given))
        merged = [values.get(i, leaf) for i, leaf in enumerate(leaves)]
        result = func(*tf.nest.pack_sequence_as(inp, merged))
        return tf.nest.flatten(result) if isinstance(Tout, dict) else result

    if not isinstance(Tout, dict):
        return bridge(callback, list(tensors.values()), Tout, **options)
    results = bridge(callback, list(tensors.values()), tf.nest.flatten(Tout), **options)
    return tf.nest.pack_sequence_as(Tout, results)
