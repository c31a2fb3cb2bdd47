"""Recognising a dataset, a model or a strategy that comes from code we cannot see, by how it is used."""

from __future__ import annotations

import ast
from collections.abc import Set

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.models.tensorflow import control_flow, datasets, gradients
from tf_graphlint.analysis.values.immutable import SHAPE_GUARD, UNKNOWN, External, Host, Method, Value
from tf_graphlint.analysis.values.objects import Instance, function_in
from tf_graphlint.knowledge.datasets import CHAINING_METHODS, TELLING_KEYWORDS, TELLING_METHODS
from tf_graphlint.knowledge.keras_api import COMPILE_OPTIONS


def method(call: Invocation, name: str) -> Value | None:
    given = call.arguments
    if name == "is_fully_defined":
        return SHAPE_GUARD
    if name == "tolist" and not (call.context.traced or call.context.bridge):
        return Host("list")
    if name == "gradient_override_map":
        return gradients.override(call)
    if name in CHAINING_METHODS and _is_dataset(call):
        callee = call.site.callee
        return call.run(Method(datasets.opaque(callee.at(syntax.owner_of(callee.node) or callee.node)), name))
    if name == "compile" and _compiles_for_keras(given.keywords.keys()):
        return _as_model(call, name)
    if name in ("get_weights", "set_weights") and call.context.traced:
        return _as_model(call, name)
    if name == "run" and call.context.traced and function_in(given.first) and "args" in given.keywords:
        return control_flow.strategy_method(call, UNKNOWN, name)
    return None


def _compiles_for_keras(keywords: Set[str]) -> bool:
    """Other libraries' models have a `compile` too, with options that Keras would refuse."""
    return keywords <= COMPILE_OPTIONS and not keywords.isdisjoint({"loss", "metrics", "run_eagerly"})


def _as_model(call: Invocation, name: str) -> Value:
    generation = call.unit.platform.keras_generation(under_tensorflow=True)
    return call.run(Method(Instance(External("keras.Model"), call.site, "model", generation), name))


def _is_telling(node: ast.AST) -> bool:
    if isinstance(node, ast.Attribute):
        return node.attr in TELLING_METHODS
    if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)):
        return False
    return node.func.attr in CHAINING_METHODS and any(
        keyword.arg in TELLING_KEYWORDS for keyword in node.keywords
    )


def _chain_start(node: ast.AST) -> ast.AST:
    """The `ds` of `ds.map(f).batch(8)`: where a run of methods that keep a dataset a dataset begins."""
    node = node.func if isinstance(node, ast.Call) else node
    while isinstance(node, ast.Attribute) and node.attr in CHAINING_METHODS:
        node = node.value
        if isinstance(node, ast.Call) and _is_stage(node):
            node = node.func
    return node


@syntax.cache_on_node
def _datasets_in(scope: ast.AST) -> set[ast.AST | str]:
    """The starts of the chains that use what only `tf.data` has, and the names that always hold them."""
    nodes = list(syntax.own_nodes(scope))
    found: set[ast.AST | str] = {_key(_chain_start(node)) for node in nodes if _is_telling(node)}
    bindings: dict[ast.AST | str, list[ast.AST | str]] = {}
    for node in sorted(
        (node for node in nodes if isinstance(node, ast.Assign)), key=lambda node: node.lineno
    ):
        bindings.setdefault(_key(node.targets[0]), []).append(
            _key(_chain_start(node.value)) if _is_stage(node.value) else node.value
        )
    for name, sources in reversed(bindings.items()):
        # A name that is later bound to something else may have held another library's dataset before.
        if any(source != name for source in sources[1:]) or (
            not isinstance(sources[0], str) and name in _parameters(scope)
        ):
            found.discard(name)
        elif name in found and isinstance(sources[0], str):
            found.add(sources[0])
    return found


def _parameters(scope: ast.AST) -> tuple[str, ...]:
    return syntax.parameter_names(scope) if isinstance(scope, ast.FunctionDef) else ()


def _is_stage(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.Call)
        and isinstance(node.func, ast.Attribute)
        and node.func.attr in CHAINING_METHODS
    )


def _key(node: ast.AST) -> ast.AST | str:
    return syntax.dotted(node) or node


def _is_dataset(call: Invocation) -> bool:
    frame, node = call.frame, call.site.node
    if _is_telling(node) or _is_telling(call.site.callee.node):
        return True
    if not any(
        function_in(operand.value) or isinstance(operand.value, Instance) for operand in call.arguments
    ):
        return False
    return _key(_chain_start(node)) in _datasets_in(
        frame.function.node if frame.function else frame.source.tree
    )
