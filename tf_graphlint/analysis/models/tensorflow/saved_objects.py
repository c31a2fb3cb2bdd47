"""What a saved model holds, and what its graphs use besides."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Literal

from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.analysis.facts import Call, Fact, Occurrence, Untracked
from tf_graphlint.analysis.python import frozen_state
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import Bound, External, Origin, Tensor, Union, Value
from tf_graphlint.analysis.values.objects import Class, Instance, Mapping, Sequence
from tf_graphlint.analysis.values.queries import lineage_of
from tf_graphlint.knowledge import keras_api

Kind = Literal["variable", "layer", "table"]
_PLAIN_BASES = ("builtins.", "abc.", "typing.")


def is_trackable(value: Value) -> bool:
    """A class with a base that is not the project's own may be a `tf.Module`."""
    return isinstance(value, Instance) and any(
        not isinstance(kin, Class) and not (isinstance(kin, External) and kin.name.startswith(_PLAIN_BASES))
        for kin in lineage_of(value.type)
    )


def _inside(value: Value) -> Iterable[Value | None]:
    if isinstance(value, Union):
        return value.members
    if isinstance(value, Sequence):
        return [*(value.items or ()), value.element]
    if isinstance(value, Mapping):
        return [*value.entries.values(), value.rest]
    if isinstance(value, Bound):
        return [value.receiver]
    if not (isinstance(value, Instance) and is_trackable(value)):
        return ()
    state = value.keras_state
    layers = [*(state.stack or ()), *(layer for layer, _ in state.graph or ()), *state.loose_layers]
    return [*value.names.values(), *(given for given, _ in value.made_with or ()), *layers]


def tracked_by(root: Value) -> list[Value]:
    found, seen = [root], {id(root)}
    for value in found:
        for inner in _inside(value):
            if inner and id(inner) not in seen:
                seen.add(id(inner))
                found.append(inner)
    return found


def resource_of(value: Value | None) -> tuple[Kind, Site] | None:
    """What it is and where it is made, which stands for its identity."""
    if isinstance(value, Tensor) and value.kind == "variable" and isinstance(value.origin, Origin):
        return "variable", value.origin.site
    if not isinstance(value, Instance):
        return None
    name = value.library_class
    if value.role == "table" or name in keras_api.LAYERS_WITH_TABLES:
        return "table", value.site
    if name in keras_api.LAYERS_WITH_WEIGHTS:
        return "layer", value.site
    return ("variable", value.site) if name.startswith("tf.random.Generator.") else None


def _used_in(unit: Unit, facts: list[Fact]) -> Iterator[tuple[Value | None, Fact, Site]]:
    exported = [fact for fact in facts if fact.context.exported and fact.context.trace]
    for fact in exported:
        if type(fact) is Call and fact.receiver and isinstance(layer := fact.receiver.value, Instance):
            site = fact.receiver.site or fact.site.callee
            yield from (
                (each, fact, site) for each in (layer, *(e for e, _ in layer.keras_state.graph or ()))
            )
    for trace, fact in {fact.context.trace: fact for fact in reversed(exported)}.items():
        for slot, site in trace.reads.items() if trace else ():
            if isinstance(held := frozen_state.held_in(slot), Tensor):
                yield held, fact, site


def note_untracked(unit: Unit, roots: list[Value], start: int, *, finds_variables: bool = False) -> None:
    """For the graphs of the facts from `start` on. An `ExportArchive` finds their variables by itself."""
    tracked = [each for root in roots for each in tracked_by(root)]
    held = {resource_of(each) for each in tracked}
    keys = {
        resource_of(item): key
        for each in tracked
        if isinstance(each, Mapping)
        for key, item in each.entries.items()
        if not isinstance(key, str)
    }
    # A list such as `model.variables` may hold any of them.
    lists = (each.element for each in tracked if isinstance(each, Sequence) and each.items is None)
    finds_variables |= any(isinstance(each, Tensor) and each.kind == "variable" for each in lists)
    for value, fact, site in list(_used_in(unit, unit.log.facts[start:])):
        resource = resource_of(value)
        if resource is None or (resource in held and resource not in keys):
            continue
        kind, made = resource
        if resource in keys or kind == "table" or not finds_variables:
            key = repr(keys[resource]) if resource in keys else None
            untracked = Untracked(Occurrence(site, fact.context, None), kind, made, key)
            untracked.platform = fact.platform
            unit.log.facts.append(untracked)
