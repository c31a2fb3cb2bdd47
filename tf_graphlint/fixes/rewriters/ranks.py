"""A rank that is lost, mended where it is lost."""

from __future__ import annotations

import ast

from tf_graphlint.analysis.facts import Call, Fact
from tf_graphlint.analysis.objects import Dataset
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.structures import map_leaves, shape_of
from tf_graphlint.analysis.values import Shape, Unranked, Value
from tf_graphlint.fixes import surroundings as around
from tf_graphlint.fixes.code import code, joined
from tf_graphlint.fixes.mend import Case, Mend, mends, replacing


def _origin(fact: Fact) -> Site | None:
    found: list[Site] = []

    def look(leaf: Value) -> Value:
        shape = leaf.dims if isinstance(leaf, Shape) else shape_of(leaf)
        found.extend([shape.origin] if isinstance(shape, Unranked) else [])
        return leaf

    for operand in fact.operands:
        map_leaves(operand.value.element if isinstance(operand.value, Dataset) else operand.value, look)
    return found[0] if found and isinstance(found[0].node, ast.Call) else None


def _calls(case: Case[Fact], callee: str) -> list[Call]:
    origin = _origin(case.fact)
    return [call for call in around.seen(case, origin, Call) if call.callee == callee] if origin else []


def with_keyword(site: Site, keyword: str, message: str, *caveats: str) -> Mend | None:
    call = site.node
    if not isinstance(call, ast.Call) or any(given.arg is None for given in call.keywords):
        return None
    named = [code("{0}={1}", str(given.arg), site.at(given.value)) for given in call.keywords]
    arguments = joined([*map(site.at, call.args), *named, keyword])
    return replacing(site, code("{0}({1})", site.callee, arguments), message, *caveats)


@mends("unknown-rank")
def _lost_in_decoding(case: Case[Fact]) -> Mend | None:
    """`decode_image` gets `expand_animations=False`. Unsafe: a GIF gives its first frame only."""
    call = next(iter(_calls(case, "tf.io.decode_image")), None)
    if call is None or call.arguments.get(4, "expand_animations") is not None:
        return None
    keyword = "expand_animations=False"
    return with_keyword(call.site, keyword, f"pass `{keyword}`", "an animated GIF gives its first frame only")


@mends("unknown-rank")
def _lost_in_squeezing(case: Case[Fact]) -> Mend | None:
    """`tf.squeeze` is told the axes whose size is known to be 1. Unsafe: others no longer go."""
    calls = _calls(case, "tf.squeeze")
    shapes = [shape_of(call.arguments.first) for call in calls]
    found = {
        tuple(axis for axis, dim in enumerate(shape) if dim == 1) if isinstance(shape, tuple) else ()
        for shape in shapes
    }
    if len(found) != 1 or not (axes := found.pop()) or len(list(calls[0].arguments)) > 1:
        return None
    keyword = f"axis={axes[0] if len(axes) == 1 else list(axes)}"
    caveat = "a dimension that varies is kept, also when its size is 1"
    return with_keyword(calls[0].site, keyword, f"pass `{keyword}`", caveat)
