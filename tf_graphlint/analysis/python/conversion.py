"""Which functions AutoGraph converts. Where it gives up, it runs the whole function as it is written."""

from __future__ import annotations

import ast
from typing import NamedTuple

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.values.context import Context
from tf_graphlint.analysis.values.immutable import External, Value
from tf_graphlint.analysis.values.objects import Class, Fields, Function, Instance, Sequence
from tf_graphlint.analysis.values.platform import Platform
from tf_graphlint.source import trees

_TEST_CASES = frozenset(
    {
        "unittest.TestCase",
        "tf.test.TestCase",
        "absl.testing.absltest.TestCase",
        "absl.testing.parameterized.TestCase",
    }
)


class _Blocker(NamedTuple):
    what: str
    node: ast.expr | ast.stmt
    by_version: bool = False


def in_function(context: Context, function: Function, platform: Platform) -> Context:
    """AutoGraph's state in the body of a function that traced code calls."""
    node = function.node
    if function.converted:
        return context.with_autograph()
    if context.converted is False:
        return context
    if syntax.is_generator(node):
        return context.without_autograph("AutoGraph does not convert a generator function")
    if isinstance(node, ast.Lambda) and context.converted and syntax.has_twin(function.source, node):
        return context.without_autograph("two lambdas on one line have the same parameter names")
    blocker = _blocker_in(node)
    if blocker is None or (blocker.by_version and platform.converts_walrus):
        return context
    return context.without_autograph(
        f"{blocker.what} keeps AutoGraph from converting `{function.name}`",
        by_version=blocker.by_version,
        site=function.site.at(blocker.node),
    )


def in_method_of(context: Context, receiver: Value) -> Context:
    """Likewise for a method that is called through its receiver."""
    made = receiver.type if isinstance(receiver, Instance) else receiver
    if isinstance(receiver, Sequence) and isinstance(receiver.fields, Fields):
        made = receiver.fields.owner
    if not isinstance(made, Class):
        return context
    if any(isinstance(kin, External) and kin.name in _TEST_CASES for kin in made.mro):
        return context.without_autograph("AutoGraph does not convert the methods of a `TestCase`")
    if made.mro[1:2] == [External("typing.NamedTuple")]:
        return context.without_autograph("AutoGraph does not convert the methods of a `NamedTuple`")
    return context


def in_with_item(context: Context, item: ast.expr) -> Context:
    """AutoGraph leaves the calls there as they are, though it does convert conditions."""
    if not context.converted or _has_condition(item):
        return context
    return context.without_autograph("AutoGraph does not follow the calls in the head of a `with`")


@syntax.cache_on_node
def _has_condition(item: ast.expr) -> bool:
    return any(isinstance(node, (ast.IfExp, ast.BoolOp, ast.Not, ast.Lambda)) for node in ast.walk(item))


@syntax.cache_on_node
def _blocker_in(function: syntax.FunctionNode) -> _Blocker | None:
    """The first, of those that hold on most versions. Decorators and nested definitions count too."""
    parts = (
        [function.body] if isinstance(function, ast.Lambda) else [*function.decorator_list, *function.body]
    )
    nodes = [node for part in parts for node in trees.walk(part)]
    found = [blocker for node in nodes if (blocker := _blocker_at(node))]
    # AutoGraph does convert a `:=` that is all of a condition, an iterable or a lambda.
    whole = {_head_of(node) for node in (function, *nodes)}
    found += [
        _Blocker("`:=`", node, by_version=True)
        for node in nodes
        if isinstance(node, ast.NamedExpr) and node not in whole
    ]
    return min(found, key=lambda each: (each.by_version, each.node.lineno), default=None)


def _blocker_at(node: ast.AST) -> _Blocker | None:
    match node:
        case ast.Attribute(attr=name) if name.startswith("__") and not name.endswith("__"):
            return _Blocker(f"the private name `{name}`", node)
        case ast.For(orelse=[_, *_]):
            return _Blocker("the `else` of a `for` loop", node)
        case ast.While(orelse=[_, *_]):
            return _Blocker("the `else` of a `while` loop", node)
        case ast.Yield() | ast.YieldFrom():
            return _Blocker("a `yield`", node)
        case ast.Match(subject=subject) if syntax.names_read(subject):
            return _Blocker("`match`", subject)
        case ast.Call(args=arguments):
            return next((_Blocker("`:=`", each) for each in arguments if type(each) is ast.NamedExpr), None)
        case ast.stmt() if type(node).__name__ == "TypeAlias":
            return _Blocker("a `type` statement", node)
    return None


def _head_of(node: ast.AST) -> ast.expr | None:
    if isinstance(node, (ast.If, ast.While)):
        return node.test
    return node.iter if isinstance(node, ast.For) else node.body if isinstance(node, ast.Lambda) else None
