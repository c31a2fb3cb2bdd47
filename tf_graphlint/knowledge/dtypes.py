"""Element types, named as NumPy and TensorFlow both name them, and how NumPy promotes them."""

from __future__ import annotations

from typing import Literal

from tf_graphlint.knowledge.names import table, words

HostKind = Literal[
    "array", "list", "object", "bool", "int", "float", "complex", "str", "bytes", "NoneType", "ellipsis"
]
"""What a value is in Python: an array, a list, some other object, or the type of a constant."""

FLOATS = words("float16 bfloat16 float32 float64")
HALVES = words("float16 bfloat16")
SIGNED = words("int8 int16 int32 int64")
UNSIGNED = words("uint8 uint16 uint32 uint64")
INTEGERS = SIGNED | UNSIGNED
WHOLE = INTEGERS | {"bool"}
IN_INT32 = words("bool int8 uint8 int16 uint16 int32")
IN_FLOAT32 = words("bool int8 uint8 int16 uint16 float16 bfloat16 float32")
COMPLEX = words("complex64 complex128")
ALL = FLOATS | INTEGERS | COMPLEX | words("bool string")

# The ops of TensorFlow and Keras that take no integers, by the last part of their names.
OPS_ON_FLOATS = words(
    """acos asin atan ceil cos cosh erf exp expm1 floor log log1p log_sigmoid rsqrt sigmoid sin sinh softplus
    sqrt tan tanh l2_normalize softmax log_softmax gelu elu selu dropout reduce_std reduce_variance norm"""
)

BY_NAME = table(
    {
        f"{library}.{dtype}": dtype
        for library in ("tf", "np", "tf.experimental.numpy")
        for dtype in sorted(ALL)
    },
    {
        "tf.double": "float64",
        "tf.half": "float16",
        "np.double": "float64",
        "np.float_": "float64",
        "np.single": "float32",
        "np.int_": "int64",
        "np.bool_": "bool",
        "cv2.CV_8U": "uint8",
        "cv2.CV_16U": "uint16",
        "cv2.CV_16S": "int16",
        "cv2.CV_32F": "float32",
        "cv2.CV_64F": "float64",
        "builtins.float": "float64",
        "builtins.int": "int64",
        "builtins.bool": "bool",
        "builtins.complex": "complex128",
    },
)
BY_TEXT = table(
    {dtype: dtype for dtype in sorted(ALL)}, {"float": "float64", "int": "int64", "double": "float64"}
)

# What a Python value of each type becomes.
IN_TENSORFLOW = {
    "bool": "bool",
    "int": "int32",
    "float": "float32",
    "complex": "complex128",
    "str": "string",
    "bytes": "string",
}
IN_NUMPY = IN_TENSORFLOW | {"int": "int64", "float": "float64"}


def bits(dtype: str) -> int:
    return int("".join(filter(str.isdigit, dtype)) or 8)


def holds(dtype: str, number: int) -> bool:
    """Whether a number is in the range of an integer dtype."""
    count = 1 << bits(dtype)
    return 0 <= number < count if dtype in UNSIGNED else -count <= 2 * number < count


def floating(dtype: str | None) -> str | None:
    """What NumPy's `sqrt`, `exp` and their kin return for an input."""
    if dtype in INTEGERS or dtype == "bool":
        return f"float{min(2 * bits(dtype or ''), 64)}"
    return dtype


def real(dtype: str | None) -> str | None:
    return {"complex64": "float32", "complex128": "float64"}.get(dtype or "", dtype)


def promote(left: str | None, right: str | None) -> str | None:
    """NumPy's result for two arrays."""
    if left is None or right is None or left == right:
        return left if left == right else None
    pair = {left, right}
    if pair & {"string", "bfloat16"}:
        return None
    if "bool" in pair:
        return (pair - {"bool"}).pop()
    if pair & COMPLEX:
        return "complex64" if promote(real(left), real(right)) == "float32" else "complex128"
    if pair & FLOATS:
        return max((floating(dtype) or dtype for dtype in pair), key=bits)
    if pair <= SIGNED or pair <= UNSIGNED:
        return max(pair, key=bits)
    width = max(bits(dtype) * (2 if dtype in UNSIGNED else 1) for dtype in pair)
    return f"int{width}" if width <= 64 else "float64"


def promote_with_number(dtype: str | None, python_type: str) -> str | None:
    """NumPy's result for an array and a Python number, which adapts where its kind allows."""
    if dtype is None or dtype == "string" or python_type not in ("bool", "int", "float"):
        return None
    if python_type == "float" and dtype not in FLOATS | COMPLEX:
        return "float64"
    return "int64" if python_type == "int" and dtype == "bool" else dtype


def python_type_of(dtype: str | None) -> HostKind | None:
    """That of what `item()` gives."""
    return "int" if dtype in INTEGERS else "float" if dtype in FLOATS else "bool" if dtype == "bool" else None


def of_python_number(dtype: str | None) -> str | None:
    """The dtype that replaces a Python number taken from a tensor. It must not wrap around at 255."""
    if dtype in FLOATS | INTEGERS and bits(dtype or "") < 32:
        return "float32" if dtype in FLOATS else "int32"
    return "int64" if dtype in UNSIGNED else dtype


def number_dtype(python_type: str, source: str | None, *, is_data: bool) -> str:
    """The dtype that replaces `int(x)` or `float(x)`. Data gets 64 bits, unless 32 hold all of its dtype."""
    if python_type == "int":
        is_wide = is_data and source not in IN_INT32
    else:
        is_wide = is_data and source in INTEGERS - IN_FLOAT32
    return f"{python_type}{64 if is_wide or source == f'{python_type}64' else 32}"
