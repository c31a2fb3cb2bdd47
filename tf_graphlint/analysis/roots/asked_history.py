"""What the program does between its calls of a function, which would matter once that keeps a graph."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.analysis.core.unit_parts import AskedRun, Change
from tf_graphlint.analysis.facts import Call, Entered, Occurrence, StaleState
from tf_graphlint.analysis.python import frozen_state
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import Const, Host, Union, Value
from tf_graphlint.analysis.values.objects import Instance, Slot
from tf_graphlint.analysis.values.queries import leaves, members_of


class History:
    """The unit's own runs, before any that are only supposed."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._changes: Mapping[Slot, Change] = dict(unit.baked.changes)
        self._entries = [fact for fact in unit.log.facts if type(fact) is Entered]

    def weigh(self, run: AskedRun) -> None:
        calls = [
            each
            for each in self._entries
            if each.function.node is run.function.node and each.has_caller and not each.context.traced
        ]
        run.callers = list(dict.fromkeys(each.site for each in calls))
        run.called_at = min((each.moment for each in calls), default=None)
        if calls:
            self._note_stale_state(run, calls)
            run.doubts += _later_traces(run, calls)

    def _note_stale_state(self, run: AskedRun, calls: list[Entered]) -> None:
        entered = next((fact for fact in run.facts if type(fact) is Entered), None)
        trace = run.trace
        if not (trace and entered):
            return
        for slot, read in trace.reads.items():
            change = self._changes.get(slot)
            if not change or self._unit.timeline.predates(change.made_at, calls[0].moment):
                continue
            if change.site.node in run.evaluated or slot in trace.writes or slot[0] in trace.changed:
                continue
            if not frozen_state.reaches_results(read, change.value):
                continue
            if self._is_between(change, calls) and _is_a_real_change(slot, change):
                stale = StaleState(
                    Occurrence(read, entered.context, None), change.site, slot[1] is frozen_state.CONTENTS
                )
                stale.platform = entered.platform
                self._unit.log.facts.append(stale)
            # Methods such as `load` replace a model, and come before any step.
            elif self._is_between(change, calls) or not isinstance(change.value, Instance):
                run.doubts.append((change.site, may_go_stale(read)))

    def _is_between(self, change: Change, calls: list[Entered]) -> bool:
        if change.made_at < calls[-1].moment and calls[0].context.assumption == calls[-1].context.assumption:
            return True
        loops = {each.context.loop.site for each in calls if each.context.loop}
        around = (each for each in self._entries if each.function.site.holds(change.site))
        return any(loop.holds(change.site) for loop in loops) or any(
            each.context.loop and each.context.loop.site in loops for each in around
        )


def may_go_stale(read: Site) -> str:
    return f"a graph would keep the value of {read.quoted}, which this may change"


def _is_a_real_change(slot: Slot, change: Change) -> bool:
    """The earlier value is no longer known, and a constant is taken to be another one."""
    return bool(frozen_state.differs(slot, None, change)) and not frozen_state.is_for_first_time(change)


def _later_traces(run: AskedRun, calls: Sequence[Entered]) -> Iterator[tuple[Site, str]]:
    """Each other Python argument gives another trace, and only the first may make variables."""
    names = [fact.callee for fact in run.facts if type(fact) is Call]
    optimizes = any(name.startswith("optimizer.") for name in names)
    for name in list(calls[0].parameters)[run.function.is_method :]:
        given = [list(_options(each.parameters[name])) for each in calls]
        if any(isinstance(value, Host) and value.varies for values in given for value in values):
            yield (
                calls[0].site.callee,
                f"`{name}` is a Python value that changes, so each call is traced anew",
            )
        objects = {value for values in given for value in values if _may_make_variables(value)}
        constants = {tuple(value for value in values if isinstance(value, Const)) for values in given}
        is_another = any(not objects <= set(values) for values in given) or any(
            isinstance(each.parameters[name], Union) and len(objects) > 1 for each in calls
        )
        if is_another or (optimizes and len(constants) > 1):
            text = f"another `{name}` gives another trace, and only the first may make variables"
            yield calls[-1].site.callee, text


def _options(value: Value) -> Iterator[Value]:
    for leaf in leaves(value):
        yield from members_of(leaf)


def _may_make_variables(value: Value) -> bool:
    is_lazy = isinstance(value, Instance) and value.role in ("layer", "model", "optimizer")
    return is_lazy and isinstance(value, Instance) and value.keras_state.output is None
