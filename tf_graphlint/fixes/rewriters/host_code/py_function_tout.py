"""Bridges that the user wrote, whose `Tout` is wrong."""

from __future__ import annotations

import ast

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Bridge, Entered
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import Array, Spec, Tensor, Value
from tf_graphlint.analysis.values.objects import Function, Mapping
from tf_graphlint.analysis.values.queries import definite, dtype_named, dtype_of, items_of, python_type
from tf_graphlint.fixes.api import FixSite, SiteFix, combined, fixes, replacing
from tf_graphlint.fixes.rewriters.host_code.py_function_inputs import (
    bridge_arguments,
    has_faulty_input,
    input_of_bridge,
    through_nests,
)
from tf_graphlint.fixes.scopes.node_parts import elements_of
from tf_graphlint.fixes.scopes.surroundings import margin_at
from tf_graphlint.fixes.text.style import style_of
from tf_graphlint.fixes.text.templates import Code, Part, Rewrite, code
from tf_graphlint.knowledge import dtypes

_COMPOSITES = ("sparse", "ragged")


@fixes("bridge-result", exact_for="a result whose type the callback shows")
def _result_of_bridge(fix_site: FixSite[Bridge]) -> SiteFix | None:
    """A `Tout` and the result of its callback are made to agree.

    A sparse or ragged result of `tf.py_function` gets its spec as `Tout`. If it is dense for some callers,
    as one of the inputs is, `Tout` is chosen by that input's type. A ragged rank that is not known
    is taken to be 1, which is unsafe. A result of `tf.numpy_function` is converted where the callback
    returns it, which is unsafe as eager callers then get the declared dtype too. A dictionary as `Tout`
    goes through a helper that flattens it.
    """
    if has_faulty_input(fix_site.fact):
        # One site has one fix. What is still wrong with the result is fixed in the next pass.
        return input_of_bridge(fix_site)
    declared = fix_site.fact.declared
    if declared is None or declared.site is None:
        return None
    if isinstance(declared.value, Mapping):
        return through_nests(fix_site)
    descriptions = items_of(declared.value)
    if descriptions is None:
        return _one_result(fix_site, declared.site, declared.value, None)
    written = elements_of(declared.site.node)
    sites = [declared.site.at(node) for node in written] if len(written) == len(descriptions) else []
    return combined(
        *(
            _one_result(fix_site, sites[position] if sites else None, description, position)
            for position, description in enumerate(descriptions)
        )
    )


def _item(returned: Value, position: int | None) -> Value:
    items = items_of(returned) if position is not None else None
    return definite(items[position] if items and position is not None and position < len(items) else returned)


def _one_result(
    fix_site: FixSite[Bridge], site: Site | None, declared: Value, position: int | None
) -> SiteFix | None:
    results = [_item(fact.returned, position) for fact in fix_site.facts]
    kinds = {result.kind if isinstance(result, Tensor) else "host" for result in results}
    if not kinds.isdisjoint(_COMPOSITES):
        if isinstance(declared, Spec):
            return SiteFix()
        if site is None or fix_site.fact.api != "tf.py_function":
            return None
        if len(kinds) > 1:
            return _following_input(fix_site, site, results, position)
        kind = kinds.pop()
        spec, caveats = _spec(fix_site, site, kind, results, position)
        return replacing(site, spec, f"describe the result with a `tf.{kind.title()}TensorSpec`", *caveats)
    dtype = dtype_named(declared)
    hosts = [r for r in results if isinstance(r, Array) or python_type(r) in ("int", "float")]
    actual = {dtype_of(result, dtypes.IN_NUMPY) for result in hosts} - {dtype, None}
    if fix_site.fact.api != "tf.numpy_function" or dtype is None or not actual:
        return SiteFix()
    return None if "string" in (dtype, *actual) else _converted(fix_site, dtype, hosts, position)


def _callback(fix_site: FixSite[Bridge]) -> Function | None:
    entered = {
        f.function.node: f.function for f in fix_site.facts_at(fix_site.site) if isinstance(f, Entered)
    }
    return next(iter(entered.values())) if len(entered) == 1 else None


def _returned(function: Function, position: int | None) -> list[Site] | None:
    """The expression at one position of each `return`."""
    node = function.node
    if isinstance(node, ast.Lambda):
        values: list[ast.expr | None] = [node.body]
    else:
        values = [s.value for s in syntax.own_statements(node.body) if isinstance(s, ast.Return)]
    found = []
    for value in values:
        if position is not None and isinstance(value, ast.Tuple | ast.List):
            value = value.elts[position] if position < len(value.elts) else None
        elif position:
            return None
        if value is None or isinstance(value, ast.Starred):
            return None
        found.append(function.site.at(value))
    return found


def _composite_kind(value: Value) -> str | None:
    value = definite(value)
    return value.kind if isinstance(value, Tensor) and value.kind in _COMPOSITES else None


def _input_code(call: Site, written: Site | None, place: int) -> str | None:
    """Code that gives one input again, and does nothing else."""
    if written:
        return None if any(isinstance(node, ast.Call) for node in ast.walk(written.node)) else written.text
    listed = (bridge_arguments(call) or {}).get("inp")
    whole = listed.node if listed else None
    match whole:
        case ast.List([ast.Starred(inner)]) | ast.Call(ast.Name("list" | "tuple"), [inner]):
            whole = inner
    name = syntax.dotted(whole) if whole else None
    return name and f"{name}[{place}]"


def _following_input(
    fix_site: FixSite[Bridge], site: Site, results: list[Value], position: int | None
) -> SiteFix | None:
    """A `Tout` that is chosen while tracing, by the input whose kind tells that of the result."""
    kinds = list(map(_composite_kind, results))
    if len({len(fact.inputs) for fact in fix_site.facts}) > 1:
        return None
    for place, operands in enumerate(zip(*(fact.inputs for fact in fix_site.facts), strict=True)):
        leader = _input_code(fix_site.site, operands[0].site, place)
        if leader is None or [_composite_kind(operand.value) for operand in operands] != kinds:
            continue
        choice, caveats = code("{0}", site), list[str]()
        before = margin_at(site.source, site.span.start)
        margin = before.removesuffix(before.lstrip())
        line = f"\n{margin}{style_of(site.source).indent}"
        for kind in sorted(set(filter(None, kinds))):
            alike = [result for result in results if _composite_kind(result) == kind]
            spec, more = _spec(fix_site, site.text, kind, alike, position)
            test = code(f"isinstance({{0}}, {{tf}}.{kind.title()}Tensor)", leader)
            choice, caveats = code(f"{{0}}{line}if {{1}}{line}else {{2}}", spec, test, choice), caveats + more
        choice = code(f"({line}{{0}}\n{margin})", choice)
        return replacing(site, choice, f"choose `Tout` by the type of `{leader}`", *caveats)
    return None


def _spec(
    fix_site: FixSite[Bridge], dtype: Part, kind: str, results: list[Value], position: int | None
) -> tuple[Code, list[str]]:
    """The type spec of a sparse or ragged result, and what it takes for granted."""
    ranks = {result.rank for result in results if isinstance(result, Tensor)}
    rank = ranks.pop() if len(ranks) == 1 else None
    if kind == "sparse":
        shape = "None" if rank is None else str([None] * rank)
        return code("{tf}.SparseTensorSpec({0}, {1})", shape, dtype), []
    caveats = [] if rank == 2 else ["every dimension of the result but the first is taken to be ragged"]
    if rank is None:
        function = _callback(fix_site)
        returned = function and _returned(function, position)
        rank = (
            max(2, *(_nesting(each.node, function.node) for each in returned)) if function and returned else 2
        )
        caveats = [f"the result is taken to have {rank} dimensions, all but the first of them ragged"]
    return code("{tf}.RaggedTensorSpec({0}, {1})", str([None] * rank), dtype), caveats


def _nesting(node: ast.AST, function: ast.AST, depth: int = 6) -> int:
    """How deep the lists are that an expression is seen to be made of."""
    if not depth:
        return 0
    if isinstance(node, ast.Call) and node.args:
        return _nesting(node.args[0], function, depth - 1) if "ragged" in ast.unparse(node.func) else 0
    if isinstance(node, ast.ListComp) or (isinstance(node, ast.List) and node.elts):
        return 1 + _nesting(node.elt if isinstance(node, ast.ListComp) else node.elts[0], function, depth - 1)
    assignments = (s for s in ast.walk(function) if isinstance(s, ast.Assign) and isinstance(node, ast.Name))
    values = (s.value for s in assignments if syntax.dotted(s.targets[0]) == syntax.dotted(node))
    return max((_nesting(value, function, depth - 1) for value in values), default=0)


def _converted(
    fix_site: FixSite[Bridge], dtype: str, hosts: list[Value], position: int | None
) -> SiteFix | None:
    function = _callback(fix_site)
    returned = function and _returned(function, position)
    if not (function and returned):
        return None
    entries = [fact for fact in fix_site.facts_at(function.site) if isinstance(fact, Entered)]
    if any(entry.context.bridge and entry.site != fix_site.site for entry in entries):
        return None
    name = "bool_" if dtype == "bool" else dtype
    is_array = (
        len(returned) == 1 and len(hosts) == len(fix_site.facts) and all(isinstance(h, Array) for h in hosts)
    )
    template = "{0:atom}.astype({np}.{1})" if is_array else "{np}.asarray({0}, {np}.{1})"
    return SiteFix(
        tuple(Rewrite(site, code(template, site, name)) for site in returned),
        f"convert the result to {dtype} in the callback",
        (f"the result is {dtype} for eager callers too",),
    )
