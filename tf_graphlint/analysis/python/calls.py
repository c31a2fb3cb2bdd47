"""Call and attribute expressions, and what they give when the callee or the owner is one of several."""

from __future__ import annotations

import ast
from functools import partial

from tf_graphlint.analysis.core.dispatch import ATTRIBUTES, CALLEES, EXPRESSIONS
from tf_graphlint.analysis.core.frame import Frame, Invocation
from tf_graphlint.analysis.facts import AbsentInput
from tf_graphlint.analysis.python import branches
from tf_graphlint.analysis.python.iteration import iterate
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.context import MUTED
from tf_graphlint.analysis.values.immutable import (
    NONE,
    UNKNOWN,
    Bound,
    External,
    Method,
    Tensor,
    Union,
    Value,
)
from tf_graphlint.analysis.values.lattice import element_of, join_all, join_optional
from tf_graphlint.analysis.values.objects import (
    Class,
    Descriptor,
    Function,
    Instance,
    Mapping,
    Partial,
    Wrapper,
    function_in,
)
from tf_graphlint.analysis.values.queries import created_at, definite
from tf_graphlint.knowledge.premises import Basis


@EXPRESSIONS.on(ast.Attribute)
def _attribute(frame: Frame, node: ast.Attribute) -> Value:
    owner = frame.evaluate(node.value)
    if frame.context.saves_layers and owner == NONE:
        frame.record(AbsentInput(frame.at(frame.site(node)), Operand(owner, frame.site(node.value))))
    return frame.attribute(owner, node.attr, frame.site(node))


@ATTRIBUTES.on(Union)
def _attribute_of_union(frame: Frame, union: Union, name: str, site: Site) -> Value:
    members = union.members - {NONE}
    # A fault of one member is not certain, and tensors record theirs as they are looked into.
    if len(members) > 1 and any(isinstance(member, Tensor) for member in members):
        return UNKNOWN
    return join_all(frame.attribute(member, name, site) for member in members)


def _arguments(frame: Frame, node: ast.Call) -> Arguments:
    arguments = Arguments([], {})
    for part in node.args:
        if type(part) is ast.Starred:
            spread = iterate(frame, frame.operand(part.value), "unpacking")
            if spread.items is not None and not arguments.more:
                arguments.positional += map(Operand, spread.items)
            else:
                arguments.more = join_optional(arguments.more, element_of(spread) or UNKNOWN)
        elif arguments.more:
            arguments.more = join_optional(arguments.more, frame.evaluate(part))
        else:
            arguments.positional.append(frame.operand(part))
    for keyword in node.keywords:
        operand = frame.operand(keyword.value)
        if keyword.arg:
            arguments.keywords[keyword.arg] = operand
        elif isinstance(mapping := definite(operand.value), Mapping):
            arguments.keywords |= {str(key): Operand(value) for key, value in mapping.entries.items()}
            arguments.more_keywords |= mapping.rest is not None
        else:
            arguments.more_keywords = True
    return arguments


@EXPRESSIONS.on(ast.Call)
def _call(frame: Frame, node: ast.Call) -> Value:
    function = node.func
    if isinstance(function, ast.Attribute):
        owner = frame.evaluate(function.value)
        callee = frame.attribute(owner, function.attr, frame.site(function))
        # An object that we cannot see is recognised by the methods that are called on it.
        if owner is UNKNOWN:
            callee = Method(UNKNOWN, function.attr)
    else:
        callee = frame.evaluate(function)
    return Invocation(frame, frame.site(node), _arguments(frame, node), frame.context).run(callee)


@CALLEES.on(Union)
def _call_union(call: Invocation, union: Union) -> Value:
    results: list[Value] = []

    def run(member: Value) -> bool:
        alternative = call.passing(call.arguments)
        alternative.direct, alternative.bound = call.direct, call.bound
        if isinstance(member, (External, Method)):
            # What chose between `np.sum` and `tf.reduce_sum` may also have decided the argument.
            alternative.context = call.context.but(caught=call.context.caught | {MUTED})
        elif is_mixed and (code := _code_of(member)):
            alternative.context = call.context.assuming(Basis.CALLEE, call.site.callee, f"`{code.name}`")
        results.append(alternative.run(member))
        return True

    members = sorted(union.members - {NONE}, key=_stable_order)
    if len(members) == 1:
        return call.run(members[0])
    codes = {code.site if (code := _code_of(member)) else None for member in members}
    is_mixed = call.context.traced and len(codes) > 1
    branches.any_of(call.frame, [partial(run, member) for member in members])
    return join_all(results)


def _code_of(callee: Value) -> Function | Class | None:
    made = callee.type if isinstance(callee, Instance) else callee
    return made if isinstance(made, Class) else function_in(callee)


def _stable_order(value: Value) -> tuple[int, str]:
    """A set's own order depends on addresses, and results must not."""
    function = value.function if isinstance(value, (Wrapper, Descriptor, Partial, Bound)) else value
    return created_at(function, 0), value.name if isinstance(
        value, (External, Method, Function, Class)
    ) else ""
