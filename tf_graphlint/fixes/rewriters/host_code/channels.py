"""Planes that are joined into the channels of one image.

On a CPU, `tf.stack` and `tf.concat` copy pixel by pixel along the last axis, at three times NumPy's cost.
"""

from __future__ import annotations

import ast

from tf_graphlint.analysis.facts import Call, Operation
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import Tensor
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.queries import definite, dtype_of, integer, leaves, replaced_kind
from tf_graphlint.fixes import api
from tf_graphlint.fixes.api import FixSite, SiteFix, SiteValues, fixes, replacing
from tf_graphlint.fixes.scopes.node_parts import elements_of, id_of
from tf_graphlint.fixes.text.templates import Code, Rewrite, code

_MESSAGE = "join the channels with TensorFlow ops"
_CLASSES = {"uint8", "int32", "int64"}
_PIXELS = _CLASSES | {"bool", "float32", "float64"}


def _are_planes(listed: SiteValues, trailing: tuple[int, ...]) -> bool:
    """Whether it holds only tensors of one dtype, with these axes after the height and the width."""
    if not all(isinstance(value, Sequence) and value.kind in ("list", "tuple") for value in listed.values):
        return False
    found = set()
    for value in listed.values:
        for plane in map(definite, leaves(value, depth=1)):
            if not (isinstance(plane, Tensor) and replaced_kind(plane) in (None, "array")):
                return False
            shape = plane.shape if plane.kind == "dense" and isinstance(plane.shape, tuple) else ()
            found.add(plane.dtype if len(shape) > 1 and shape[2:] == trailing else None)
    return len(found) == 1 and found <= _PIXELS


def _joined(listed: Site, *, has_axis: bool) -> Code:
    nodes = elements_of(listed.node)
    if len(set(map(id_of, nodes))) == 1 and isinstance(nodes[0], ast.Name):
        plane = code("{0}" if has_axis else "{0}[..., None]", listed.at(nodes[0]))
        return code("{tf}.tile({0}, [1, 1, {1}])", plane, str(len(nodes)))
    planes = code("{tf}.stack({0})[..., 0]" if has_axis else "{tf}.stack({0})", listed)
    return code("{tf}.transpose({0}, [1, 2, 0])", planes)


def _one_hot(fix_site: FixSite[Call], listed: Site) -> SiteFix | None:
    """For `[mask == each for each in range(count)]`."""
    match listed.node:
        case ast.ListComp(
            ast.Compare(ast.Name(name) as mask, [ast.Eq()], [ast.Name(compared)]) as test,
            [ast.comprehension(ast.Name(each), ast.Call(args=[count], keywords=[]) as classes, [])],
        ) if name != each == compared:
            ranges = api.seen(fix_site, listed.at(classes), Call)
            tests = api.seen(fix_site, listed.at(test), Operation)
        case _:
            return None
    # The op counts the classes in the dtype of the mask.
    fits = all(c.callee == "builtins.range" and integer(c.arguments.first) in range(1, 256) for c in ranges)
    if not (ranges and fits and tests and all(dtype_of(each.left.value) in _CLASSES for each in tests)):
        return None
    new = code("{tf}.one_hot({0}, {1}, True, False)", listed.at(mask), listed.at(count))
    return SiteFix((Rewrite(fix_site.site, new),), _MESSAGE, covers=frozenset({listed.at(test)}))


@fixes("np.stack", "np.concatenate", "np.dstack", exact_for="planes of one dtype")
def _join(fix_site: FixSite[Call]) -> SiteFix | None:
    """In a dataset, planes that are joined on the last axis are tiled if they are one, and else transposed.

    That takes half as long as `tf.stack` or `tf.concat` on that axis, or less. A plane for each class of
    a `range` becomes `tf.one_hot`.
    """
    callee = fix_site.fact.callee
    given = fix_site.bind("tup" if callee == "np.dstack" else "arrays axis") or {}
    listed, axis = given.get("arrays") or given.get("tup"), given.get("axis")
    is_last = callee == "np.dstack" or (axis and axis.constant in (-1, 2))
    has_axis = callee == "np.concatenate"
    if not (listed and is_last and _are_planes(listed, (1,) * has_axis)):
        return None
    traces = [fact.context.trace for fact in fix_site.facts if fact.context.traced]
    if not all(trace and trace.kind == "dataset" for trace in traces):
        return None
    one_hot = None if has_axis else _one_hot(fix_site, listed.site)
    return one_hot or replacing(fix_site.site, _joined(listed.site, has_axis=has_axis), _MESSAGE)
