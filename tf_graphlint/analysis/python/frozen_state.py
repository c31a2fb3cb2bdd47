"""The Python state that a trace reads, and what other code does to it afterwards."""

from __future__ import annotations

import ast
import re
from collections.abc import Hashable, Iterable

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.frame import Frame
from tf_graphlint.analysis.core.unit_parts import Change
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.clock import tick
from tf_graphlint.analysis.values.immutable import Array, Const, Host, Tensor, Value
from tf_graphlint.analysis.values.objects import (
    BakedRead,
    Holder,
    Instance,
    Mapping,
    Namespace,
    Sequence,
    Slot,
)
from tf_graphlint.knowledge.random_and_clocks import MAY_DRAW
from tf_graphlint.source import trees

CONTENTS = ...
"""The key of the slot that stands for all that a list holds."""
KINDS = frozenset({Const, Host, Array, Tensor, Instance, Sequence})
"""The classes of value that a graph may hold on to."""

_MEASURES = re.compile(r"(?:^len|_like|\.shape|\.size|\.rank)$")
_LABELS = re.compile(r"^print$|name_scope$|\.(?:debug|info|warn|warning|error)$")
_RETRACES = re.compile(r"\b(?:make_)?(?:train|test|predict)_function\b|\.compile\(")


def _is_state(value: Value) -> bool:
    if type(value) is Tensor:
        return not (value.symbolic or value.maybe_traced) and value.kind in ("dense", "variable")
    if type(value) is Instance:
        return value.role in ("layer", "model", "optimizer", "tensor_array")
    return value.kind == "list" if type(value) is Sequence else type(value) in KINDS


def read(frame: Frame, holder: Holder, key: Hashable, value: Value, site: Site) -> None:
    trace, slot = frame.context.trace, (holder, key)
    if not (trace and _is_state(value) and frame.unit.timeline.predates(holder.created_at, trace.created_at)):
        return
    if slot not in trace.writes:
        trace.reads.setdefault(slot, site)
        if trace is frame.unit.calls.recording.context.trace:
            frame.unit.calls.recording.reads.setdefault(slot, site)


def read_contents(frame: Frame, operands: Iterable[Operand]) -> None:
    for value, site in operands:
        if type(value) is Sequence and site:
            read(frame, value, CONTENTS, value, site)


def note_change(frame: Frame, holder: Holder, key: Hashable, value: Value, site: Site) -> None:
    """A slot that had a value gets this one."""
    unit, slot = frame.unit, (holder, key)
    # Traced code runs only once, so what it stores goes on changing only as far as it is a constant.
    if not _is_state(value) or (frame.context.trace and type(value) is not Const):
        return
    when = tick(), unit.timeline.branch_start
    unit.baked.changes[slot] = Change(site, frame.statement, value, *when, tuple(unit.calls.stack))
    if slot in unit.baked.watched:
        unit.baked.last_baking_call = tick()
        unit.calls.forbid_memo()


def held_in(slot: Slot) -> Value | None:
    holder, key = slot
    if isinstance(holder, Namespace):
        return holder.names.get(str(key))
    if isinstance(holder, Mapping):
        return holder.entries.get(key)
    return holder.items[key] if isinstance(key, int) and holder.items and key < len(holder.items) else None


def as_baked(frame: Frame, slot: Slot, read_at: Site) -> BakedRead:
    """What a slot holds as a graph is traced, as far as that is known."""
    held, change = held_in(slot), frame.unit.baked.changes.get(slot)
    # In a loop the slot keeps its earlier possibilities, though an assignment in this pass replaced them.
    if change and change.branch_start <= frame.unit.timeline.branch_start:
        held = change.value
    return BakedRead(read_at, held, change.site if change else None)


def differs(slot: Slot, baked: Value | None, change: Change) -> bool | None:
    """Whether a change leaves another value than the graph has. None if it may be an equal one."""
    value, statement = change.value, change.statement
    if isinstance(value, (Const, Instance)):
        return value != baked
    source = syntax.value_of(statement)
    if isinstance(value, Tensor) and source and may_give_same_variable(source, value, change.site):
        return False
    if isinstance(value, Host) or slot[1] is CONTENTS or isinstance(change.site.node, ast.Subscript):
        return True
    name = syntax.dotted(change.site.node)
    builds_on_it = source and any(syntax.dotted(part) == name for part in trees.walk(source))
    is_drawn = source and MAY_DRAW.search(change.site.at(source).text)
    return True if builds_on_it or is_drawn or isinstance(statement, (ast.AugAssign, ast.For)) else None


def may_give_same_variable(source: ast.expr, value: Value, site: Site) -> bool:
    match source:
        case ast.Call(func=ast.Attribute(attr=method)) if method.startswith(("assign", "scatter")):
            return True
    is_variable = isinstance(value, Tensor) and value.kind == "variable"
    made_at = value.origin and value.origin.site if isinstance(value, Tensor) else None
    return is_variable and not (made_at and site.at(source).holds(made_at))


def _enclosing(site: Site) -> list[ast.AST]:
    """The nodes around a site, from the innermost."""
    parents = {child: node for node in trees.walk(site.source.tree) for child in trees.children(node)}
    found: list[ast.AST] = [site.node]
    while found[-1] in parents:
        found.append(parents[found[-1]])
    return found[1:]


def only_measures(node: ast.AST) -> bool:
    """Whether it takes just the shape or the dtype of its operand."""
    if isinstance(node, ast.Attribute):
        return node.attr in ("shape", "size", "ndim", "dtype")
    return isinstance(node, ast.Call) and _MEASURES.search(syntax.dotted(node.func) or "") is not None


def reaches_results(read_at: Site, value: Value) -> bool:
    """A name or a message changes nothing that the graph computes, and new items change no shape."""
    around = _enclosing(read_at)
    if isinstance(value, (Array, Tensor)) and around and only_measures(around[0]):
        return False
    for node in around:
        if isinstance(node, ast.stmt):
            return not isinstance(node, (ast.Assert, ast.Raise))
        if isinstance(node, ast.Lambda):
            break
        is_call_for_label = isinstance(node, ast.Call) and _LABELS.search(syntax.dotted(node.func) or "")
        if is_call_for_label or (isinstance(node, ast.keyword) and node.arg == "name"):
            return False
    return True


def is_for_first_time(change: Change) -> bool:
    """Whether a condition around it, or around a call on the way, lets only the first pass through."""
    return any(map(_is_guarded_as_first, (change.site, *(each.called_at for each in change.within))))


def _is_guarded_as_first(site: Site) -> bool:
    for node in _enclosing(site):
        if isinstance(node, ast.FunctionDef):
            break
        if isinstance(node, ast.If) and any(_asks_if_first(part, node) for part in trees.walk(node.test)):
            return True
    return False


def _asks_if_first(test: ast.AST, statement: ast.If) -> bool:
    match test:
        case ast.Compare(ast.Name() | ast.Attribute() | ast.Call(), [ast.Eq()], [ast.Constant(0 | 1)]):
            return True
        case ast.Compare(ops=[ast.Is()]) | ast.Call(func=ast.Name("hasattr")):
            return True
        case ast.UnaryOp(ast.Not(), flag):
            test = flag
        case _ if test is not statement.test:
            return False
    # A flag or an empty list that the block sets, by itself or through the method of a base class.
    name = syntax.dotted(test)
    setters = (name, "super") if name and name.startswith("self.") else (name,)
    return name is not None and any(
        syntax.dotted(node) in setters for part in statement.body for node in trees.walk(part)
    )


def comes_with_new_trace(change: Change, *, takes_arguments: bool) -> bool:
    """A size follows the shape of an argument, and Keras can be told to drop its graph."""
    source = syntax.value_of(change.statement)
    is_size = source is not None and any(map(only_measures, trees.walk(source)))
    if takes_arguments and isinstance(change.value, (Const, Host)) and is_size:
        return True
    if change.statement is None:
        return False
    block = next(iter(_enclosing(change.site.at(change.statement))), None)
    is_local = isinstance(block, (ast.If, ast.FunctionDef))
    return is_local and block is not None and _RETRACES.search(ast.unparse(block)) is not None
