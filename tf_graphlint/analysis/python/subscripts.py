"""Indexing and slicing, to read and to assign."""

from __future__ import annotations

import ast
from dataclasses import replace
from functools import partial

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core import parameter_guesses
from tf_graphlint.analysis.core.dispatch import EXPRESSIONS
from tf_graphlint.analysis.core.frame import Frame
from tf_graphlint.analysis.core.make_tensors import computed, is_notable, member_kind, pending_tensor
from tf_graphlint.analysis.facts import AbsentInput, Occurrence, Subscript, TensorOperator
from tf_graphlint.analysis.python import frozen_state, guarded_ops, mutation, scopes
from tf_graphlint.analysis.shapes.algebra import assumed_batch, holding_size, indexed, is_runtime
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values import promotion
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.context import Loop
from tf_graphlint.analysis.values.immutable import (
    FLOAT,
    NONE,
    UNKNOWN,
    Array,
    Const,
    Dims,
    DynamicDim,
    External,
    Host,
    NoneDimValue,
    PartialShape,
    Shape,
    Slice,
    StaticOrDynamicShape,
    Tensor,
    Union,
    Unranked,
    Value,
)
from tf_graphlint.analysis.values.lattice import element_of, join
from tf_graphlint.analysis.values.objects import Instance, Mapping, Sequence
from tf_graphlint.analysis.values.partial_shapes import (
    WrongRank,
    at_any_rank,
    dim_at,
    dynamic_dims,
    partial_shape,
)
from tf_graphlint.analysis.values.pending import Pending
from tf_graphlint.analysis.values.queries import (
    any_size,
    definite,
    dim_value,
    dtype_of,
    has_static_value,
    integer,
    is_from_call,
    pending_of,
    python_type,
    shape_of,
    sizes_in,
    symbolic,
    tuple_of,
    varies_in,
)

_WHOLE_AXIS = Slice(NONE, NONE, NONE)


def _index(frame: Frame, node: ast.Subscript) -> tuple[list[Value], list[Operand], list[Operand]]:
    """One value for each axis; all the expressions in them; and those that bound a slice."""
    axes: list[Value] = []
    indices: list[Operand] = []
    bounds: list[Operand] = []
    for part in node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]:
        if isinstance(part, ast.Slice):
            ends = [
                frame.operand(end) if end else Operand(NONE) for end in (part.lower, part.upper, part.step)
            ]
            bounds += [end for end in ends if end.site]
            axes.append(Slice(*(end.value for end in ends)))
        else:
            indices.append(frame.operand(part))
            axes.append(definite(indices[-1].value))
    return axes, indices + bounds, bounds


def _worth_recording(frame: Frame, container: Value, indices: list[Operand]) -> bool:
    if isinstance(container, Tensor) and (container.pending or container.symbolic):
        return bool(container.pending) or any(not isinstance(index.value, (Const, Host)) for index in indices)
    if any(is_from_call(operand) for operand in (container, *(index.value for index in indices))):
        return True
    return any(is_notable(index.value, frame.context) for index in indices)


@EXPRESSIONS.on(ast.Subscript)
def _subscript(frame: Frame, node: ast.Subscript) -> Value:
    site, container = frame.site(node), frame.operand(node.value)
    value = definite(container.value)
    axes, indices, bounds = _index(frame, node)
    if _worth_recording(frame, value, indices):
        frame.record(Subscript(frame.at(site), container, indices, bounds))
    if frame.context.saves_layers and container.value == NONE:
        frame.record(AbsentInput(frame.at(site), container))
    if frame.tensor_branch:
        guarded_ops.note_subscript(frame, site, value, axes)
    if isinstance(value, Tensor):
        if value.kind == "dense" and not value.pending and list(map(python_type, axes)) == ["str"]:
            # That would fail eagerly too, so the value is a dictionary that was taken for one tensor.
            value = Tensor(value.symbolic, kind="assumed_nest", origin=value.origin)
            if isinstance(node.value, ast.Name) and node.value.id in frame.scope.names:
                frame.scope.names[node.value.id] = value
        if value.dtype is None and (value.single or len(axes) > 1):
            value = value.but(same_dtype_as=promotion.like_of(value, container))
        return _of_tensor(frame, site, value, axes)
    tensors = [index.value for index in indices if symbolic(index.value, frame.context)]
    if tensors and isinstance(value, (Sequence, Array, Shape, Mapping, StaticOrDynamicShape)):
        return _by_tensor(frame, site, value, axes, tensors)
    key = axes[0] if len(axes) == 1 else tuple_of(*axes)
    if tensors and isinstance(value, External) and value.name.startswith("pandas."):
        return frame.invocation(site).call(External(f"{value.name}.__getitem__"), Arguments(indices))
    if isinstance(value, Instance):
        getter = frame.attribute(value, "__getitem__", site)
        context = frame.context.without_autograph("Python calls `__getitem__`, and AutoGraph does not follow")
        return frame.invocation(site).call(getter, Arguments.of(key), context)
    if isinstance(value, Array):
        varies = _varying_length(axes)
        return Array(value.dtype, indexed(value.shape, axes, site), varies, value.made_at)
    if isinstance(value, StaticOrDynamicShape):
        tensor = value.tensor.but(shape=indexed(value.tensor.shape, axes, site))
        host = (
            Array(value.host.dtype, tensor.shape) if isinstance(value.host, Array) else item(value.host, key)
        )
        return StaticOrDynamicShape(host, tensor, value.subject)
    found = item(value, key)
    if frame.context.trace and isinstance(value, (Sequence, Mapping)):
        if isinstance(key, Const) and (isinstance(value, Mapping) or (integer(key) or 0) >= 0):
            frozen_state.read(frame, value, key.value, found, site)
        else:
            frozen_state.read_contents(frame, [container])
    return found


def _varying_length(axes: list[Value]) -> Loop | None:
    """The loop whose counter moves one end of a slice and not the other."""
    for axis in axes:
        if isinstance(axis, Slice):
            lower, upper = varies_in(axis.lower), varies_in(axis.upper)
            fixed = axis.upper if lower else axis.lower
            if (lower is None) != (upper is None) and isinstance(fixed, Const):
                return lower or upper
    return None


def _of_tensor(frame: Frame, site: Site, tensor: Tensor, axes: list[Value]) -> Value:
    if not tensor.single:
        # Only a tensor takes several indices at once.
        kind = "dense" if len(axes) > 1 and not (tensor.pending or tensor.keras) else member_kind(tensor)
        # Few index a batch by a number that is not written out, and many a dictionary by a setting.
        is_key = len(axes) == 1 and (
            python_type(axes[0]) == "str"
            or _is_setting(site, axes[0])
            or (integer(axes[0]) is not None and _is_list_of_inputs(frame, site, tensor))
        )
        is_tensor = len(axes) > 1 or axes[0] in (_WHOLE_AXIS, Const(...))
        ends = tensor.shape if isinstance(tensor.shape, PartialShape) else None
        return tensor.but(
            kind=kind, shape=ends if is_key else indexed(ends, axes, site) if is_tensor else None
        )
    shape = indexed(tensor.shape, axes, site)
    if pending := tensor.pending:
        if pending.kind == "list" and shape == () and tensor.dtype == "string":
            pending = Pending(pending.text_kind, pending.source_sites, pending.silenced)
        return tensor.but(
            shape=() if pending.kind in ("str", "bytes") else shape, shape_values=None, pending=pending
        )
    kind = "nest" if tensor.kind in ("ragged", "sparse") else "dense"
    result = computed(frame.at(site), [tensor, *axes], tensor.dtype, shape, kind)
    if frame.unit.platform.for_tflite:
        frame.record(TensorOperator(frame.at(site), "Subscript", (tensor,), tuple(axes)))
    result.varies = None if result.symbolic else _varying_length(axes)
    result.floating, result.same_dtype_as = tensor.floating, tensor.same_dtype_as
    result.static_value = (tensor.static_value or not tensor.symbolic) and not any(map(is_runtime, axes))
    if tensor.shape_values is not None and len(axes) == 1:
        key = _python_index(axes[0])
        if isinstance(key, slice):
            result.shape_values = at_any_rank(tensor.shape_values, lambda dims: dims[key])
        elif key is not None:
            result = holding_size(result, dim_at(tensor.shape_values, key))
    return result


def _is_list_of_inputs(frame: Frame, subscript: Site, nest: Tensor) -> bool:
    owner = syntax.owner_of(subscript.node)
    if not (frame.function and isinstance(owner, ast.Name) and assumed_batch(nest.shape)):
        return False
    return parameter_guesses.is_list_of_inputs(frame.function, owner.id)


def _is_setting(subscript: Site, key: Value) -> bool:
    return key is UNKNOWN and isinstance(getattr(subscript.node, "slice", None), ast.Attribute)


def _by_tensor(frame: Frame, site: Site, container: Value, axes: list[Value], tensors: list[Value]) -> Value:
    """A Python container indexed by a tensor. That is a fault, unless the index turns out to be constant."""
    may_work = all(map(has_static_value, tensors)) and frame.unit.platform.takes_static_value_as_int
    if may_work and not isinstance(container, Mapping):
        return Array(container.dtype) if isinstance(container, Array) else UNKNOWN
    at = frame.at(site)
    if isinstance(container, StaticOrDynamicShape):
        return pending_tensor(
            at, "array", tensors, container.tensor.dtype, indexed((None,), axes, site), silenced=True
        )
    if isinstance(container, Array):
        return pending_tensor(at, "array", tensors, container.dtype, indexed(container.shape, axes, site))
    if isinstance(axes[0], Slice):
        shape = (None,) if isinstance(container, Shape) else indexed(shape_of(container), axes, site)
        dtype = "int32" if isinstance(container, Shape) else dtype_of(container)
        return pending_tensor(at, "list", tensors, dtype, shape or (None,), silenced=True)
    if isinstance(container, Shape):
        return pending_tensor(at, "int", tensors, "int32")
    return picked(at, item(container, UNKNOWN), tensors)


def picked(at: Occurrence, member: Value, keys: list[Value], *, silenced: bool = False) -> Value:
    """What a Python container gives for a tensor, once that is fixed. `member` covers all its items."""
    if isinstance(member, Union) and {python_type(one) for one in member.members} == {"int", "float"}:
        member = FLOAT
    member = definite(member)
    if isinstance(member, Tensor):
        return member.but(symbolic=True, origin=member.origin)
    is_row = isinstance(member, Sequence) and dtype_of(member) and shape_of(member)
    kind = "array" if isinstance(member, Array) else "list" if is_row else python_type(member)
    return pending_tensor(at, kind or "object", keys, dtype_of(member), shape_of(member), silenced=silenced)


def _python_index(key: Value) -> int | slice | None:
    if not isinstance(key, Slice):
        return integer(key)
    ends = (key.lower, key.upper, key.step)
    if all(end == NONE or integer(end) is not None for end in ends) and integer(key.step) != 0:
        return slice(*(integer(end) for end in ends))
    return None


def _keeps_first(position: int | slice | None) -> bool:
    return isinstance(position, slice) and not (position.start or position.step) and position.stop != 0


def item(container: Value, key: Value) -> Value:
    """An item or a slice of a Python container."""
    position = _python_index(key)
    if isinstance(container, Mapping):
        if isinstance(key, Const):
            return container.entries.get(key.value) or container.rest or UNKNOWN
        return mutation.any_value(container)
    if isinstance(container, Shape):
        return _of_shape(container, key, position)
    if isinstance(container, Sequence) and container.of_shape:
        part = _of_shape(container.of_shape, key, position)
        return sizes_in(part, container.kind) if isinstance(part, Shape) else part
    if isinstance(container, Sequence):
        items = container.items
        if isinstance(key, Slice):
            if items is not None and isinstance(position, slice):
                return Sequence(container.kind, items[position])
            head = container.head if _keeps_first(position) else None
            return Sequence(container.kind, None, element_of(container), head=head)
        if position == 0 and container.head:
            return container.head
        if items is not None and isinstance(position, int):
            return items[position] if -len(items) <= position < len(items) else UNKNOWN
        return element_of(container) or UNKNOWN
    return Host("str") if python_type(container) == "str" else UNKNOWN


def _sliced(position: slice, dims: Dims, *, may_be_empty: bool) -> Dims:
    """Code that asks for `x.shape[:-2]` expects an `x` with such axes, where no caller shows one."""
    if not (dims[position] or may_be_empty):
        raise WrongRank
    return dims[position]


def _of_shape(shape: Shape, key: Value, position: int | slice | None) -> Value:
    dims = shape.dims
    if isinstance(key, Slice):
        if isinstance(dims, PartialShape) and isinstance(position, slice) and position.step is None:
            is_assumed = all(dim.is_assumed for dim in dynamic_dims(dims).values())
            part = at_any_rank(dims, partial(_sliced, position, may_be_empty=not is_assumed))
            pending = shape.pending if dynamic_dims(part) else None
            start = shape.first_axis + (position.start or 0)
            return replace(shape, dims=part, first_axis=start, pending=pending, eager=False)
        if isinstance(dims, tuple) and isinstance(position, slice) and position.step is None:
            start = position.indices(len(dims))[0]
            return replace(shape, dims=dims[position], first_axis=shape.first_axis + start)
        leading = position.stop if isinstance(position, slice) and position == slice(position.stop) else None
        if isinstance(dims, Unranked) and leading and leading > 0:
            return Shape((dims.dim,) * min(leading, 8), shape.read, 0, shape.pending)
        # However many leading axes it takes, the first is among them.
        is_prefix = key.lower == key.step == NONE and position is None
        if is_prefix and isinstance(first := dim_at(dims, 0), DynamicDim):
            return replace(shape, dims=partial_shape((first,)), eager=False)
        return replace(shape, dims=None, first_axis=0, pending=None)
    if isinstance(position, int) and isinstance(dims, PartialShape):
        # An axis that is counted from the end does not move with the start of a slice.
        return dim_value(
            shape, position if position >= 0 else position - shape.first_axis, dim_at(dims, position)
        )
    if isinstance(position, int) and isinstance(dims, Unranked):
        return dim_value(shape, position, dims.dim)
    if isinstance(position, int) and isinstance(dims, tuple) and -len(dims) <= position < len(dims):
        return dim_value(shape, position % len(dims), dims[position])
    return any_size(shape)


def store(frame: Frame, node: ast.Subscript, stored: Operand) -> None:
    site, container = frame.site(node), frame.operand(node.value)
    value = definite(container.value)
    axes, indices, bounds = _index(frame, node)
    was_made = isinstance(value, Array) and value.made_at is not None
    operands = [container, *indices, *([stored] if isinstance(value, Array) else [])]
    is_out_of_sight = pending_of(stored.value) and not isinstance(value, (Sequence, Mapping))
    if (
        was_made
        or is_out_of_sight
        or any(
            isinstance(operand.value, NoneDimValue) or symbolic(operand.value, frame.context)
            for operand in operands
        )
    ):
        frame.record(Subscript(frame.at(site), container, indices, bounds, stored))
    key = axes[0] if len(axes) == 1 else UNKNOWN
    if isinstance(value, Array) and not frame.context.traced:
        _note_array_update(frame, node, value)
    if isinstance(value, (Sequence, Mapping)) and _is_lost_to_loop(frame, node, container.value, key):
        mutation.note_collected(frame, value, stored.value, frame.at(site))
    if isinstance(value, Mapping):
        mutation.put(frame, value, key, stored.value)
    elif isinstance(value, Sequence):
        _store_in_list(frame, value, key, stored.value)
    elif isinstance(value, Tensor) and not value.single and isinstance(node.value, ast.Name):
        _store_in_nest(frame, node.value.id, value, key, stored.value)
    elif isinstance(value, Array) and isinstance(node.value, ast.Name):
        tensors = [operand.value for operand in operands if symbolic(operand.value, frame.context)]
        if tensors and node.value.id in frame.scope.names:
            updated = pending_tensor(
                frame.at(site), "array", tensors, value.dtype, value.shape, silenced=True
            )
            frame.scope.names[node.value.id] = updated
    elif isinstance(value, External) and value.name == "os.environ":
        setter = External("os.putenv")
        frame.invocation(site).call(setter, Arguments.of(key, stored.value))


def _is_lost_to_loop(frame: Frame, item: ast.Subscript, container: Value, key: Value) -> bool:
    """AutoGraph carries an item through a tensor loop only if a constant or an outer name picks it."""
    loop = frame.tensor_loop
    if loop is None or type(container) is Union or not isinstance(item.value, ast.Name):
        return False
    # A tensor for an index is a fault of its own, and under a Python condition the store may never happen.
    if isinstance(key, Tensor) or any(p.outcome is not None for p in frame.context.premises):
        return False
    if isinstance(item.slice, ast.Name):
        return item.slice.id in syntax.names_assigned(loop.site.node)
    return isinstance(item.slice, (ast.Call, ast.BinOp, ast.JoinedStr))


def _note_array_update(frame: Frame, node: ast.Subscript, array: Array) -> None:
    """A graph that has read the array holds a copy of it."""
    site = frame.site(node)
    match node.value:
        case ast.Name(id=name):
            frozen_state.note_change(frame, scopes.scope_with(frame.scope, name), name, array, site)
        case ast.Attribute(value=ast.Name() as owner, attr=name):
            if isinstance(namespace := frame.evaluate(owner), Instance):
                frozen_state.note_change(frame, namespace, name, array, site)


def _store_in_list(frame: Frame, sequence: Sequence, key: Value, value: Value) -> None:
    position, items = integer(key), sequence.items
    mutation.note_change(frame, sequence, frozen_state.CONTENTS, sequence)
    mutation.note_change(frame, sequence, position, value)
    if items is None or position is None or not -len(items) <= position < len(items):
        # As in `shape[-1] = 1`: a shape that starts with a batch has another axis at its end.
        head = sequence.head if position is not None and (position > 0 or position == -1) else None
        mutation.forget_order(frame.unit, sequence, UNKNOWN if isinstance(key, Slice) else value)
        sequence.head = head
        return
    if mutation.outlives_trace(frame, sequence) and isinstance(value, Tensor):
        value = UNKNOWN
    sequence.items = list(items)
    sequence.items[position] = (
        value if mutation.is_certain_change(frame.unit, sequence) else join(items[position], value)
    )


def _store_in_nest(frame: Frame, name: str, nest: Tensor, key: Value, value: Value) -> None:
    """Assigning by a string shows that the nest is a dictionary."""
    if name in frame.scope.names and isinstance(key, Const) and isinstance(key.value, str):
        frame.scope.names[name] = Mapping({key.value: value}, nest)
