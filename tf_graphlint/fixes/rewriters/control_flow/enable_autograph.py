"""Control flow on tensors that only AutoGraph can convert."""

from __future__ import annotations

import ast
from typing import Any

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Call, Condition, Fact, Use
from tf_graphlint.analysis.values.queries import definite, leaves, members_of, python_type
from tf_graphlint.fixes import api
from tf_graphlint.fixes.api import FixSite, NoFix, SiteFix, fixes, replacing
from tf_graphlint.fixes.consumers.loop_limits import runs_as_tensor_loop
from tf_graphlint.fixes.keras3.translate import is_for_any_backend
from tf_graphlint.fixes.queries import tensor_kind
from tf_graphlint.fixes.rewriters.control_flow.truth import branches_agree, is_one_value
from tf_graphlint.fixes.scopes import surroundings
from tf_graphlint.fixes.text.templates import code

# These store their argument in Python, where a tensor of the new inner graph would leak.
_KEEP_TENSORS = ("add_loss", "add_metric", "add_update")


def _can_be_traced_alone(function: ast.FunctionDef) -> bool:
    is_special = function.name.startswith("__") and function.name != "__call__"
    if function.decorator_list or is_special or function.name == "build" or syntax.is_generator(function):
        return False
    return leaves_no_trace(list(ast.walk(function)), syntax.names_assigned(function))


def leaves_no_trace(nodes: list[ast.AST], own: frozenset[str]) -> bool:
    """Whether code puts no tensor into Python objects but those that its `own` names hold."""
    for node in nodes:
        is_store = isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store)
        method = node.attr if isinstance(node, ast.Attribute) else ""
        if (is_store or method in ("append", "extend", "update")) and syntax.base_name(node) not in own:
            return False
        if method in _KEEP_TENSORS or isinstance(node, ast.Global | ast.Nonlocal | ast.Raise):
            return False
    return True


def decorated(fix_site: FixSite[Any]) -> SiteFix | None:
    """Turns AutoGraph on for the function around a site."""
    node, context = surroundings.function_of(fix_site.site), fix_site.fact.context
    if not isinstance(node, ast.FunctionDef) or context.converted is not False or context.autograph_disabled:
        return None
    if is_for_any_backend(fix_site.fact):
        return None
    function = fix_site.site.at(node)
    if not _can_be_traced_alone(node):
        raise NoFix(f"no op can replace this, and `{node.name}` cannot take `@tf.function`")
    if any(tensor_kind(operand.value) == "keras" for operand in fix_site.fact.operands):
        return None
    # `tf.function` cannot take a variable of Keras 3 as an argument.
    passed = [value for entry in api.entries_of(fix_site) for value in entry.parameters.values()]
    if any(tensor_kind(value) == "variable" for value in passed):
        return None
    results = (definite(leaf) for entry in api.entries_of(fix_site) for leaf in leaves(entry.result))
    if any(python_type(member) == "str" for result in results for member in members_of(result)):
        raise NoFix(f"`@tf.function` would make a tensor of the string that `{node.name}` returns")
    caveat = f"`{node.name}` is now traced for every caller, so its Python side effects happen once"
    new = code("@{tf}.function\n{0}", function)
    return replacing(function, new, "decorate the function with `tf.function`", caveat)


@fixes("tensor-condition", "tensor-iteration")
def _decorate(fix_site: FixSite[Fact]) -> SiteFix | None:
    """An `if`, `while` or `for` that no op can replace gets AutoGraph from `@tf.function` on its function.

    The function has no decorator, and leaves no tensor behind in Python. Unsafe: it is traced for every
    caller.
    """
    fact, parent = fix_site.fact, surroundings.parent_of(fix_site.site)
    is_range = isinstance(fact, Call) and fact.callee == "builtins.range"
    counter = parent.target if is_range and isinstance(parent, ast.For) else None
    is_convertible = isinstance(fact, Use) and fact.construct in ("if", "while", "and", "or", "not", "for")
    if counter is None and not is_convertible:
        return None
    if isinstance(fact, Condition) and not is_one_value(fix_site, fact.subject):
        return None
    if isinstance(parent, ast.While | ast.For) and not runs_as_tensor_loop(
        fix_site, fix_site.site.at(parent), counter
    ):
        return None
    return decorated(fix_site) if branches_agree(fix_site, fix_site.site) else None
