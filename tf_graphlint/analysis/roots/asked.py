"""Running the functions that `ready` is asked about, each on the arguments that its callers show."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.analysis.core.unit_parts import ROOT_BUDGET, SPENT, UNIT_BUDGET, AskedRun
from tf_graphlint.analysis.facts import Call, Entered
from tf_graphlint.analysis.models.keras import layers
from tf_graphlint.analysis.models.tensorflow import tracing
from tf_graphlint.analysis.roots import (
    asked_arguments,
    exports,
    keras_contracts,
    requirements,
    schedule,
    subjects,
)
from tf_graphlint.analysis.roots.asked_history import History
from tf_graphlint.analysis.syntax import FunctionNode
from tf_graphlint.analysis.values.context import Context
from tf_graphlint.analysis.values.immutable import UNKNOWN, Value
from tf_graphlint.analysis.values.lattice import fingerprint
from tf_graphlint.analysis.values.objects import Function, Instance
from tf_graphlint.analysis.values.queries import leaves
from tf_graphlint.findings import FunctionKind
from tf_graphlint.knowledge import keras_api
from tf_graphlint.knowledge.goals import GOALS, Goal
from tf_graphlint.knowledge.premises import Basis
from tf_graphlint.project.question import Question

# Calls from more places than this seldom show anything new.
_MOST_CALLS = 6


def trace_all(unit: Unit, question: Question) -> None:
    """After the unit's own roots. These runs are only supposed, so they overrule nothing."""
    goal, overruled = GOALS[question.goal], set(unit.log.overruled)
    seen: defaultdict[FunctionNode, list[Entered]] = defaultdict(list)
    _note_calls(unit, seen, 0)
    # Callers come first, so that their traces show what they pass.
    functions = {node: entries[0].function for node, entries in seen.items()}
    for function in unit.definitions.functions.values():
        functions.setdefault(function.node, function)
    rests_on: dict[str, str] = {}
    history = History(unit)
    unit.switch(goal=goal, functions_run_eagerly=False)
    for function, name, kind in _asked(unit, question, functions, seen):
        is_named = name in question.names_in(function.source.path)
        for entry in _telling_calls(seen[function.node]):
            start, key = len(unit.log.facts), f"ready:{len(unit.asked)}"
            caller = _caller_of(entry, rests_on)
            rests_on[key] = function.site.key if caller is None else caller
            run = AskedRun(entry.function if entry else function, name, kind, key, caller)
            unit.asked.append(run)
            if kind in ("program", "loop") or (kind == "builder" and not goal.covers_builders):
                continue
            unit.calls.memo.clear()
            unit.budget.allowance = unit.budget.foreign_steps + UNIT_BUDGET
            schedule.run_root(unit, function, key, partial(_run, goal, run, entry))
            run.facts = unit.log.facts[start:]
            if (
                kind == "function"
                and not is_named
                and entry
                and caller is not None
                and _adds_layers_to_a_model(run, entry)
            ):
                run.kind = "builder"
                del unit.log.facts[start:]
            elif not (goal.keras or goal.exported):
                history.weigh(run)
            _note_calls(unit, seen, start)
    unit.switch(goal=None)
    unit.log.overruled = overruled


def _adds_layers_to_a_model(run: AskedRun, entry: Entered) -> bool:
    calls = (fact for fact in run.facts if type(fact) is Call)
    return subjects.may_build([entry]) and any(keras_api.role_of(call.callee) == "layer" for call in calls)


def _note_calls(unit: Unit, seen: defaultdict[FunctionNode, list[Entered]], start: int) -> None:
    for fact in unit.log.facts[start:]:
        if type(fact) is Entered:
            seen[fact.function.node].append(fact)


def _asked(
    unit: Unit,
    question: Question,
    functions: dict[FunctionNode, Function],
    seen: defaultdict[FunctionNode, list[Entered]],
) -> Iterator[tuple[Function, str, FunctionKind]]:
    covers, names_in = cache(question.covers), cache(question.names_in)
    goal = GOALS[question.goal]
    answered = ("step", "model", "builder") if goal.covers_builders else ("step", "model")
    traced: set[tuple[str, str]] = set()
    for node, function in functions.items():
        path = function.source.path
        if not (covers(path) or names_in(path)):
            continue
        if (name := syntax.qualified_names(function.source.tree).get(node)) is None:
            continue
        kind = subjects.kind_of(unit, function, seen[node], moves_keras=goal.covers_builders)
        # What a traced function defines is a part of it.
        is_part = (path, name.rpartition(".")[0]) in traced or name.partition(".")[0] in question.inserted
        if is_part or kind in ("step", "model", "function"):
            traced.add((path, name))
        if name in names_in(path):
            yield function, name, kind if kind and kind in answered else "function"
        elif (
            kind
            and not is_part
            and (not goal.exported or exports.may_be_exported(function, kind))
            and (covers(path) or any(name.startswith(f"{each}.") for each in names_in(path)))
        ):
            yield function, name, kind


def _unknowns(entry: Entered) -> int:
    return sum(leaf is UNKNOWN for value in entry.parameters.values() for leaf in leaves(value))


def _telling_calls(entries: list[Entered]) -> list[Entered | None]:
    """From each place, the calls that show most of their arguments. None stands for no call at all."""
    real = [entry for entry in entries if entry.has_caller] or entries
    # The export of a model shows what its layers get, with just those sizes open that follow the batch.
    real = [entry for entry in real if asked_arguments.is_from_export(entry)] or real
    fewest: dict[object, int] = {}
    for entry in real:
        fewest[entry.site] = min(_unknowns(entry), fewest.get(entry.site, _unknowns(entry)))
    distinct: dict[object, Entered | None] = {
        tuple(map(fingerprint, entry.parameters.values())): entry
        for entry in real
        if _unknowns(entry) == fewest[entry.site]
    }
    return [*distinct.values()][:_MOST_CALLS] or [None]


def _caller_of(entry: Entered | None, rests_on: dict[str, str]) -> str | None:
    """A call within an earlier run assumes what that run does."""
    if not (entry and entry.has_caller):
        return None
    assumption = entry.context.assumption or ""
    return rests_on.get(assumption, assumption)


def _is_traced(goal: Goal, run: AskedRun, entry: Entered | None) -> bool:
    """On another Keras, a function runs as it does today. One that nothing calls may be meant for Keras."""
    if goal.exported:
        return run.kind != "builder"
    if not goal.keras or subjects.is_entry_point(run.function):
        return True
    if entry and entry.has_caller:
        return entry.context.traced
    return run.kind == "function"


def _context(call: Invocation, goal: Goal, run: AskedRun, entry: Entered | None, receiver: Value) -> Context:
    function = run.function
    context = tracing.begin(call, "function", goal.why.format(f"`{run.name}`"), function.site)
    context = context.but(compiled=goal.compiled, exported=goal.exported).with_autograph()
    is_contract = keras_contracts.is_contract(function) and isinstance(receiver, Instance)
    generation = receiver.keras if isinstance(receiver, Instance) else None
    # A layer is called through Keras, which decides about AutoGraph.
    if is_contract and (function.name == "call" or goal.keras) and not subjects.wrapper_of(function):
        return tracing.as_keras_calls(context, generation)
    if not goal.keras or subjects.is_entry_point(function):
        return context
    if entry and entry.has_caller:
        return context.but(converted=entry.context.converted, unconverted=entry.context.unconverted)
    basis = Basis.KERAS_HOOK if subjects.is_a_loss(function) else Basis.UNUSED_HOOK
    return tracing.as_keras_calls(context, goal.keras).assuming(basis, function.site, f"`{run.name}`")


def _run(goal: Goal, run: AskedRun, entry: Entered | None, call: Invocation) -> None:
    unit, function = call.unit, run.function
    unit.budget.limit = unit.budget.steps + ROOT_BUDGET
    callee = requirements.seen_through(function)
    if _is_traced(goal, run, entry):
        arguments = asked_arguments.for_a_trace(call, goal, run, entry)
        receiver = arguments.first if function.is_method else UNKNOWN
        bound = int(function.is_method and syntax.parameter_names(function.node)[:1] in (("self",), ("cls",)))
        if isinstance(receiver, Instance) and receiver.role in ("layer", "model"):
            layers.build(call, receiver, arguments.without_first().first)
        context = _context(call, goal, run, entry, receiver)
        run.trace, unit.watching = context.trace, run
        if goal.exported:
            exports.trace(call, run, callee, arguments, context, bound)
        else:
            run.result = tracing.run(call, callee, arguments, context, bound)
    else:
        arguments = asked_arguments.as_today(call, run, entry)
        unit.watching, start = run, len(unit.log.facts)
        run.result = call.call(callee, arguments)
        if goal.exported:
            exports.trace_built(call, goal, run, start)
    unit.watching = None
    unit.log.lose_track(run.result)
    if function.hidden_by:
        run.doubts.append((function.hidden_by, f"it is not known what {function.hidden_by.quoted} does"))
    if unit.budget.exhausted:
        run.doubts.append((function.site, f"`{run.name}` was not followed to its end: {SPENT}"))
