"""Choosing what to run in a unit: the module's body, then whatever nothing was seen to call."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from tf_graphlint.analysis.core import allowance
from tf_graphlint.analysis.core.frame import Frame, Invocation
from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.analysis.python import modules
from tf_graphlint.analysis.roots import helpers, keras_contracts, options, requirements
from tf_graphlint.analysis.values.arguments import Arguments
from tf_graphlint.analysis.values.context import Assumed, Context
from tf_graphlint.analysis.values.immutable import Bound, Value
from tf_graphlint.analysis.values.objects import Class, Descriptor, Function, Wrapper, function_in
from tf_graphlint.knowledge import graph_idioms
from tf_graphlint.knowledge.premises import PLAIN_TENSORS, TRACING, Basis
from tf_graphlint.project.find_root import is_test

_WORD = re.compile(r"\w+")
_PROSE = re.compile(r'"""(?:[^"]++|"(?!""))*+"""|\'\'\'.*?\'\'\'|#[^\n]*', re.DOTALL)


def run_all(unit: Unit) -> None:
    text = unit.project.source(unit.root).text
    unit.budget.allowance = allowance.allowance_for(unit.project, unit.root)
    modules.run_root(unit)
    _finish(unit)
    # Callers come first, so that what they pass replaces assumptions.
    mentions = Counter(_WORD.findall(_PROSE.sub("", text)))
    _run_functions(
        unit, lambda function: mentions[function.name] < 2 and not keras_contracts.is_contract(function)
    )
    for made in list(unit.definitions.classes.values()):
        for key, run in keras_contracts.untraced(unit, made):
            # No caller in another file overrules what the settings say.
            run_root(unit, made, "" if unit.project.settings.assume_traced else key, run)
    _run_functions(unit, lambda function: True)
    for wrapper, context in unit.definitions.wrappers:
        function = function_in(wrapper)
        if function and not wrapper.was_called and function.site.key not in unit.log.overruled:
            run_root(unit, function, function.site.key, partial(_enter, function, wrapper), context.caught)
    for function, run in keras_contracts.untraced_lambdas(unit):
        run_root(unit, function, f"{function.site.key}:Lambda", run)
    keras_contracts.note_overruled(unit)
    options.note_overruled(unit)
    for made in list(unit.definitions.classes.values()):
        if run_with_options := options.left_off(unit, made):
            run_root(unit, made, keras_contracts.key_of(made, "call"), run_with_options)
    _trace_helpers(unit)
    if unit.platform.numpy_behaviour:
        unit.log.overruled.add(PLAIN_TENSORS)


def run_root(
    unit: Unit,
    defined: Function | Class,
    assumption: str,
    run: Callable[[Invocation], object],
    caught: frozenset[str] = frozenset(),
) -> None:
    module, site = modules.module_at(unit, unit.root), defined.site
    # Code is written for the definitions of its own time, and not for those that later replace them.
    earlier = {
        name: old for when, name, old in reversed(unit.definitions.superseded) if when > defined.created_at
    }
    latest = {name: module.names[name] for name in earlier.keys() & module.names.keys()}
    module.names.update(earlier)
    frame = Frame(unit, site.source, module, Context(assumption=assumption, caught=caught))
    platform = unit.platform
    unit.timeline.start_root()
    unit.budget.start_root()
    run(frame.invocation(site))
    _finish(unit)
    module.names.update(latest)
    unit.platform = replace(platform, numpy_behaviour=unit.platform.numpy_behaviour)


def _finish(unit: Unit) -> None:
    while unit.keras.compiled:
        unit.keras.compiled.pop(0)()
    unit.keras.layer_calls, unit.keras.applied = [], []
    if unit.platform.functions_run_eagerly:
        unit.keras.runs_eagerly = True
        unit.log.overruled.add(TRACING)


def _not_entered(unit: Unit) -> Iterator[Function]:
    """Running one function may define more."""
    done = 0
    while done < len(unit.definitions.functions):
        for function in list(unit.definitions.functions.values())[done:]:
            done += 1
            if function.node not in unit.definitions.entered:
                yield function


def _run_functions(unit: Unit, wanted: Callable[[Function], bool]) -> None:
    is_tensorflow_code = unit.project.is_tensorflow_code(unit.root)
    for function in filter(wanted, _not_entered(unit)):
        if not (is_tensorflow_code or allowance.mentions_entry_point(function)):
            continue
        # As its decorators left it, where they can be seen through.
        callee = helpers.bound_to_its_name(function) or function
        run_root(unit, function, function.site.key, partial(_enter, function, callee))


def _enter(function: Function, callee: Value, call: Invocation) -> None:
    # What a trace defines closes over that trace's tensors, so it can only run as a part of it.
    if context := call.unit.definitions.while_tracing.get(function):
        context = context.but(assumption=context.assumption or call.context.assumption)
        call.context = context.assuming(Basis.CLOSURE, function.site, f"`{function.name}`")
    if function.name == "__init__" and function.owner and function.is_method:
        keras_contracts.instance_of(call, function.owner)
    else:
        call.call(_callable(call, function, callee), Arguments.unknown())


def _trace_helpers(unit: Unit) -> None:
    """These runs know less than any caller, so they overrule nothing."""
    unit.log.overruled |= requirements.overruled_by_callers(unit)
    overruled = set(unit.log.overruled)
    for function, evidence in list(_helpers(unit)):
        key = requirements.key_of(function) if evidence else ""
        run_root(unit, function, key, partial(_trace_helper, function, evidence))
    if unit.project.settings.assume_traced:
        for seen in list(requirements.calls_that_know_less(unit)):
            run_root(unit, seen.function, "", partial(requirements.repeat, seen))
    unit.log.overruled = overruled


def _helpers(unit: Unit) -> Iterator[tuple[Function, Assumed | None]]:
    project = unit.project
    if is_test(unit.root):
        yield from requirements.traced_by_tests(unit)
        return
    if not project.is_tensorflow_code(unit.root):
        return
    functions = filter(helpers.may_be_helper, list(unit.definitions.functions.values()))
    if project.settings.assume_traced:
        for function in functions:
            is_offered = helpers.is_public(function) or helpers.is_hook(function)
            if is_offered and helpers.computes_with_tensors(unit, function):
                yield function, None
    # An application holds every caller of its functions, and so does a script of those that it calls.
    elif not project.is_application(unit.root):
        is_script = allowance.is_script(project, unit.root)
        in_graph_file = bool(graph_idioms.ANYWHERE.search(project.source(unit.root).text))
        for function in functions:
            key = function.site.key if is_script else requirements.key_of(function)
            if key in unit.log.overruled:
                continue
            if evidence := helpers.evidence_for_graphs(unit, function, in_graph_file=in_graph_file):
                yield function, evidence


def _trace_helper(function: Function, evidence: Assumed | None, call: Invocation) -> None:
    callee = _callable(call, function, requirements.seen_through(function))
    requirements.trace(call, function, callee, evidence)


def receiver_for(call: Invocation, function: Function) -> Value | None:
    """For a method: an instance that was seen, or else one made from unknown arguments."""
    member = function.owner.names.get(function.name) if function.owner and function.is_method else None
    kind = member.kind if isinstance(member, Descriptor) else "method"
    if function.owner is None or member is None or kind == "staticmethod":
        return None
    return function.owner if kind == "classmethod" else keras_contracts.instance_of(call, function.owner)


def _callable(call: Invocation, function: Function, callee: Value) -> Value:
    is_bound = isinstance(callee, Wrapper) and isinstance(callee.function, Bound)
    callee = callee.function if isinstance(callee, Descriptor) else callee
    receiver = None if is_bound else receiver_for(call, function)
    return Bound(callee, receiver) if receiver else callee
