"""Which expressions of a trace may hold a symbolic tensor, where the interpreter does not know their value.

A value that is older than the trace cannot be one. So an unknown setting does no harm, and an unknown
result of an op does.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.unit_parts import AskedRun
from tf_graphlint.analysis.facts import Call, Entered
from tf_graphlint.analysis.syntax import FunctionNode
from tf_graphlint.analysis.values.immutable import (
    UNKNOWN,
    External,
    StaticOrDynamicShape,
    Tensor,
    Union,
    Value,
)
from tf_graphlint.analysis.values.objects import (
    Class,
    Function,
    Instance,
    InvalidIfRead,
    Mapping,
    Sequence,
    function_in,
)
from tf_graphlint.knowledge import traceable
from tf_graphlint.source import trees

_STATIC_MEMBERS = ("shape", "get_shape", "dtype", "ndim", "name", "device")
_STATIC_CALLS = (
    "int_shape",
    "isinstance",
    "hasattr",
    "floatx",
    "epsilon",
    "image_data_format",
    "ndim",
    "len",
)


def alternatives(value: Value) -> list[Value]:
    """What the value itself may be."""
    if isinstance(value, Union):
        return [each for member in value.members for each in alternatives(member)]
    if isinstance(value, StaticOrDynamicShape):
        return [value.tensor]
    return alternatives(value.value) if isinstance(value, InvalidIfRead) else [value]


def contents(value: Value, depth: int = 4) -> Iterator[Value]:
    """Likewise, with what it holds in place of a container."""
    for each in alternatives(value):
        if isinstance(each, Sequence):
            inner = [*(each.items or ()), each.element if each.items is None else None]
        elif isinstance(each, Mapping):
            inner = [*each.entries.values(), each.rest]
        else:
            yield each
            continue
        for item in filter(None, inner):
            yield from contents(item, depth - 1) if depth else [UNKNOWN]


def is_symbolic(value: Value) -> bool:
    return isinstance(value, Tensor) and (value.symbolic or value.maybe_traced or value.kind == "variable")


@syntax.cache_on_node
def _bindings(function: FunctionNode) -> dict[str, list[ast.expr]]:
    """For each name or attribute, the expressions whose values may end up in it."""
    found: defaultdict[str, list[ast.expr]] = defaultdict(list)

    def bind(target: ast.expr, value: ast.expr) -> None:
        targets, values = syntax.elements(target), syntax.elements(value)
        if targets is not None:
            for each, part in zip(
                targets,
                values if values and len(values) == len(targets) else [value] * len(targets),
                strict=True,
            ):
                bind(each, part)
        elif isinstance(target, (ast.Starred, ast.Subscript)):
            bind(target.value, value)
        elif name := syntax.dotted(target):
            found[name].append(value)

    for node in syntax.own_nodes(function):
        match node:
            case ast.Assign(targets, value):
                for target in targets:
                    bind(target, value)
            case (
                ast.AugAssign(target=target, value=value)
                | ast.AnnAssign(target=target, value=ast.expr() as value)
                | ast.NamedExpr(target, value)
                | ast.For(target, value)
                | ast.comprehension(target, value)
                | ast.withitem(value, ast.expr() as target)
            ):
                bind(target, value)
            case ast.Call(ast.Attribute(owner, method), arguments) if method in traceable.CHANGING_METHODS:
                for argument in arguments:
                    bind(owner, argument)
    return found


def arguments_of(call: ast.Call) -> list[ast.expr]:
    given = [*call.args, *(keyword.value for keyword in call.keywords)]
    return [each.value if isinstance(each, ast.Starred) else each for each in given]


class Flow:
    def __init__(self, run: AskedRun) -> None:
        self._run = run
        self.evaluated = run.evaluated
        self.library_calls: defaultdict[ast.AST, list[Call]] = defaultdict(list)
        self.entered_at: defaultdict[ast.AST, set[Function]] = defaultdict(set)
        self._callers: defaultdict[FunctionNode, set[ast.AST]] = defaultdict(set)
        self._functions = {each.function.node for each in run.evaluated.values()}
        for fact in run.facts:
            if type(fact) is Call:
                self.library_calls[fact.site.node].append(fact)
            elif type(fact) is Entered:
                self.entered_at[fact.site.node].add(fact.function)
                self._callers[fact.function.node].add(fact.site.node)

    def _is_sought(self, value: Value) -> bool:
        return is_symbolic(value)

    def _makes_tensors(self, name: str) -> bool:
        return name.startswith(("tf.", "keras.", "tfa.")) and name not in traceable.STATIC

    def values(self, node: ast.AST) -> list[Value]:
        """What the expression itself may be."""
        found = self.evaluated.get(node)
        return [each for value in found.values for each in alternatives(value)] if found else []

    def contents(self, node: ast.AST) -> list[Value]:
        return [each for value in self.values(node) for each in contents(value)]

    def is_unknown_tensor(self, node: ast.AST) -> bool:
        """Whether it may be one symbolic tensor, though the checks did not take it for one."""
        values = self.values(node)
        tensors = [each for each in values if isinstance(each, Tensor) and is_symbolic(each)]
        if any(not tensor.single or tensor.maybe_traced for tensor in tensors):
            return True
        return (UNKNOWN in values or not values) and self.may_hold_tensor(node)

    def may_be_tensor(self, node: ast.AST) -> bool:
        return any(map(is_symbolic, self.values(node))) or self.is_unknown_tensor(node)

    def is_structure(self, node: ast.AST, *, is_unpacked: bool = False) -> bool:
        """Whether it is a list or the like. What eager code unpacks is seldom one tensor."""
        values = self.values(node)
        if any(isinstance(each, Tensor) and each.single for each in values):
            return False
        return (
            is_unpacked
            or (bool(values) and all(isinstance(each, (Sequence, Mapping)) for each in values))
            or self._gives_list(node)
        )

    def _gives_list(self, node: ast.AST) -> bool:
        """The gradients of several variables, and what Python's own containers make."""
        match node:
            case ast.Name(name) if node in self.evaluated:
                sources = list(self._sources_of_name(self.evaluated[node].function, name))
                return bool(sources) and all(
                    isinstance(each, (ast.Call, ast.ListComp)) and self._gives_list(each) for each in sources
                )
            case ast.Call(function):
                return (syntax.dotted(function) or "").rpartition(".")[2] in traceable.GIVE_LISTS
        return isinstance(node, ast.ListComp)

    def array_dtypes(self, node: ast.AST, depth: int = 6) -> set[str | None]:
        """Those that the expression has, if it is a NumPy array today and a tensor in a graph."""
        parts: list[ast.AST | None] = []
        match node:
            case ast.Name(name) if node in self.evaluated:
                function = self.evaluated[node].function
                if function.node is self._run.function.node and name in self._run.array_inputs:
                    is_replaced = any(
                        each.lineno < node.lineno and isinstance(each, ast.Call)
                        for each in _bindings(function.node).get(name, ())
                    )
                    return set() if is_replaced else self._run.array_inputs[name]
                parts = list(self._sources_of_name(function, name))
            case ast.BinOp(left, _, right):
                parts = [each for each in (left, right) if self.may_be_tensor(each)]
            case ast.Subscript(inner) | ast.UnaryOp(_, inner):
                parts = [inner]
        found = [self.array_dtypes(each, depth - 1) if each and depth else set() for each in parts]
        return set().union(*found) if all(found) else set()

    def may_hold_tensor(self, start: ast.AST) -> bool:
        waiting, seen = [start], {start}
        for node in waiting:
            held = self.contents(node)
            if any(map(self._is_sought, held)):
                return True
            # The interpreter takes a comparison of unknown values for a `bool`, and skips some nodes.
            is_open = not self.values(node) or UNKNOWN in held or isinstance(node, (ast.Compare, ast.BoolOp))
            for source in self._sources(node) if is_open else ():
                if source is None:
                    return True
                if source not in seen:
                    seen.add(source)
                    waiting.append(source)
        return False

    def bound_to(self, function: Function, name: str) -> list[ast.AST]:
        return [each for each in self._sources_of_name(function, name) if each]

    def origins(self, start: ast.AST, stop: Callable[[ast.AST], bool] = lambda node: False) -> list[ast.AST]:
        """The expression, and all that it is computed from."""
        found, seen = [start], {start, None}
        for node in found:
            for source in () if stop(node) else self._sources(node):
                if source and source not in seen:
                    seen.add(source)
                    found.append(source)
        return found

    def _sources(self, node: ast.AST) -> Iterator[ast.AST | None]:
        """Where an unknown value comes from. None stands for a source of tensors."""
        match node:
            case ast.Name(name) if node in self.evaluated:
                yield from self._sources_of_name(self.evaluated[node].function, name)
            case ast.Attribute(owner, name) if name not in _STATIC_MEMBERS:
                yield owner
                if node in self.evaluated:
                    yield from _bindings(self.evaluated[node].function.node).get(
                        syntax.dotted(node) or "", ()
                    )
            case ast.Attribute() | ast.Lambda() | ast.Compare(ops=[ast.Is() | ast.IsNot()]):
                pass
            case ast.Compare(_, _, [ast.Constant(str() | None)]) | ast.Compare(ops=[ast.In() | ast.NotIn()]):
                pass
            case ast.Call():
                yield from self._sources_of_result(node)
            case ast.Subscript(container) | ast.ListComp(container) | ast.GeneratorExp(container):
                yield container
            case ast.IfExp(_, then, otherwise):
                yield from (then, otherwise)
            case _:
                yield from trees.children(node)

    def _sources_of_result(self, call: ast.Call) -> Iterator[ast.AST | None]:
        if (syntax.dotted(call.func) or "").rpartition(".")[2] in _STATIC_CALLS:
            return
        callees = self.values(call.func)
        if self.entered_at[call] and all(map(function_in, callees)):
            for function in self.entered_at[call]:
                body = function.node.body
                statements = syntax.own_statements(body) if isinstance(body, list) else ()
                returned = (each.value for each in statements if isinstance(each, ast.Return))
                yield from (
                    each
                    for each in (body, *returned)
                    if isinstance(each, ast.expr) and each in self.evaluated
                )
            return
        names = [each.name for each in callees if isinstance(each, External)]
        if any(map(self._makes_tensors, names)):
            yield None
        yield from (call.func, *arguments_of(call))

    def _sources_of_name(self, function: Function, name: str) -> Iterator[ast.AST | None]:
        around = [each for each in self._functions if function.site.at(each).holds(function.site)]
        for node in sorted(around, key=lambda each: (-each.lineno, -each.col_offset)):
            if node is not function.node and not any(each is function.node for each in trees.walk(node)):
                continue
            signature = node.args
            parameters = (*signature.posonlyargs, *signature.args, *signature.kwonlyargs)
            is_parameter = any(
                each and each.arg == name for each in (*parameters, signature.vararg, signature.kwarg)
            )
            yield from _bindings(node).get(name, ())
            if is_parameter:
                for caller in self._callers[node]:
                    yield from self._passed(caller, node, name)
            if is_parameter or name in syntax.names_assigned(node):
                return

    def _passed(self, caller: ast.AST, function: FunctionNode, name: str) -> Iterator[ast.AST | None]:
        if caller is self._run.function.node:
            if name in self._run.unknown_inputs:
                yield None
            return
        if not isinstance(caller, ast.Call):
            yield caller
            return
        callees = self.values(caller.func)
        is_direct = any(isinstance(each, (Instance, Class)) or function_in(each) for each in callees)
        positional = [each for each in syntax.parameter_names(function) if each not in ("self", "cls")]
        if not is_direct or syntax.is_spread(caller) or name not in positional:
            yield from arguments_of(caller) if name not in ("self", "cls") else ()
            return
        given = dict(zip(positional, caller.args, strict=False)) | {k.arg: k.value for k in caller.keywords}
        if name in given:
            yield given[name]


class KerasFlow(Flow):
    """Likewise for the Keras tensors of code that runs outside any graph."""

    def _is_sought(self, value: Value) -> bool:
        return (
            isinstance(value, Tensor) and value.keras is not None and value.kind in ("keras", "assumed_nest")
        )

    def _makes_tensors(self, name: str) -> bool:
        return name == "keras.Input"
