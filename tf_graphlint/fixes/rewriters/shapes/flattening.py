"""The `-1` of a reshape, which TensorFlow cannot work out beside a size from `tf.shape`."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf_graphlint.analysis.facts import Call, ShapeRead
from tf_graphlint.analysis.site import Site
from tf_graphlint.fixes import api
from tf_graphlint.fixes.api import FixSite, SiteFix
from tf_graphlint.fixes.safety.change import Change
from tf_graphlint.fixes.scopes import shape_reads, surroundings
from tf_graphlint.fixes.scopes.ingredients import computed_from
from tf_graphlint.fixes.scopes.node_parts import elements_of
from tf_graphlint.fixes.text.templates import Rewrite, code


def kept_static(change: Change) -> Iterator[SiteFix]:
    """A layer needs the last size of its input to make its weights."""
    for site in dict.fromkeys(fact.site for fact in change.traced if isinstance(fact, ShapeRead)):
        fix_site = FixSite(change.traced, change.index.facts_at)
        for way in shape_reads.ways_of(site, 0):
            call, sizes = api.call_taking(fix_site, way.end), elements_of(way.end.node)
            if not (call and call.callee == "tf.reshape" and sizes and ast.unparse(sizes[-1]) == "-1"):
                continue
            takers = [_taker(place) for place in shape_reads.places_after(call.site)]
            unseen = [taker for taker in takers if taker in change.index.not_followed]
            is_returned = any(isinstance(taker.node, ast.Return) for taker in takers)
            flattened = _flattened(call, site, way)
            if flattened and (unseen or is_returned or _reaches_layer(change, call.site)):
                # An array's shape is a plain tuple.
                rest = code("{tf}.TensorShape({0}.shape[1:]).num_elements() or -1", flattened)
                yield SiteFix((Rewrite(site.at(sizes[-1]), rest),))
            elif unseen:
                yield SiteFix(caveats=(f"{unseen[0].callee.quoted} is taken not to need a static last size",))


def _taker(place: Site) -> Site:
    user = surroundings.user_of(place)
    return _taker(user) if isinstance(user.node, ast.List | ast.Tuple) else user


def _reaches_layer(change: Change, value: Site) -> bool:
    later = computed_from(value.at(surroundings.function_of(value) or value.node), {value})
    calls = (fact for site in later for fact in change.index.facts_at(site) if isinstance(fact, Call))
    return any(call.callee in ("layer.__call__", "model.__call__") for call in calls)


def _flattened(call: Call, shape: Site, way: shape_reads.Way) -> str | None:
    """The `x` of `tf.reshape(x, [x.shape[0], -1])`."""
    read, tensor = shape_reads.read_at(shape), call.arguments.operand(0, "tensor")
    if not (read and tensor and tensor.site and isinstance(tensor.site.node, ast.Name)):
        return None
    name, first = tensor.site.text, shape.at(elements_of(way.end.node)[0])
    stores = map(surroundings.statement_of, surroundings.mentions(shape, name, ast.Store))
    is_rebound = any(shape.span.start < store.span.end <= call.site.span.start for store in stores)
    # A name that is assigned in several places may hold another size.
    is_own = surroundings.only_value(first).holds(shape) and not way.is_computed
    is_flat = len(elements_of(way.end.node)) == 2 and read.owner.text == name
    return name if is_flat and is_own and not is_rebound else None
