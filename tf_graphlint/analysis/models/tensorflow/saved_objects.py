"""What a saved model holds, and what its graphs use besides."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.analysis.facts import Call, Fact, Occurrence, Untracked, UntrackedBecause
from tf_graphlint.analysis.python import classes, frozen_state
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Arguments
from tf_graphlint.analysis.values.captures import captures_of, variable_made_at
from tf_graphlint.analysis.values.immutable import NONE, TRUE, Bound, External, Tensor, Union, Value
from tf_graphlint.analysis.values.objects import Class, Descriptor, Instance, Mapping, Sequence, Slot
from tf_graphlint.analysis.values.queries import leaves, lineage_of, members_of
from tf_graphlint.knowledge import keras_api

Resource = tuple[Literal["variable", "layer", "table"], Site]
"""What it is and where it is made, which stands for its identity."""
Reason = tuple[UntrackedBecause, str]
_PLAIN_BASES = ("builtins.", "abc.", "typing.")


def is_trackable(value: Value) -> bool:
    """A class with a base that is not the project's own may be a `tf.Module`."""
    return isinstance(value, Instance) and any(
        not isinstance(kin, Class) and not (isinstance(kin, External) and kin.name.startswith(_PLAIN_BASES))
        for kin in lineage_of(value.type)
    )


def _is_of_class(owner: Instance, name: str) -> bool:
    """Keras 2 tracks no attribute whose name the class has. Nothing tracks one that keeps its value."""
    member = classes.lookup(owner.type, name)
    if owner.keras == 2 and owner.role in ("layer", "model") and not isinstance(member, Descriptor):
        return member is not None or (owner.role == "model" and name in keras_api.EAGER_METHODS)
    return member is owner.names[name]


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
    weights = state.weights.values() if value.keras != 3 else ()
    attributes = (each for name, each in value.names.items() if not _is_of_class(value, name))
    options = (given for given, _ in value.made_with or () if given is not _loose_arguments(value))
    held = [*attributes, *options, *layers, *weights]
    # Only Keras 3 tracks the members of a set.
    is_blind = value.keras == 2 or value.role not in ("layer", "model")
    return [each for each in held if not (is_blind and isinstance(each, Sequence) and each.kind == "set")]


def _loose_arguments(layer: Instance) -> Mapping | None:
    """A `Lambda` of Keras 2 passes these to its function, and does not track them."""
    if layer.keras != 2 or layer.library_class != "keras.layers.Lambda" or not layer.made_with:
        return None
    given = layer.made_with.get(3, "arguments")
    return given if isinstance(given, Mapping) else None


def tracked_by(root: Value) -> list[Value]:
    found, seen = [root], {id(root)}
    for value in found:
        for inner in _inside(value):
            if inner and id(inner) not in seen:
                seen.add(id(inner))
                found.append(inner)
    return found


def resource_of(value: Value | None) -> Resource | None:
    if made := variable_made_at(value):
        return "variable", made
    if not isinstance(value, Instance):
        return None
    name = value.library_class
    if value.role == "table" or name in keras_api.LAYERS_WITH_TABLES:
        return "table", value.site
    if name in keras_api.LAYERS_WITH_WEIGHTS:
        return None if _may_lack_weights(name, value.made_with or Arguments()) else ("layer", value.site)
    return ("variable", value.site) if name.startswith("tf.random.Generator.") else None


def _may_lack_weights(name: str, options: Arguments) -> bool:
    if name == "keras.layers.Normalization":
        return options.get(1, "mean") not in (None, NONE)
    is_off = (options.get(None, option) not in (None, TRUE) for option in ("center", "scale"))
    return name != "keras.layers.BatchNormalization" and all(is_off)


def _read_from(slot: Slot, site: Site) -> list[Value]:
    holder, key = slot
    if isinstance(holder, Sequence) and key is frozen_state.CONTENTS:
        items = holder.items or []
        # Which item is read is not known, so they all have to be variables.
        is_read = items and all(map(variable_made_at, items)) and frozen_state.reaches_results(site, items[0])
        return items if is_read else []
    held = frozen_state.held_in(slot)
    if held is None and isinstance(holder, Instance | Class):
        held = classes.lookup(holder.type if isinstance(holder, Instance) else holder, str(key))
    return [held] if isinstance(held, Tensor) else []


def _used_in(facts: list[Fact]) -> Iterator[tuple[list[Resource | None], Fact, Site]]:
    """Each place, with the resources of which it uses at least one."""
    exported = [fact for fact in facts if fact.context.exported and fact.context.trace]
    for fact in exported:
        if type(fact) is Call and fact.receiver and isinstance(layer := fact.receiver.value, Instance):
            state, site = layer.keras_state, fact.receiver.site or fact.site.callee
            for each in (layer, *(inner for inner, _ in state.graph or ())):
                yield [resource_of(each)], fact, site
                if isinstance(each, Instance) and (given := _loose_arguments(each)):
                    for passed in filter(variable_made_at, given.entries.values()):
                        yield [resource_of(passed)], fact, each.site.callee
            for made, used in captures_of([state.output or NONE] if state.graph is not None else []):
                yield [("variable", made)], fact, used
    for trace, fact in {fact.context.trace: fact for fact in reversed(exported)}.items():
        for slot, site in trace.reads.items() if trace else ():
            yield [resource_of(each) for each in _read_from(slot, site)], fact, site


def _resources_in(roots: Iterable[Value]) -> set[Resource | None]:
    return {resource_of(each) for root in roots for each in tracked_by(root)}


def _note(unit: Unit, facts: list[Fact], why: Callable[[Resource], Reason | None]) -> None:
    for resources, fact, site in list(_used_in(facts)):
        reasons = [each and why(each) for each in resources]
        if all(reasons) and resources and (resource := resources[0]) and (reason := reasons[0]):
            _record(unit, fact, site, resource, reason)


def _record(unit: Unit, fact: Fact, site: Site, resource: Resource, reason: Reason) -> None:
    untracked = Untracked(Occurrence(site, fact.context, None), *resource, *reason)
    untracked.platform = fact.platform
    unit.log.facts.append(untracked)


def _note_passed(unit: Unit, facts: list[Fact]) -> None:
    """Keras 2 keeps the specs of a model's first arguments, and cannot open the batch of a variable's."""
    for fact in facts:
        if type(fact) is Call and fact.callee == "model.__call__" and fact.context.saves_layers:
            for value, site in fact.arguments if fact.keras == 2 else ():
                for made in filter(None, map(variable_made_at, leaves(value))):
                    _record(unit, fact, site or fact.site, ("variable", made), ("passed", ""))


def _keyed_badly(tracked: list[Value]) -> dict[Resource | None, Reason]:
    return {
        resource_of(item): ("key", repr(key))
        for each in tracked
        if isinstance(each, Mapping)
        for key, item in each.entries.items()
        if not isinstance(key, str)
    }


def _passed_over(tracked: list[Value]) -> dict[Resource | None, Reason]:
    return {
        resource: ("class attribute", name)
        for owner in tracked
        if isinstance(owner, Instance)
        for name, value in owner.names.items()
        if _is_of_class(owner, name)
        for resource in _resources_in([value])
    }


def note_untracked(unit: Unit, roots: list[Value], start: int) -> None:
    """For the graphs of the facts from `start` on."""
    tracked = [each for root in roots for each in tracked_by(root)]
    held, keyed, passed_over = set(map(resource_of, tracked)), _keyed_badly(tracked), _passed_over(tracked)
    # A list such as `model.variables` may hold any of them.
    lists = (each.element for each in tracked if isinstance(each, Sequence) and each.items is None)
    holds_variables = any(isinstance(each, Tensor) and each.kind == "variable" for each in lists)

    def why(resource: Resource) -> Reason | None:
        if resource in keyed:
            return keyed[resource]
        is_held = resource in held or (holds_variables and resource[0] != "table")
        return None if is_held else passed_over.get(resource, ("loose", ""))

    _note(unit, unit.log.facts[start:], why)
    _note_passed(unit, unit.log.facts[start:])


def note_unarchived(unit: Unit, owner: Instance, roots: list[Value], facts: list[Fact]) -> None:
    """For an `ExportArchive`, or a model that exports itself through one. It finds the variables itself."""
    if not all(isinstance(member, Instance) for root in roots for member in members_of(root)):
        return
    is_archive, tracked = owner.role == "archive", [each for root in roots for each in tracked_by(root)]
    held, keyed, passed_over = set(map(resource_of, tracked)), _keyed_badly(tracked), _passed_over(tracked)
    # The archive of Keras 2 is saved itself, and of what it tracks it keeps only the layers that look up.
    attached = _resources_in(owner.names.values()) if is_archive and owner.keras != 3 else set()
    bare = {resource_of(each) for each in tracked if isinstance(each, Instance) and each.role == "table"}

    def why(resource: Resource) -> Reason | None:
        if resource in keyed:
            return keyed[resource]
        if resource[0] != "table" or resource in attached:
            return None
        if owner.keras == 2 and (resource in bare or (is_archive and resource not in held)):
            return "archive of Keras 2", ""
        loose: Reason = ("not archived" if is_archive else "loose", "")
        return None if resource in held else passed_over.get(resource, loose)

    _note(unit, facts, why)
