"""What TensorFlow's tensors and shapes have, and those of Keras 3 lack."""

from __future__ import annotations

import ast

from tf_graphlint.analysis.facts import MissingMember
from tf_graphlint.analysis.site import Site
from tf_graphlint.fixes.api import FixSite, SiteFix, fixes, replacing
from tf_graphlint.fixes.scopes.surroundings import call_of_callee, parent_site
from tf_graphlint.fixes.text.templates import Code, code
from tf_graphlint.knowledge import keras_api

_BUILTINS = {"as_list": "list", "rank": "len", "ndims": "len"}


@fixes("keras-tensor-member", exact_for="a tensor or a shape of either generation of Keras")
def _as_tuple(fix_site: FixSite[MissingMember]) -> SiteFix | None:
    """`x.get_shape()` becomes `x.shape`, `shape.as_list()` becomes `list(shape)`, and a rank its `len`.

    The rank is unsafe: `len` raises where another caller passes a `TensorShape` of unknown rank.
    """
    site, name, owner = fix_site.site, fix_site.fact.name, fix_site.fact.owner.site
    if owner is None:
        return None
    if name != "get_shape":
        return _with_builtin(site, name, code("{0}", owner))
    shape, member = code("{0:atom}.shape", owner), parent_site(site)
    following = member.node.attr if member and isinstance(member.node, ast.Attribute) else ""
    if member and following in keras_api.SHAPE_METHODS | keras_api.SHAPE_PROPERTIES:
        return _with_builtin(call_of_callee(member) or member, following, shape)
    return replacing(site, shape, "use `.shape`")


def _with_builtin(site: Site, member: str, shape: Code) -> SiteFix | None:
    builtin = _BUILTINS.get(member)
    if builtin is None or _is_bound(site, builtin):
        return None
    caveats = ["`len` raises for a `TensorShape` of unknown rank"] * (builtin == "len")
    return replacing(site, code(f"{builtin}({{0}})", shape), f"use `{builtin}`", *caveats)


def _is_bound(site: Site, name: str) -> bool:
    for node in ast.walk(site.source.tree):
        match node:
            case ast.Name(bound, ast.Store()) | ast.arg(bound) | ast.FunctionDef(bound) if bound == name:
                return True
    return False
