"""The calls that `generate_tflite_table.py` converts. To teach the table a function, add its name here.

In a probe, `f` is the function or the layer's class, and `x` and `y` are inputs of the converted model.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf


class Probe(NamedTuple):
    prefixes: str
    names: str
    call: Callable[[Any, tf.Tensor, tf.Tensor], Any]
    shape: tuple[int | None, ...] | None = None
    """That of `x` and `y`. Without one, the call is tried at rank 4 and at each of `ranks`."""
    dtypes: str = "float32 int32 int64 bool uint8 float64 complex64"
    """The first is taken where the analysis does not know the dtype."""
    ranks: tuple[int, ...] = (5, 6, 7)
    broadcasts: bool = False
    """Whether the second axis of `y` has the size 1."""
    options: str = ".*"
    """A pattern for the parameters that are worth varying."""


def ones(*shape: int) -> tf.Tensor:
    """Weights, which the converter freezes. They differ, so that it cannot simplify the op away."""
    return tf.constant(np.linspace(0.5, 1.5, int(np.prod(shape)), dtype="float32").reshape(shape))


def ids(x: tf.Tensor) -> tf.Tensor:
    return tf.cast(x, tf.int32)


def flat_ids(x: tf.Tensor) -> tf.Tensor:
    return tf.reshape(ids(x), [-1])


def each_axis(x: tf.Tensor, value: Any) -> list[Any]:
    return [value] * x.shape.rank


def backwards(x: tf.Tensor) -> list[int]:
    return list(range(x.shape.rank))[::-1]


MATH = "tf tf.math keras.ops keras.backend"
KERAS = "keras.ops keras.backend"
VECTOR, ROWS, STEPS = (None,), (None, 4), (None, 4, 4)
IMAGES, VOLUMES, SOUND = (None, 8, 8, 3), (None, 4, 4, 4, 3), (None, 64)
CUBES = (None, 4, 4, 4)
"""Images that fit either `data_format`."""
FLOAT, INTEGER, TEXT, COMPLEX = "float32", "int32 int64", "string", "complex64"

FUNCTIONS = [
    Probe(
        MATH,
        """abs acos acosh asin asinh atan atanh arccos arcsin arctan ceil cos cosh digamma erf erfc erfinv
        exp expm1 floor lgamma log log1p log2 log10 log_sigmoid negative reciprocal reciprocal_no_nan rint
        round rsqrt sigmoid sign sin sinh softplus softsign sqrt square tan tanh is_nan is_inf is_finite
        isnan isinf isfinite identity stop_gradient zeros_like ones_like convert_to_tensor shape size rank
        relu relu6 elu selu gelu silu swish leaky_relu hard_sigmoid hard_swish softmax log_softmax
        l2_normalize flatten batch_flatten ravel bessel_i0 bessel_i1 ndtri""",
        lambda f, x, y: f(x),
        ranks=(7,),
    ),
    Probe(
        "tf.nn keras.activations",
        """relu relu6 elu selu gelu silu swish leaky_relu sigmoid hard_sigmoid hard_swish hard_silu tanh
        softmax log_softmax softplus softsign mish linear exponential crelu""",
        lambda f, x, y: f(x),
        dtypes=FLOAT,
        ranks=(7,),
    ),
    Probe(
        MATH,
        """add subtract multiply divide truediv realdiv floordiv floor_divide floormod mod pow power maximum
        minimum atan2 arctan2 squared_difference divide_no_nan multiply_no_nan xlogy xlog1py xdivy equal
        not_equal less less_equal greater greater_equal igamma truncatediv truncatemod""",
        lambda f, x, y: f(x, y),
        broadcasts=True,
    ),
    Probe(
        MATH, "logical_and logical_or logical_xor", lambda f, x, y: f(x, y), dtypes="bool", broadcasts=True
    ),
    Probe(MATH, "logical_not", lambda f, x, y: f(x), dtypes="bool"),
    Probe(MATH, "reduce_all reduce_any all any", lambda f, x, y: f(x, 1), dtypes="bool"),
    Probe(
        "tf.bitwise",
        "bitwise_and bitwise_or bitwise_xor left_shift right_shift",
        lambda f, x, y: f(x, y),
        ROWS,
        INTEGER,
    ),
    Probe(
        MATH,
        """reduce_sum reduce_mean reduce_max reduce_min reduce_prod reduce_std reduce_variance
        reduce_logsumexp reduce_euclidean_norm count_nonzero sum mean max min prod std var logsumexp argmax
        argmin cumsum cumprod cumulative_logsumexp expand_dims norm unstack""",
        lambda f, x, y: f(x, axis=1),
    ),
    Probe("tf keras.ops", "sort argsort", lambda f, x, y: f(x, axis=-1)),
    Probe("tf.nn keras.ops", "moments", lambda f, x, y: f(x, [1]), dtypes=FLOAT),
    Probe("tf.math keras.ops", "top_k", lambda f, x, y: f(x, 2)),
    Probe(MATH, "cast saturate_cast", lambda f, x, y: f(x, "int32" if x.dtype.is_floating else "float32")),
    Probe(MATH, "clip_by_value clip", lambda f, x, y: f(x, 0, 3)),
    Probe("tf", "clip_by_norm", lambda f, x, y: f(x, 1.0), dtypes=FLOAT),
    Probe("tf.math", "add_n", lambda f, x, y: f([x, y])),
    Probe("tf.math", "scalar_mul", lambda f, x, y: f(2, x)),
    Probe("tf keras.ops", "where", lambda f, x, y: f(ids(x) > 0, x, y)),
    Probe(MATH, "reshape", lambda f, x, y: f(x, [-1, *each_axis(x, 2)[1:]])),
    Probe(MATH, "squeeze", lambda f, x, y: f(y, 1), broadcasts=True),
    Probe("tf keras.ops", "transpose", lambda f, x, y: f(x, backwards(x))),
    Probe("keras.backend", "permute_dimensions", lambda f, x, y: f(x, backwards(x))),
    Probe("keras.backend", "transpose", lambda f, x, y: f(x), ROWS),
    Probe("keras.ops", "swapaxes moveaxis", lambda f, x, y: f(x, 1, 2)),
    Probe(MATH, "concat concatenate stack", lambda f, x, y: f([x, y], 1)),
    Probe("tf keras.ops", "split repeat", lambda f, x, y: f(x, 2, 1)),
    Probe("keras.backend", "repeat_elements", lambda f, x, y: f(x, 2, 1)),
    Probe(MATH, "tile", lambda f, x, y: f(x, each_axis(x, 2))),
    Probe("tf keras.ops", "pad", lambda f, x, y: f(x, [[0, 0], *each_axis(x, [1, 1])[1:]])),
    Probe("tf keras.ops", "roll", lambda f, x, y: f(x, 1, 1)),
    Probe("tf", "reverse", lambda f, x, y: f(x, [1])),
    Probe("keras.ops keras.backend", "flip reverse", lambda f, x, y: f(x, 1)),
    Probe("tf keras.ops", "slice", lambda f, x, y: f(x, each_axis(x, 0), each_axis(x, 1))),
    Probe("tf", "strided_slice", lambda f, x, y: f(x, [0, 0], [1, 4], [1, 2])),
    Probe("tf keras.ops", "broadcast_to", lambda f, x, y: f(y, tf.shape(x)), broadcasts=True),
    Probe("tf", "ensure_shape", lambda f, x, y: f(x, x.shape)),
    Probe("tf keras.ops", "gather take", lambda f, x, y: f(x, flat_ids(y), axis=1)),
    Probe("keras.backend tf.nn", "gather embedding_lookup", lambda f, x, y: f(x, flat_ids(y)), ROWS),
    Probe("keras.ops", "take_along_axis", lambda f, x, y: f(x, ids(y), 1), ROWS),
    Probe("keras.ops", "nonzero", lambda f, x, y: f(x), ROWS, "bool"),
    Probe("tf", "gather_nd", lambda f, x, y: f(x, ids(y)[:, :2]), ROWS),
    Probe("tf", "boolean_mask", lambda f, x, y: f(x, ids(y)[:, 0] > 0), ROWS),
    Probe("tf", "scatter_nd", lambda f, x, y: f(ids(y)[:, :1], x, [8, 4]), ROWS),
    Probe(
        "tf",
        """tensor_scatter_nd_update tensor_scatter_nd_add tensor_scatter_nd_sub tensor_scatter_nd_max
        tensor_scatter_nd_min""",
        lambda f, x, y: f(x, ids(y)[:, :1], y),
        ROWS,
    ),
    Probe("tf", "reverse_sequence", lambda f, x, y: f(x, ids(y)[:, 0], 1, 0), ROWS),
    Probe("tf", "searchsorted", lambda f, x, y: f(x, y), ROWS),
    Probe("tf", "unique unique_with_counts", lambda f, x, y: f(x), VECTOR),
    Probe("tf keras.ops", "meshgrid", lambda f, x, y: f(x, y), VECTOR),
    Probe("tf", "dynamic_partition", lambda f, x, y: f(x, ids(y), 2), VECTOR),
    Probe("tf", "histogram_fixed_width", lambda f, x, y: f(x, [0.0, 1.0]), VECTOR, FLOAT),
    Probe(MATH, "one_hot", lambda f, x, y: f(x, 5), ROWS, INTEGER),
    Probe("tf tf.math", "sequence_mask bincount invert_permutation", lambda f, x, y: f(x), VECTOR, INTEGER),
    Probe(MATH, "zeros ones", lambda f, x, y: f([tf.shape(x)[0], 4], dtype=x.dtype.name), ROWS),
    Probe("tf keras.ops", "fill full", lambda f, x, y: f(tf.shape(x), y[0, 0]), ROWS),
    Probe(MATH, "range arange", lambda f, x, y: f(y[0], x[0]), VECTOR, "int32 float32 int64"),
    Probe("tf keras.ops", "linspace", lambda f, x, y: f(x[0], y[0], 5), VECTOR, FLOAT),
    Probe("tf keras.ops", "eye", lambda f, x, y: f(x[0]), VECTOR, "int32"),
    Probe("tf keras.backend", "constant", lambda f, x, y: f([1.0]) + x, VECTOR, FLOAT),
    Probe(
        "tf.math",
        "segment_sum segment_mean segment_max segment_min segment_prod",
        lambda f, x, y: f(x, ids(y)[:, 0]),
        ROWS,
    ),
    Probe(
        "tf.math",
        """unsorted_segment_sum unsorted_segment_mean unsorted_segment_max unsorted_segment_min
        unsorted_segment_prod""",
        lambda f, x, y: f(x, ids(y)[:, 0], 3),
        ROWS,
    ),
    Probe("tf keras.ops", "cond", lambda f, x, y: f(x[0] > 0, lambda: x + y, lambda: x * y), VECTOR, FLOAT),
    Probe("tf", "while_loop", lambda f, x, y: f(lambda v: v[0] < 9, lambda v: [v * v], [x]), VECTOR, FLOAT),
    Probe("tf keras.ops", "matmul", lambda f, x, y: f(x, y)),
    Probe("tf keras.ops", "tensordot", lambda f, x, y: f(x, ones(4, 2), 1), STEPS, FLOAT),
    Probe(KERAS, "dot", lambda f, x, y: f(x, ones(4, 2)), STEPS, FLOAT),
    Probe("keras.backend", "batch_dot", lambda f, x, y: f(x, y), STEPS, FLOAT),
    Probe(
        "tf.linalg keras.ops",
        """inv det slogdet logdet cholesky eig eigh eigvals eigvalsh expm sqrtm lu pinv qr svd matrix_rank
        trace diag diag_part matrix_transpose adjoint normalize tril triu""",
        lambda f, x, y: f(x),
        STEPS,
        FLOAT,
    ),
    Probe(
        "tf.linalg keras.ops",
        "solve lstsq triangular_solve cholesky_solve",
        lambda f, x, y: f(x, y),
        STEPS,
        FLOAT,
    ),
    Probe("tf.linalg", "matvec set_diag", lambda f, x, y: f(x, y[:, 0]), STEPS, FLOAT),
    Probe("tf.linalg", "band_part", lambda f, x, y: f(x, -1, 0), STEPS),
    Probe("tf.linalg", "cross", lambda f, x, y: f(x, y), (None, 3), FLOAT),
    Probe("tf.nn keras.backend", "bias_add", lambda f, x, y: f(x, ones(3)), IMAGES, FLOAT),
    Probe(
        "tf.nn", "batch_normalization", lambda f, x, y: f(x, y, y * y, ones(3), ones(3), 1e-3), IMAGES, FLOAT
    ),
    Probe("tf.nn keras.backend", "dropout", lambda f, x, y: f(x, 0.5), ROWS, FLOAT),
    Probe("tf.nn", "conv1d", lambda f, x, y: f(x, ones(3, 4, 2), 1, padding="SAME"), STEPS, FLOAT),
    Probe(
        "tf.nn",
        "conv2d convolution",
        lambda f, x, y: f(x, ones(3, 3, 4, 2), 1, padding="SAME"),
        CUBES,
        FLOAT,
    ),
    Probe(
        "tf.nn", "conv3d", lambda f, x, y: f(x, ones(2, 2, 2, 3, 2), [1] * 5, padding="SAME"), VOLUMES, FLOAT
    ),
    Probe(
        "tf.nn",
        "depthwise_conv2d",
        lambda f, x, y: f(x, ones(3, 3, 4, 1), [1] * 4, padding="SAME"),
        CUBES,
        FLOAT,
    ),
    Probe(
        "tf.nn",
        "conv2d_transpose",
        lambda f, x, y: f(x, ones(3, 3, 8, 4), [tf.shape(x)[0], 8, 8, 8], 2),
        CUBES,
        FLOAT,
    ),
    Probe("keras.ops", "conv depthwise_conv", lambda f, x, y: f(x, ones(3, 3, 3, 2)), IMAGES, FLOAT),
    Probe("keras.ops", "average_pool max_pool", lambda f, x, y: f(x, 2, 2), IMAGES, FLOAT),
    Probe("keras.backend", "conv2d", lambda f, x, y: f(x, ones(3, 3, 3, 2)), IMAGES, FLOAT),
    Probe(
        "tf.nn",
        "avg_pool avg_pool2d max_pool max_pool2d max_pool_with_argmax",
        lambda f, x, y: f(x, 2, 2, padding="SAME"),
        IMAGES,
        FLOAT,
    ),
    Probe("tf.nn", "avg_pool3d max_pool3d", lambda f, x, y: f(x, 2, 2, padding="SAME"), VOLUMES, FLOAT),
    Probe(
        "tf.nn",
        "dilation2d erosion2d",
        lambda f, x, y: f(x, ones(2, 2, 3), [1] * 4, "SAME", "NHWC", [1] * 4),
        IMAGES,
        FLOAT,
    ),
    Probe("tf.nn", "depth_to_space space_to_depth", lambda f, x, y: f(x, 2), (None, 4, 4, 4), FLOAT),
    Probe("tf.nn", "local_response_normalization", lambda f, x, y: f(x), IMAGES, FLOAT),
    Probe(
        "tf.nn",
        "softmax_cross_entropy_with_logits sigmoid_cross_entropy_with_logits",
        lambda f, x, y: f(x, y),
        ROWS,
        FLOAT,
    ),
    Probe(
        "tf.nn", "sparse_softmax_cross_entropy_with_logits", lambda f, x, y: f(ids(y)[:, 0], x), ROWS, FLOAT
    ),
    Probe(
        "tf.nn",
        "ctc_greedy_decoder ctc_beam_search_decoder",
        lambda f, x, y: f(x, flat_ids(y))[1],
        STEPS,
        FLOAT,
    ),
    Probe(
        "tf",
        "space_to_batch space_to_batch_nd batch_to_space",
        lambda f, x, y: f(x, [2, 2], [[0, 0]] * 2),
        IMAGES,
        FLOAT,
    ),
    Probe(
        "tf.image",
        """flip_left_right flip_up_down rot90 transpose rgb_to_grayscale rgb_to_hsv hsv_to_rgb rgb_to_yuv
        yuv_to_rgb per_image_standardization sobel_edges image_gradients total_variation""",
        lambda f, x, y: f(x),
        IMAGES,
        "float32 uint8",
    ),
    Probe(
        "tf.image",
        "adjust_brightness adjust_contrast adjust_gamma adjust_hue adjust_saturation central_crop",
        lambda f, x, y: f(x, 0.5),
        IMAGES,
        FLOAT,
    ),
    Probe("tf.image", "grayscale_to_rgb", lambda f, x, y: f(x[..., :1]), IMAGES, FLOAT),
    Probe("tf.image", "convert_image_dtype", lambda f, x, y: f(x, tf.float32), IMAGES, "uint8 float32"),
    Probe("tf.image keras.ops.image", "resize", lambda f, x, y: f(x, (4, 4)), IMAGES, "float32 uint8"),
    Probe(
        "tf.compat.v1.image",
        "resize_nearest_neighbor resize_bilinear resize_bicubic",
        lambda f, x, y: f(x, (4, 4)),
        IMAGES,
        "float32 uint8 int32",
    ),
    Probe("tf.image", "resize_with_pad resize_with_crop_or_pad", lambda f, x, y: f(x, 4, 6), IMAGES, FLOAT),
    Probe("tf.image", "pad_to_bounding_box", lambda f, x, y: f(x, 1, 1, 10, 10), IMAGES, FLOAT),
    Probe("tf.image", "crop_to_bounding_box", lambda f, x, y: f(x, 1, 1, 4, 4), IMAGES, FLOAT),
    Probe(
        "tf.image",
        "crop_and_resize",
        lambda f, x, y: f(x, y[:, 0, :4, 0], ids(y)[:, 0, 0, 0], [4, 4]),
        IMAGES,
        FLOAT,
    ),
    Probe(
        "tf.image",
        "extract_patches",
        lambda f, x, y: f(x, [1, 2, 2, 1], [1, 2, 2, 1], [1] * 4, padding="VALID"),
        IMAGES,
        FLOAT,
    ),
    Probe("keras.ops.image", "extract_patches", lambda f, x, y: f(x, 2), IMAGES, FLOAT),
    Probe(
        "tf.image",
        "non_max_suppression non_max_suppression_with_scores non_max_suppression_padded",
        lambda f, x, y: f(x, y[:, 0], 3),
        ROWS,
        FLOAT,
    ),
    Probe(
        "tf.image", "combined_non_max_suppression", lambda f, x, y: f(x[:, :, None], y, 2, 2), STEPS, FLOAT
    ),
    Probe("tf.signal", "stft", lambda f, x, y: f(x, 16, 8), SOUND, FLOAT),
    Probe("tf.signal", "frame", lambda f, x, y: f(x, 16, 8), SOUND, FLOAT),
    Probe("tf.signal", "rfft rfft2d dct", lambda f, x, y: f(x), STEPS, FLOAT),
    Probe("tf.signal", "fftshift ifftshift", lambda f, x, y: f(x), STEPS, f"{FLOAT} {COMPLEX}"),
    Probe("tf.signal", "overlap_and_add", lambda f, x, y: f(x, 2), STEPS, FLOAT),
    Probe("tf.signal", "fft ifft fft2d ifft2d irfft irfft2d", lambda f, x, y: f(x), STEPS, COMPLEX),
    Probe("tf.signal", "inverse_stft", lambda f, x, y: f(x, 16, 8), (None, 4, 9), COMPLEX),
    Probe("tf.math", "real imag angle conj", lambda f, x, y: f(x), ROWS, COMPLEX),
    Probe("tf", "complex", lambda f, x, y: f(x, y), ROWS, FLOAT),
    Probe(
        "tf.random keras.backend",
        "normal uniform truncated_normal random_normal random_uniform",
        lambda f, x, y: f(tf.shape(x)),
        ROWS,
        FLOAT,
    ),
    Probe(
        "tf.random",
        "stateless_normal stateless_uniform",
        lambda f, x, y: f(tf.shape(x), ids(y)[0, :2]),
        ROWS,
        FLOAT,
    ),
    Probe("tf.random", "categorical", lambda f, x, y: f(x, 1), ROWS, FLOAT),
    Probe("tf.random", "shuffle", lambda f, x, y: f(x), ROWS, FLOAT),
    Probe("tf.strings", "as_string", lambda f, x, y: f(x), VECTOR, FLOAT),
    Probe(
        "tf.strings",
        "lower upper strip length to_number reduce_join split bytes_split",
        lambda f, x, y: f(x),
        VECTOR,
        TEXT,
    ),
    Probe("tf.strings", "join", lambda f, x, y: f([x, y]), VECTOR, TEXT),
    Probe("tf.strings", "regex_replace", lambda f, x, y: f(x, "a", "b"), VECTOR, TEXT),
    Probe("tf.strings", "to_hash_bucket_fast", lambda f, x, y: f(x, 4), VECTOR, TEXT),
    Probe(
        "tf.io",
        "read_file decode_jpeg decode_png decode_image decode_base64",
        lambda f, x, y: f(x[0]),
        VECTOR,
        TEXT,
    ),
    Probe("tf.io", "decode_raw", lambda f, x, y: f(x, tf.uint8), VECTOR, TEXT),
    Probe("tf", "numpy_function py_function", lambda f, x, y: f(abs, [x], tf.float32), VECTOR, FLOAT),
    Probe("tf", "print", lambda f, x, y: [f(x), x + y][1], VECTOR, FLOAT),
    Probe("tf.debugging", "check_numerics", lambda f, x, y: f(x, "x"), VECTOR, FLOAT),
]

OPERATORS: dict[str, Callable[[tf.Tensor, tf.Tensor], Any]] = {
    "Add": lambda x, y: x + y,
    "Sub": lambda x, y: x - y,
    "Mult": lambda x, y: x * y,
    "Div": lambda x, y: x / y,
    "FloorDiv": lambda x, y: x // y,
    "Mod": lambda x, y: x % y,
    "Pow": lambda x, y: x**y,
    "MatMult": lambda x, y: x @ y,
    "Eq": lambda x, y: x == y,
    "NotEq": lambda x, y: x != y,
    "Lt": lambda x, y: x < y,
    "LtE": lambda x, y: x <= y,
    "Gt": lambda x, y: x > y,
    "GtE": lambda x, y: x >= y,
    "BitAnd": lambda x, y: x & y,
    "BitOr": lambda x, y: x | y,
    "BitXor": lambda x, y: x ^ y,
    "USub": lambda x, y: -x,
    "Invert": lambda x, y: ~x,
    "Subscript": lambda x, y: [x[:, 1:3], x[..., 0], x[:, ::2], x[1]],
}
"""By the name of the operator's class in `ast`."""

EQUATIONS = """
ab,bc->ac ab,cb->ac ab,ab->a ab,ac->abc abc,cd->abd abc,dc->abd abc,acd->abd abc,adc->abd abc,abd->acd
abc,ac->ab abc,ab->ac abc,cde->abde abcd,cde->abe abcd,abed->abce abcd,abde->abce abcd,aecd->acbe
abcd,aecd->aceb abcd,adbe->acbe abcd,de->abce ...a,ab->...b ...ab,...bc->...ac ...ab,...cb->...ac abb->ab
abc,adec->abde abcd,ed->abce abcd,abce->abde
""".split()  # noqa: SIM905


def _layers(names: str, shape: tuple[int | None, ...], *args: Any, dtype: str = FLOAT) -> Probe:
    return Probe("keras.layers", names, lambda f, x, y: f(*args)(x), shape, dtype)


# A loop that cannot be lowered keeps all the others in its model from it, and TensorFlow 2.15 loses the
# branches of a `cond` when a model that failed is converted again in halves.
ALONE = [
    _layers("CenterCrop", IMAGES, 4, 4),
    _layers("LSTM GRU SimpleRNN", STEPS, 2)._replace(options="unroll|return_sequences"),
    _layers("Bidirectional", STEPS, tf.keras.layers.LSTM(2))._replace(options=""),
    _layers("RNN", STEPS, tf.keras.layers.GRUCell(2))._replace(options="unroll|return_sequences"),
]
LAYERS = [
    _layers(
        """BatchNormalization LayerNormalization UnitNormalization ReLU LeakyReLU PReLU ELU Softmax Flatten
        Identity MaxPooling2D GlobalAveragePooling2D GlobalMaxPooling2D UpSampling2D
        ZeroPadding2D RandomFlip Normalization""",
        IMAGES,
    ),
    _layers(
        """Dropout SpatialDropout2D GaussianNoise GaussianDropout Rescaling RandomRotation RandomZoom
        RandomContrast""",
        IMAGES,
        0.5,
    ),
    _layers("SpatialDropout1D", STEPS, 0.5),
    _layers("Activation", ROWS, "relu"),
    _layers("Dense", STEPS, 2),
    _layers("AveragePooling2D", IMAGES, 2),
    _layers("RepeatVector", ROWS, 2),
    _layers("GroupNormalization Cropping2D", IMAGES, 3),
    _layers("Resizing", IMAGES, 4, 4),
    _layers("Reshape", STEPS, (2, 8)),
    _layers("Permute", STEPS, (2, 1)),
    _layers("Embedding", ROWS, 9, 2, dtype="int32"),
    _layers("Conv1D Conv1DTranspose SeparableConv1D", STEPS, 4, 2),
    _layers("Conv2D Conv2DTranspose SeparableConv2D", (None, 8, 8, 4), 4, 3),
    _layers("Conv3D Conv3DTranspose", (None, 4, 4, 4, 4), 4, 2),
    _layers("DepthwiseConv1D", STEPS, 2),
    _layers("DepthwiseConv2D", IMAGES, 3),
    _layers("MaxPooling1D AveragePooling1D Cropping1D UpSampling1D ZeroPadding1D", STEPS, 1),
    _layers("GlobalAveragePooling1D GlobalMaxPooling1D Masking", STEPS),
    _layers("MaxPooling3D AveragePooling3D UpSampling3D ZeroPadding3D", VOLUMES, 2),
    _layers("GlobalAveragePooling3D GlobalMaxPooling3D", VOLUMES),
    Probe(
        "keras.layers",
        "Add Subtract Multiply Average Maximum Minimum Concatenate Attention AdditiveAttention",
        lambda f, x, y: f()([x, y]),
        STEPS,
        FLOAT,
    ),
    Probe("keras.layers", "Dot", lambda f, x, y: f(1)([x, y]), STEPS, FLOAT),
    Probe("keras.layers", "MultiHeadAttention", lambda f, x, y: f(2, 2)(x, y), STEPS, FLOAT),
    Probe(
        "keras.layers",
        "add subtract multiply average maximum minimum concatenate",
        lambda f, x, y: f([x, y]),
        STEPS,
        FLOAT,
    ),
]

_RESIZING = ["bilinear", "nearest", "bicubic", "area", "lanczos3", "lanczos5", "gaussian", "mitchellcubic"]
OPTIONS: dict[str, list[Any]] = {
    "method": _RESIZING,
    "interpolation": _RESIZING,
    "padding": ["valid", "same", "causal", "VALID", "SAME"],
    "mode": ["constant", "reflect", "symmetric"],
    "data_format": ["channels_last", "channels_first", "NHWC", "NCHW", "NWC", "NCW"],
    "direction": ["ASCENDING", "DESCENDING"],
    "indexing": ["xy", "ij"],
    "ord": ["euclidean", 1, 2],
    "dilation_rate": [1, 2],
    "groups": [1, 2],
    "batch_dims": [0, 1],
    "training": [False, True],
}
"""The values to try for a parameter of this name. One whose default is a bool is tried both ways."""
