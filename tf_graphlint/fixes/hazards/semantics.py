"""Where Python raises, tells text from bytes or keeps any type in a variable, and a graph does not."""

from __future__ import annotations

import ast
import re
from collections.abc import Container, Iterator

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import (
    Attribute,
    Call,
    Condition,
    Entered,
    Fact,
    Iteration,
    Operation,
    Subscript,
)
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values import promotion
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.context import MUTED
from tf_graphlint.analysis.values.immutable import Const, NoneDimValue, Tensor, Value
from tf_graphlint.analysis.values.objects import Mapping, Sequence
from tf_graphlint.analysis.values.queries import (
    definite,
    dtype_of,
    leaves,
    pending_of,
    python_type,
    replaced_kind,
    shape_of,
)
from tf_graphlint.fixes import devices
from tf_graphlint.fixes.fact_index import FactIndex
from tf_graphlint.fixes.pending_values import is_real
from tf_graphlint.fixes.queries import callee_of
from tf_graphlint.fixes.scopes import surroundings
from tf_graphlint.fixes.scopes.node_parts import literal_of, value_of
from tf_graphlint.knowledge import dtypes

HANDLED = "what fails now does so when the graph runs, where the `except` around it does not catch it"
_TAKES_ANY_TENSOR = re.compile(r"\.(print|equal|not_equal|where|logical_\w+|write_file|Assert)$")
_IS_OP = re.compile(r"^tf\.|\.(assign\w*|update_state|apply_gradients)$")


def caveats(fact: Fact, fact_index: FactIndex) -> Iterator[str]:
    if fact.context.caught - {MUTED}:
        yield HANDLED
    yield from as_options(fact, ("str", "bytes", "bool"))
    if isinstance(fact, Subscript):
        yield from _of_indices(fact)
    if isinstance(fact, Subscript | Operation) or callee_of(fact) in ("dict.get", "list.index"):
        yield from _of_contents(fact)
    if isinstance(fact, Iteration | Condition) and pending_of(fact.subject.value):
        yield from _of_loop(fact.site)
        yield from _of_effects(fact.site, fact_index)
    if isinstance(fact, Call | Operation) and replaced_kind(fact.result) == "array":
        yield from _of_negation(fact.site, fact.result)
    if isinstance(fact, Attribute) and fact.name == "shape" and replaced_kind(fact.receiver.value):
        yield from _of_shape(fact)


def as_options(fact: Fact, kinds: Container[str]) -> Iterator[str]:
    """An op converts its data, but may read an option such as `method` in Python."""
    if not isinstance(fact, Call) or not fact.callee.startswith(("tf.", "keras.")):
        return
    for operand in list(fact.arguments)[1:] if not _TAKES_ANY_TENSOR.search(fact.callee) else ():
        if any(replaced_kind(leaf) in kinds for leaf in leaves(operand.value)):
            yield f"{fact.quoted} is taken to accept a tensor for {operand.quoted}"


def _of_indices(subscript: Subscript) -> Iterator[str]:
    container = definite(subscript.container.value)
    if isinstance(container, Mapping):
        return
    for index in (index for index in subscript.indices if index not in subscript.bounds):
        value, element = definite(index.value), promotion.element_of(index)
        if element.dtype == "bool" or isinstance(value, NoneDimValue):
            continue
        is_one = shape_of(value) == () and element.dtype in ("int32", "int64") and not subscript.stored
        if replaced_kind(container) == "str" and is_one:
            yield f"past the end of the text, {subscript.site.quoted} is empty, and no error"
        elif element.form != "tensor":
            continue
        # A slice checks its index on the host, and a gather does not.
        elif devices.may_be_compiled([subscript]) or (
            not is_one and dtype_of(container) != "string" and devices.may_be_on_gpu([subscript])
        ):
            yield f"on a GPU or under XLA, an index out of range in {subscript.site.quoted} is no error"


def _contents(operand: Operand) -> list[Value]:
    value = definite(operand.value)
    return [Const(key) for key in value.entries] if isinstance(value, Mapping) else leaves(value)


def _of_contents(fact: Fact) -> Iterator[str]:
    """What the keys and items of Python's containers lose as tensors."""
    if any(map(is_real, fact.operands)) and isinstance(fact, Operation):
        return
    operands = fact.operands[:2]
    found = [definite(value) for operand in operands for value in _contents(operand)]
    kinds = {replaced_kind(value) or python_type(value) for value in found}
    # An array holds the strings of a tensor as bytes.
    if "str" in kinds and not kinds.isdisjoint({"bytes", "array"}) and not _is_position(fact):
        yield f"{fact.site.quoted} no longer tells `bytes` from `str`"
    table = definite(operands[0].value)
    if isinstance(fact, Operation) or not isinstance(table, Mapping | Sequence):
        return
    items = table.entries.values() if isinstance(table, Mapping) else [table]
    numbers = [leaf.value for item in items for leaf in leaves(item) if isinstance(leaf, Const)]
    if float in map(type, numbers) and any(isinstance(n, int | float) and abs(n) > 1 << 24 for n in numbers):
        yield f"the numbers of {operands[0].quoted} become float32, which keeps only 7 digits"


def _is_position(fact: Fact) -> bool:
    return isinstance(fact, Subscript) and not isinstance(definite(fact.container.value), Mapping)


def _of_loop(subject: Site) -> Iterator[str]:
    loop = surroundings.parent_of(subject)
    if not isinstance(loop, ast.For | ast.While):
        return
    for name in sorted(syntax.names_assigned(loop)):
        stores = [surroundings.parent_of(store) for store in surroundings.mentions(subject, name, ast.Store)]
        earlier = [s for s in stores if isinstance(s, ast.stmt | ast.expr) and s.lineno < loop.lineno]
        if any(_is_constant(value_of(store)) for store in earlier):
            is_counter = all(type(literal_of(value_of(store))) in (int, bool) for store in stores)
            if not is_counter:
                yield f"`{name}` enters a tensor loop as a Python value, and must keep its dtype and shape"


def _is_constant(node: ast.expr | None) -> bool:
    """A literal, with or without a sign."""
    return isinstance(node.operand if isinstance(node, ast.UnaryOp) else node, ast.Constant)


def _of_effects(subject: Site, fact_index: FactIndex) -> Iterator[str]:
    """Tracing runs each branch and the body of a loop just once, whatever the tensor holds."""
    statement = surroundings.statement_of(subject).node
    if not isinstance(statement, ast.If | ast.For | ast.While):
        return
    blocks = [subject.at(part) for part in (*statement.body, *statement.orelse)]
    for block in blocks:
        for node in ast.walk(block.node):
            if _has_effect(node):
                yield f"what Python does under {subject.quoted} now happens once, while tracing"
                return
            facts = fact_index.facts.get(block.at(node), ()) if isinstance(node, ast.Call) else ()
            called = {fact.function.site for fact in facts if isinstance(fact, Entered)}
            blocks += called.difference(blocks)


def _has_effect(node: ast.AST) -> bool:
    if isinstance(node, ast.Attribute | ast.Subscript):
        return not isinstance(node.ctx, ast.Load)
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return not _IS_OP.search(ast.unparse(node.value.func))
    return isinstance(node, ast.Global | ast.Nonlocal)


def _of_negation(site: Site, result: Value) -> Iterator[str]:
    if dtype_of(result) in dtypes.UNSIGNED:
        for place in surroundings.destinations(site):
            parent = surroundings.parent_of(place)
            if isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.USub):
                yield f"TensorFlow cannot negate {place.quoted}, which is unsigned"


def _of_shape(read: Attribute) -> Iterator[str]:
    """Flags uses of a shape that would silently accept `None`. Other uses are reported and fixed later."""
    owner = definite(read.receiver.value)
    shape = owner.shape if isinstance(owner, Tensor) else None
    if isinstance(shape, tuple) and all(isinstance(dim, int) for dim in shape):
        return
    for place in surroundings.destinations(read.site):
        while isinstance(parent := surroundings.parent_of(place), ast.Subscript) and isinstance(
            parent.slice, ast.Slice
        ):
            place = place.at(parent)
        sizes = surroundings.destinations(place.at(parent)) if isinstance(parent, ast.Subscript) else []
        is_tested = any(
            isinstance(surroundings.parent_of(size), ast.BoolOp | ast.If | ast.IfExp) for size in sizes
        )
        if is_tested or isinstance(parent, ast.Compare | ast.Return | ast.FormattedValue | ast.Tuple):
            yield f"{read.site.quoted} holds `None` for each size that is not known while tracing"
