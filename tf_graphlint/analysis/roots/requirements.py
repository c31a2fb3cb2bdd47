"""Tracing a function on assumed arguments. The faults met there are what it requires of a caller."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core import parameter_guesses
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.analysis.facts import Entered
from tf_graphlint.analysis.models.tensorflow import tracing
from tf_graphlint.analysis.roots import helpers, keras_contracts
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.context import Assumed, Trace
from tf_graphlint.analysis.values.immutable import NONE, UNKNOWN, DynamicDim, Tensor, Union, Value
from tf_graphlint.analysis.values.objects import Function
from tf_graphlint.knowledge.premises import Basis
from tf_graphlint.project.find_root import is_test

_STATIC_SHAPE = re.compile(r"\.shape\b(?!\()|_shape\(")
_GET_BATCHES = (Basis.MODULE_CALL, Basis.OWN_WRAPPER, Basis.TRACED_BY_TEST)


def key_of(function: Function) -> str:
    """The assumption that the facts of such a run carry."""
    return f"{function.site.key}:requirements"


def overruled_by_callers(unit: Unit) -> set[str]:
    """A traced call with a tensor replaces the assumption. One that knows less, or is eager, does not."""
    traced = {
        fact.function
        for fact in unit.log.facts
        if type(fact) is Entered and fact.context.traced and Tensor in map(type, fact.parameters.values())
    }
    return set(map(key_of, traced))


def seen_through(function: Function) -> Function:
    """Without the decorator that could not be followed, for a run that assumes tracing anyway."""
    return replace(function, hidden_by=None) if function.hidden_by else function


def _takes_a_batch(function: Function, evidence: Assumed) -> bool:
    """The first axis of a matrix or a kernel is static, so something has to speak of a batch."""
    return evidence.basis in _GET_BATCHES or "batch" in function.site.text.lower()


def _assumed_tensor(unit: Unit, function: Function) -> Tensor:
    shape = parameter_guesses.open_shape(function.site, everywhere=unit.platform.assumes_dynamic)
    return Tensor(shape=shape, origin=parameter_guesses.guessed_from_use(function))


def assumed_arguments(unit: Unit, function: Function, evidence: Assumed | None = None) -> dict[str, Value]:
    tensor = _assumed_tensor(unit, function)
    nests = dict.fromkeys(helpers.nest_parameters(unit, function), tensor.but(kind="assumed_nest"))
    given = nests | {name: tensor.but() for name in helpers.tensor_parameters(unit, function)}
    if evidence and not unit.platform.assumes_dynamic:
        # A later parameter often starts with another axis, such as that of the samples or of time.
        names = [name for name in syntax.parameter_names(function.node) if name in given]
        static = names[1:] if _takes_a_batch(function, evidence) else names
        static = [] if helpers.has_loss_signature(function) else static
        given |= {name: given[name].but(shape=None) for name in static}
    return {
        name: Union(frozenset({NONE, value})) if name in function.defaults else value
        for name, value in given.items()
    }


def trace(call: Invocation, function: Function, callee: Value, evidence: Assumed | None) -> None:
    """On evidence, the options keep their defaults. Without any, the user asked, and every path counts."""
    given = (function.defaults if evidence else {}) | assumed_arguments(call.unit, function, evidence)
    why = "is written for graphs" if evidence else "is taken to be traced"
    context = tracing.begin(call, "function", f"`{function.name}` {why}", function.site)
    if evidence:
        context = context.assuming(*evidence)
    if context.trace:
        context.trace.batch = DynamicDim(function.site)
    arguments = _by_name(function, given, is_open=evidence is None)
    if helpers.wraps_module(function):
        arguments.more = _assumed_tensor(call.unit, function).but(kind="assumed_nest")
    call.unit.log.lose_track(call.call(callee, arguments, context.with_autograph()))


def _by_name(function: Function, given: dict[str, Value], *, is_open: bool) -> Arguments:
    """No caller shows what `*args` holds, so it is unknown rather than empty."""
    keywords = {name: Operand(value) for name, value in given.items()}
    return Arguments([], keywords, UNKNOWN if function.node.args.vararg else None, is_open)


def calls_that_know_less(unit: Unit) -> Iterator[Entered]:
    """For each function, the surest traced call that leaves one of its tensors unknown."""
    calls = [
        fact
        for fact in unit.log.facts
        if type(fact) is Entered and fact.context.traced and UNKNOWN in fact.parameters.values()
    ]
    done: set[Function] = set()
    for fact in sorted(calls, key=lambda fact: len(fact.context.premises)):
        function = fact.function
        if function not in done and not is_test(function.source.path):
            done.add(function)
            if any(fact.parameters[name] is UNKNOWN for name in helpers.tensor_parameters(unit, function)):
                yield fact


def repeat(seen: Entered, call: Invocation) -> None:
    """Makes such a call again, with tensors for what it left unknown."""
    function, old = seen.function, seen.context
    known = {name: value for name, value in seen.parameters.items() if value is not UNKNOWN}
    named = syntax.parameter_names(function.node)
    given = {
        name: value
        for name, value in (assumed_arguments(call.unit, function) | known).items()
        if name in named
    }
    context = old.but(
        trace=Trace(old.trace.kind if old.trace else "function", batch=DynamicDim(function.site))
    )
    context = context.assuming(Basis.TRACED_CALLER, seen.site, f"`{function.name}`")
    arguments = _by_name(function, given, is_open=True)
    call.unit.log.lose_track(call.call(seen_through(function), arguments, context))


def traced_by_tests(unit: Unit) -> Iterator[tuple[Function, Assumed]]:
    """The project's functions that this unit, a test, traces by itself."""
    found = {
        fact.function: Assumed(Basis.TRACED_BY_TEST, fact.site, f"`{fact.function.name}`")
        for fact in unit.log.facts
        if type(fact) is Entered and fact.context.traced and fact.site.source.path == unit.root
    }
    for function, evidence in found.items():
        # A decorator may give it a signature, and Keras decides what its own methods get.
        is_plain = isinstance(function.node, ast.FunctionDef) and not function.node.decorator_list
        is_library = function.scope.is_top_level and not is_test(function.source.path)
        is_helper = is_plain and is_library and not keras_contracts.is_contract(function)
        # The test's own run has shown every fault that does not depend on a size.
        if is_helper and _STATIC_SHAPE.search(function.site.text):
            yield function, evidence
