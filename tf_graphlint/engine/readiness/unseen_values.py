"""Where Python itself needs something of a value that may be a symbolic tensor."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.unit_parts import AskedRun, Evaluated
from tf_graphlint.analysis.facts import Branches, Carried
from tf_graphlint.analysis.python import classes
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
    for value in contents(run.result) if run.trace else ():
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
        case ast.Call(ast.Name("hasattr"), [subject, ast.Constant("numpy")]) if flow.may_be_tensor(subject):
            yield node, "has another answer in a graph"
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
        case ast.Attribute(owner) if UNKNOWN in flow.values(node) and any(
            map(_computes_attributes, flow.values(owner))
        ):
            yield node, "may come from `__getattr__`, which was not followed"
        case ast.BinOp(left, ast.Mod() | ast.Add() as op, right) if _may_be_text(left, op, flow):
            if flow.may_hold_tensor(right):
                yield right, f"{_MAY_BE}, and is formatted"
        case ast.BinOp(left, ast.Mult(), right) if _is_list(left, flow) and _may_be_a_count(right, flow):
            yield right, f"{_MAY_BE}, and repeats a Python list"
        case ast.With(items):
            for item in items:
                if any(map(_is_own_object, flow.values(item.context_expr))):
                    yield item.context_expr, "is a context manager, which was not followed"
        case ast.BinOp(left, _, right) | ast.AugAssign(left, _, right) | ast.Compare(left, _, [right]):
            yield from _operands([left, right], flow)
    if isinstance(node, (ast.BinOp, ast.Subscript, ast.For, ast.UnaryOp)) and not flow.entered_at[node]:
        for name in ("left", "right", "value", "iter", "operand"):
            inner = getattr(node, name, None)
            if inner and any(_is_own_object(each) for each in flow.values(inner)) and not _is_negation(node):
                yield inner, "is an object whose operator was not followed"


def _may_be_text(node: ast.expr, op: ast.operator, flow: Flow) -> bool:
    values = flow.values(node)
    is_open = isinstance(op, ast.Mod) and UNKNOWN in values and not flow.may_be_tensor(node)
    return is_open or "str" in map(python_type, values)


def _is_list(node: ast.expr, flow: Flow) -> bool:
    return any(isinstance(each, Sequence) for each in flow.values(node))


def _may_be_a_count(node: ast.expr, flow: Flow) -> bool:
    """A list times a tensor of floats is a product, eagerly too."""
    return flow.may_be_tensor(node) and any(dtype_of(each) not in dtypes.FLOATS for each in flow.values(node))


def _computes_attributes(value: Value) -> bool:
    """One that only looks in its own entries, as a class of settings does, does not."""
    method = function_in(classes.lookup(value.type, "__getattr__")) if isinstance(value, Instance) else None
    calls = (each for each in syntax.own_nodes(method.node) if isinstance(each, ast.Call)) if method else ()
    return any(
        not re.match(r"self|super|dict|getattr|\w*Error", syntax.base_name(each) or "") for each in calls
    )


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
    beside = [value for part in parts if part not in arrays for value in flow.values(part)]
    is_open = any(flow.is_unknown_tensor(part) for part in parts if part not in arrays)
    wanted = {each.dtype or "float32" for each in beside if isinstance(each, Tensor)}
    wanted = wanted or ({"float32"} if is_open else set())
    for part, given in arrays.items():
        others = wanted.union(*(found for other, found in arrays.items() if other is not part))
        meets_float = "float" in map(python_type, beside) and not given <= {*dtypes.FLOATS, None}
        if meets_float or (others and (len(given | others) > 1 or None in given)):
            yield part, "may be a NumPy array, whose dtype a graph does not adapt to what is beside it"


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
