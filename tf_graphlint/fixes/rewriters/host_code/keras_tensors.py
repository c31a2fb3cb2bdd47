"""TensorFlow's ops on the symbolic tensors of Keras 3."""

from __future__ import annotations

import ast

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import Const, DynamicDim, External, NoneDimValue, Tensor, Value
from tf_graphlint.analysis.values.queries import (
    definite,
    dtype_named,
    dtype_of,
    integer,
    items_of,
    leaves,
    python_type,
    shape_of,
    tensor_kind,
)
from tf_graphlint.fixes import api
from tf_graphlint.fixes.api import FixSite, NoFix, SiteFix, combined, fixes, replacing
from tf_graphlint.fixes.keras3.own_layer import as_layer, is_from_shape
from tf_graphlint.fixes.keras3.translate import is_keras_3
from tf_graphlint.fixes.scopes import surroundings
from tf_graphlint.fixes.scopes.node_parts import elements_of, slice_of
from tf_graphlint.fixes.text.templates import Part, Rewrite, call_of, code, joined
from tf_graphlint.knowledge import dtypes, keras_ops

_METHODS_OF_RESIZE = ("bilinear", "nearest", "bicubic", "lanczos3", "lanczos5")


def _shape_calls(fix_site: FixSite[Call], within: Site) -> list[Call]:
    """Each `tf.shape` of a Keras tensor in an expression."""
    places = (within.at(node) for node in ast.walk(within.node) if isinstance(node, ast.Call))
    calls = (call for place in places for call in api.seen(fix_site, place, Call))
    return [call for call in calls if call.callee == "tf.shape" and is_keras_3(call.arguments.first)]


def _static_shape(call: Call) -> SiteFix | None:
    """`x.shape` for a `tf.shape(x)` of which the batch size is not read."""
    owner, parent = call.arguments.operand(0, "input"), surroundings.parent_of(call.site)
    is_subscripted = isinstance(parent, ast.Subscript) and parent.value is call.site.node
    if owner is None or owner.site is None or len(list(call.arguments)) > 1 or not is_subscripted:
        return None
    index, shape = slice_of(parent), shape_of(owner.value)
    ends = [index.lower, index.upper, index.step] if isinstance(index, ast.Slice) else [index]
    try:
        bounds = [ast.literal_eval(end) if end else None for end in ends]
        # The first axis is the batch, and so is open unless it is known not to be.
        first, *rest = shape if isinstance(shape, tuple) else [None] * 9
        dims = (DynamicDim() if first is None else first, *rest)
        read = dims[slice(*bounds)] if bounds[1:] else (dims[bounds[0] or 0],)
    except (ValueError, TypeError, IndexError):
        return None
    if any(isinstance(dim, DynamicDim) for dim in read):
        return None
    caveats = [f"the sizes that are read of {owner.quoted} are taken to be static"] * (None in read)
    return replacing(call.site, code("{0:atom}.shape", owner.site), "read the static shape", *caveats)


@fixes("tf.shape", exact_for="sizes that are known to be static")
def _shape(fix_site: FixSite[Call]) -> SiteFix | None:
    """`tf.shape(x)[1]` of a Keras 3 tensor becomes `x.shape[1]`, unless that size is known to be open.

    So does a batch size that nothing uses any more. Unsafe where a size may be open.
    """
    call, read = fix_site.fact, surroundings.parent_site(fix_site.site)
    if not is_keras_3(call.arguments.first):
        return None
    owner = call.arguments.operand(0, "input")
    is_unused = read and surroundings.assigned_name(read) and not surroundings.destinations(read)
    if is_unused and owner and owner.site:
        return replacing(call.site, code("{0:atom}.shape", owner.site), "read the static shape")
    found = {_static_shape(fact) for fact in fix_site.facts}
    if None in found:
        raise NoFix("this size has no value while the model is built")
    return combined(*found)


def _batch_of(fix_site: FixSite[Call], size: Operand) -> Site | None:
    """The `x` of a size that is `x.shape[0]` or `tf.shape(x)[0]`."""
    if isinstance(size.value, NoneDimValue):
        node = size.value.read.node
        return (
            size.value.read.at(node.value)
            if size.value.axis == 0 and isinstance(node, ast.Attribute)
            else None
        )
    read = surroundings.only_value(size.site) if size.site else None
    match read and read.node:
        case ast.Subscript(ast.Call() as shape, ast.Constant(0)) if read:
            calls = [call for call in api.seen(fix_site, read.at(shape), Call) if call.callee == "tf.shape"]
            owner = calls[0].arguments.operand(0, "input") if calls else None
            return owner.site if owner and is_keras_3(owner.value) else None
    return None


@fixes("tf.reshape", exact_for="a shape that begins with the batch size")
def _reshape_by_batch(fix_site: FixSite[Call]) -> SiteFix | None:
    """`tf.reshape` of a Keras 3 tensor to its own batch size takes -1 for that, or becomes a `Reshape` layer.

    The layer is for a shape that has a -1 already. It is unsafe with the batch size of another tensor.
    """
    given = fix_site.bind("tensor shape name")
    if not given or not {"tensor", "shape"} <= given.keys() or not is_keras_3(given["tensor"].value):
        return None
    tensor, shape = given["tensor"].site, given["shape"].site
    sizes, places = items_of(given["shape"].value) or [], [*map(shape.at, elements_of(shape.node))]
    if not sizes or len(sizes) != len(places):
        return None
    owner = _batch_of(fix_site, Operand(sizes[0], places[0]))
    if owner is None:
        return None
    rest = _with_static_shapes(fix_site, [Operand(*pair) for pair in zip(sizes[1:], places[1:], strict=True)])
    if rest is None:
        return None
    if -1 in map(integer, sizes[1:]):
        target = joined(places[1:], around="({})" if places[2:] else "({},)")
        new = code("{keras}.layers.Reshape({0})({1})", target, tensor)
        caveats = [f"{tensor.quoted} is taken to have the batch size of {owner.quoted}"] * (
            owner.text != tensor.text
        )
        if dtype_of(given["tensor"].value) in ("float64", "float16") or fix_site.fact.platform.sets_floats:
            return None
    else:
        new = call_of("{keras}.ops.reshape", tensor, joined(["-1", *places[1:]], around="({})"))
        caveats = []
    reads = frozenset([sizes[0].read] if isinstance(sizes[0], NoneDimValue) else [])
    return combined(
        SiteFix((Rewrite(fix_site.site, new),), "use Keras to reshape", tuple(caveats), reads), rest
    )


def _with_static_shapes(fix_site: FixSite[Call], settings: list[Operand]) -> SiteFix | None:
    """What makes Python values of these arguments. None if one of them stays a tensor."""
    found: list[SiteFix | None] = [SiteFix()]
    for value, site in settings:
        shapes = _shape_calls(fix_site, site) if site else []
        tensors = [leaf for leaf in map(definite, leaves(value)) if isinstance(leaf, Tensor | NoneDimValue)]
        if tensors and not (shapes and all(map(is_from_shape, tensors))):
            return None
        found += map(_static_shape, shapes)
    return combined(*found)


@fixes("op-on-keras-tensor", exact_for="floats of 32 bits, and any dtype that the op treats alike")
def _op(fix_site: FixSite[Call]) -> SiteFix | None:
    """An op on a Keras 3 tensor becomes its equal in `keras.ops`, or else goes into a layer of its own.

    That layer is a registered class at the top of the file, so a saved model loads wherever the file is
    imported. Unsafe where the op treats integers differently and the dtype is not known, for `max` and `min`,
    which refuse an empty batch eagerly, or where it is not known that Keras can save an argument of the
    layer.
    """
    call = fix_site.fact
    if call.callee in ("tf.shape", "tf.size", "tf.rank") or not call.direct:
        return None
    if equal := _as_keras_op(fix_site):
        return equal
    return as_layer(call, shapes=_shape_calls(fix_site, call.site))


def _as_keras_op(fix_site: FixSite[Call]) -> SiteFix | None:
    call, equal = fix_site.fact, keras_ops.EQUAL.get(fix_site.fact.callee)
    keywords, swapped = dict(call.arguments.keywords), []
    if equal is None or any(operand.site is None for operand in call.arguments):
        return None
    if equal.name == "matmul":
        flags = [call.arguments.constant(None, f"transpose_{side}", False) for side in "ab"]
        if not all(isinstance(flag, bool) for flag in flags):
            return None
        swapped = [position for position, flag in enumerate(flags) if flag]
        keywords = {name: operand for name, operand in keywords.items() if not name.startswith("transpose_")}
    given = equal.call(call.arguments.positional, keywords)
    static = _with_static_shapes(fix_site, given.settings) if given else None
    data = [definite(leaf) for each in fix_site.facts for leaf in leaves(each.arguments.first)]
    if given is None or static is None or not _is_alike(equal.name, given, data):
        return None
    positional = [_part(operand) for operand in given.positional]
    for position in swapped:
        positional[position] = code("{keras}.ops.swapaxes({0}, -1, -2)", positional[position])
    named = {name: _part(operand) for name, operand in given.keywords.items()}
    new = call_of(f"{{keras}}.ops.{equal.name}", *positional, **named, **given.defaults)
    if equal.name in keras_ops.GIVE_INDICES:
        new = code('{keras}.ops.cast({0}, "int64")', new)
    may_be_whole = any(isinstance(leaf, Tensor) and not (leaf.dtype or leaf.floating) for leaf in data)
    caveats = ["the tensor is taken to hold floats"] * (
        may_be_whole and equal.name in keras_ops.DIFFER_ON_INTEGERS
    )
    if equal.name in ("max", "min"):
        caveats.append(f"`keras.ops.{equal.name}` raises if the model is called eagerly on an empty batch")
    return combined(replacing(fix_site.site, new, f"use `keras.ops.{equal.name}`", *caveats), static)


def _part(operand: Operand) -> Part:
    """Keras saves the name of a dtype, and not the `tf.DType`."""
    assert operand.site
    dtype = dtype_named(operand.value) if isinstance(operand.value, External) else None
    return f'"{dtype}"' if dtype else operand.site


def _is_alike(name: str, given: keras_ops.KerasCall[Operand], data: list[Value]) -> bool:
    """Whether Keras gives the same for these values."""
    if any(tensor_kind(leaf) == "variable" for operand in given.positional for leaf in leaves(operand.value)):
        return False
    found = {dtype_of(leaf) for leaf in data if tensor_kind(leaf)}
    if "float64" in found or (name in keras_ops.DIFFER_ON_INTEGERS and not found.isdisjoint(dtypes.INTEGERS)):
        return False
    if name == "split":
        return python_type(given.positional[1].value) == "int"
    if method := given.keywords.get("interpolation"):
        return isinstance(method.value, Const) and method.value.value in _METHODS_OF_RESIZE
    return True
