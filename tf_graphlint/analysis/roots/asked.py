"""Tracing the functions that `ready` is asked about, each on the arguments that its callers show."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.make_tensors import as_tensor
from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.analysis.core.unit_parts import ROOT_BUDGET, UNIT_BUDGET, AskedRun
from tf_graphlint.analysis.facts import Entered
from tf_graphlint.analysis.models.keras import layers
from tf_graphlint.analysis.models.tensorflow import tracing
from tf_graphlint.analysis.roots import keras_contracts, requirements, schedule, subjects
from tf_graphlint.analysis.syntax import FunctionNode
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.context import Context
from tf_graphlint.analysis.values.immutable import UNKNOWN, Array, DynamicDim, Origin, Tensor, Value
from tf_graphlint.analysis.values.lattice import fingerprint
from tf_graphlint.analysis.values.objects import Function, Instance, Mapping, Sequence
from tf_graphlint.analysis.values.partial_shapes import batch_of
from tf_graphlint.analysis.values.queries import leaves, map_leaves
from tf_graphlint.findings import FunctionKind
from tf_graphlint.knowledge.goals import GOALS, Goal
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
    unit.switch(goal=goal, functions_run_eagerly=False)
    for function, name, kind in _asked(unit, question, functions, seen):
        if kind in ("program", "builder"):
            continue
        for entry in _telling_calls(seen[function.node]):
            start, key = len(unit.log.facts), f"ready:{len(unit.asked)}"
            run = AskedRun(function, name, kind, key, _caller_of(function, entry))
            unit.calls.memo.clear()
            unit.budget.allowance = unit.budget.foreign_steps + UNIT_BUDGET
            schedule.run_root(unit, function, key, partial(_trace, goal, run, entry))
            run.facts = unit.log.facts[start:]
            unit.asked.append(run)
            _note_calls(unit, seen, start)
    unit.switch(goal=None)
    unit.log.overruled = overruled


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
    traced: set[tuple[str, str]] = set()
    for node, function in functions.items():
        path = function.source.path
        if not (covers(path) or names_in(path)):
            continue
        if (name := syntax.qualified_names(function.source.tree).get(node)) is None:
            continue
        kind = subjects.kind_of(unit, function, seen[node])
        # What a traced function defines is a part of it.
        is_part = (path, name.rpartition(".")[0]) in traced or name.partition(".")[0] in question.inserted
        if is_part or kind in ("step", "model", "function"):
            traced.add((path, name))
        if name in names_in(path):
            yield function, name, "function" if kind in (None, "program", "builder") else kind
        elif (
            kind
            and not is_part
            and (covers(path) or any(name.startswith(f"{each}.") for each in names_in(path)))
        ):
            yield function, name, kind


def _unknowns(entry: Entered) -> int:
    return sum(leaf is UNKNOWN for value in entry.parameters.values() for leaf in leaves(value))


def _telling_calls(entries: list[Entered]) -> list[Entered | None]:
    """From each place, the calls that show most of their arguments. None stands for no call at all."""
    real = [entry for entry in entries if _has_caller(entry)] or entries
    fewest: dict[object, int] = {}
    for entry in real:
        fewest[entry.site] = min(_unknowns(entry), fewest.get(entry.site, _unknowns(entry)))
    distinct: dict[object, Entered | None] = {
        tuple(map(fingerprint, entry.parameters.values())): entry
        for entry in real
        if _unknowns(entry) == fewest[entry.site]
    }
    return [*distinct.values()][:_MOST_CALLS] or [None]


def _has_caller(entry: Entered) -> bool:
    return not isinstance(entry.site.node, syntax.DEFINITIONS)


def _caller_of(function: Function, entry: Entered | None) -> str | None:
    return (entry.context.assumption or "") if entry and _has_caller(entry) else None


def _as_traced(goal: Goal, function: Function, value: Value) -> Value:
    origin = Origin(f"an argument of `{function.name}`, which is a symbolic tensor in a graph", function.site)

    def convert(leaf: Value) -> Value:
        if not (isinstance(leaf, Array) or (isinstance(leaf, Tensor) and leaf.kind != "variable")):
            return leaf
        tensor = as_tensor(leaf, origin)
        if not isinstance(tensor, Tensor):
            return tensor
        return tensor.but(pending=None, static_value=False, origin=origin)

    return map_leaves(value, convert)


def _opened(batch: DynamicDim, leaf: Value) -> Value:
    if not (isinstance(leaf, Tensor) and leaf.symbolic) or leaf.shape == ():
        return leaf
    return leaf.but(shape=(batch, *leaf.shape[1:]) if isinstance(leaf.shape, tuple) else batch_of(batch))


def _parameters(call: Invocation, goal: Goal, function: Function, entry: Entered | None) -> dict[str, Value]:
    """What the call shows, and for the rest what the function's own code does."""
    shown = entry.parameters if entry else {}
    guessed = {
        name: map_leaves(value, lambda leaf: leaf.but(shape=None) if isinstance(leaf, Tensor) else leaf)
        for name, value in requirements.assumed_arguments(call.unit, function).items()
    }
    names = guessed | {name: value for name, value in shown.items() if value is not UNKNOWN}
    names = {name: _as_traced(goal, function, value) for name, value in names.items()}
    if goal.open_batch:
        opened = partial(_opened, DynamicDim(function.site))
        names = {name: map_leaves(value, opened) for name, value in names.items()}
    first = syntax.parameter_names(function.node)[:1]
    if first and first[0] not in names and (receiver := schedule.receiver_for(call, function)):
        names[first[0]] = receiver
    return names


def _as_arguments(function: Function, names: dict[str, Value]) -> Arguments:
    signature = function.node.args
    positional = [names.get(name, UNKNOWN) for name in syntax.parameter_names(function.node)]
    arguments = Arguments.of(*positional)
    arguments.keywords = {only.arg: Operand(names.get(only.arg, UNKNOWN)) for only in signature.kwonlyargs}
    if signature.vararg:
        rest = names.get(signature.vararg.arg)
        if isinstance(rest, Sequence) and rest.items is not None:
            arguments.positional += map(Operand, rest.items)
        else:
            arguments.more = UNKNOWN
    if signature.kwarg:
        spare = names.get(signature.kwarg.arg)
        entries = spare.entries if isinstance(spare, Mapping) else {}
        arguments.keywords |= {str(name): Operand(value) for name, value in entries.items()}
        arguments.more_keywords = not isinstance(spare, Mapping) or spare.rest is not None
    return arguments


def _context(call: Invocation, goal: Goal, run: AskedRun, receiver: Value) -> Context:
    function = run.function
    context = tracing.begin(call, "function", goal.why.format(f"`{run.name}`"), function.site)
    context = context.but(compiled=goal.compiled, exported=goal.exported).with_autograph()
    # A layer is called through Keras, which decides about AutoGraph.
    if function.name == "call" and isinstance(receiver, Instance) and keras_contracts.is_contract(function):
        return tracing.as_keras_calls(context, receiver.keras)
    return context


def _trace(goal: Goal, run: AskedRun, entry: Entered | None, call: Invocation) -> None:
    unit, function = call.unit, entry.function if entry else run.function
    unit.budget.limit = unit.budget.steps + ROOT_BUDGET
    arguments = _as_arguments(function, _parameters(call, goal, function, entry))
    receiver = arguments.first if function.is_method else UNKNOWN
    bound = int(function.is_method and syntax.parameter_names(function.node)[:1] in (("self",), ("cls",)))
    if isinstance(receiver, Instance) and receiver.role in ("layer", "model"):
        layers.build(call, receiver, arguments.without_first().first)
    context = _context(call, goal, run, receiver)
    run.trace = context.trace
    run.result = tracing.run(call, requirements.seen_through(function), arguments, context, bound)
    unit.log.lose_track(run.result)
