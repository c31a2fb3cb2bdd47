"""Ranks that a bridge or a generator loses, where its Python code shows them."""

from __future__ import annotations

import ast
from functools import reduce

from tf_graphlint.analysis.facts import Bridge, Call, Fact, Generated
from tf_graphlint.analysis.lattice import join_shapes
from tf_graphlint.analysis.objects import Dataset, Mapping
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.structures import definite, items_of, map_leaves, shape_of
from tf_graphlint.analysis.values import Shape, Unranked, Value
from tf_graphlint.fixes.code import Code, code
from tf_graphlint.fixes.layout import margin_at
from tf_graphlint.fixes.mend import Case, Mend, mends, replacing
from tf_graphlint.fixes.surroundings import parent_of

_MESSAGE = "declare the shape that the Python code gives"


@mends("unknown-rank")
def _lost_in_python(case: Case[Fact]) -> Mend | None:
    """A bridge gets `tf.ensure_shape`, and `from_generator` gets `output_shapes`.

    The rank of every result must be seen in the callback or the generator. Sizes are declared only for a
    Keras layer, which is built from them; that is unsafe, as other data may have other sizes.
    """
    origins = _origins(case.fact)
    with_sizes = isinstance(case.fact, Call) and case.fact.callee.startswith(("layer.", "model."))
    facts = [f for f in case.facts_at(origins[0]) if isinstance(f, Bridge | Generated)] if origins else []
    if not facts or facts[0].declared is None or not isinstance(origins[0].node, ast.Call):
        return None
    declared, site = facts[0].declared.value, origins[0]
    shapes = _shapes(declared, [fact.returned for fact in facts], with_sizes=with_sizes)
    if shapes is None:
        return None
    caveats = ["the sizes are taken to be those that the code gives now"] * with_sizes
    if isinstance(facts[0], Generated):
        if not all(keyword.arg for keyword in origins[0].node.keywords):
            return None
        return replacing(site, _with_keyword(site, f"output_shapes={shapes}"), _MESSAGE, *caveats)
    if isinstance(declared, Mapping):
        return None
    is_single = items_of(declared) is None
    statement = parent_of(site)
    if not is_single and isinstance(statement, ast.Assign) and (new := _then_set(site.at(statement), shapes)):
        return replacing(site.at(statement), new, _MESSAGE, *caveats)
    template = "{tf}.ensure_shape({0}, {1})" if is_single else "list(map({tf}.ensure_shape, {0}, {1}))"
    return replacing(site, code(template, site, shapes), _MESSAGE, *caveats)


def _then_set(statement: Site, shapes: str) -> Code | None:
    """`a, b = ...` and a line for the shape of each."""
    names = [
        getattr(target, "id", None) for target in getattr(vars(statement.node)["targets"][0], "elts", ())
    ]
    margin, sizes = margin_at(statement.source, statement.span.start), ast.literal_eval(shapes)
    is_last = statement.source.text[statement.span.end : statement.span.end + 1] == "\n"
    if margin.strip() or not is_last or len(names) != len(sizes) or not all(names):
        return None
    lines = "".join(f"\n{margin}{name}.set_shape({size})" for name, size in zip(names, sizes, strict=True))
    return code("{0}{1}", statement, lines)


def _with_keyword(call: Site, keyword: str) -> Code:
    assert isinstance(call.node, ast.Call)
    labels = [*[""] * len(call.node.args), *(f"{each.arg}=" for each in call.node.keywords)]
    values = [*call.node.args, *(each.value for each in call.node.keywords)]
    fields = "".join(f"{label}{{{position + 2}}}, " for position, label in enumerate(labels))
    return Code(f"{{0}}({fields}{{1}})", (call.callee, keyword, *map(call.at, values)))


def _origins(fact: Fact) -> list[Site]:
    found: list[Site] = []

    def note(leaf: Value) -> Value:
        shape = leaf.dims if isinstance(leaf, Shape) else shape_of(leaf)
        found.extend([shape.origin] if isinstance(shape, Unranked) else [])
        return leaf

    for value, _ in fact.operands:
        map_leaves(value.element if isinstance(value, Dataset) else value, note)
    return found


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
