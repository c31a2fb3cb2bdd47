"""Sizes that only `tf.shape` has: `len`, and dimensions that are `None` while tracing."""

from __future__ import annotations

import ast

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Call, Fact, Operation, ShapeRead, Subscript
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import (
    UNKNOWN,
    Array,
    DynamicDim,
    NoneDimValue,
    Shape,
    Tensor,
    Unranked,
)
from tf_graphlint.analysis.values.lattice import element_of
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.queries import dtype_of, python_type, shape_of
from tf_graphlint.fixes import api
from tf_graphlint.fixes.api import FixSite, NoFix, SiteFix, fixes, replacing, unfaulted
from tf_graphlint.fixes.consumers import dispatch
from tf_graphlint.fixes.consumers.loop_limits import runs_as_tensor_loop
from tf_graphlint.fixes.scopes import surroundings
from tf_graphlint.fixes.scopes.backend_neutral import portable_ops
from tf_graphlint.fixes.scopes.shape_reads import Read, SequenceKind, is_tested_for_none, read_at
from tf_graphlint.fixes.text.templates import Code, Part, Rewrite, code, dtype_code, joined
from tf_graphlint.knowledge import tf_argument_needs

_MESSAGE = "read the size from `tf.shape`"
_CONVERTING_SHAPES = ("tf.reduce_prod", "tf.math.reduce_prod", "tf.convert_to_tensor")
_DRAWS = ("np.random.", "keras.backend.random_")
_CONVERSIONS = ("tf.stack", "tf.constant", "tf.convert_to_tensor")


def _keras_ops(fact: Fact) -> str | None:
    is_keras_3 = fact.platform.keras_generation(under_tensorflow=False) == 3
    return portable_ops(fact.site.source.tree) if is_keras_3 else None


def _shape_call(fact: Fact, owner: Site) -> Code:
    return code((_keras_ops(fact) or "{tf}") + ".shape({0})", owner)


@fixes("len-of-tensor", exact_for="any dense tensor")
def _length(fix_site: FixSite[Fact]) -> SiteFix | None:
    """`len(x)` becomes `x.shape[0]` where that is static, and else `tf.shape(x)[0]`.

    `len(tf.shape(x))` becomes `len(x.shape)`, or `tf.rank(x)` where the rank is known to be lost.
    """
    given = fix_site.bind("obj")
    if given is None or given["obj"].kind not in ("dense", "keras"):
        return None
    tensor = given["obj"]
    if not all(isinstance(value, Tensor | Array) for value in tensor.values):
        return None
    measured = _measured_by(fix_site, tensor.site)
    if not any(isinstance(fact, Call) and fact.gives_pending for fact in fix_site.facts):
        if measured:
            return replacing(tensor.site, code("{0:atom}.shape", measured), "read the static shape")
        return replacing(fix_site.site, code("{0:atom}.shape[0]", tensor.site), "read the static shape")
    if tensor.kind == "keras":
        raise NoFix("a Keras tensor has no size at run time to read")
    if measured:
        rank = code("{tf}.rank({0})", measured)
        return replacing(fix_site.site, rank, "use `tf.rank`")
    return replacing(
        fix_site.site,
        code("{0}[0]", _shape_call(fix_site.fact, tensor.site)),
        _MESSAGE,
    )


def _measured_by(fix_site: FixSite[Fact], site: Site) -> Site | None:
    """The `x` of `tf.shape(x)`, unless some caller passes a Python value, which has no `shape`."""
    calls = [call for call in api.seen(fix_site, site, Call) if call.callee == "tf.shape"]
    operands = [operand for call in calls if (operand := call.arguments.operand(0, "input"))]
    if not operands or any(isinstance(each.value, Sequence) or python_type(each.value) for each in operands):
        return None
    return operands[0].site


@fixes("len-of-tensor", "none-dimension", unfaulted("Operation"), exact_for="a number that is repeated")
def _repeated_number(fix_site: FixSite[Fact]) -> SiteFix | None:
    """`tf.stack([0.5] * len(x))` becomes `tf.fill([len(x)], 0.5)`, and likewise with `x.shape[0]`.

    So do `tf.constant` and `tf.convert_to_tensor` of such a list.
    """
    operation = fix_site.fact
    if not (isinstance(operation, Operation) and operation.operator is ast.Mult and operation.right):
        return None
    repeated, count = sorted(operation.operands, key=lambda operand: not isinstance(operand.value, Sequence))
    if not (isinstance(repeated.value, Sequence) and repeated.site and count.site):
        return None
    if not _is_size(fix_site, count):
        return None
    items, call = syntax.elements(repeated.site.node) or [], api.call_taking(fix_site, fix_site.site)
    is_one_number = len(items) == 1 and python_type(element_of(repeated.value) or UNKNOWN) in ("int", "float")
    if not (
        is_one_number and call and call.callee in _CONVERSIONS and api.is_first_argument(call, fix_site.site)
    ):
        raise NoFix(f"a {repeated.value.kind} cannot get its length at run time")
    dtype = call.arguments.operand(1, "dtype") if call.callee != "tf.stack" else None
    if len(list(call.arguments)) != 1 + bool(dtype and dtype.site):
        raise NoFix(f"`tf.fill` has no counterpart of the other arguments of {call.quoted}", call.site)
    number: Part = repeated.site.at(items[0])
    if dtype and dtype.site:
        number = code("{tf}.constant({0}, {1})", number, dtype.site)
    new = code("{tf}.fill([{0}], {1})", count.site, number)
    return SiteFix((Rewrite(call.site, new),), "use `tf.fill`", covers=frozenset({call.site}))


def _is_size(fix_site: FixSite[Fact], count: Operand) -> bool:
    """A size is never negative, and eagerly it is an `int`, which repeats a list where an array scales it."""
    if isinstance(count.value, NoneDimValue) or (isinstance(count.value, Tensor) and count.value.from_len):
        return True
    calls = api.seen(fix_site, count.site, Call) if count.site else []
    return any(call.callee == "builtins.len" for call in calls)


@fixes("len-of-tensor", exact_for="a length that meets a tensor")
def _length_in_arithmetic(fix_site: FixSite[Fact]) -> SiteFix | None:
    """The int32 tensor that AutoGraph makes of `len(x)` is cast to the dtype that it is combined with."""
    operation = fix_site.fact
    if not isinstance(operation, Operation) or operation.right is None:
        return None
    length, other = sorted(
        operation.operands,
        key=lambda operand: not (isinstance(operand.value, Tensor) and operand.value.from_len),
    )
    if isinstance(other.value, Sequence):
        return None
    beside, node = fix_site.values_of(other), fix_site.site.node
    found = {dtype_of(value) for value in beside.values} if beside else set()
    if (
        length.site is None
        or (isinstance(node, ast.AugAssign) and length.site.node is node.target)
        or len(found) != 1
    ):
        return None
    new = code("{tf}.cast({0}, {1})", length.site, dtype_code(str(found.pop())))
    caveats = [f"{fix_site.site.quoted} is computed in float32"] if python_type(other.value) else []
    return replacing(length.site, new, "cast the length", *caveats)


@fixes(unfaulted("builtins.len"), exact_for="any list or shape")
def _length_of_container(fix_site: FixSite[Call]) -> SiteFix | None:
    """`len` of a list or a shape stays as it is when its items become tensors."""
    is_container = all(isinstance(call.arguments.first, Sequence | Shape) for call in fix_site.facts)
    return SiteFix() if is_container else None


def _subscripted(base: Part, read: Read) -> Code:
    return code("{0}[{1}]", base, read.whole.at(read.subscript)) if read.subscript else code("{0}", base)


def dynamic_read(fix_site: FixSite[Fact], site: Site) -> SiteFix | None:
    """The fix of a static shape that is read at a site, whichever use of it is at fault."""
    read, owners = read_at(site), [fact.owner for fact in api.seen(fix_site, site, ShapeRead)]
    if read is None or not owners:
        return None
    if is_tested_for_none(read):
        raise NoFix("the code tests this size for `None`, and would take another branch", site)
    if any(owner.kind == "sparse" or (owner.kind == "keras" and owner.keras != 2) for owner in owners):
        return None
    call = api.call_taking(fix_site, read.whole)
    callee = call.callee if call else ""
    is_op_argument = callee.startswith("tf.") and callee in tf_argument_needs.SIZES
    is_op_argument |= callee.startswith(_DRAWS) and not _keras_ops(fix_site.fact)
    if read.kind == "shape" and not _keras_ops(fix_site.fact):
        is_op_argument |= _is_only_converted(fix_site, read)
    is_tensor = read.is_one_size or is_op_argument or _has_tensor_bound(fix_site, read)
    new = as_tensor(fix_site.fact, read) if is_tensor else as_sizes(fix_site.fact, read, owners)
    return SiteFix((Rewrite(read.whole, new),), _MESSAGE, covers=read.covers) if new else None


def as_tensor(fact: Fact, read: Read) -> Code:
    return _subscripted(_shape_call(fact, read.owner), read)


def _is_only_converted(fix_site: FixSite[Fact], read: Read) -> bool:
    """An op takes a `TensorShape` as integers, but an empty list as floats."""
    places, takers = surroundings.destinations(read.whole), []
    for place in places:
        is_item = isinstance(surroundings.parent_of(place), ast.List | ast.Tuple)
        call = api.call_taking(fix_site, surroundings.user_of(place) if is_item else place)
        if call and call.callee in (("tf.concat",) if is_item else _CONVERTING_SHAPES):
            takers.append(call)
    if takers and len(takers) < len(places) and read.subscript:
        raise NoFix(f"this part of the shape may be empty, and {takers[0].quoted} needs integers", read.whole)
    return bool(takers) and len(takers) == len(places)


def _has_tensor_bound(fix_site: FixSite[Fact], read: Read) -> bool:
    operands = (operand for fact in api.seen(fix_site, read.whole, Subscript) for operand in fact.bounds)
    return any(isinstance(operand.value, Tensor) for operand in operands)


def as_sizes(fact: Fact, read: Read, owners: list[Tensor]) -> Code | None:
    """Several dimensions as a Python sequence, in which the static ones stay static."""
    parent = surroundings.parent_of(read.whole)
    is_unpacked = isinstance(parent, ast.Assign) and isinstance(parent.targets[0], ast.Tuple | ast.List)
    kind = "list" if read.is_one_size else _sequence_kind(read)
    if kind is None or any(isinstance(owner.shape, Unranked) for owner in owners):
        return None
    if _keras_ops(fact):
        sizes = as_tensor(fact, read)
        return code("list({0})", sizes) if kind == "list" and not is_unpacked else sizes
    axes = _dynamic_axes(read, owners)
    if is_unpacked and axes and all(axes.values()):
        return code("{tf}.unstack({0})", _subscripted(code("{tf}.shape({0})", read.owner), read))
    if is_unpacked and axes and len(axes) <= 3 and syntax.dotted(read.owner.node):
        parts: list[Part] = [
            code("{tf}.shape({0})[{1}]" if is_dynamic else "{0}.shape[{1}]", read.owner, str(axis))
            for axis, is_dynamic in axes.items()
        ]
        return joined(parts)
    sizes = _subscripted(code("{_shape_list}({0})", read.owner), read)
    return code("tuple({0})", sizes) if kind == "tuple" and not is_unpacked else sizes


def _sequence_kind(read: Read) -> SequenceKind | None:
    """A `TensorShape` has methods, and can be added to both lists and tuples. Its replacement cannot."""
    if read.kind != "shape":
        return read.kind
    kinds = set()
    for place in surroundings.destinations(read.whole):
        while isinstance(parent := surroundings.parent_of(place), ast.Subscript) and isinstance(
            parent.slice, ast.Slice
        ):
            place = place.at(parent)
        if isinstance(parent, ast.Attribute | ast.Compare):
            return None
        if isinstance(parent, ast.BinOp):
            kinds.add(type(parent.right if parent.left is place.node else parent.left))
    return "tuple" if kinds == {ast.Tuple} else "list" if kinds <= {ast.List} else None


def _dynamic_axes(read: Read, owners: list[Tensor]) -> dict[int, bool] | None:
    """For each axis that is read, whether it is dynamic in some context. None if any is not known."""
    shapes = [owner.shape for owner in owners if isinstance(owner.shape, tuple) and None not in owner.shape]
    if len(shapes) < len(owners) or len({len(shape) for shape in shapes}) != 1 or read.is_one_size:
        return None
    index = read.subscript
    ends = [index.lower, index.upper, index.step] if isinstance(index, ast.Slice) else [None]
    try:
        bounds = [ast.literal_eval(end) if end else None for end in ends]
        axes = range(len(shapes[0]))[slice(*bounds)]
    except (ValueError, TypeError):
        return None
    return {axis: any(isinstance(shape[axis], DynamicDim) for shape in shapes) for axis in axes}


@fixes(
    unfaulted("ShapeRead"),
    unfaulted("tensor.get_shape"),
    unfaulted("keras.backend.int_shape"),
    exact_for="any shape",
)
def _static_shape(fix_site: FixSite[Fact]) -> SiteFix | None:
    """`x.shape` becomes `tf.shape(x)` where a dimension that is read is `None`. Static ones stay static.

    A file that imports Keras 3 and not TensorFlow gets `keras.ops.shape`.
    """
    return (
        dynamic_read(fix_site, fix_site.site)
        if fix_site.fact.uses or any(f.uses for f in fix_site.facts)
        else None
    )


@fixes("none-dimension", exact_for="sizes that fit their dtype")
def _use_of_dimension(fix_site: FixSite[Fact]) -> SiteFix | None:
    """What uses a dimension that becomes a tensor gets the casts that it needs.

    A comparison needs AutoGraph, and `range` needs a `for` loop that can run in the graph.
    """
    fact = fix_site.fact
    if isinstance(fact, Operation) and fact.operator in (ast.Eq, ast.NotEq):
        return SiteFix() if all(other.context.converted for other in fix_site.facts) else None
    if isinstance(fact, Subscript) and isinstance(fact.container.value, Array) and not fact.stored:
        # An eager array takes a tensor for a bound. In a graph, that is a fault with a fix of its own.
        return SiteFix()
    if not isinstance(fact, Call):
        found = {dispatch.adapt(other) for other in fix_site.facts}
        return found.pop() if len(found) == 1 else None
    if fact.callee == "builtins.range":
        loop = surroundings.parent_of(fix_site.site)
        if not (isinstance(loop, ast.For) and all(other.context.converted for other in fix_site.facts)):
            return None
        return SiteFix() if runs_as_tensor_loop(fix_site, fix_site.site.at(loop), loop.target) else None
    is_count = fact.callee == "tf.split" and isinstance(
        fact.arguments.get(1, "num_or_size_splits"), NoneDimValue
    )
    if fact.callee == "tf.unstack" or is_count:
        return None
    if (
        fact.callee in ("np.prod", "math.prod")
        and (given := fix_site.bind("a"))
        and shape_of(fact.result) == ()
    ):
        product, dtype = code("{tf}.reduce_prod({0})", given["a"].site), dtype_of(fact.result)
        new = product if dtype in ("int32", None) else code("{tf}.cast({0}, {1})", product, dtype_code(dtype))
        return replacing(fix_site.site, new, _MESSAGE)
    return dispatch.adapt(fact) if fact.direct else SiteFix()
