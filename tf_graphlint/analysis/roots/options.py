"""The code under a layer's options. A caller that leaves an option off says nothing about that code."""

from __future__ import annotations

import ast
from collections.abc import Callable
from copy import copy
from functools import partial

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.analysis.facts import Fact
from tf_graphlint.analysis.python import classes
from tf_graphlint.analysis.roots import keras_contracts
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Arguments
from tf_graphlint.analysis.values.context import MUTED, Context
from tf_graphlint.analysis.values.objects import Class
from tf_graphlint.knowledge.premises import Basis
from tf_graphlint.project.find_root import is_test
from tf_graphlint.source import trees


def _key(test: Site, outcome: bool) -> str:
    return f"{test.key}:{outcome}"


@syntax.cache_on_node
def _set_later(module: ast.AST) -> set[str]:
    """The attributes that a method other than a constructor assigns, as `build` does by the input."""
    methods = (node for node in trees.walk(module) if isinstance(node, ast.FunctionDef))
    nodes = (node for method in methods if method.name != "__init__" for node in trees.walk(method))
    return {
        node.attr for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
    }


def _is_option(test: Site) -> bool:
    asked = {node.attr for node in trees.walk(test.node) if isinstance(node, ast.Attribute)}
    return "built" not in asked and asked.isdisjoint(_set_later(test.source.tree))


def option_of(context: Context) -> str:
    """The key of the innermost option of a layer that the code lies under, or an empty one."""
    if context.assumption and any(premise.basis is Basis.LAYER for premise in context.premises):
        for premise in reversed(context.premises):
            if premise.basis is Basis.OPTION and _is_option(premise.site):
                return _key(premise.site, bool(premise.outcome))
    return ""


def note_overruled(unit: Unit) -> None:
    unit.log.overruled |= {_key(*each) for each, is_shown in unit.log.options.items() if is_shown}


def left_off(unit: Unit, made: Class) -> Callable[[Invocation], None] | None:
    """A run of a library's layer with any options, if the callers in its own file never reach some code."""
    seen = unit.log.options
    unseen = {(test, not outcome) for test, outcome in seen if made.site.holds(test)} - seen.keys()
    unseen = {each for each in unseen if syntax.names_read(each[0].node) == {"self"} and _is_option(each[0])}
    if not (unseen and classes.keras_base(made)) or unit.keras.runs_eagerly:
        return None
    if is_test(unit.root) or unit.project.is_application(unit.root):
        return None
    return partial(_run, made, unseen)


def _run(made: Class, unseen: set[tuple[Site, bool]], call: Invocation) -> None:
    log = call.unit.log
    start, overruled = len(log.facts), set(log.overruled)
    keras_contracts.trace_call(call, made, call.call(made, Arguments.unknown()))
    # The callers have shown the rest. A fix still has to see it.
    log.facts[start:] = [
        fact if any((each.site, each.outcome) in unseen for each in fact.context.premises) else _muted(fact)
        for fact in log.facts[start:]
    ]
    log.overruled = overruled


def _muted(fact: Fact) -> Fact:
    muted = copy(fact)
    muted.at = fact.at._replace(context=fact.context.but(caught=fact.context.caught | {MUTED}))
    return muted
