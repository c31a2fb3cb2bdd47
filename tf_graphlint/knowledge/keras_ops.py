"""The functions of `keras.ops` that do what an op of TensorFlow does, given the same arguments."""

from __future__ import annotations

from tf_graphlint.knowledge.names import table, words

_SAME_NAME = words(
    """abs add broadcast_to cast ceil cond convert_to_tensor cos cosh divide einsum equal erf exp expand_dims
    expm1 floor greater greater_equal less less_equal log log1p log_sigmoid log_softmax logical_and
    logical_not logical_or logical_xor matmul maximum minimum multiply negative not_equal ones_like relu relu6
    reshape round rsqrt selu sigmoid sign silu sin sinh softmax softplus sqrt square squeeze stack
    stop_gradient subtract tan tanh tensordot tile transpose zeros_like"""
)
_RENAMED = table(
    {f"reduce_{name}": name for name in ("sum", "mean", "max", "min", "prod", "any", "all", "std")},
    {f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "tan2")},
    {
        "reduce_variance": "var",
        "clip_by_value": "clip",
        "concat": "concatenate",
        "pow": "power",
        "is_nan": "isnan",
        "is_inf": "isinf",
        "is_finite": "isfinite",
    },
)
EQUAL = {
    f"tf.{module}{name}": equal
    for name, equal in table({name: name for name in _SAME_NAME}, _RENAMED).items()
    for module in ("", "math.", "nn.")
}
KEYWORDS = {"axis": "axis", "keepdims": "keepdims", "dtype": "dtype", "perm": "axes", "axes": "axes"}
# Keras gives floats for integers here, where TensorFlow stays with integers or picks another width.
DIFFER_ON_INTEGERS = words("mean divide sum prod")

# Those of `tf.experimental.numpy`, which both copy from NumPy.
LIKE_NUMPY = words(
    """add append argmax argmin clip concatenate cumprod cumsum diag diff divide dot einsum equal floor_divide
    greater greater_equal hstack less less_equal matmul maximum mean minimum mod moveaxis multiply not_equal
    outer power prod roll stack std subtract sum swapaxes take_along_axis tensordot tile tril triu var vstack
    where"""
)
