"""A rank that is lost, fixed where it is lost."""

from __future__ import annotations

import ast
from functools import reduce

from tf_graphlint.analysis.facts import Bridge, Call, Fact, Generated
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import Shape, Unranked, Value
from tf_graphlint.analysis.values.lattice import join_shapes
from tf_graphlint.analysis.values.objects import Dataset, Mapping
from tf_graphlint.analysis.values.queries import definite, items_of, map_leaves, shape_of
from tf_graphlint.fixes import api
from tf_graphlint.fixes.api import FixSite, SiteFix, fixes, replacing
from tf_graphlint.fixes.scopes import surroundings
from tf_graphlint.fixes.scopes.node_parts import elements_of, id_of
from tf_graphlint.fixes.text.templates import Code, code, joined

_DECLARE = "declare the shape that the Python code gives"


def _origin(fact: Fact) -> Site | None:
    found: list[Site] = []

    def look(leaf: Value) -> Value:
        shape = leaf.dims if isinstance(leaf, Shape) else shape_of(leaf)
        found.extend([shape.origin] if isinstance(shape, Unranked) else [])
        return leaf

    for operand in fact.operands:
        map_leaves(operand.value.element if isinstance(operand.value, Dataset) else operand.value, look)
    return found[0] if found and isinstance(found[0].node, ast.Call) else None


def _calls(fix_site: FixSite[Fact], callee: str) -> list[Call]:
    origin = _origin(fix_site.fact)
    return [call for call in api.seen(fix_site, origin, Call) if call.callee == callee] if origin else []


def with_keyword(site: Site, keyword: str | Code, message: str, *caveats: str) -> SiteFix | None:
    call = site.node
    if not isinstance(call, ast.Call) or any(given.arg is None for given in call.keywords):
        return None
    named = [code("{0}={1}", str(given.arg), site.at(given.value)) for given in call.keywords]
    arguments = joined([*map(site.at, call.args), *named, keyword])
    return replacing(site, code("{0}({1})", site.callee, arguments), message, *caveats)


@fixes("unknown-rank", exact_for="a rank that the callback shows")
def _lost_in_python(fix_site: FixSite[Fact]) -> SiteFix | None:
    """A bridge gets `tf.ensure_shape`, and `from_generator` gets `output_shapes`.

    The rank of every result must be seen in the callback or the generator. Sizes are declared only for a
    Keras layer, which is built from them; that is unsafe, as other data may have other sizes.
    """
    site = _origin(fix_site.fact)
    with_sizes = isinstance(fix_site.fact, Call) and fix_site.fact.callee.startswith(("layer.", "model."))
    facts = [f for f in fix_site.facts_at(site) if isinstance(f, Bridge | Generated)] if site else []
    if site is None or not facts or facts[0].declared is None:
        return None
    declared = facts[0].declared.value
    shapes = _shapes(declared, [fact.returned for fact in facts], with_sizes=with_sizes)
    if shapes is None:
        return None
    caveats = ["the sizes are taken to be those that the code gives now"] * with_sizes
    if isinstance(facts[0], Generated):
        return with_keyword(site, f"output_shapes={shapes}", _DECLARE, *caveats)
    if isinstance(declared, Mapping):
        return None
    is_single = items_of(declared) is None
    statement = surroundings.parent_of(site)
    if not is_single and isinstance(statement, ast.Assign) and (new := _then_set(site.at(statement), shapes)):
        return replacing(site.at(statement), new, _DECLARE, *caveats)
    template = "{tf}.ensure_shape({0}, {1})" if is_single else "list(map({tf}.ensure_shape, {0}, {1}))"
    return replacing(site, code(template, site, shapes), _DECLARE, *caveats)


def _then_set(statement: Site, shapes: str) -> Code | None:
    """`a, b = ...` and a line for the shape of each."""
    assert isinstance(statement.node, ast.Assign)
    names = [id_of(target) for target in elements_of(statement.node.targets[0])]
    sizes = ast.literal_eval(shapes)
    if len(names) != len(sizes) or not all(names):
        return None
    lines = "".join(f"\n{name}.set_shape({size})" for name, size in zip(names, sizes, strict=True))
    return code("{0}{1}", statement, lines)


def _shapes(declared: Value, results: list[Value], *, with_sizes: bool) -> str | None:
    """As code, in the structure of the declared dtypes."""
    results = [definite(result) for result in results]
    if isinstance(declared, Mapping):
        entries = {}
        for key, dtype in declared.entries.items():
            found = [r.entries[key] for r in results if isinstance(r, Mapping) and key in r.entries]
            entries[key] = (
                _shapes(dtype, found, with_sizes=with_sizes) if len(found) == len(results) else None
            )
        is_known = None not in entries.values() and all(str(key).isidentifier() for key in entries)
        return (
            "{" + ", ".join(f'"{key}": {shape}' for key, shape in entries.items()) + "}" if is_known else None
        )
    if (dtypes := items_of(declared)) is not None:
        rows = [items_of(result) or [result] for result in results]
        if any(len(row) != len(dtypes) for row in rows):
            return None
        shapes = [_shapes(d, [row[n] for row in rows], with_sizes=with_sizes) for n, d in enumerate(dtypes)]
        return None if None in shapes else f"({', '.join(filter(None, shapes))}{',' * (len(shapes) == 1)})"
    shape = reduce(join_shapes, map(shape_of, results))
    if not isinstance(shape, tuple) or (with_sizes and not all(isinstance(size, int) for size in shape[1:])):
        return None
    return str([size if with_sizes and isinstance(size, int) else None for size in shape])


@fixes("unknown-rank")
def _lost_in_decoding(fix_site: FixSite[Fact]) -> SiteFix | None:
    """`decode_image` gets `expand_animations=False`. Unsafe: a GIF gives its first frame only."""
    call = next(iter(_calls(fix_site, "tf.io.decode_image")), None)
    if call is None or call.arguments.get(4, "expand_animations") is not None:
        return None
    keyword = "expand_animations=False"
    return with_keyword(call.site, keyword, f"pass `{keyword}`", "an animated GIF gives its first frame only")


@fixes("unknown-rank")
def _lost_in_squeezing(fix_site: FixSite[Fact]) -> SiteFix | None:
    """`tf.squeeze` is told the axes whose size is known to be 1. Unsafe: others no longer go."""
    calls = _calls(fix_site, "tf.squeeze")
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
