"""Shapes on the wrong side of the line between static and dynamic."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf_graphlint.analysis.facts import Call, ShapeRead
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import Tensor, Value
from tf_graphlint.analysis.values.queries import definite, items_of, leaves, pending_of, shape_of
from tf_graphlint.fixes import api
from tf_graphlint.fixes.api import FixSite, SiteFix, fixes, replacing, unfaulted
from tf_graphlint.fixes.scopes import surroundings
from tf_graphlint.fixes.scopes.node_parts import elements_of
from tf_graphlint.fixes.text.templates import Rewrite, call_of, code
from tf_graphlint.knowledge import tf_argument_needs

# These take `None` for a size that varies.
_TAKE_NONE = {"tf.ensure_shape": {"shape": 1}, "tensor.set_shape": {"shape": 0}}
_SIZES = {
    **tf_argument_needs.STATIC_SHAPES,
    **_TAKE_NONE,
    "tf.split": {"num_or_size_splits": 1},
}


@fixes("dynamic-static-shape", exact_for="any eager tensor")
def _value_of_constant(fix_site: FixSite[Call]) -> SiteFix | None:
    """A tensor from outside the trace that is given as a static shape goes through `tf.get_static_value`."""
    shape = fix_site.values_of(fix_site.fact.arguments.operand(0, "dims", "shape"))
    if shape is None or not all(isinstance(v, Tensor) and not v.symbolic for v in shape.values):
        return None
    return replacing(shape.site, call_of("{tf}.get_static_value", shape.site), "use `tf.get_static_value`")


@fixes("dynamic-static-shape", exact_for="a dense tensor of known rank")
def _static_sizes(fix_site: FixSite[Call]) -> SiteFix | None:
    """`tf.shape(x)[i]` becomes `x.shape[i]` where a static size is needed.

    That size is static, or it is for `set_shape` or `tf.ensure_shape`, which take `None`.
    """
    found: set[tuple[Rewrite | None, ...]] = set()
    for call in (fact for fact in fix_site.facts if fact.context.traced):
        sizes = call.arguments.among(_SIZES.get(call.callee, {}))
        places = [place for _, (value, site) in sizes if site for place in _tensors_in(site, value)]
        found.add(tuple(_static(fix_site, place, may_vary=call.callee in _TAKE_NONE) for place in places))
    rewrites = found.pop() if len(found) == 1 else ()
    if not rewrites or None in rewrites:
        return None
    return SiteFix(tuple(filter(None, rewrites)), "read the static shape")


def _tensors_in(site: Site, value: Value) -> Iterator[Site]:
    written, items = elements_of(site.node), items_of(value)
    if items and len(items) == len(written):
        for node, item in zip(written, items, strict=True):
            yield from _tensors_in(site.at(node), item)
    elif any(isinstance(definite(leaf), Tensor) for leaf in leaves(value)):
        yield site


def _static(fix_site: FixSite[Call], place: Site, *, may_vary: bool) -> Rewrite | None:
    index = place.node.slice if isinstance(place.node, ast.Subscript) else None
    read = place.at(place.node.value) if isinstance(place.node, ast.Subscript) else place
    calls = api.seen(fix_site, read, Call)
    owner = calls[0].arguments.operand(0, "input") if calls else None
    if owner is None or owner.site is None or any(call.callee != "tf.shape" for call in calls):
        return None
    for call in calls:
        shape = shape_of(call.arguments.first)
        if not isinstance(shape, tuple) or not isinstance(call.arguments.first, Tensor):
            return None
        try:
            used = [shape[ast.literal_eval(index)]] if index and not isinstance(index, ast.Slice) else shape
        except (ValueError, TypeError, IndexError):
            return None
        if not (may_vary or all(isinstance(dim, int) for dim in used)):
            return None
    return Rewrite(read, code("{0:atom}.shape", owner.site))


@fixes(unfaulted("tf.TensorShape"), exact_for="any sizes")
def _sizes_for_an_op(fix_site: FixSite[Call]) -> SiteFix | None:
    """`tf.TensorShape(sizes)` becomes `sizes` where one of them becomes a tensor, and only ops take them."""
    given = fix_site.bind("dims")
    if not given or not any(map(pending_of, leaves(given["dims"].value))):
        return None
    for place in surroundings.destinations(fix_site.site):
        taker = api.call_taking(fix_site, place)
        sizes = taker.arguments.among(tf_argument_needs.SIZES.get(taker.callee, {})) if taker else ()
        if not any(size.site == place for _, size in sizes):
            return None
    return replacing(fix_site.site, code("{0}", given["dims"].site), "read the size from `tf.shape`")


@fixes(*map(unfaulted, _TAKE_NONE), exact_for="any sizes")
def _declared_shape(fix_site: FixSite[Call]) -> SiteFix | None:
    """`set_shape` and `tf.ensure_shape` stay where a value becomes a tensor.

    A size that becomes one goes through `tf.get_static_value`.
    """
    sizes: dict[Site, None] = {}
    kept: set[Site] = set()
    for call in fix_site.facts:
        for _, (shape, site) in call.arguments.among(_TAKE_NONE[call.callee]):
            items, written = items_of(shape) or [], elements_of(site.node) if site else []
            is_spelled_out = site and written and len(items) == len(written)
            parts = zip(items, map(call.site.at, written), strict=True) if is_spelled_out else [(shape, site)]
            for value, place in parts:
                sources = [
                    each for leaf in leaves(value) if (found := pending_of(leaf)) for each in found.sites
                ]
                if place and all(place.holds(s) and api.seen(fix_site, s, ShapeRead) for s in sources):
                    kept.update(
                        place.at(node)
                        for node in ast.walk(place.node)
                        if isinstance(node, ast.expr) and sources
                    )
                elif place and is_spelled_out:
                    sizes[place] = None
                else:
                    return None
    rewrites = tuple(Rewrite(place, call_of("{tf}.get_static_value", place)) for place in sizes)
    return SiteFix(rewrites, covers=frozenset(kept))
