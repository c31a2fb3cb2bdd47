"""The library calls that are known to do in a graph what they do eagerly. `ready` trusts no others."""

from __future__ import annotations

import re

from tf_graphlint.knowledge import keras_api, tf_ops
from tf_graphlint.knowledge.names import last_part, words

_OP_MODULES = words(
    """tf tf.math tf.nn tf.linalg tf.image tf.signal tf.strings tf.bitwise tf.random tf.sparse tf.ragged
    tf.raw_ops tf.debugging tf.dtypes tf.io tf.sets tf.nest tf.math.special tf.experimental.numpy tf.losses
    keras.ops keras.ops.image keras.ops.nn keras.ops.numpy keras.backend keras.activations keras.losses
    keras.metrics keras.random keras.tree keras.layers tfa.image tfa.activations"""
)
# They read a value, change the process or make variables, or else trace something that is out of sight.
_NO_OPS = re.compile(
    r"^(?:get|set|batch_[gs]et|enable|disable|experimental|clear|reset|register|load|make|create|assert_same)"
    r"(?!_shape$)(?:_|$)|eval|variable|session|serialize|function$|placeholder$|learning_phase|numpy$|_graph$"
)
_MAKE_VARIABLES = words("zeros ones eye", "keras.backend.")
_OPS = (
    words("GradientTape TensorArray TensorShape TensorSpec SparseTensor py_function numpy_function", "tf.")
    | words("gradient watch jacobian batch_jacobian stop_recording watched_variables", "tf.GradientTape().")
    | words("unpack_x_y_sample_weight pack_x_y_sample_weight", "keras.utils.")
    | words("keras.config.epsilon keras.config.backend keras.config.floatx tf.Assert")
    | words("scalar histogram image text", "tf.summary.")
    | words("as_default flush", "tf.summary.create_file_writer().")
    | words("tf.compat.dimension_value keras.layers.data_adapter.unpack_x_y_sample_weight")
)
_STATELESS = re.compile(
    r"Pool|Padding|Cropping|UpSampling"
    r"|^(?:Activation|(?:Leaky)?ReLU|ELU|Softmax|Flatten|Reshape|Permute|Concatenate)$"
)
_PREPROCESSING = re.compile(r"keras\.applications\.\w+\.preprocess_input")

_METHODS = (
    words("__call__ __init__ forward call add_loss add_metric get_layer compute_mask", "layer.")
    | words("__call__ forward call add_loss add_metric get_layer compute_loss compiled_loss", "model.")
    | words("__call__ __init__ call", "loss.")
    | words("__call__ update_state result reset_state reset_states", "metric.")
    | words("apply_gradients apply minimize get_scaled_loss get_unscaled_gradients scale_loss", "optimizer.")
    | words("schedule.__call__ regularizer.__call__ constraint.__call__ table.lookup")
    | words("get_shape set_shape to_tensor to_sparse row_lengths read_value value", "tensor.")
    | words("assign assign_add assign_sub items values keys get", "tensor.")
)
_OWNERS_OF_OPS = ("tensor_array.", "op_generator.", "shape.")

METHODS_OF_TENSORS = words(
    """get_shape set_shape as_list assign assign_add assign_sub scatter_nd_update is_compatible_with
    assert_has_rank with_rank assert_is_compatible_with"""
)
"""Whatever has one of these is a tensor, a variable or a shape."""
METHODS_OF_KERAS = words("apply_gradients")
"""Likewise for an optimizer."""
READING_METHODS = words(
    """items keys values get index count copy format join lower upper split startswith endswith strip
    replace"""
)
"""Those of containers and strings that change nothing."""
CHANGING_METHODS = words(
    "append extend insert pop popleft appendleft remove clear update add sort reverse setdefault fill"
)

INSPECTING = words(
    "isinstance issubclass hasattr getattr callable type super id slice dict", "builtins."
) | words("functools.partial collections.OrderedDict collections.namedtuple typing.cast copy.copy")
"""They take a tensor as they take any object."""
ITERATING = words("list tuple zip enumerate reversed sum map len", "builtins.") | {"functools.reduce"}
"""They take a list of tensors as they take any list."""
CONVERTED = words("abs len float int range", "builtins.")
"""AutoGraph gives them a meaning for a tensor."""
_PURE = words(
    "abs all any bool divmod filter float format frozenset int max min pow range repr round set sorted str",
    "builtins.",
) | words("accumulate chain combinations permutations product repeat zip_longest", "itertools.")
_IMPURE_IN_NUMPY = re.compile(r"random|load|save|from(?:file|regex|txt)|memmap|^np\.(?:set|put|copyto|place)")

STATIC = words("int_shape floatx epsilon image_data_format ndim dtype", "keras.backend.") | words(
    "tf.is_tensor tf.as_dtype tf.TensorShape keras.config.backend"
)
"""They give a Python value, even of a symbolic tensor."""
GIVE_LISTS = words(
    "gradient clip_by_global_norm unstack split flatten list tuple zip enumerate reversed sorted"
)
"""By their last name."""
NEED_ONE_DTYPE = words(
    """add subtract multiply divide matmul maximum minimum pow squared_difference equal not_equal less greater
    less_equal greater_equal where concat stack tensordot einsum sigmoid_cross_entropy_with_logits"""
)
"""By their last name: the ops whose last two arguments have to agree in that."""

PYTHON_OPTIONS = words(
    """training keepdims keep_dims sorted transpose_a transpose_b adjoint_a adjoint_b exclusive reverse
    from_logits strides ksize dilations antialias"""
)
"""The keywords of ops and layers that take no symbolic tensor. Keras 2 takes one for `training`."""

SIZED_BY_VALUES = words(
    """boolean_mask unique unique_with_counts dynamic_partition bincount sequence_mask repeat py_function
    numpy_function non_max_suppression non_max_suppression_with_scores while_loop nonzero from_dense retain
    decode_raw segment_sum segment_mean segment_max to_tensor"""
)
"""By their last name: the ops whose result may have a dimension of `None` though their inputs have none."""


def is_graph_code(name: str) -> bool:
    """Whether it adds ops to a graph, and does nothing else."""
    module, _, function = name.rpartition(".")
    if name in _OPS or name in _METHODS or name.startswith(_OWNERS_OF_OPS) or _PREPROCESSING.fullmatch(name):
        return True
    if role := keras_api.role_of(name):
        return role in ("loss", "regularizer", "constraint") or (role == "layer" and _is_stateless(name))
    if (
        name in _MAKE_VARIABLES
        or name in ("tf.executing_eagerly", "tf.inside_function")
        or name in keras_api.ARRAY_UTILITIES
    ):
        return False
    is_op = module in _OP_MODULES and function[:1].islower() and not _NO_OPS.search(function)
    return is_op or name in tf_ops.OPS


def _is_stateless(layer: str) -> bool:
    return layer in keras_api.MERGING or bool(_STATELESS.search(last_part(layer)))


def is_pure(name: str) -> bool:
    """Whether it gives the same Python value whenever it gets the same ones, and does nothing else."""
    if name.startswith(("np.", "array.")):
        return not _IMPURE_IN_NUMPY.search(name) and last_part(name) not in CHANGING_METHODS
    return name in _PURE or name.startswith(("math.", "str.", "operator.", "scipy.special."))
