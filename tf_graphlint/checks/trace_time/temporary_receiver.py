"""TFG413: a method under `tf.function` is called on an object that nothing keeps alive."""

from __future__ import annotations

import ast

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Entered
from tf_graphlint.analysis.values.immutable import External
from tf_graphlint.analysis.values.objects import Class, Function, Instance, Wrapper
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare

RULE = declare("TFG413", "temporary-receiver", "A `tf.function` method is called on a temporary object")

_KEEP_NOTHING = (External("builtins.object"), External("tf.Module"))


@checks(RULE, Entered)
def check(entered: Entered) -> Problem | None:
    call, function = entered.site.node, entered.function
    if not (entered.context.traced and isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)):
        return None
    name, receiver = next(iter(entered.parameters.items()), ("", None))
    if not (isinstance(receiver, Instance) and receiver.site.node is call.func.value and function.owner):
        return None
    method = function.owner.names.get(call.func.attr)
    if not (isinstance(method, Wrapper) and method.kind == "function" and method.function is function):
        return None
    if not (_reads_attribute(function, name) and _holds_no_cycle(receiver)):
        return None
    return Problem(
        f"{receiver.site.quoted} is freed before `{function.name}` is traced, so `{name}` is `None` there",
        "assign the object to a variable first, as `tf.function` holds it only weakly",
        "AttributeError",
        site=entered.site.callee,
    )


def _reads_attribute(function: Function, name: str) -> bool:
    nodes = ast.walk(function.node)
    return any(isinstance(node, ast.Attribute) and syntax.dotted(node.value) == name for node in nodes)


def _holds_no_cycle(instance: Instance) -> bool:
    """Whether its constructors do no more with it than assign attributes."""
    lineage = instance.type.mro if isinstance(instance.type, Class) else [instance.type]
    return all(_only_assigns(kin) if isinstance(kin, Class) else kin in _KEEP_NOTHING for kin in lineage)


def _only_assigns(made: Class) -> bool:
    node, constructor = made.site.node, made.names.get("__init__")
    if not isinstance(node, ast.ClassDef) or node.keywords or node.decorator_list or "__new__" in made.names:
        return False
    if not isinstance(constructor, Function):
        return constructor is None
    own = syntax.parameter_names(constructor.node)[:1]
    nodes = list(ast.walk(constructor.node))
    owners = {each.value for each in nodes if isinstance(each, ast.Attribute) and type(each.ctx) is ast.Store}
    return all(each in owners for each in nodes if isinstance(each, ast.Name) and each.id in own)
