"""Whether new code, which was written for the tensors of a trace, suits what eager callers pass."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf_graphlint.analysis.facts import Fact, Operation
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values import promotion
from tf_graphlint.analysis.values.immutable import Array, Const, External, Tensor, Unknown, Value
from tf_graphlint.analysis.values.objects import Instance, Mapping, Sequence
from tf_graphlint.analysis.values.queries import (
    definite,
    dtype_of,
    leaves,
    members_of,
    pending_of,
    python_type,
)
from tf_graphlint.checks.breakages import breakages_in
from tf_graphlint.fixes.api import NoFix
from tf_graphlint.fixes.fact_index import FactIndex
from tf_graphlint.fixes.pending_values import is_real
from tf_graphlint.fixes.queries import callee_of
from tf_graphlint.fixes.safety.bounds import is_step, is_whole
from tf_graphlint.fixes.safety.change import Change, names_in
from tf_graphlint.fixes.scopes.ingredients import computed_from
from tf_graphlint.fixes.scopes.surroundings import function_of
from tf_graphlint.knowledge import dtypes, tf_ops

_OF_DATA = frozenset(f"tf.{dtype}" for dtype in dtypes.ALL - {"int32", "int64", "bool"})
_CONVERSIONS = ("builtins.int", "builtins.float", "builtins.round")
_STRICT_WITH_ARRAYS = {
    "tf.eye": "`tf.eye` refuses an eager caller's array for a size",
    "tf.TensorArray": "a `TensorArray` has one dtype, where an eager caller's list took that of its items",
}


def doubts(change: Change) -> Iterator[str]:
    for site in change.sites:
        _check_operands([fact for fact in change.index.facts_at(site) if isinstance(fact, Operation)])
    if any(called_with_host_values(change)):
        _check_mistakes(change)
        yield from _of_arrays(change)
    for function in change.functions:
        traced = [entry for entry in change.index.entries.get(function.node, ()) if entry.context.traced]
        for entry in change.index.eager_entries(function.node):
            for name, value in entry.parameters.items():
                tensors = [t for each in traced if isinstance(t := each.parameters.get(name), Tensor)]
                if any(tensor.dtype == "string" for tensor in tensors):
                    yield from _of_text(name, value, entry.site)
                if tensors and any(python_type(definite(leaf)) == "float" for leaf in leaves(value)):
                    yield f"an eager caller passes Python floats as `{name}`, which ops take as float32"
                elif tensors and (any(map(_is_open_number, leaves(value))) or _is_checked(value, change)):
                    yield f"an eager caller passes Python numbers as `{name}`, which may not fit a tensor"
                elif tensors and isinstance(definite(value), Sequence) and _minds_lists(tensors, change):
                    yield f"an eager caller passes a list as `{name}`, which ops do not read as Python does"
                elif tensors and _differs(value, tensors) and _names_traced_dtype(function, change):
                    raise NoFix(f"an eager caller passes `{name}` in another dtype", entry.site)


def _of_text(name: str, value: Value, caller: Site) -> Iterator[str]:
    """Python's libraries take a `pathlib.Path` for a string, and ops take no object."""
    members = [member for leaf in leaves(value) for member in members_of(leaf)]
    if any(isinstance(member, External | Instance) for member in members):
        raise NoFix(f"an eager caller passes an object as `{name}`, where ops need a string", caller)
    if any(isinstance(member, Unknown) for member in members):
        yield f"an eager caller is taken to pass a string as `{name}`, and no `pathlib.Path`"


def _check_mistakes(change: Change) -> None:
    """What only arrays can do, such as arithmetic on booleans, would now be done to a caller's tensors."""
    for function in called_with_host_values(change):
        for site in change.index.search(function, _is_mistaken):
            raise NoFix(f"{site.quoted} works on an eager caller's arrays, and not on tensors", site)


def _is_mistaken(site: Site, fact_index: FactIndex) -> bool:
    return bool(breakages_in(fact_index.facts_at(site))) and not fact_index.check_results.get(site)


def _of_arrays(change: Change) -> Iterator[str]:
    """Where an op is stricter with a caller's array than NumPy was."""
    yield from (difference for op, difference in _STRICT_WITH_ARRAYS.items() if op in change.new_names)
    for fact in change.traced:
        if isinstance(fact, Operation) and fact.operator in (ast.FloorDiv, ast.Mod) and fact.right:
            divisor = fact.right.value
            if isinstance(divisor, Tensor) and divisor.dtype not in dtypes.FLOATS:
                yield f"{fact.site.quoted} raises for an eager caller's divisor of 0, where NumPy gives 0"
        if callee_of(fact).startswith("tf.") and "tf.cast" in change.new_names and _leads_with_array(fact):
            yield f"{fact.site.quoted} follows the dtype of an eager caller's array, and the cast does not"
        has_new_floats = any(pending_of(each.value) and not is_whole(each) for each in fact.operands)
        if (
            isinstance(fact, Operation)
            and is_step(fact)
            and has_new_floats
            and any(map(is_real, fact.operands))
        ):
            yield f"an eager caller's arrays are cast to one dtype, which may decide {fact.site.quoted}"


def _leads_with_array(call: Fact) -> bool:
    """An op converts its first argument by itself, and the others to match that."""
    op, others = tf_ops.op_named(callee_of(call)), (pending_of(each.value) for each in call.operands[1:2])
    return op is not None and op.shape == "broadcast" and any(others) and is_real(call.operands[0])


def _is_open_number(value: Value) -> bool:
    return not isinstance(value, Const) and python_type(definite(value)) in ("int", "list")


def _minds_lists(tensors: list[Tensor], change: Change) -> bool:
    """Its numbers need not fit a narrow dtype, and `tf.map_fn` takes a list for a nest of tensors."""
    is_narrow = any(tensor.dtype in dtypes.INTEGERS - {"int32", "int64"} for tensor in tensors)
    return is_narrow or "tf.map_fn" in change.new_names


def _is_checked(value: Value, change: Change) -> bool:
    """`np.int8(x)` wraps an array around, and refuses Python integers that do not fit."""
    narrows = any(dtypes.BY_NAME.get(callee_of(fact)) in dtypes.INTEGERS for fact in change.traced)
    return narrows and isinstance(definite(value), Unknown)


def called_with_host_values(change: Change) -> Iterator[Site]:
    """The changed functions that an eager caller gives something else where a trace gives a tensor."""
    for function in change.functions:
        traced = [entry for entry in change.index.entries.get(function.node, ()) if entry.context.traced]
        names = {name for entry in traced for name, value in entry.parameters.items() if _are_tensors(value)}
        eager = change.index.eager_entries(function.node)
        if not all(_are_tensors(entry.parameters[name]) for entry in eager for name in names):
            yield function


def _are_tensors(value: Value) -> bool:
    items = value.entries.values() if isinstance(value, Mapping) else [value]
    return all(isinstance(definite(leaf), Tensor) for item in items for leaf in leaves(item))


def uses_downstream(change: Change) -> Iterator[Site]:
    """The places outside the group that take what a caller's array becomes. They have to be fixed too.

    While tracing, `x - np.mean(x)` is a tensor before and after, so its uses are no part of the group.
    """
    for function in called_with_host_values(change):
        later = (site for site in computed_from(function, change.members) if site not in change.members)
        yield from (site for site in later if _needs_array(site, change))


def _needs_array(site: Site, change: Change) -> bool:
    """NumPy's functions take an eager tensor. Methods, and what else fails in a trace, do not."""
    if any(callee_of(fact).startswith("array.") for fact in change.index.facts_at(site)):
        return True
    faults = change.index.check_results.get(site, ())
    return not all(callee_of(fault.fact).startswith("np.") for fault in faults)


def _differs(value: Value, tensors: list[Tensor]) -> bool:
    """An array of floats adopts the dtype of the floats beside it, which only rounds it."""
    found, dtype = {tensor.dtype for tensor in tensors}, dtype_of(value)
    is_rounded = isinstance(value, Array) and {dtype, *found} <= {"float32", "float64"}
    return (
        isinstance(value, Array | Tensor)
        and None not in (dtype, *found)
        and not (dtype in found or is_rounded)
    )


def _names_traced_dtype(function: Site, change: Change) -> bool:
    """A rewriter serves every caller whose values it saw at its site, and eager code leaves few facts."""
    own = (site for site in change.sites if function_of(site) is function.node)
    ops = (op for rewrite in change.rewrites if function.holds(rewrite.site) for op in names_in(rewrite.code))
    facts = [change.index.facts_at(site) for site in own]
    unseen = [each for each in facts if all(fact.context.traced for fact in each)]
    # A conversion is dropped where the traced dtype makes it needless.
    converts = any(callee_of(fact) in _CONVERSIONS for each in unseen for fact in each)
    return converts or (bool(unseen) and not _OF_DATA.isdisjoint(ops))


def _check_operands(operations: list[Operation]) -> None:
    """The casts at a site suit its traced callers, and tensors promote nothing."""
    traced = [
        each for each in operations if any(isinstance(definite(o.value), Tensor) for o in each.operands)
    ]
    for operation in operations if traced else ():
        elements = [promotion.element_of(operand) for operand in operation.operands]
        found = {element.dtype for element in elements if not element.number}
        is_alike = (len(found) == 1 and found <= dtypes.FLOATS) or _dtypes(operation) in map(_dtypes, traced)
        if operation not in traced and not is_alike:
            raise NoFix(f"another caller computes {operation.site.quoted} in other dtypes", operation.site)


def _dtypes(operation: Operation) -> list[str | None]:
    return [promotion.element_of(operand).dtype for operand in operation.operands]
