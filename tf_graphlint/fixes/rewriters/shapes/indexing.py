"""Containers, arrays and shapes that are indexed by a tensor, and tensors that are indexed like arrays."""

from __future__ import annotations

import ast
from typing import Any

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Call, Subscript
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import (
    Array,
    Const,
    External,
    NoneDimValue,
    Shape,
    StaticOrDynamicShape,
    Tensor,
    Value,
)
from tf_graphlint.analysis.values.lattice import element_of
from tf_graphlint.analysis.values.objects import Instance, Sequence, function_in
from tf_graphlint.analysis.values.queries import (
    definite,
    dtype_of,
    leaves,
    python_type,
    replaced_kind,
    shape_of,
)
from tf_graphlint.fixes import api
from tf_graphlint.fixes.api import FixSite, SiteFix, combined, fixes, replacing, unfaulted
from tf_graphlint.fixes.consumers.operators import SIGNS
from tf_graphlint.fixes.rewriters.shapes.dynamic_sizes import dynamic_read
from tf_graphlint.fixes.scopes import surroundings
from tf_graphlint.fixes.scopes.node_parts import elements_of, elements_or_self, id_of, method_called, slice_of
from tf_graphlint.fixes.text.templates import Code, Part, call_of, code, joined
from tf_graphlint.knowledge import dtypes

_NEVER_NEGATIVE = ("tf.argmax", "tf.argmin", "tf.argsort", "tf.where", "tf.random.categorical")
_SAME_RESULTS = "the functions are taken to return tensors of the same dtypes"


def is_scalar_index(value: Value) -> bool:
    """Whether a tensor's own subscript takes it."""
    value = definite(value)
    if isinstance(value, Tensor | Array):
        return value.shape == () and value.dtype in ("int32", "int64")
    return isinstance(value, Const | StaticOrDynamicShape | NoneDimValue) or python_type(value) == "int"


def are_functions(container: Value) -> bool:
    items = container.items if isinstance(container, Sequence) else None
    return bool(items) and all(
        function_in(item)
        or (isinstance(item, Instance) and item.role in ("layer", "model"))
        or (isinstance(item, External) and item.name.startswith(("tf.", "keras.")))
        for item in items or ()
    )


def is_table(container: Value) -> bool:
    """Whether it is a Python sequence of numbers, strings or arrays that converts to one known dtype."""
    if not isinstance(container, Sequence) or container.kind not in ("list", "tuple", "range"):
        return False
    found = list(leaves(container))
    if any(
        isinstance(leaf, Const) and type(leaf.value) is int and abs(leaf.value) >= 2**31 for leaf in found
    ):
        return False
    is_host = all(python_type(leaf) or isinstance(leaf, Array) for leaf in found)
    return is_host and dtype_of(container) is not None and shape_of(container) is not None


def are_tensors(container: Value) -> bool:
    element = element_of(container) if isinstance(container, Sequence) else None
    found = {dtype_of(leaf) for leaf in leaves(container)} - {None}
    return isinstance(element, Tensor) and element.kind in ("dense", "variable") and len(found) < 2


def _gathered(fix_site: FixSite[Subscript], container: Part) -> Code | None:
    """Indexing by one tensor along one axis, after any number of `:` or one `...`."""
    assert isinstance(fix_site.site.node, ast.Subscript)
    parts: list[ast.expr] = elements_or_self(fix_site.site.node.slice)
    chosen = [position for position, part in enumerate(parts) if ast.unparse(part) not in (":", "...")]
    if len(chosen) != 1 or isinstance(parts[chosen[0]], ast.Slice):
        return None
    position, index = chosen[0], fix_site.site.at(parts[chosen[0]])
    axis = position - len(parts) if "..." in map(ast.unparse, parts[:position]) else position
    producers = {call.callee for call in api.seen(fix_site, surroundings.only_value(index), Call)}
    is_plain = bool(producers) and producers <= set(_NEVER_NEGATIVE)
    if axis < 0 and dtype_of(fix_site.fact.indices[position].value) not in dtypes.INTEGERS:
        return None
    return call_of(
        "{tf}.gather" if is_plain else "{_index_along}", container, index, axis=str(axis) if axis else None
    )


def _takes_subscript(fix_site: FixSite[Subscript]) -> bool:
    def is_bound(index: Operand) -> bool:
        value = index.value
        return shape_of(value) in ((), None) and dtype_of(value) in ("int32", "int64", None)

    return all(
        is_bound(index) if index in fact.bounds else is_scalar_index(index.value)
        for fact in fix_site.facts
        for index in fact.indices
    )


@fixes("indexed-by-tensor", exact_for="indices of either sign")
def _array_by_tensor(fix_site: FixSite[Subscript]) -> SiteFix | None:
    """An array, or a list of numbers or strings, is converted before it is indexed, or goes to `tf.gather`.

    An index that may be negative goes through a helper that counts it from the end.
    """
    container = fix_site.values_of(fix_site.fact.container)
    if container is None or any(fact.stored for fact in fix_site.facts):
        return None
    if isinstance(container.value, Sequence) and dtype_of(fix_site.fact.indices[0].value) == "bool":
        return None  # A list takes it for 0 or 1, and a tensor for a mask.
    may_be_dynamic = isinstance(container.value, StaticOrDynamicShape) and not isinstance(
        container.value.host, Shape
    )
    if not (may_be_dynamic or all(isinstance(value, Array) or is_table(value) for value in container.values)):
        return None
    if _takes_subscript(fix_site):
        converted = code("{tf}.convert_to_tensor({0})", container.site)
        return replacing(container.site, converted, "make it a tensor before indexing it")
    new = _gathered(fix_site, container.site)
    return replacing(fix_site.site, new, "gather from it") if new else None


@fixes("indexed-by-tensor", exact_for="any shape")
def _shape_by_tensor(fix_site: FixSite[Subscript]) -> SiteFix | None:
    """`x.shape[i]` becomes `tf.shape(x)[i]`."""
    container = fix_site.fact.container
    if (
        not isinstance(shape := container.value, Shape)
        or container.site is None
        or not _takes_subscript(fix_site)
    ):
        return None
    if container.site.holds(shape.read):
        if any(isinstance(leaf, NoneDimValue) for leaf in leaves(shape)):
            return SiteFix()
        return dynamic_read(FixSite([fix_site.fact], fix_site.facts_at), shape.read)
    if not isinstance(shape.dims, tuple) or None in shape.dims:
        return None
    new = code("{tf}.convert_to_tensor({0})", container.site)
    return replacing(container.site, new, "make it a tensor before indexing it")


@fixes("indexed-by-tensor", exact_for="tensors of one dtype")
def _choice_by_tensor(fix_site: FixSite[Subscript]) -> SiteFix | None:
    """A list of tensors is stacked before it is indexed.

    `tf.switch_case` chooses among tensors of several shapes, and among functions. That is unsafe for
    functions, which are taken to return the same dtypes.
    """
    subscript = fix_site.fact
    container, index = fix_site.values_of(subscript.container), fix_site.values_of(subscript.indices[0])
    if not (container and index) or subscript.stored or subscript.bounds or index.rank not in (0, None):
        return None
    if all(map(are_functions, container.values)):
        return choice_of_function(fix_site, container.site, index.site)
    if not all(map(are_tensors, container.values)):
        return None
    shapes = {shape_of(leaf) for leaf in leaves(container.value)}
    shape = shapes.pop()
    is_uniform = not shapes and isinstance(shape, tuple) and all(isinstance(dim, int) for dim in shape)
    if is_uniform and _takes_subscript(fix_site):
        return replacing(container.site, code("{tf}.stack({0})", container.site), "stack the tensors first")
    new = code("{_pick}({0}, {1})", container.site, index.site)
    return replacing(fix_site.site, new, "choose with `tf.switch_case`")


def choice_of_function(fix_site: FixSite[Any], functions: Part, index: Part, *caveats: str) -> SiteFix | None:
    """Only where the function that is chosen is called and nothing else."""
    calls = [surroundings.call_of_callee(place) for place in surroundings.destinations(fix_site.site)]
    if None in calls:
        return None
    new = code("{_pick_function}({0}, {1})", functions, index)
    fix = replacing(fix_site.site, new, "choose with `tf.switch_case`", _SAME_RESULTS, *caveats)
    return combined(fix, SiteFix(covers=frozenset(filter(None, calls))))


@fixes("array-indexing", exact_for="a mask, or indices along one axis")
def _by_vector(fix_site: FixSite[Subscript]) -> SiteFix | None:
    """`x[indices]` becomes `tf.gather`, and `x[rows, columns]` becomes `tf.gather_nd`.

    The latter is unsafe, since a negative index no longer counts from the end.
    """
    container = fix_site.values_of(fix_site.fact.container)
    if container is None:
        return None
    if new := _gathered(fix_site, container.site):
        return replacing(fix_site.site, new, "use `tf.gather`")
    indices = [argument for index in fix_site.fact.indices if (argument := fix_site.values_of(index))]
    parts = elements_of(slice_of(fix_site.site.node))
    if fix_site.fact.bounds or len(indices) != len(parts) or any(index.rank != 1 for index in indices):
        return None
    columns: list[Part] = [
        index.site if index.dtype == "int32" else code("{tf}.cast({0}, {tf}.int32)", index.site)
        for index in indices
    ]
    new = code("{tf}.gather_nd({0}, {tf}.stack([{1}], axis=1))", container.site, joined(columns))
    return replacing(
        fix_site.site, new, "use `tf.gather_nd`", "a negative index no longer counts from the end"
    )


def _is_shared(site: Site, name: str) -> bool:
    """Whether another name may see a change that is made in place."""

    def is_view(node: ast.AST | None) -> bool:
        method = method_called(node)
        return isinstance(node, ast.Name | ast.Attribute | ast.Subscript) or method in ("reshape", "ravel")

    stores = [surroundings.parent_of(store) for store in surroundings.mentions(site, name, ast.Store)]
    if any(not isinstance(store, ast.Assign | ast.AugAssign) for store in stores):
        return True
    for node in ast.walk(surroundings.scope_of(site)):
        if isinstance(node, ast.Assign) and is_view(node.value) and isinstance(node.targets[0], ast.Name):
            ends = {node.targets[0].id, syntax.base_name(node.value)}
            if name in ends and len(ends) == 2 and ".shape" not in ast.unparse(node.value):
                return True
    return not (stores or surroundings.is_parameter(site, name))


@fixes(
    "item-assignment",
    "indexed-by-tensor",
    unfaulted("Subscript"),
    exact_for="an array that has no other name",
)
def _item_assignment(fix_site: FixSite[Subscript]) -> SiteFix | None:
    """`x[index] = value` assigns a new tensor to `x`, through `tf.where` for a mask and else a scatter.

    `x` is a local name that nothing else refers to. It is unsafe where `x` is the caller's array.
    """
    fact = next((fact for fact in fix_site.facts if fact.stored), None)
    target, statement = fix_site.site.node, surroundings.parent_of(fix_site.site)
    if fact is None or not isinstance(target, ast.Subscript) or not isinstance(target.value, ast.Name):
        return None
    if not isinstance(statement, ast.Assign | ast.AugAssign):
        return None
    name, held = target.value.id, definite(fact.container.value)
    is_update = isinstance(statement, ast.AugAssign) and _is_plain_update(statement, held)
    is_plain = is_update or (isinstance(statement, ast.Assign) and len(statement.targets) == 1)
    is_array = isinstance(held, Tensor | Array) and replaced_kind(held) in (None, "array")
    if not (is_plain and is_array) or _is_shared(fix_site.site, name):
        return None
    index = fix_site.site.at(target.slice)
    value: Part = fix_site.site.at(statement.value)
    if isinstance(statement, ast.AugAssign):
        value = code(f"{{0}} {SIGNS[type(statement.op)]} {{1:atom}}", fix_site.site.text, value)
    if isinstance(target.slice, ast.Tuple | ast.Slice):
        if not all(is_scalar_index(part.value) or part in fact.bounds for part in fact.indices):
            return None
        where: Part = code("{np}.s_[{0}]", joined([*map(index.at, elements_or_self(target.slice))]))
    elif isinstance(definite(fact.indices[0].value), Tensor) or is_scalar_index(fact.indices[0].value):
        where = index
    else:
        return None
    if not is_update and _is_filled_by_mask(fact, held, name):
        new = code("{0} = {tf}.where({1}, {tf}.cast({2}, {0}.dtype), {0})", name, index, value)
    else:
        new = code("{0} = {_with_items}({0}, {1}, {2})", name, where, value)
    is_callers = surroundings.is_parameter(fix_site.site, name) and not surroundings.mentions(
        fix_site.site, name, ast.Store
    )
    caveats = [f"an array that is passed as `{name}` is no longer changed in place"] * is_callers
    if fact.stored and replaced_kind(held) == "array" and _may_not_fit(definite(fact.stored.value), held):
        caveats.append(f"a number that does not fit `{name}` is cast, where NumPy raises")
    return replacing(fix_site.site.at(statement), new, "build a new tensor", *caveats)


def _may_not_fit(stored: Value, held: Value) -> bool:
    """NumPy checks one number that goes into an array of integers, and casts a whole array as it is."""
    if not isinstance(stored, Tensor) or stored.rank or stored.dtype == "bool":
        return False
    return dtype_of(held) in (None, *dtypes.INTEGERS) and (
        stored.dtype is None or stored.dtype != dtype_of(held)
    )


def _is_plain_update(statement: ast.AugAssign, held: Value) -> bool:
    """`x[i] += v` on a tensor, where writing the index twice computes nothing twice."""
    has_call = any(isinstance(node, ast.Call) for node in ast.walk(statement.target))
    return isinstance(held, Tensor) and not held.pending and type(statement.op) in SIGNS and not has_call


def _is_filled_by_mask(fact: Subscript, held: Value, name: str) -> bool:
    if len(fact.indices) != 1 or fact.bounds or not fact.stored or not isinstance(held, Tensor):
        return False
    (mask, written), stored = fact.indices[0], fact.stored.value
    test = written.node if written else None
    compares_itself = isinstance(test, ast.Compare | ast.BinOp) and id_of(test.left) == name
    has_rank = isinstance(mask, Tensor) and mask.rank is not None and mask.rank == held.rank
    is_exact = python_type(stored) == "int" or (python_type(stored) == "float" and held.dtype != "float64")
    return dtype_of(mask) == "bool" and bool(compares_itself or has_rank) and is_exact
