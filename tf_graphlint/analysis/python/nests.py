"""Telling one tensor from a nest of them, where it matters: a list has a length and can be unpacked."""

from __future__ import annotations

import ast
from functools import partial

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core import parameter_guesses
from tf_graphlint.analysis.core.frame import Frame
from tf_graphlint.analysis.facts import Construct
from tf_graphlint.analysis.python import paths, scopes
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import Tensor
from tf_graphlint.knowledge.premises import Basis
from tf_graphlint.source import trees


def expects_several(frame: Frame, operand: Operand, construct: Construct) -> bool:
    """Whether a condition that was not decided is what tells the code that a parameter is a nest.

    That is so of a flag that guards its unpacking, and of a question about what it is iterated together with.
    """
    node, stack = operand.site and operand.site.node, frame.unit.calls.stack
    if not (isinstance(node, ast.Name) and stack and node.id in stack[-1].parameters and frame.statement):
        return False
    beside = {name for part in syntax.header(frame.statement) for name in syntax.names_read(part)}
    is_as_passed = operand.value is stack[-1].parameters[node.id]
    for premise in paths.own_conditions(frame) if is_as_passed else ():
        test = premise.site.node
        if construct == "unpacking" and premise.basis in (Basis.CONDITION, Basis.OPTION):
            return True
        asked = syntax.dotted(test.args[0]) if isinstance(test, ast.Call) and test.args else None
        if premise.outcome and asked != node.id and asked in beside and asked in stack[-1].parameters:
            return True
    return False


def settled(frame: Frame, operand: Operand) -> Operand:
    value, site = operand
    if not isinstance(value, Tensor) or value.single or value.pending or not value.symbolic:
        return operand
    if frame.function is None or site is None or not isinstance(site.node, ast.Name):
        return operand
    resolve = partial(scopes.library_name, frame.unit, frame.scope)
    is_single = parameter_guesses.is_single_tensor(frame.function, site.node, resolve)
    return Operand(value.but(kind="dense"), site) if is_single else operand


def gives_keys(frame: Frame, operand: Operand) -> bool:
    """Whether a loop goes through a nest and looks its items up in it, as with a dictionary."""
    node = operand.site.node if operand.site else None
    return frame.function is not None and node in _dictionaries_in(frame.function.node)


@syntax.cache_on_node
def _dictionaries_in(function: ast.AST) -> set[ast.AST]:
    nodes = list(trees.walk(function))
    lookups = {
        (syntax.dotted(n.value), syntax.dotted(n.slice)) for n in nodes if isinstance(n, ast.Subscript)
    }
    loops = (node for node in nodes if isinstance(node, (ast.For, ast.comprehension)))
    pairs = ((loop.iter, (syntax.dotted(loop.iter), syntax.dotted(loop.target))) for loop in loops)
    return {source for source, pair in pairs if None not in pair and pair in lookups}
