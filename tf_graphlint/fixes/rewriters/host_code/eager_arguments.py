"""Arguments that TensorFlow takes in their present form only eagerly."""

from __future__ import annotations

import ast

from tf_graphlint.analysis.facts import Call, Fact, VariableArgument
from tf_graphlint.analysis.values.immutable import Const, Tensor
from tf_graphlint.analysis.values.queries import shape_of
from tf_graphlint.fixes.api import FixSite, SiteFix, SiteValues, fixes, replacing
from tf_graphlint.fixes.text.templates import Code, call_of, code
from tf_graphlint.knowledge import tf_argument_needs


@fixes("eager-only-argument")
def _condition_as_tensor(fix_site: FixSite[Fact]) -> SiteFix | None:
    """A Python `bool` that is given to `tf.cond` is converted to a tensor.

    Unsafe: both branches are now traced.
    """
    call = fix_site.fact
    given = call.arguments.operand(0, "pred") if isinstance(call, Call) and call.callee == "tf.cond" else None
    if given is None or given.site is None:
        return None
    op = "constant" if isinstance(given.site.node, ast.Constant) else "convert_to_tensor"
    caveat = "both branches are now traced, and they have to give matching tensors"
    return replacing(given.site, call_of(f"{{tf}}.{op}", given.site), f"use `tf.{op}`", caveat)


@fixes("eager-only-argument", exact_for="any one number")
def _size_as_vector(fix_site: FixSite[Fact]) -> SiteFix | None:
    """One number that is given as the shape of `tf.fill` or of a random op goes into a list."""
    call = fix_site.fact
    if not isinstance(call, Call):
        return None
    for _, operand in call.arguments.among(tf_argument_needs.SHAPE_VECTORS.get(call.callee, {})):
        size = fix_site.values_of(operand)
        if size and all(shape_of(value) == () for value in size.values):
            listed = _read_at_run_time(size) or size.site
            return replacing(size.site, code("[{0}]", listed), "put the size in a list")
    return None


def _read_at_run_time(size: SiteValues) -> Code | None:
    """A static size that the analysis does not know may be `None`."""
    match size.site.node:
        case ast.Subscript(ast.Attribute(owner, "shape"), axis) if not all(
            isinstance(v, Const) for v in size.values
        ):
            return code("{tf}.shape({0})[{1}]", size.site.at(owner), size.site.at(axis))
    return None


@fixes("eager-only-argument")
def _backend_variable(fix_site: FixSite[Fact]) -> SiteFix | None:
    """A variable of Keras 3 that is passed to a `tf.function` becomes its `.value`.

    Unsafe: the function gets a `tf.Variable`, which lacks the attributes that Keras adds.
    """
    variables = [fact.variable if isinstance(fact, VariableArgument) else None for fact in fix_site.facts]
    if not all(isinstance(variable, Tensor) and variable.keras == 3 for variable in variables):
        return None
    caveat = "the function gets a `tf.Variable`, which lacks the attributes that Keras adds"
    return replacing(fix_site.site, code("{0:atom}.value", fix_site.site), "pass its `.value`", caveat)
