"""Whether the uses that the analysis saw take a tensor. `callers` looks for the others."""

from __future__ import annotations

import ast
import re
from collections.abc import Container, Iterator

from tf_graphlint.analysis.facts import Attribute, Call, Fact, Iteration, Operation
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values import promotion
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import Tensor, Value
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.queries import (
    definite,
    dtype_of,
    leaves,
    pending_of,
    replaced_kind,
    shape_of,
)
from tf_graphlint.fixes.api import NoFix
from tf_graphlint.fixes.fact_index import FactIndex
from tf_graphlint.fixes.pending_values import is_real
from tf_graphlint.fixes.queries import tensor_kind
from tf_graphlint.fixes.safety import eager_arguments
from tf_graphlint.fixes.safety.change import Change
from tf_graphlint.fixes.scopes import surroundings
from tf_graphlint.knowledge import dtypes, tf_argument_needs, tf_ops

_PROMOTING = re.compile(r"stack|concatenate|(array|zeros|ones)$")


def doubts(change: Change) -> Iterator[str]:
    if not change.index.unit.log.escaped.isdisjoint(change.sites):
        yield "the result goes on to code that was not followed, which may expect a host value"
    for fact in change.traced:
        yield from as_options(fact, dtypes.IN_NUMPY)
        if isinstance(fact, Call):
            yield from _of_lists(fact)
        if isinstance(fact, Attribute) and fact.name == "shape" and replaced_kind(fact.receiver.value):
            yield from _of_shape(fact)
        if isinstance(fact, Operation) and any(_is_list_of_arrays(each.value) for each in fact.operands[:1]):
            yield from _of_repetition(fact)
    for site in change.sites:
        yield from _of_guessed_lists(site, change)
    _check_lengths(change)
    yield from _of_lost_evidence(change)
    yield from eager_arguments.doubts(change)


def _is_list_of_arrays(value: Value) -> bool:
    return isinstance(value, Sequence) and any(replaced_kind(leaf) == "array" for leaf in leaves(value))


def _of_repetition(operation: Operation) -> Iterator[str]:
    if operation.operator is ast.Mult and operation.right and pending_of(operation.right.value):
        yield f"{operation.site.quoted} multiplies the items, where an integer repeated the list"


def _of_guessed_lists(site: Site, change: Change) -> Iterator[str]:
    """A parameter that is iterated is taken for a list. If it is a tensor, a fault stays unreported."""
    clauses = (node for node in ast.walk(site.node) if isinstance(node, ast.comprehension))
    for fact in (fact for clause in clauses for fact in change.index.facts_at(site.at(clause.iter))):
        if isinstance(fact, Iteration) and tensor_kind(fact.subject.value) == "assumed_nest":
            yield f"{fact.subject.quoted} is taken to be a list of tensors"


def _of_lost_evidence(change: Change) -> Iterator[str]:
    """`x.numpy()` may be all that shows `x` to be a tensor, on which the finding on a loop over it rests."""
    receivers = (fact.receiver for fact in change.traced if isinstance(fact, Call) and fact.receiver)
    shown = {site.text for value, site in receivers if site and tensor_kind(value) == "assumed_nest"}
    for function in change.functions if shown else ():
        for site in change.index.search(function, _is_faulty_iteration):
            if site.text in shown and site not in change.members:
                yield f"going through {site.quoted} needs a fix of its own, and may no longer be reported"


def _is_faulty_iteration(site: Site, fact_index: FactIndex) -> bool:
    return any(isinstance(result.fact, Iteration) for result in fact_index.check_results.get(site, ()))


def _check_lengths(change: Change) -> None:
    """The trace now goes on to a quotient that fails for all dtypes but int32, and that has no finding."""
    for site in change.later(_divides_by_length):
        raise NoFix(f"{site.quoted} needs a cast of the length, to a dtype that is not known", site)


def _divides_by_length(site: Site, fact_index: FactIndex) -> bool:
    facts = fact_index.facts_at(site)
    for quotient in (fact for fact in facts if isinstance(fact, Operation) and fact.operator is ast.Div):
        tensors = [t for each in quotient.operands if is_real(each) and isinstance(t := each.value, Tensor)]
        if any(tensor.from_len for tensor in tensors) and any(tensor.dtype is None for tensor in tensors):
            return True
    return False


def as_options(fact: Fact, kinds: Container[str]) -> Iterator[str]:
    """An op converts its data, but may read an option such as `method` or `axis` in Python."""
    if not isinstance(fact, Call) or not fact.callee.startswith(("tf.", "keras.")) or fact.gives_pending:
        return
    op = tf_ops.op_named(fact.callee)
    if fact.method in tf_argument_needs.ONLY_TENSORS:
        return
    known = fact.arguments.positional[: 2 if op and op.shape == "broadcast" else 1]
    for table in (tf_argument_needs.SIZES, tf_argument_needs.TENSORS):
        known += [operand for _, operand in fact.arguments.among(table.get(fact.callee, {}))]
    for operand in list(fact.arguments)[1:]:
        is_known = any(operand is each for each in known)
        if not is_known and any(_python_kind(leaf) in kinds for leaf in leaves(operand.value)):
            yield f"{fact.quoted} is taken to accept a tensor for {operand.quoted}"


def _python_kind(value: Value) -> str | None:
    """An op reads a NumPy scalar as it reads a Python number."""
    is_scalar = replaced_kind(value) == "array" and shape_of(value) == ()
    return dtypes.python_type_of(dtype_of(value)) if is_scalar else replaced_kind(value)


def _of_shape(read: Attribute) -> Iterator[str]:
    """A use of a size that fails on `None` is reported and fixed later. The others would accept it."""
    owner = definite(read.receiver.value)
    shape = owner.shape if isinstance(owner, Tensor) else None
    if isinstance(shape, tuple) and all(isinstance(dim, int) for dim in shape):
        return
    for place in surroundings.destinations(read.site):
        while isinstance(parent := surroundings.parent_of(place), ast.Subscript) and isinstance(
            parent.slice, ast.Slice
        ):
            place = place.at(parent)
        sizes = surroundings.destinations(place.at(parent)) if isinstance(parent, ast.Subscript) else [place]
        takers = (surroundings.parent_of(size) for size in sizes)
        if not all(map(_refuses_none, takers)):
            yield f"{read.site.quoted} holds `None` for each size that is not known while tracing"


def _refuses_none(taker: ast.AST | None) -> bool:
    match taker:
        case ast.BinOp(ast.Constant(str())) | ast.Call(
            ast.Name("str" | "repr") | ast.Attribute(attr="format")
        ):
            return False
    return isinstance(taker, ast.BinOp | ast.Call | ast.Assign | ast.List)


def _of_lists(call: Call) -> Iterator[str]:
    """NumPy promotes the items of a list. So do the functions that join arrays or take a shape."""
    if not (call.callee.startswith("np.") and call.gives_pending) or _PROMOTING.search(call.callee):
        return
    for operand in call.arguments:
        tensors = [leaf for leaf in leaves(operand.value) if isinstance(leaf, Tensor)]
        elements = [promotion.element_of(Operand(tensor)) for tensor in tensors]
        if not all(each.shares_dtype(elements[0]) for each in elements[1:]):
            yield f"the items of {operand.quoted} are taken to have one dtype"
