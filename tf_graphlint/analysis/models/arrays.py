"""NumPy's functions and the methods of its arrays."""

from __future__ import annotations

from functools import reduce

from tf_graphlint.analysis import shape_rules
from tf_graphlint.analysis.arguments import Arguments, Operand
from tf_graphlint.analysis.frame import ATTRIBUTES, FUNCTIONS, METHODS, Frame, Invocation
from tf_graphlint.analysis.models.ops import given_dtype
from tf_graphlint.analysis.objects import Sequence
from tf_graphlint.analysis.python import type_tests
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.structures import (
    concrete,
    definite,
    dtype_named,
    dtype_of,
    items_of,
    leaves,
    python_type,
    shape_of,
    standin_of,
    symbolic,
    tuple_of,
)
from tf_graphlint.analysis.tensors import computed, stand_in
from tf_graphlint.analysis.values import (
    INT,
    UNKNOWN,
    Array,
    Const,
    DType,
    KindGuard,
    Method,
    OpenDim,
    StaticShape,
    Tensor,
    Value,
)
from tf_graphlint.knowledge import dtypes, numpy_functions, tensor_methods
from tf_graphlint.knowledge.names import last_part

_SPREAD_SIZES = ("reshape", "transpose")


def promoted(values: list[Value]) -> str | None:
    """NumPy's common dtype, in which Python numbers adapt to the arrays."""
    kinds = [getattr(standin_of(value), "kind", None) or python_type(value) for value in values]
    numbers = [kind for kind in kinds if kind in ("bool", "int", "float")]
    typed = [
        dtype_of(v, dtypes.IN_NUMPY)
        for v, kind in zip(values, kinds, strict=True)
        if kind not in (*numbers, "NoneType")
    ]
    if not typed:
        typed = [dtypes.IN_NUMPY[kind] for kind in numbers] or [None]
    return reduce(dtypes.promote_with_number, numbers, reduce(dtypes.promote, typed))


def _dtype(rule: str | None, arguments: Arguments) -> str | None:
    dtype, rule = given_dtype(rule, arguments) if rule else (None, None)
    if rule and (named := arguments.keywords.get("dtype")):
        return dtype_named(named.value)
    values = [definite(operand.value) for operand in arguments.positional]
    first = dtype_of(arguments.first, dtypes.IN_NUMPY)
    is_whole = first in dtypes.INTEGERS or first == "bool"
    match rule:
        case "same":
            return first
        case "real":
            return dtypes.real(first)
        case "floating":
            return dtypes.floating(first)
        case "rounded":
            return None if is_whole else first  # NumPy 1 gives floats for integers, and NumPy 2 integers.
        case "widened":
            return ("uint64" if first in dtypes.UNSIGNED else "int64") if is_whole else first
        case "averaged":
            return "float64" if is_whole else first
        case "promoted" | "chosen":
            return promoted(values[rule == "chosen" :])
        case "quotient":
            common = promoted(values)
            return "float64" if common in dtypes.INTEGERS else common
        case "joined":
            return promoted(
                [Array(dtype_of(part, dtypes.IN_NUMPY)) for part in items_of(arguments.first) or [UNKNOWN]]
            )
    return dtype or rule


def result_of(name: str, arguments: Arguments, site: Site) -> tuple[str | None, StaticShape]:
    if name in dtypes.BY_NAME:
        return dtypes.BY_NAME[name], shape_of(arguments.first)
    shape_rule, dtype_rule = numpy_functions.RESULTS.get(name, (None, None))
    return _dtype(dtype_rule, arguments), shape_rules.result_shape(shape_rule, arguments, site)


def apply(call: Invocation, name: str, arguments: Arguments) -> Value:
    found = [leaf for operand in arguments for leaf in leaves(operand.value)]
    is_answer = any(isinstance(leaf, KindGuard) for leaf in found) or {*map(python_type, found)} == {"bool"}
    if name in ("np.any", "np.all") and isinstance(arguments.first, Sequence) and is_answer:
        return type_tests.answer_for_all(arguments.first, decisive=name == "np.any")
    tensors = [tensor for leaf in found if (tensor := symbolic(leaf, call.context))]
    dtype, shape = result_of(name, arguments, call.site)
    if name in numpy_functions.ACCEPT_SYMBOLIC and name != "np.flip":
        return UNKNOWN
    works = name == "np.flip" or (
        call.unit.platform.numpy_behaviour and name in numpy_functions.ACCEPT_WITH_NUMPY_BEHAVIOUR
    )
    if tensors and works:
        return tensors[0] if tensors[0].standin else computed(call.at, tensors, dtype, shape)
    may_work = (
        call.unit.platform.folds_indices
        and name in numpy_functions.TAKE_SIZES
        and all(t.folds for t in tensors)
    )
    lacks_size = name in numpy_functions.FAIL_ON_NONE and any(isinstance(leaf, OpenDim) for leaf in found)
    returns_several = name in numpy_functions.RETURN_SEVERAL or (
        name == "np.where" and len(list(arguments)) == 1
    )
    if (tensors and not may_work) or lacks_size:
        if name in numpy_functions.RETURN_NO_ARRAY and name != "np.load":
            return stand_in(call.at, "int" if name == "np.size" else "object", found)
        array = stand_in(call.at, "array", found, *(() if returns_several else (dtype, shape)))
        return Sequence("tuple", None, array) if returns_several else array
    if returns_several:
        return Sequence("tuple", None, Array(made_at=call.site))
    is_function = last_part(name).islower() and name not in numpy_functions.RETURN_NO_ARRAY
    return Array(dtype, concrete(shape), made_at=call.site) if is_function else UNKNOWN


@FUNCTIONS.on("np.shape", "np.ndim")
def _static(call: Invocation) -> Value:
    return call.frame.attribute(definite(call.arguments.first), last_part(call.name), call.site)


@FUNCTIONS.on("np.isscalar")
def _is_scalar(call: Invocation) -> Value:
    value = call.arguments.first
    return Const(False) if isinstance(value, Tensor) and not value.standin else UNKNOWN


def method_result(call: Invocation, receiver: Value, name: str) -> tuple[str | None, StaticShape]:
    """A method of an array does what the function of the same name does."""
    arguments = call.arguments
    if name == "astype":
        return dtype_named(arguments.first), shape_of(receiver)
    if name in _SPREAD_SIZES and len(arguments.positional) > 1:
        arguments = Arguments.of(tuple_of(*(operand.value for operand in arguments.positional)))
    return result_of(
        "np.ravel" if name == "flatten" else f"np.{name}", arguments.after(Operand(receiver)), call.site
    )


@ATTRIBUTES.on(Array)
def _array_attribute(frame: Frame, array: Array, name: str, site: Site) -> Value:
    dims = array.shape if isinstance(array.shape, tuple) else None
    if name == "shape":
        return Sequence(
            "tuple", (dims and [Const(dim) if isinstance(dim, int) else INT for dim in dims]) or None, INT
        )
    if name == "dtype":
        return DType(array.dtype)
    if name in ("ndim", "size"):
        return Const(len(dims)) if dims is not None and name == "ndim" else INT
    if name == "T":
        return Array(array.dtype, dims and dims[::-1], made_at=array.made_at)
    return Method(array, name)


@METHODS.on("array")
def _array_method(call: Invocation, array: Array, name: str) -> Value:
    if name not in tensor_methods.OF_ARRAYS - {"item", "tolist", "tobytes", "nonzero"}:
        return UNKNOWN
    dtype, shape = method_result(call, array, name)
    found = [leaf for operand in call.arguments for leaf in leaves(operand.value)]
    if any(symbolic(leaf, call.context) and not getattr(leaf, "folds", False) for leaf in found):
        return stand_in(call.at, "array", found, dtype, shape)
    return Array(dtype, concrete(shape), made_at=array.made_at)
