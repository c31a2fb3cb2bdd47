"""Changes to objects. Where the change may not happen, the object keeps its earlier possibilities too."""

from __future__ import annotations

import ast
from collections.abc import Hashable

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.frame import Frame
from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.analysis.facts import Escape, Mutation, Occurrence
from tf_graphlint.analysis.python import frozen_state
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import UNKNOWN, Const, Tensor, Value
from tf_graphlint.analysis.values.lattice import element_of, join, join_all, join_optional
from tf_graphlint.analysis.values.objects import Mapping, Namespace, Scope, Sequence, Wrapper, function_in
from tf_graphlint.analysis.values.queries import leaves, map_leaves, members_of, pending_of, symbolic

_LONGEST_LIST = 32
# A join of many functions would follow none of them.
_LONGEST_PIPELINE = 1_000


def is_certain_change(unit: Unit, changed: Sequence | Mapping | Namespace) -> bool:
    if not isinstance(changed, Namespace):
        unit.calls.oldest_changed = min(unit.calls.oldest_changed, changed.created_at)
    return not unit.timeline.predates(changed.created_at, unit.timeline.branch_start)


def outlives_trace(frame: Frame, held: Sequence | Mapping | Namespace) -> bool:
    trace = frame.context.trace
    return trace is not None and frame.unit.timeline.predates(held.created_at, trace.created_at)


def note_accumulation(frame: Frame, held: Sequence | Mapping | Namespace, target: Site) -> None:
    scratch = frame.context.trace.scratch if frame.context.trace and not isinstance(held, Namespace) else ()
    # Under a caller's condition, the name keeps its earlier possibilities beside the new container.
    assigned = (each for owner, name in scratch for each in members_of(owner.names.get(name, UNKNOWN)))
    if any(each is held for each in assigned):
        return
    if frame.statement and outlives_trace(frame, held):
        values = frame.context.trace.updates.get(target, ()) if frame.context.trace else ()
        at = frame.at(frame.site(frame.statement))
        frame.record_if_every_call(Mutation(at, target, tuple(values), _is_read(frame, target)))


def _is_read(frame: Frame, target: Site) -> bool:
    """An object under a plain name may have other names, so only an attribute is known to go unread."""
    if not isinstance(target.node, ast.Attribute):
        return True
    sources = (target.source, *frame.unit.parsed_sources())
    return any(target.node.attr in syntax.attributes_read(source.tree) for source in sources)


def note_collected(frame: Frame, container: Sequence | Mapping, added: Value, at: Occurrence) -> None:
    loop = frame.tensor_loop
    if (
        loop
        and container.created_at < loop.created_at
        and any(symbolic(leaf, at.context) for leaf in leaves(added))
    ):
        loop.filled.setdefault(container, at)


def write(
    frame: Frame, namespace: Namespace, name: str, value: Value, site: Site, inherited: Value | None = None
) -> None:
    """Assigns an attribute, or a variable of an outer scope."""
    unit, trace, old = frame.unit, frame.context.trace, namespace.names.get(name)
    if pending_of(value):
        is_cache = trace is not None and (
            unit.timeline.python_branch_start > trace.created_at or isinstance(namespace, Scope)
        )
        frame.record(Escape(frame.at(site), Operand(value, site), "cached" if is_cache else "stored"))
    if trace and outlives_trace(frame, namespace):
        trace.writes[namespace, name] = site
        if site not in trace.updates:
            trace.scratch.add((namespace, name))
        unit.calls.note_trace_change()
    if old is not None or inherited is not None:
        frozen_state.note_change(frame, namespace, name, value, site)
        if type(value) is Wrapper:
            unit.baked.note_replaced(old)
    if is_certain_change(unit, namespace):
        namespace.maybe_unset -= {name}
    elif earlier := old or inherited:
        value = join(earlier, value)
    else:
        namespace.maybe_unset |= {name}
    if value != old:
        namespace.names[name] = value
        namespace.version += 1


def note_change(frame: Frame, container: Sequence | Mapping, key: Hashable, value: Value) -> None:
    if frame.statement is None:
        return
    site, trace = frame.site(frame.statement), frame.context.trace
    if trace:
        trace.changed[container] = (site, frame.context)
    else:
        frozen_state.note_change(frame, container, key, value, site)


def extend(frame: Frame, sequence: Sequence, added: Sequence) -> None:
    note_change(frame, sequence, frozen_state.CONTENTS, sequence)
    if outlives_trace(frame, sequence):
        # Tensors left there are the fault of the append, not of the eager code that finds them.
        added = Sequence("list", None, UNKNOWN)
    certain = is_certain_change(frame.unit, sequence)
    if (
        certain
        and sequence.items is not None
        and added.items is not None
        and len(sequence.items) < (_LONGEST_PIPELINE if any(map(function_in, added.items)) else _LONGEST_LIST)
    ):
        sequence.items = sequence.items + added.items
    else:
        forget_order(frame.unit, sequence, element_of(added))


def forget_order(unit: Unit, sequence: Sequence, added: Value | None = None) -> None:
    is_certain_change(unit, sequence)
    sequence.element = join_optional(element_of(sequence), added)
    sequence.items = sequence.length = sequence.head = sequence.later = sequence.of_shape = None


def put(frame: Frame, mapping: Mapping, key: Value, value: Value) -> None:
    note_change(frame, mapping, key.value if isinstance(key, Const) else key, value)
    if outlives_trace(frame, mapping):
        value = map_leaves(
            value, lambda leaf: UNKNOWN if isinstance(leaf, Tensor) and leaf.symbolic else leaf
        )
    certain = is_certain_change(frame.unit, mapping)
    if not isinstance(key, Const):
        mapping.entries = {name: join(old, value) for name, old in mapping.entries.items()}
        mapping.rest = join_optional(mapping.rest, value)
    elif certain:
        mapping.entries[key.value] = value
    elif key.value in mapping.entries:
        mapping.entries[key.value] = join(mapping.entries[key.value], value)
    else:
        mapping.entries[key.value] = value
        mapping.rest = mapping.rest or UNKNOWN


def any_value(mapping: Mapping) -> Value:
    return join_all([*mapping.entries.values(), *([mapping.rest] if mapping.rest else [])])


def escape(unit: Unit, value: Value) -> None:
    """Code that is not followed may fill an empty container."""
    if isinstance(value, Sequence) and value.kind in ("list", "set") and value.items == []:
        forget_order(unit, value, UNKNOWN)
    elif isinstance(value, Mapping) and value.rest is None:
        is_certain_change(unit, value)
        value.rest = UNKNOWN
