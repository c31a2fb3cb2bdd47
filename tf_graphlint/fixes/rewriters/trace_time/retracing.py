"""Arguments that make a `tf.function` trace again on every call."""

from __future__ import annotations

import ast

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Call, TracedCall
from tf_graphlint.analysis.values.immutable import Array, Host, Tensor
from tf_graphlint.analysis.values.objects import Function, function_in
from tf_graphlint.fixes import api
from tf_graphlint.fixes.api import FixSite, SiteFix, fixes, replacing
from tf_graphlint.fixes.rewriters.shapes.ranks import with_keyword
from tf_graphlint.fixes.rewriters.trace_time.number_uses import dtype_for
from tf_graphlint.fixes.scopes import surroundings
from tf_graphlint.fixes.scopes.node_parts import attr_of, id_of
from tf_graphlint.fixes.text.templates import Rewrite, call_of, code, dtype_code

_NEED_STATIC_SHAPES = ("shape", "get_shape", "len", "unstack", "int_shape", "enumerate", "zip")


@fixes("retracing", exact_for="an integer")
def _number_as_tensor(fix_site: FixSite[TracedCall]) -> SiteFix | None:
    """A Python number that changes on each pass is passed as a tensor.

    The function only casts, prints or logs an integer. Unsafe for a float, which is taken to be float32.
    """
    call, function = fix_site.fact, function_in(fix_site.fact.wrapper)
    varying = {
        name: (operand.site, operand.value.type)
        for name, operand in call.arguments.items()
        if isinstance(operand.value, Host) and operand.value.varies is call.context.loop and operand.site
    }
    if not varying or function is None or not isinstance(function.node, ast.FunctionDef):
        return None
    inside, rewrites, caveats = function.site.at(function.node.body[0]), [], []
    is_converted = call.wrapper.options.constant(2, "autograph", True) is True
    for name, (site, kind) in varying.items():
        uses = surroundings.mentions(inside, name)
        needed = {dtype_for(fix_site, use, kind, is_converted=is_converted) for use in uses} - {""}
        if (
            None in needed
            or len(needed) > 1
            or kind not in ("int", "float")
            or name in syntax.names_assigned(function.node)
        ):
            return None
        dtype = dtype_code("int64") if "int64" in needed else None
        rewrites.append(Rewrite(site, call_of("{tf}.constant", site, dtype=dtype)))
        caveats += [f"`{name}` is taken to be combined with float32 tensors"] * (kind == "float")
    return SiteFix(tuple(rewrites), "pass it as a tensor", tuple(caveats))


def _needs_static_shapes(function: Function) -> bool:
    names = (attr_of(node) or id_of(node) for node in ast.walk(function.node))
    return any(name in _NEED_STATIC_SHAPES for name in names)


@fixes("retracing", exact_for="a function that calls no other")
def _reduce_retracing(fix_site: FixSite[TracedCall]) -> SiteFix | None:
    """A function whose argument changes its shape gets `reduce_retracing=True`, unless it reads shapes.

    Unsafe where it calls other functions, which may need static shapes.
    """
    call, wrapper, function = fix_site.fact, fix_site.fact.wrapper, function_in(fix_site.fact.wrapper)
    values = (operand.value for operand in call.arguments.values())
    varying = [v for v in values if isinstance(v, Host | Tensor | Array) and v.varies is call.context.loop]
    if function is None or not varying or any(isinstance(value, Host) for value in varying):
        return None
    if (
        _needs_static_shapes(function)
        or call.context.loop is None
        or wrapper.created_at > call.context.loop.created_at
    ):
        return None
    body = [function.node.body] if isinstance(function.node, ast.Lambda) else function.node.body
    calls = [function.site.at(node) for part in body for node in ast.walk(part) if isinstance(node, ast.Call)]
    only_ops = all(any(c.callee.startswith("tf.") for c in api.seen(fix_site, site, Call)) for site in calls)
    caveats = [] if only_ops else [f"what `{function.name}` calls now gets dimensions that are `None`"]
    keyword, site = "reduce_retracing=True", wrapper.site
    if isinstance(site.node, ast.Call):
        return with_keyword(site, keyword, f"pass `{keyword}`", *caveats)
    return replacing(site, code("{0}({1})", site, keyword), f"pass `{keyword}`", *caveats)
