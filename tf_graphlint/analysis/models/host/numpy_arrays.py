"""NumPy's functions and the methods of its arrays."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.dispatch import ATTRIBUTES, FUNCTIONS, METHODS
from tf_graphlint.analysis.core.frame import Frame, Invocation
from tf_graphlint.analysis.core.make_tensors import computed, host_array, pending_tensor
from tf_graphlint.analysis.facts import Attribute
from tf_graphlint.analysis.models.host import results
from tf_graphlint.analysis.python import type_tests
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values import promotion
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.immutable import (
    FALSE,
    INT,
    TEXT,
    UNKNOWN,
    Array,
    Const,
    DType,
    DynamicDim,
    External,
    Host,
    KindGuard,
    Method,
    NoneDimValue,
    StaticShape,
    Tensor,
    Value,
)
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.promotion import Element
from tf_graphlint.analysis.values.queries import (
    definite,
    dtype_named,
    has_static_value,
    leaves,
    map_leaves,
    python_type,
    shape_of,
    symbolic,
    tuple_of,
)
from tf_graphlint.knowledge import dtypes, host_functions, numpy_functions, tensor_methods
from tf_graphlint.knowledge.host_row import HostFunction
from tf_graphlint.knowledge.names import last_part

_SPREAD_SIZES = ("reshape", "transpose")


def apply(call: Invocation, name: str, arguments: Arguments) -> Value:
    found = [leaf for operand in arguments for leaf in leaves(operand.value)]
    is_answer = any(isinstance(leaf, KindGuard) for leaf in found) or {*map(python_type, found)} == {"bool"}
    if name in ("np.any", "np.all") and isinstance(arguments.first, Sequence) and is_answer:
        return type_tests.answer_for_all(arguments.first, decisive=name == "np.any")
    tensors = [tensor for leaf in found if (tensor := symbolic(leaf, call.context))]
    row = host_functions.described(name)
    if name in numpy_functions.ACCEPT_SYMBOLIC and name != "np.flip":
        return UNKNOWN
    works = name == "np.flip" or (
        call.unit.platform.numpy_behaviour and name in numpy_functions.ACCEPT_WITH_NUMPY_BEHAVIOUR
    )
    if tensors and works:
        element, shape = results.describe(row, arguments, call.site)
        return tensors[0] if tensors[0].pending else computed(call.at, tensors, element.dtype, shape)
    may_work = (
        bool(tensors)
        and name in numpy_functions.TAKE_SIZES
        and all(t.static_value for t in tensors)
        and call.unit.platform.takes_static_value_as_int
    )
    lacks_size = name in numpy_functions.FAIL_ON_NONE and any(
        isinstance(leaf, NoneDimValue) for leaf in found
    )
    returns_several = _returns_several(name, row, arguments)
    if (tensors and not may_work) or lacks_size:
        if name == "np.size":
            return pending_tensor(call.at, "int", found, "int32")
        if row.kind == "object" and name != "np.load":
            return pending_tensor(call.at, "object", found)
        element, shape = results.describe(row, arguments, call.site)
        array = element.on(pending_tensor(call.at, "array", found, None, None if returns_several else shape))
        return _several(name, array, arguments, call.site) if returns_several else array
    if returns_several:
        part = Tensor(dtype=results.array_of(call, row, arguments).dtype if name == "np.unique" else None)
        return map_leaves(_several(name, part, arguments, call.site), partial(_on_host, call))
    row = replace(row, kind="array") if row.kind == "list" else row
    is_function = last_part(name).islower() and row.kind != "object"
    return results.on_host(call, name, row, arguments) if is_function else UNKNOWN


def _on_host(call: Invocation, tensor: Value) -> Value:
    element = promotion.element_of(Operand(tensor))
    return host_array(call.unit.guesses_dtypes, element, shape_of(tensor), call.site)


def _returns_several(name: str, row: HostFunction, arguments: Arguments) -> bool:
    if name == "np.unique":
        flags = [operand.value for key, operand in arguments.keywords.items() if key.startswith("return_")]
        return len(arguments.positional) > 1 or any(flag != FALSE for flag in flags)
    if name == "np.linalg.svd":
        return arguments.get(2, "compute_uv") != FALSE
    return row.kind == "list" or (name == "np.where" and len(list(arguments)) == 1)


def _several(name: str, part: Tensor, arguments: Arguments, site: Site) -> Sequence:
    """`part` has the type that the table gives."""
    counts = Element("int64").on(part).but(shape=(DynamicDim(site),))
    if name in ("np.where", "np.nonzero"):
        return Sequence("tuple", None, counts)
    if name == "np.unique" and arguments.keywords.keys() == {"return_counts"}:
        return tuple_of(part.but(shape=counts.shape), counts)
    if (
        name == "np.histogram"
        and len(arguments.positional) < 4
        and arguments.keywords.keys() <= {"bins", "range"}
    ):
        return tuple_of(counts.but(shape=(None,)), Element(floating=True).on(part).but(shape=(None,)))
    return Sequence("tuple", None, Element().on(part) if name == "np.unique" else part)


@FUNCTIONS.on("np.shape", "np.ndim")
def _static(call: Invocation) -> Value:
    return call.frame.attribute(definite(call.arguments.first), last_part(call.name), call.site)


@FUNCTIONS.on("np.vectorize", "np.frompyfunc", "np.poly1d")
def _array_function(call: Invocation) -> Value:
    return External(f"{call.name}()")


@FUNCTIONS.on("np.isscalar")
def _is_scalar(call: Invocation) -> Value:
    value = call.arguments.first
    return Const(False) if isinstance(value, Tensor) and not value.pending else UNKNOWN


def method_result(call: Invocation, receiver: Value, name: str) -> tuple[Element, StaticShape]:
    """A method of an array does what the function of the same name does."""
    arguments = call.arguments
    if name == "astype":
        return Element(dtype_named(arguments.first)), shape_of(receiver)
    if name in _SPREAD_SIZES and len(arguments.positional) > 1:
        arguments = Arguments.of(tuple_of(*(operand.value for operand in arguments.positional)))
    owner = syntax.owner_of(call.site.callee.node) if call.direct else None
    given = arguments.after(Operand(receiver, call.site.at(owner) if owner else None))
    row = host_functions.described("np.ravel" if name == "flatten" else f"np.{name}")
    return results.describe(row, given, call.site)


@ATTRIBUTES.on(Array)
def _array_attribute(frame: Frame, array: Array, name: str, site: Site) -> Value:
    dims = array.shape if isinstance(array.shape, tuple) else None
    if array.made_at and name in tensor_methods.PROPERTIES:
        frame.record(Attribute(frame.at(site), Operand(array), name))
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
    if name in ("item", "tolist"):
        items = _as_python(array.dtype, () if name == "item" else array.shape)
        is_eager = not (call.context.traced or call.context.bridge)
        return Host("list") if items is UNKNOWN and name == "tolist" and is_eager else items
    if name == "resize":
        return results.resize_in_place(call, array, None)
    if name == "tobytes":
        return Host("bytes")
    if name in tensor_methods.OF_STRINGS and array.dtype in (None, "string") and call.context.bridge:
        return METHODS["str"](call, TEXT, name)
    if name not in tensor_methods.OF_ARRAYS or name == "nonzero":
        return UNKNOWN
    element, shape = method_result(call, array, name)
    found = [leaf for operand in call.arguments for leaf in leaves(operand.value)]
    if any(symbolic(leaf, call.context) and not has_static_value(leaf) for leaf in found):
        return element.on(pending_tensor(call.at, "array", found, None, shape))
    return host_array(call.unit.guesses_dtypes, element, shape, array.made_at)


def _as_python(dtype: str | None, shape: StaticShape) -> Value:
    kind = dtypes.python_type_of(dtype)
    if kind is None or not isinstance(shape, tuple):
        return UNKNOWN
    value: Value = Host(kind)
    for size in reversed(shape):
        value = Sequence("list", None, value, length=size if isinstance(size, int) else None)
    return value


def of_unknown_owner(call: Invocation, name: str) -> Value | None:
    """In a bridge's callback, these methods show that their owner is a host value."""
    if name in ("astype", "to_numpy"):
        return Array(dtype_named(call.arguments.get(0, "dtype")), made_at=call.site)
    if name in ("reshape", "flatten", "ravel"):
        return _array_method(call, Array(), name)
    return TEXT if name == "decode" and isinstance(call.arguments.get(0) or TEXT, (Const, Host)) else None
