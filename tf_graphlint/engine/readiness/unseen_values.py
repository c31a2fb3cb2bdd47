"""Where Python itself needs something of a value that may be a symbolic tensor."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.unit_parts import AskedRun, Evaluated
from tf_graphlint.analysis.facts import Branches, Carried
from tf_graphlint.analysis.values.immutable import UNKNOWN, External, Tensor, Value
from tf_graphlint.analysis.values.objects import Class, Instance, Mapping, Sequence, function_in
from tf_graphlint.analysis.values.queries import definite, dtype_of, python_type
from tf_graphlint.engine.readiness.flow import Flow, contents, is_symbolic
from tf_graphlint.engine.readiness.unseen_calls import Gap
from tf_graphlint.knowledge import dtypes, tensor_methods, traceable

_MAY_BE = "may be a symbolic tensor"


def unseen_values(run: AskedRun, flow: Flow) -> Iterator[Gap]:
    for seen in run.evaluated.values():
        if seen.context.traced:
            for part, why in _doubts(seen, flow, run):
                yield seen.site.at(part), f"{seen.site.at(part).quoted} {why}"
    for fact in run.facts:
        if type(fact) is Branches and not _match(fact.then, fact.otherwise):
            yield fact.site, f"the branches of {fact.site.quoted} may give values that do not match"
    for value in contents(run.result):
        if isinstance(value, (Instance, Class, External)) or function_in(value):
            yield run.function.site, f"`{run.name}` returns an object, where a graph can return only tensors"


def _doubts(seen: Evaluated, flow: Flow, run: AskedRun) -> Iterator[tuple[ast.expr, str]]:
    node = seen.site.node
    match node:
        case ast.If(test) | ast.IfExp(test) | ast.UnaryOp(ast.Not(), test):
            yield from _condition(test, flow, is_converted=bool(seen.context.converted))
        case ast.BoolOp(_, parts):
            for part in parts[:-1]:
                yield from _condition(part, flow, is_converted=bool(seen.context.converted))
        case ast.Assert(test):
            yield from _condition(test, flow, is_converted=False)
        case ast.While(part) | ast.For(_, part) if flow.may_be_tensor(part) and not flow.is_structure(part):
            if flow.is_unknown_tensor(part) or not seen.context.converted:
                yield part, f"{_MAY_BE}, and drives a loop"
            elif not _keeps_its_variables(node, run):
                yield part, "makes this a graph's loop, whose variables have to keep their shapes and dtypes"
        case ast.ListComp() | ast.GeneratorExp() | ast.SetComp() | ast.DictComp():
            for generator in node.generators:
                yield from _iterated(generator.iter, flow)
                for test in generator.ifs:
                    yield from _condition(test, flow, is_converted=False)
        case ast.Assign([ast.Tuple() | ast.List(), *_], value):
            yield from _iterated(value, flow, is_unpacked=True)
        case ast.Call(args=parts) | ast.List(parts) | ast.Tuple(parts):
            if any(call.method in traceable.NEED_ONE_DTYPE for call in flow.library_calls[node]):
                yield from _operands([each for part in parts[-2:] for each in syntax.flattened(part)], flow)
            for part in parts:
                if isinstance(part, ast.Starred):
                    yield from _iterated(part.value, flow, is_unpacked=True)
        case ast.Subscript(container, index) if not flow.may_be_tensor(container):
            if flow.may_hold_tensor(index):
                yield index, f"{_MAY_BE}, and indexes a Python value"
        case ast.Compare(left, [ast.In() | ast.NotIn()]) if flow.may_be_tensor(left):
            yield left, f"{_MAY_BE}, and is looked for with `in`"
        case ast.Compare(left, [_, _, *_], others) if any(map(flow.is_unknown_tensor, (left, *others))):
            yield node, "may chain comparisons of symbolic tensors"
        case ast.JoinedStr(parts):
            for part in parts:
                if isinstance(part, ast.FormattedValue) and flow.may_hold_tensor(part.value):
                    yield part.value, f"{_MAY_BE}, and is formatted"
        case ast.Attribute(owner, name) if name in tensor_methods.PROPERTIES and flow.may_be_tensor(owner):
            yield owner, f"{_MAY_BE}, which has no `{name}`"
        case ast.BinOp(left, ast.Mod() | ast.Add(), right) if "str" in map(python_type, flow.values(left)):
            if flow.may_hold_tensor(right):
                yield right, f"{_MAY_BE}, and is formatted"
        case ast.BinOp(left, _, right) | ast.AugAssign(left, _, right) | ast.Compare(left, _, [right]):
            yield from _operands([left, right], flow)
    if isinstance(node, (ast.BinOp, ast.Subscript, ast.For, ast.UnaryOp)) and not flow.entered_at[node]:
        for name in ("left", "right", "value", "iter", "operand"):
            inner = getattr(node, name, None)
            if inner and any(_is_own_object(each) for each in flow.values(inner)) and not _is_negation(node):
                yield inner, "is an object whose operator was not followed"


def _is_negation(node: ast.AST) -> bool:
    return isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)


def _is_own_object(value: Value) -> bool:
    return isinstance(value, Instance) and isinstance(value.type, Class)


def _condition(test: ast.expr, flow: Flow, *, is_converted: bool) -> Iterator[tuple[ast.expr, str]]:
    if isinstance(test, ast.BoolOp):
        for part in test.values:
            yield from _condition(part, flow, is_converted=is_converted)
    elif not _is_negation(test):
        is_tensor = any(map(is_symbolic, flow.values(test)))
        is_compared = isinstance(test, ast.Compare) and not is_tensor and flow.may_hold_tensor(test)
        if flow.is_unknown_tensor(test) or is_compared or (is_tensor and not is_converted):
            yield test, f"{_MAY_BE}, and decides a condition"


def _iterated(node: ast.expr, flow: Flow, *, is_unpacked: bool = False) -> Iterator[tuple[ast.expr, str]]:
    if flow.may_be_tensor(node) and not flow.is_structure(node, is_unpacked=is_unpacked):
        yield node, f"{_MAY_BE}, and is taken apart by Python"


def _operands(parts: list[ast.expr], flow: Flow) -> Iterator[tuple[ast.expr, str]]:
    """Eagerly an array takes the dtype of the tensor beside it. In a graph it keeps its own."""
    arrays = {part: found for part in parts if (found := flow.array_dtypes(part))}
    beside = [part for part in parts if part not in arrays and flow.may_be_tensor(part)]
    wanted = {dtype_of(each) or "float32" for part in beside for each in flow.values(part)}
    for part, given in arrays.items():
        if wanted and len(given | wanted) > 1:
            yield (
                part,
                "is a NumPy array, whose dtype a graph does not adapt to the tensor beside it; cast it",
            )


def _match(then: Value | None, otherwise: Value | None) -> bool:
    """Tensors of which nothing else is known are taken to agree, as they do in nearly all code."""
    if then is None or otherwise is None:
        return False
    sides = definite(then), definite(otherwise)
    if all(isinstance(side, (Sequence, Mapping)) for side in sides):
        first, second = (list(contents(side)) for side in sides)
        return len(first) == len(second) and all(map(_match, first, second))
    if then == otherwise:
        return then is not UNKNOWN
    kinds = {dtype_of(side) or ("float32" if isinstance(side, Tensor) else None) for side in sides}
    return None not in kinds and (
        len(kinds) == 1 or (kinds <= dtypes.FLOATS and any(map(python_type, sides)))
    )


def _keeps_its_variables(loop: ast.For | ast.While, run: AskedRun) -> bool:
    carried = {fact.name: fact for fact in run.facts if type(fact) is Carried and fact.loop.node is loop}
    own = syntax.names_assigned(loop.target) if isinstance(loop, ast.For) else frozenset()
    function = run.evaluated[loop].function.node
    outside = {
        node.id
        for node in syntax.own_nodes(function)
        if isinstance(node, ast.Name) and not loop.lineno <= node.lineno <= (loop.end_lineno or 0)
    }
    for name in (syntax.names_assigned(loop) - own) & (outside | set(syntax.parameter_names(function))):
        fact = carried.get(name)
        dims = fact.before.shape if fact else None
        if not (fact and isinstance(dims, tuple) and None not in dims and dims == fact.after.shape):
            return False
    return True
