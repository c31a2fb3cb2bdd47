"""The distributions of np.random that tf.random lacks."""

import tensorflow as tf

from tf_graphlint.fixes.snippets.casts import _to_float64


def _random_beta(
    a: "tf.Tensor | float",
    b: "tf.Tensor | float",
    size: "tf.Tensor | int | tuple[int, ...] | None" = None,
) -> tf.Tensor:
    """The distribution of np.random.beta. XLA cannot compile it."""
    a, b = _to_float64(a), _to_float64(b)
    shape = (
        tf.shape(a + b) if size is None else tf.reshape(tf.cast(size, tf.int32), [-1])
    )

    def log_gamma_draw(alpha: tf.Tensor) -> tf.Tensor:
        # Gamma(alpha) itself underflows when alpha is small.
        gamma = tf.random.gamma([], tf.broadcast_to(alpha + 1, shape), dtype=tf.float64)
        uniform = tf.random.uniform(shape, dtype=tf.float64)
        return tf.math.log(gamma) + tf.math.log1p(-uniform) / alpha

    return tf.cast(tf.sigmoid(log_gamma_draw(a) - log_gamma_draw(b)), tf.float32)


def _random_choice(
    options: object,
    size: "tf.Tensor | int | tuple[int, ...] | None" = None,
    replace: bool = True,
    p: object = None,
) -> tf.Tensor:
    """The distribution of np.random.choice."""
    values = tf.convert_to_tensor(options)
    values = tf.range(values) if values.shape.rank == 0 else values
    shape = (
        tf.constant([], tf.int32)
        if size is None
        else tf.reshape(tf.cast(size, tf.int32), [-1])
    )
    weights = tf.ones(tf.shape(values)[:1]) if p is None else tf.cast(p, tf.float32)
    if replace:
        chosen = tf.random.categorical([tf.math.log(weights)], tf.reduce_prod(shape))
    else:
        # The order of arrival in an exponential race is a weighted shuffle.
        waits = -tf.math.log(tf.random.uniform(tf.shape(weights), 1e-30)) / weights
        chosen = tf.math.top_k(-waits, tf.reduce_prod(shape)).indices
    return tf.gather(values, tf.reshape(chosen, shape))


def _in_random_order(
    functions: "list[tf.types.experimental.Callable]", value: tf.Tensor
) -> tf.Tensor:
    """Apply each function to the result of the last, in a new order on every call."""
    order = tf.random.shuffle(tf.range(len(functions)))
    for turn in range(len(functions)):
        branches = [lambda f=f, x=value: f(x) for f in functions]
        value = tf.switch_case(order[turn], branches)
    return value
