"""What iterating over a value gives."""

from __future__ import annotations

from tf_graphlint.analysis.core.frame import Frame
from tf_graphlint.analysis.core.make_tensors import as_eager, row_of
from tf_graphlint.analysis.facts import Construct, Iteration
from tf_graphlint.analysis.python import frozen_state
from tf_graphlint.analysis.python.nests import expects_several, gives_keys, settled
from tf_graphlint.analysis.shapes.algebra import assumed_batch
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import (
    TEXT,
    UNKNOWN,
    Array,
    Const,
    Origin,
    PartialShape,
    Shape,
    StaticOrDynamicShape,
    Tensor,
    Unranked,
)
from tf_graphlint.analysis.values.objects import Dataset, Mapping, Sequence
from tf_graphlint.analysis.values.partial_shapes import batch_of
from tf_graphlint.analysis.values.queries import (
    definite,
    python_type,
    sizes_in,
    symbolic,
)
from tf_graphlint.knowledge.premises import Basis


def iterate(frame: Frame, iterable: Operand, construct: Construct) -> Sequence:
    iterable = settled(frame, iterable)
    value, context = definite(iterable.value), frame.context
    if isinstance(value, Tensor) and not value.single and gives_keys(frame, iterable):
        return Sequence("iterator", None, TEXT)
    if isinstance(value, Sequence):
        if context.trace:
            frozen_state.read_contents(frame, [iterable])
        return value
    needs_graph = isinstance(value, Dataset) and context.traced
    lost_rank = isinstance(value, Shape) and isinstance(value.dims, Unranked)
    if iterable.site and (needs_graph or lost_rank or symbolic(value, context)):
        at = frame.at(iterable.site)
        if isinstance(value, Tensor) and expects_several(frame, iterable, construct):
            at = at._replace(context=context.assuming(Basis.STRUCTURE, iterable.site))
        frame.record(Iteration(at, iterable, construct))
    match value:
        case Tensor() as tensor:
            length = tensor.shape[0] if isinstance(tensor.shape, tuple) and tensor.shape else None
            element = row_of(tensor).but(symbolic=tensor.symbolic or (context.traced and tensor.single))
            element.static_value &= construct != "for"
            is_graph_loop = construct == "for" and context.converted and tensor.kind == "dense"
            if is_graph_loop and context.may_be_compiled and iterable.site and not tensor.pending:
                element.not_constant = Origin("the variable of a loop", iterable.site)
            if construct == "unpacking" and not tensor.single and assumed_batch(tensor.shape):
                # A tensor cannot be unpacked while tracing, so these are the members of a batch.
                is_partial = isinstance(tensor.shape, PartialShape)
                element.shape = tensor.shape if is_partial else batch_of(assumed_batch(tensor.shape))
            return Sequence("iterator", None, element, length=length if isinstance(length, int) else None)
        case Dataset(element):
            return Sequence("dataset", None, element if context.traced else as_eager(element))
        case Array(dtype, shape):
            return Sequence("iterator", None, Array(dtype, shape[1:] if isinstance(shape, tuple) else None))
        case Shape() as shape_:
            return sizes_in(shape_, "tuple")
        case Mapping(entries, None):
            return Sequence("iterator", [Const(key) for key in entries])
        case StaticOrDynamicShape():
            return Sequence("iterator", None, UNKNOWN)
    return Sequence("iterator", None, TEXT if python_type(value) == "str" else UNKNOWN)
