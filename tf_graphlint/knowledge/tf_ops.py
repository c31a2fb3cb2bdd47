"""What TensorFlow and Keras ops return: which kind of value, of which dtype and which static shape.

An op that is not listed returns something unknown, about which nothing is reported.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Literal

from tf_graphlint.knowledge.names import last_part, table, words

TensorKind = Literal["dense", "sparse", "ragged", "variable", "keras", "nest", "assumed_nest"]
"""`nest` is a tensor or a structure of them, and `assumed_nest` one that is assumed rather than seen."""


@dataclass(frozen=True, slots=True)
class Op:
    shape: str | None = None
    """A rule of `analysis.shapes`."""
    dtype: str | None = None
    """A dtype; `same` as the first tensor; `real` part of it; or `key@position=default` for an argument."""
    kind: TensorKind = "dense"
    """`dense`, `sparse`, `ragged`, or `nest` where there are several results or the kind varies."""
    static_value: bool = False
    """Whether `tf.get_static_value` sees through it."""


def _rows(op: Op, names: str, *prefixes: str) -> dict[str, Op]:
    return table(*(dict.fromkeys(sorted(words(names, f"{prefix}.")), op) for prefix in prefixes or ("tf",)))


_MATH = ("tf", "tf.math", "keras.ops", "keras.backend")

OPS: dict[str, Op] = table(
    _rows(
        Op("same", "same"),
        """acos acosh asin asinh atan atanh ceil conj cos cosh erf exp expm1 floor log log1p log_sigmoid
        negative reciprocal rint round rsqrt sigmoid sign sin sinh softplus sqrt square tan tanh cumsum
        l2_normalize softmax log_softmax relu stop_gradient clip_by_value clip_by_norm reverse roll sort""",
        *_MATH,
    ),
    _rows(
        Op("same", "same"),
        """bessel_i0 bessel_i0e bessel_i1 bessel_i1e cumprod cumulative_logsumexp digamma erfc erfcinv erfinv
        lgamma ndtri reciprocal_no_nan softsign""",
        "tf.math",
    ),
    _rows(
        Op("same"),
        """absolute arccos arccosh arcsin arcsinh arctan arctanh argsort array cbrt celu conjugate copy elu
        erfinv exp2 flip gelu hard_sigmoid hard_silu hard_swish hard_tanh layer_normalization leaky_relu log10
        log2 nan_to_num normalize relu6 rms_normalization selu silu softsign swish tril triu trunc""",
        "keras.ops",
    ),
    _rows(Op("same"), "dropout elu hard_sigmoid softsign", "keras.backend"),
    _rows(Op("same"), "dct fft fft2d fftshift idct ifft ifft2d ifftshift", "tf.signal"),
    _rows(Op("same", "same"), "l2_normalize", "tf.linalg"),
    _rows(Op("same", "bool"), "isfinite isinf isnan", "keras.ops"),
    _rows(Op("same", "same", static_value=True), "identity"),
    _rows(Op("same", "real"), "abs angle real imag", *_MATH),
    _rows(
        Op("same", "same"),
        "relu relu6 elu selu gelu silu swish leaky_relu sigmoid tanh softmax log_softmax softplus dropout "
        "softsign l2_normalize bias_add",
        "tf.nn",
    ),
    _rows(
        Op("same", "same"),
        """flip_left_right flip_up_down random_flip_left_right random_flip_up_down adjust_brightness
        random_brightness adjust_contrast random_contrast adjust_gamma stateless_random_flip_left_right
        stateless_random_flip_up_down stateless_random_brightness stateless_random_contrast""",
        "tf.image",
    ),
    _rows(
        Op("new_channels", "same"),
        "adjust_hue random_hue adjust_saturation random_saturation rgb_to_hsv hsv_to_rgb rgb_to_grayscale "
        "grayscale_to_rgb",
        "tf.image",
    ),
    _rows(Op("new_channels"), "rfft", "tf.signal"),
    _rows(Op("same_rank", "same"), "central_crop transpose", "tf.image"),
    _rows(
        Op("same_rank"),
        "rotate translate transform shear_x shear_y gaussian_filter2d mean_filter2d median_filter2d "
        "sharpness equalize adjust_hsv_in_yiq random_hsv_in_yiq",
        "tfa.image",
    ),
    _rows(
        Op("same"),
        "relu relu6 elu selu gelu silu swish sigmoid hard_sigmoid tanh softmax softplus softsign "
        "exponential mish",
        "keras.activations",
    ),
    _rows(Op("same"), "batch_normalization", "tf.nn"),
    _rows(Op("same"), "band_part", "tf.linalg"),
    _rows(Op("same"), "clip", *_MATH[2:]),
    _rows(Op("same", "float32"), "per_image_standardization", "tf.image"),
    _rows(Op("same", "bool"), "logical_not is_nan is_inf is_finite", *_MATH),
    _rows(Op("same", "dtype@1", static_value=True), "cast saturate_cast", *_MATH),
    _rows(Op("same", "dtype@1"), "convert_image_dtype", "tf.image"),
    _rows(Op("same", "dtype@1=same"), "zeros_like ones_like", *_MATH),
    _rows(Op("same", "dtype@1=same", static_value=True), "convert_to_tensor", *_MATH),
    _rows(Op("constant", "dtype@1=same", static_value=True), "constant", *_MATH),
    _rows(Op("same", "float32"), "to_float"),
    _rows(Op("same", "int32"), "to_int32 argsort"),
    _rows(
        Op("broadcast", "same"),
        "add subtract multiply maximum minimum pow mod floormod floordiv atan2 squared_difference "
        "divide_no_nan",
        *_MATH,
    ),
    _rows(Op("broadcast", "same"), "igamma igammac multiply_no_nan xdivy xlog1py xlogy", "tf.math"),
    _rows(Op("broadcast", "same"), "bitwise_and bitwise_or bitwise_xor left_shift right_shift", "tf.bitwise"),
    _rows(Op("broadcast"), "arctan2 floor_divide hypot logaddexp power true_divide", "keras.ops"),
    _rows(Op("broadcast"), "divide truediv complex", *_MATH),
    _rows(Op("compared"), "sigmoid_cross_entropy_with_logits weighted_cross_entropy_with_logits", "tf.nn"),
    _rows(Op("compared"), "binary_crossentropy", *_MATH[2:]),
    _rows(Op("loss"), "softmax_cross_entropy_with_logits sparse_softmax_cross_entropy_with_logits", "tf.nn"),
    _rows(Op("loss"), "categorical_crossentropy", *_MATH[2:]),
    _rows(
        Op("loss"),
        """binary_crossentropy binary_focal_crossentropy categorical_crossentropy hinge mae mape mse msle
        poisson sparse_categorical_crossentropy squared_hinge""",
        "keras.losses",
    ),
    # The metrics of TensorFlow 1 share this module's name, and give pairs. It has none of these.
    _rows(
        Op("loss"),
        "binary_crossentropy categorical_crossentropy sparse_categorical_crossentropy",
        "keras.metrics",
    ),
    _rows(
        Op("broadcast", "bool", static_value=True),
        "equal not_equal less less_equal greater greater_equal",
        *_MATH,
    ),
    _rows(Op("broadcast", "bool"), "logical_and logical_or logical_xor", *_MATH),
    _rows(
        Op("reduce", "same"),
        "reduce_sum reduce_mean reduce_max reduce_min reduce_prod reduce_std reduce_variance "
        "reduce_logsumexp",
        *_MATH[:2],
    ),
    _rows(Op("reduce"), "sum mean max min prod std var", *_MATH[2:]),
    _rows(Op("reduce"), "amax amin argmax argmin average count_nonzero logsumexp", "keras.ops"),
    _rows(Op("reduce", "bool"), "reduce_all reduce_any all any", *_MATH),
    _rows(Op("reduce", "dtype@3=int64"), "count_nonzero", *_MATH[:2]),
    _rows(Op("argmax", "output_type@2=int64"), "argmax argmin", *_MATH[:2]),
    _rows(Op("given", "dtype@1=float32", static_value=True), "zeros ones", "tf", "keras.ops"),
    _rows(Op("given", static_value=True), "fill"),
    _rows(Op("given", "dtype@3=float32"), "uniform normal truncated_normal", "tf.random"),
    _rows(Op("given", "dtype@4=float32"), "stateless_uniform stateless_normal", "tf.random"),
    _rows(Op(), "uniform randint", "tf.experimental.numpy.random"),
    _rows(Op("same", "same"), "shuffle", "tf.random"),
    _rows(Op("reshape", "same"), "reshape", *_MATH),
    _rows(Op("broadcast_to", "same"), "broadcast_to", *_MATH),
    _rows(Op("reshape", "same"), "random_crop stateless_random_crop", "tf.image"),
    _rows(Op("ensure", "same"), "ensure_shape"),
    _rows(Op("expand_dims", "same"), "expand_dims"),
    _rows(Op("squeeze", "same"), "squeeze"),
    _rows(Op("transpose", "same"), "transpose"),
    _rows(Op("stack", "same", static_value=True), "stack"),
    _rows(Op("concat", "same", static_value=True), "concat"),
    _rows(Op("range", "dtype@3=same", static_value=True), "range"),
    _rows(Op("mask", "same"), "boolean_mask"),
    _rows(Op("where", "where"), "where"),
    _rows(Op("matmul", "same"), "matmul", "tf", "tf.linalg"),
    _rows(Op("tensordot", "same"), "tensordot"),
    _rows(Op("batched"), "dot batch_dot batch_flatten conv1d conv2d", "keras.backend"),
    _rows(Op("patches", "same"), "extract_patches", "tf.image"),
    _rows(Op("same"), "bias_add", "keras.backend"),
    _rows(Op("same", "same"), "check_numerics", "tf.debugging"),
    _rows(Op("einsum"), "einsum", "tf", "keras.ops"),
    _rows(Op("gather", "same"), "gather"),
    _rows(Op("gather"), "embedding_lookup", "tf.nn"),
    _rows(Op("gather_nd", "same"), "gather_nd"),
    _rows(Op("norm", "same"), "norm", "tf", "tf.linalg"),
    _rows(Op("scattered"), "scatter_nd"),
    _rows(Op("boxed", "same"), "crop_to_bounding_box pad_to_bounding_box", "tf.image"),
    _rows(Op("repeat", "same"), "repeat"),
    _rows(Op("sequence_mask"), "sequence_mask"),
    _rows(Op("bincount"), "bincount", "tf.math"),
    _rows(Op("confusion"), "confusion_matrix", "tf.math"),
    _rows(Op("drawn"), "categorical", "tf.random"),
    _rows(Op(), "sparse_dense_matmul segment_sum segment_mean to_indicator", "tf.sparse"),
    _rows(Op("selected"), "non_max_suppression non_max_suppression_overlaps", "tf.image"),
    _rows(
        Op("segments"),
        "segment_sum segment_mean segment_max segment_min segment_prod unsorted_segment_sum "
        "unsorted_segment_max unsorted_segment_min unsorted_segment_prod",
        "tf.math",
    ),
    _rows(Op("expand_dims"), "expand_dims", *_MATH[2:]),
    _rows(Op("squeeze_axis"), "squeeze", *_MATH[2:]),
    _rows(Op("transpose"), "transpose permute_dimensions", *_MATH[2:]),
    _rows(Op("stack"), "stack", *_MATH[2:]),
    _rows(Op("concat"), "concatenate", "keras.ops"),
    _rows(Op("concat_last"), "concatenate", "keras.backend"),
    _rows(Op("matmul"), "matmul", "keras.ops"),
    _rows(Op("one_hot"), "one_hot", *_MATH[2:]),
    _rows(Op("grown"), "pad", "keras.ops"),
    _rows(Op("one_hot", "dtype@5=float32"), "one_hot"),
    _rows(Op("grown", "same"), "pad"),
    _rows(Op("tile", "same"), "tile"),
    _rows(Op("slice", "same"), "slice"),
    _rows(
        Op("same", "same"),
        "tensor_scatter_nd_update tensor_scatter_nd_add tensor_scatter_nd_sub "
        "tensor_scatter_nd_max tensor_scatter_nd_min",
    ),
    _rows(
        Op("convolved", "same"),
        "conv1d conv2d conv3d depthwise_conv2d depth_to_space space_to_depth",
        "tf.nn",
    ),
    _rows(Op("pooled", "same"), "avg_pool2d max_pool2d avg_pool max_pool", "tf.nn"),
    _rows(Op("resize", "resized"), "resize", "tf.image"),
    _rows(Op("resize_to"), "resize_with_pad", "tf.image"),
    _rows(Op("resize_to", "same"), "resize_with_crop_or_pad", "tf.image"),
    _rows(Op("rot90", "same"), "rot90", "tf.image"),
    _rows(Op("decode_png", "uint8"), "decode_jpeg decode_bmp", "tf.io"),
    _rows(Op("decode_png", "dtype@2=uint8"), "decode_png", "tf.io"),
    _rows(Op("decode_image", "dtype@2=uint8"), "decode_image", "tf.io"),
    _rows(Op("decode_gif", "uint8"), "decode_gif", "tf.io"),
    _rows(Op("lost", "out_type@1"), "parse_tensor", "tf.io"),
    _rows(Op("new_dynamic_axis", "out_type@1"), "decode_raw", "tf.io"),
    _rows(Op("scalar", "string"), "read_file encode_png encode_jpeg serialize_tensor", "tf.io"),
    _rows(Op("scalar", "string"), "encode_wav", "tf.audio"),
    _rows(Op("scalar", "string"), "format", "tf.strings"),
    _rows(Op("scalar", "int32", static_value=True), "rank"),
    _rows(Op("scalar", "out_type@1=int32", static_value=True), "size"),
    _rows(Op("scalar", "float64"), "timestamp"),
    _rows(Op("same", "string"), "lower upper strip regex_replace as_string substr", "tf.strings", "tf"),
    _rows(Op("same", "bool"), "regex_full_match", "tf.strings"),
    _rows(Op("same", "int32"), "length", "tf.strings"),
    _rows(Op("same", "out_type@1=float32"), "to_number", "tf.strings"),
    _rows(Op(None, "string"), "join reduce_join", "tf.strings"),
    _rows(Op("stft", "complex64"), "stft", "tf.signal"),
    _rows(Op("same", "same"), "to_dense", "tf.sparse"),
    _rows(Op("same", "same", "sparse"), "from_dense reorder", "tf.sparse"),
    _rows(Op("sparse", "sparse", "sparse"), "SparseTensor"),
    _rows(Op(kind="sparse"), "concat reshape transpose slice expand_dims retain eye", "tf.sparse"),
    _rows(
        Op(kind="ragged"),
        "from_row_lengths from_row_splits from_value_rowids from_tensor from_sparse from_row_starts",
        "tf.RaggedTensor",
    ),
    _rows(Op(kind="ragged"), "range", "tf.ragged"),
    _rows(
        Op(None, "same"),
        """add_n strided_slice sparse_tensor_to_dense dynamic_stitch
        reverse_sequence cumprod""",
    ),
    _rows(
        Op(),
        """bitcast eye linspace searchsorted histogram_fixed_width realdiv
        space_to_batch batch_to_space space_to_batch_nd scalar_mul unravel_index to_int64 div matrix_band_part
        placeholder_with_default truncated_normal""",
    ),
    _rows(
        Op(kind="nest"),
        """meshgrid clip_by_global_norm gradients identity_n
        nn.weighted_moments nn.max_pool_with_argmax linalg.svd linalg.qr
        linalg.eig linalg.eigh linalg.lu linalg.slogdet linalg.normalize image.image_gradients
        image.non_max_suppression_padded image.non_max_suppression_with_scores io.decode_csv
        image.combined_non_max_suppression image.sample_distorted_bounding_box io.parse_sequence_example
        io.parse_single_sequence_example ragged.stack ragged.boolean_mask strings.ngrams""",
    ),
    _rows(
        Op(kind="nest"),
        """split unstack top_k moments meshgrid svd qr eig eigh slogdet histogram nonzero unique
        unravel_index where switch fft fft2 ifft2 rfft stft lu_factor""",
        "keras.ops",
    ),
    _rows(Op(), "switch", "keras.backend"),
    _rows(
        Op(),
        """arange argmax argmin flatten gather random_normal random_uniform random_bernoulli repeat
        repeat_elements tile sparse_categorical_crossentropy""",
        "keras.backend",
    ),
)

# Fed their own earlier result, they keep a running total or a growing record.
ACCUMULATING = words("add subtract multiply maximum minimum", "tf.math.") | words(
    "add subtract multiply maximum minimum concat", "tf."
)

# Every other function in these modules returns a tensor, or several.
_TENSOR_MODULES = words(
    "tf.math tf.nn tf.image tf.linalg tf.signal tf.strings tf.bitwise tf.random tf.experimental.numpy "
    "keras.activations keras.random keras.losses keras.ops keras.ops.image tfa.image "
    "tfa.activations"
)
_NO_TENSOR = words(
    """set_seed set_random_seed get_global_generator set_global_generator get_seed get serialize deserialize
    result_type promote_types issubdtype finfo iinfo isscalar ndim shape size iscomplexobj isrealobj
    experimental_enable_numpy_behavior dtype is_tensor convert_to_numpy cond while_loop fori_loop scan
    associative_scan map vectorized_map vectorize custom_gradient grad jvp"""
)
_SEVERAL_RESULTS = (
    "split",
    "sampler",
    "rnn",
    "decoder",
    "moments",
    "statistics",
    "fused",
    "meshgrid",
    "sparse_image_warp",
    "_with_",
    "ctc_decode",
)


@cache
def op_named(name: str) -> Op | None:
    if name in OPS:
        return OPS[name]
    function = last_part(name)
    if name == f"tf.raw_ops.{function}":
        return Op(kind="nest")
    if name.rpartition(".")[0] not in _TENSOR_MODULES or function in _NO_TENSOR or not function[0].islower():
        return None
    several = any(part in function for part in _SEVERAL_RESULTS) and "_with_logits" not in function
    return Op(kind="nest" if several or function in ("nonzero", "divmod", "where") else "dense")


# A first argument of these is one tensor, where `tf.stack` and the reductions would also take a list.
_TAKES_ONE_TENSOR = words(
    "shape cast reshape matmul transpose expand_dims squeeze tile pad gather split unstack one_hot argmax "
    "square sqrt exp log abs zeros_like ones_like clip_by_value sigmoid tanh rank int_shape"
)


def takes_one_tensor(name: str) -> bool:
    if name.startswith(("tf.nn.", "tf.image.")):
        return True
    return name.startswith(("tf.", "keras.ops.", "keras.backend.")) and last_part(name) in _TAKES_ONE_TENSOR


OPTIONS = words("axis dtype keepdims multiples name num_or_size_splits paddings perm")
"""The keywords that never name the first parameter of an op."""
