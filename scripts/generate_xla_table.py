"""Record which public functions of the installed TensorFlow have no XLA kernel.

Run it once under each supported TensorFlow: it replaces that version's entry in
tf_graphlint/knowledge/xla_unsupported.json. The kernel registry only names suspects. A function is
listed once a compiled call of it, on symbolic arguments, has failed for want of a kernel.
"""

import inspect
import json
import re
from collections.abc import Callable, Iterator
from functools import cache, reduce
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow.python.framework import kernels, op_def_registry

TABLE = Path(__file__).parent.parent / "tf_graphlint/knowledge/xla_unsupported.json"

VECTOR = tf.constant([1.0, 2.0, 3.0, 4.0])
INTEGERS = tf.constant([0, 0, 1, 1])
LONGS = tf.constant([0, 0, 1, 1], tf.int64)
SEED = tf.constant([1, 2])
MATRIX = tf.eye(4) + 0.1
IMAGE = tf.ones([8, 8, 3])
IMAGES = tf.ones([1, 8, 8, 3])
BOXES = tf.constant([[0.0, 0.0, 0.5, 0.5]])
TEXT = tf.constant("a b")
TEXTS = tf.constant(["1", "2"])
SPARSE = tf.SparseTensor([[0, 0], [1, 2]], [1.0, 2.0], [4, 4])
SPARSE_IDS = tf.SparseTensor([[0, 0], [1, 2]], tf.constant([1, 2], tf.int64), [4, 4])
FEATURES = {"x": tf.io.FixedLenFeature([], tf.int64)}

# Calls of hand-written wrappers, as (prefix, names, arguments). Those that compile are left out.
PROBES: list[tuple[str, str, list[Any]]] = [
    ("tf", "print", [TEXT]),
    ("tf", "as_string", [VECTOR]),
    ("tf", "numpy_function py_function", [abs, [VECTOR], tf.float32]),
    ("tf.compat.v1", "py_func", [abs, [VECTOR], tf.float32]),
    ("tf.compat.v1", "Print", [VECTOR, [VECTOR]]),
    ("tf", "unique unique_with_counts", [INTEGERS]),
    ("tf", "histogram_fixed_width", [VECTOR, [0.0, 5.0]]),
    ("tf", "edit_distance", [SPARSE_IDS, SPARSE_IDS]),
    ("tf", "fingerprint", [MATRIX]),
    ("tf.strings", "length lower upper strip reduce_join split bytes_split to_number", [TEXTS]),
    ("tf.strings", "join", [[TEXT, TEXT]]),
    ("tf.strings", "format", ["{}", VECTOR]),
    ("tf.strings", "substr", [TEXTS, 0, 1]),
    ("tf.strings", "regex_full_match", [TEXTS, "a"]),
    ("tf.strings", "regex_replace", [TEXTS, "a", "b"]),
    ("tf.strings", "ngrams to_hash_bucket", [TEXTS, 2]),
    ("tf.strings", "unicode_decode unicode_decode_with_offsets unicode_split", [TEXTS, "UTF-8"]),
    ("tf.strings", "unicode_encode", [INTEGERS, "UTF-8"]),
    ("tf.io", "read_file decode_image decode_json_example is_jpeg", [TEXT]),
    ("tf.io", "decode_png decode_jpeg decode_gif decode_bmp", [TEXT]),
    ("tf.io", "decode_raw parse_tensor", [TEXT, tf.uint8]),
    ("tf.io", "decode_csv", [TEXT, [[0.0]]]),
    ("tf.io", "parse_single_example", [TEXT, FEATURES]),
    ("tf.io", "parse_example parse_sequence_example", [TEXTS, FEATURES]),
    ("tf.io", "parse_single_sequence_example", [TEXT, FEATURES]),
    ("tf.io", "encode_png encode_jpeg serialize_tensor", [tf.cast(IMAGE, tf.uint8)]),
    ("tf.io", "serialize_sparse serialize_many_sparse", [SPARSE]),
    ("tf.image", "adjust_jpeg_quality", [IMAGE, 50]),
    ("tf.image", "random_jpeg_quality", [IMAGE, 50, 90]),
    ("tf.image", "stateless_random_jpeg_quality", [IMAGE, 50, 90, SEED]),
    ("tf.image", "crop_and_resize", [IMAGES, BOXES, [0], [4, 4]]),
    ("tf.image", "draw_bounding_boxes", [IMAGES, BOXES[None], BOXES]),
    ("tf.image", "extract_glimpse", [IMAGES, [2, 2], BOXES[:, :2]]),
    ("tf.image", "sample_distorted_bounding_box", [[8, 8, 3], BOXES[None]]),
    ("tf.image", "stateless_sample_distorted_bounding_box", [[8, 8, 3], BOXES[None], SEED]),
    ("tf.image", "non_max_suppression non_max_suppression_with_scores", [BOXES, VECTOR[:1], 1]),
    ("tf.image", "non_max_suppression_overlaps", [MATRIX, VECTOR, 1]),
    ("tf.image", "combined_non_max_suppression", [BOXES[None, None], BOXES[None, :, :1], 1, 1]),
    ("tf.nn", "dilation2d erosion2d", [IMAGES, IMAGE[:2, :2], [1] * 4, "SAME", "NHWC", [1] * 4]),
    ("tf.nn", "max_pool_with_argmax", [IMAGES, 2, 2, "SAME"]),
    ("tf.nn", "fractional_max_pool fractional_avg_pool", [IMAGES, [1.0, 1.5, 1.5, 1.0]]),
    ("tf.nn", "ctc_greedy_decoder ctc_beam_search_decoder", [MATRIX[:, None], [4]]),
    ("tf.nn", "sampled_softmax_loss nce_loss", [MATRIX, VECTOR, LONGS[:, None], MATRIX, 2, 4]),
    ("tf.nn", "safe_embedding_lookup_sparse", [MATRIX, SPARSE_IDS]),
    ("tf.sparse", "reduce_sum reduce_max reorder softmax transpose to_dense", [SPARSE]),
    ("tf.sparse", "add maximum minimum", [SPARSE, SPARSE]),
    ("tf.sparse", "from_dense", [MATRIX]),
    ("tf.sparse", "concat", [0, [SPARSE, SPARSE]]),
    ("tf.sparse", "reshape", [SPARSE, [2, 8]]),
    ("tf.sparse", "slice", [SPARSE, [0, 0], [2, 2]]),
    ("tf.sparse", "split", [SPARSE, 2, 0]),
    ("tf.sparse", "fill_empty_rows", [SPARSE, 0.0]),
    ("tf.sparse", "sparse_dense_matmul", [SPARSE, MATRIX]),
    ("tf.sparse", "segment_sum segment_mean segment_sqrt_n", [MATRIX, INTEGERS, INTEGERS]),
    ("tf.sparse", "cross cross_hashed", [[SPARSE_IDS, SPARSE_IDS]]),
    ("tf.sparse", "bincount", [INTEGERS]),
    ("tf.sets", "intersection union difference", [INTEGERS[None], INTEGERS[None]]),
    ("tf.sets", "size", [SPARSE_IDS]),
    ("tf.ragged", "range", [INTEGERS]),
    ("tf.random", "gamma poisson", [[2], VECTOR]),
    ("tf.random", "stateless_gamma stateless_poisson", [[4], SEED, VECTOR]),
    ("tf.random", "stateless_binomial", [[4], SEED, VECTOR, VECTOR / 5]),
    ("tf.random", "stateless_parameterized_truncated_normal", [[4], SEED, VECTOR]),
    ("tf.random", "shuffle", [VECTOR]),
    ("tf.random.experimental", "stateless_shuffle", [VECTOR, SEED]),
    ("tf.random.experimental", "index_shuffle", [INTEGERS, SEED, 5]),
    ("tf.random", "uniform_candidate_sampler log_uniform_candidate_sampler", [LONGS[:, None], 1, 2, True, 5]),
    ("tf.random", "learned_unigram_candidate_sampler", [LONGS[:, None], 1, 2, True, 5]),
    ("tf.linalg", "det slogdet logdet eig eigvals expm sqrtm lu pinv matrix_rank", [MATRIX]),
    ("tf.linalg", "lstsq solve", [MATRIX, MATRIX]),
    ("tf.math", "segment_sum segment_mean segment_max segment_min segment_prod", [VECTOR, INTEGERS]),
    ("tf.math", "bessel_i0 bessel_i1 cumulative_logsumexp", [VECTOR]),
    ("tf.math.special", "dawsn expint fresnel_cos fresnel_sin spence", [VECTOR]),
    ("tf.math.special", "bessel_j0 bessel_j1 bessel_y0 bessel_y1", [VECTOR]),
    ("tf.math.special", "bessel_k0 bessel_k0e bessel_k1 bessel_k1e", [VECTOR]),
]

# Calls that fail only with a certain argument, which becomes part of the key.
RESIZE_OPTIONS: list[tuple[str, object]] = [
    ("antialias", True),
    *(("method", m) for m in ("bicubic", "area", "lanczos3", "lanczos5", "gaussian", "mitchellcubic")),
]
ARGUMENT_PROBES: list[tuple[str, list[Any], list[tuple[str, object]]]] = [
    ("tf.image.resize", [IMAGE, [4, 4]], RESIZE_OPTIONS),
    ("tf.image.resize_with_pad", [IMAGE, 4, 4], RESIZE_OPTIONS),
]


@cache
def ops_with_kernels() -> frozenset[str]:
    # The XLA kernels are registered by the first compilation.
    tf.function(lambda x: x + 1, jit_compile=True)(tf.constant(1))
    registered = kernels.get_all_registered_kernels().kernel
    return frozenset(kernel.op for kernel in registered if kernel.device_type == "XLA_CPU_JIT")


def missing_kernel(function: Callable[..., Any], *args: Any, **kwargs: Any) -> str | None:
    """The op for which XLA refuses this call, or None if it compiles."""

    def call(*args: Any, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        return None if isinstance(result, tf.Operation) else result

    compiled = tf.function(call, jit_compile=True, autograph=False)
    try:
        compiled(*args, **kwargs)
    except tf.errors.InvalidArgumentError as error:
        refused = re.search(r"No registered '(\w+)' OpKernel for XLA_CPU_JIT", error.message)
        if refused is None:
            raise
        blamed = [refused[1]]
        if refused[1] in ("_Arg", "Const"):
            # XLA stopped at a string, before it reached the op that reads it.
            graph = compiled.get_concrete_function(*args, **kwargs).graph
            blamed = [op.type for op in graph.get_operations() if op.type not in ("Placeholder", "Assert")]
        # An op that lacks a kernel for some dtypes only is no certain failure.
        return next((op for op in blamed if op not in ops_with_kernels()), None)
    except tf.errors.FailedPreconditionError:
        pass  # The kernel exists and miscompiles, as that of tf.random.shuffle does in 2.15.
    return None


def example_attribute(attribute: Any) -> Any:
    """A value that the op's definition allows for a required attribute."""
    allowed = attribute.allowed_values.list
    examples = {
        "type": next((t for t in (tf.float32, tf.int32, *allowed.type) if t in allowed.type), tf.float32),
        "string": allowed.s[0] if allowed.s else "a",
        "int": max(attribute.minimum, 1),
        "float": 0.5,
        "bool": False,
        "shape": tf.TensorShape([]),
        "func": tf.function(lambda: 0).get_concrete_function() if "func" in attribute.type else None,
    }
    if attribute.type.startswith("list("):
        return [examples[attribute.type[5:-1]]] * max(attribute.minimum, 1)
    return examples[attribute.type]


def example_tensor(dtype: tf.DType) -> tf.Tensor:
    if dtype == tf.resource:
        return tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=[], shared_name="example")
    if dtype == tf.variant:
        return tf.raw_ops.OptionalNone()
    return tf.zeros([1], dtype)


def raw_op_is_refused(name: str) -> bool:
    """Compile the op on inputs made up from its definition. False if no such call can be built."""
    definition, function = op_def_registry.get(name), getattr(tf.raw_ops, name)
    attributes = {attribute.name: attribute for attribute in definition.attr}

    def example_input(argument: Any) -> Any:
        if argument.type_list_attr:
            return [example_tensor(t) for t in example_attribute(attributes[argument.type_list_attr])]
        dtype = argument.type or example_attribute(attributes[argument.type_attr])
        count = example_attribute(attributes[argument.number_attr]) if argument.number_attr else None
        tensor = example_tensor(tf.as_dtype(dtype))
        return tensor if count is None else [tensor] * count

    def hide_shape(tensor: tf.Tensor) -> tf.Tensor:
        # Shape inference has nothing to object to in a tensor of unknown rank.
        return tf.raw_ops.PlaceholderWithDefault(input=tensor, shape=None)

    try:
        inputs = {argument.name: example_input(argument) for argument in definition.input_arg}
        required = {
            parameter.name: example_attribute(attributes[parameter.name])
            for parameter in inspect.signature(function).parameters.values()
            if parameter.default is parameter.empty and parameter.name not in inputs
        }

        def call(inputs: dict[str, Any]) -> Any:
            return function(**tf.nest.map_structure(hide_shape, inputs), **required)

        return missing_kernel(call, inputs) == name
    except (KeyError, TypeError, ValueError, RuntimeError, tf.errors.OpError):
        return False


def is_namespace(value: object) -> bool:
    name = getattr(value, "__name__", "") if inspect.ismodule(value) else ""
    return name.startswith(("tensorflow._api.", "tensorflow.compat"))


def exports(module: Any = tf, prefix: str = "tf") -> Iterator[tuple[str, Any]]:
    """Every public function under each of its names. Of the raw ops, only tf.raw_ops."""
    for name in dir(module):
        if name.startswith("_"):
            continue
        value, path = getattr(module, name, None), f"{prefix}.{name}"
        if inspect.isfunction(value):
            yield path, value
        elif is_namespace(value) and not (name in ("compat", "raw_ops") and prefix != "tf"):
            yield from exports(value, path)


def resolve(name: str) -> Any:
    return reduce(getattr, name.split(".")[1:], tf)


def unsupported_functions() -> dict[str, str]:
    public = list(exports())
    table: dict[str, str] = {}

    def record(function: Any, op: str | None, suffix: str = "") -> None:
        if op is not None:
            table.update({name + suffix: op for name, value in public if value is function})

    # A generated wrapper and its raw op are two functions with one name and module.
    wrappers: dict[tuple[str, str], list[Any]] = {}
    for _, function in public:
        wrappers.setdefault((function.__module__, function.__name__), []).append(function)
    for op in dir(tf.raw_ops):
        if op[0].isupper() and op not in ops_with_kernels() and raw_op_is_refused(op):
            raw = getattr(tf.raw_ops, op)
            for function in wrappers[raw.__module__, raw.__name__]:
                record(function, op)

    for prefix, names, arguments in PROBES:
        for name in names.split():
            function = resolve(f"{prefix}.{name}")
            record(function, missing_kernel(function, *arguments))
    for name, arguments, options in ARGUMENT_PROBES:
        for keyword, value in options:
            missing = missing_kernel(resolve(name), *arguments, **{keyword: value})
            record(resolve(name), missing, f"({keyword}={value!r})")
    return table


def main() -> None:
    version = ".".join(tf.__version__.split(".")[:2])
    tf.get_logger().setLevel("ERROR")
    entry = unsupported_functions()
    tables = json.loads(TABLE.read_text()) if TABLE.exists() else {}
    TABLE.write_text(json.dumps(tables | {version: entry}, indent=1, sort_keys=True) + "\n")
    print(f"TensorFlow {version}: {len(entry)} names for {len(set(entry.values()))} ops")


if __name__ == "__main__":
    main()
