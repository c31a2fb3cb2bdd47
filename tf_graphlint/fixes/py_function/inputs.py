"""What a span of host code takes from the graph, and in which form."""

from __future__ import annotations

import ast
import keyword
from dataclasses import dataclass, field

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import (
    NONE,
    UNKNOWN,
    Array,
    NoneDimValue,
    Shape,
    StaticOrDynamicShape,
    Tensor,
    Value,
)
from tf_graphlint.analysis.values.objects import Mapping, Sequence
from tf_graphlint.analysis.values.queries import pending_of, replaced_kind
from tf_graphlint.checks.results import CheckResult
from tf_graphlint.fixes.py_function.classify import Roles, fetched_from
from tf_graphlint.fixes.py_function.spans import HostSpan, assigned, mutated
from tf_graphlint.fixes.queries import callee_of
from tf_graphlint.fixes.safety.numbers import casts_behind
from tf_graphlint.fixes.scopes import def_use
from tf_graphlint.fixes.scopes.aliases import bound_in
from tf_graphlint.fixes.scopes.node_parts import (
    arguments_of,
    attr_of,
    id_of,
    is_store,
    literal_of,
    method_called,
    slice_of,
)
from tf_graphlint.fixes.scopes.surroundings import FUNCTIONS, ancestors_of, function_of, parent_of
from tf_graphlint.knowledge import host_libraries

# Code that these rules report was written for arrays and strings, and fails on eager tensors too.
_NEED_VALUES = ("array-method", "host-library", "keras-array-utility", "tensor-as-key", "tensor-as-text")
_OF_TENSORS_ONLY = ("get_shape", "set_shape", "as_list", "is_floating", "is_integer")


@dataclass
class Inputs:
    passed: dict[str, Site] = field(default_factory=dict)
    """Each parameter of the callback, with the expression that it gets."""
    substitutes: dict[ast.AST, str] = field(default_factory=dict)
    """What the callback has in place of an expression of the span."""
    fetch: bool = True
    """Whether the callback gets arrays and not eager tensors."""
    decode: bool = True

    def add(self, site: Site, name: str, taken: set[str]) -> str:
        known = {other.text: parameter for parameter, other in self.passed.items()}
        if site.text not in known:
            known[site.text] = unused_name(name, taken | self.passed.keys())
            self.passed[known[site.text]] = site
        return known[site.text]


def unused_name(name: str, taken: set[str]) -> str:
    candidates = (name, f"{name}_value", *(f"{name}_{number}" for number in range(2, len(taken) + 3)))
    return next(each for each in candidates if each not in taken and not keyword.iskeyword(each))


def inputs_of(roles: Roles, span: HostSpan, faults: list[CheckResult]) -> Inputs | None:
    """None if no one form of the inputs suits all of the span. `faults` include those of what it calls."""
    inputs, home = Inputs(), span.home
    hoisted = _hoisted(roles, span)
    hidden = {node for site in hoisted for node in ast.walk(site.node)}
    nodes = sorted((n for n in span.nodes - hidden if isinstance(n, ast.expr)), key=def_use.start_of)
    names = [node for node in nodes if isinstance(node, ast.Name)]
    for name in _free_names(roles, span, set(names)):
        inputs.passed[name.id] = home.at(name)
    if any(_is_changed_in_place(roles, span, name, site) for name, site in inputs.passed.items()):
        return None
    taken = {name.id for name in names}
    for site in hoisted:
        inputs.substitutes[site.node] = inputs.add(site, _name_for(site.node), taken)
    if any(_needs_variable(roles, home.at(node)) for node in nodes):
        return None
    fetches = {node: receiver for node in nodes if (receiver := fetched_from(node))}
    is_op = {node: roles.is_op(home.at(node)) for node in nodes}
    plain = {node: receiver for node, receiver in fetches.items() if _is_input(span, inputs, node, receiver)}
    inputs.fetch = all(
        node in plain or is_op.get(receiver) for node, receiver in fetches.items()
    ) and not any(
        fault.rule.name == "eager-method" and fault.fact.site.node not in span.nodes for fault in faults
    )
    inputs.fetch &= not _is_written_for_tensors(roles, span, faults)
    direct = [fault for fault in faults if _needs_value(fault)]
    if not inputs.fetch:
        has_pending = any(pending_of(v) for site in inputs.passed.values() for v in roles.values(site))
        return None if direct or has_pending else inputs
    stray_ops = [node for node in nodes if is_op[node] and node not in fetches.values()]
    if stray_ops or any(attr_of(node) in _OF_TENSORS_ONLY for node in nodes):
        return None
    if any(_follows_op(roles, fault.fact.site) for fault in direct if fault.fact.site.node not in span.nodes):
        return None
    for node, receiver in plain.items():
        inputs.substitutes[node] = inputs.substitutes.pop(receiver, "") or home.at(receiver).text
    raw = [home.at(receiver) for receiver in plain.values()]
    return inputs if _settle_text(roles, inputs, raw, direct) else None


def _needs_variable(roles: Roles, site: Site) -> bool:
    """A variable enters a callback as its value, which cannot be assigned to."""
    call = roles.call_at(site)
    return call is not None and call.callee.startswith(("tensor.assign", "tensor.scatter_"))


def _is_written_for_tensors(roles: Roles, span: HostSpan, faults: list[CheckResult]) -> bool:
    """Whether it runs an op, or hands tensors to the project's code and is at fault only for drawing."""
    calls = [span.home.at(node) for node in span.nodes if isinstance(node, ast.Call)]
    only_draws = all(fault.rule.name == "frozen-random" for fault in faults)
    passes_tensor = (
        roles.enters_project(call) and any(roles.is_real(call.at(each)) for each in arguments_of(call.node))
        for call in calls
    )
    return any(map(roles.needs_eager_run, calls)) or (only_draws and any(passes_tensor))


def _needs_value(fault: CheckResult) -> bool:
    culprit = fault.problem.culprit
    is_real = culprit is not None and not pending_of(culprit.value)
    return is_real and fault.rule.name in _NEED_VALUES and not callee_of(fault.fact).startswith("math.")


def _follows_op(roles: Roles, site: Site) -> bool:
    """Whether an op may have made an eager tensor of the arrays that a function is given."""
    function = function_of(site)
    calls = (node for node in ast.walk(function or site.node) if isinstance(node, ast.Call))
    return any(
        def_use.end_of(call) <= def_use.end_of(site.node) and roles.is_op(site.at(call)) for call in calls
    )


def _is_input(span: HostSpan, inputs: Inputs, fetch: ast.expr, receiver: ast.expr) -> bool:
    if method_called(fetch) != "numpy" or _is_quoted(span.home.at(fetch)):
        return False
    if receiver in inputs.substitutes:
        return True
    earlier = (
        statement for statement in span.statements if def_use.end_of(statement) < def_use.start_of(fetch)
    )
    return id_of(receiver) in inputs.passed.keys() - {n for s in earlier for n in assigned(s)}


def _is_quoted(site: Site) -> bool:
    """Whether it is in an f-string where its position cannot be trusted."""
    literals = [site.at(node) for node in ancestors_of(site) if isinstance(node, ast.JoinedStr)]
    return any(
        "\n" in each.text or site.text != ast.unparse(site.node) or "=" in each.text for each in literals
    )


def _settle_text(roles: Roles, inputs: Inputs, raw: list[Site], direct: list[CheckResult]) -> bool:
    """Chooses whether the callback gets text as `bytes` or as `str`. False if its code needs both.

    Code that called `.numpy()` expects bytes, and code that used the tensor directly expects a `str`.
    """
    as_bytes = any(_own_dtype(v) in ("string", None) for s in raw for v in roles.values(s) or [UNKNOWN])
    kinds = {replaced_kind(value) for site in inputs.passed.values() for value in roles.values(site)}
    as_bytes |= "bytes" in kinds
    as_text = "str" in kinds
    for fault in direct:
        culprit = fault.problem.culprit
        dtype = _own_dtype(culprit.value) if culprit else None
        callee = fault.fact.callee if isinstance(fault.fact, Call) else ""
        if host_libraries.takes_bytes(callee):
            as_bytes = True
        elif dtype == "string" or (dtype is None and host_libraries.takes_text(callee)):
            as_text = True
    inputs.decode = not as_bytes
    return not (as_bytes and as_text)


def _own_dtype(value: Value) -> str | None:
    """Unlike `dtype_of`, it infers none for Python's values and containers."""
    return value.dtype if isinstance(value, Tensor | Array) else None


def _hoisted(roles: Roles, span: HostSpan) -> list[Site]:
    """The largest tensor expressions that do not depend on the span. They stay in the graph."""
    inner = {n.id for n in span.nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    inner |= {node.arg for node in span.nodes if isinstance(node, ast.arg)}
    found = []

    def visit(node: ast.AST, root: ast.AST, earlier: set[str]) -> None:
        if isinstance(node, ast.Attribute | ast.Subscript | ast.Call | ast.BinOp | ast.UnaryOp | ast.Compare):
            site = span.home.at(node)
            is_fixed = earlier.isdisjoint(syntax.names_read(node)) and not is_store(node)
            is_sure = syntax.dotted(node) or def_use.is_unconditional(site, root)
            if (
                is_fixed
                and is_sure
                and roles.is_real(site)
                and not _is_quoted(site)
                and not _has_fault(roles, site)
                # In the callback, `int` and `float` give Python's own numbers.
                and not casts_behind(site, roles.fact_index)
            ):
                found.append(site)
                return
        for child in ast.iter_child_nodes(node):
            visit(child, root, earlier)

    changed: set[str] = set()
    for root in span.roots:
        is_simple = isinstance(root, ast.Assign | ast.AnnAssign | ast.Expr | ast.Return | ast.expr)
        visit(root, root, changed | (_private_names(root) if is_simple else inner))
        if isinstance(root, ast.stmt):
            changed.update(assigned(root), mutated(root))
    return found


@syntax.cache_on_node
def _private_names(root: ast.AST) -> set[str]:
    """The names that its comprehensions and lambdas bind."""
    loops = (node for node in ast.walk(root) if isinstance(node, ast.comprehension))
    parameters = {node.arg for node in ast.walk(root) if isinstance(node, ast.arg)}
    return parameters.union(*map(syntax.names_assigned, loops))


def _has_fault(roles: Roles, site: Site) -> bool:
    inner = (site.at(node) for node in ast.walk(site.node) if isinstance(node, ast.expr))
    return any(roles.fact_index.check_results.get(each) or roles.function_called(each) for each in inner)


def _name_for(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return node.attr.lstrip("_") or "value"
    key = literal_of(slice_of(node))
    if isinstance(key, str) and key.isidentifier():
        return key
    for part in arguments_of(node) or ast.iter_child_nodes(node):
        if isinstance(part, ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.BinOp):
            return part.id if isinstance(part, ast.Name) else _name_for(part)
    return "value"


def _free_names(roles: Roles, span: HostSpan, visible: set[ast.Name]) -> list[ast.Name]:
    """The names to pass as inputs: they may hold a tensor, or be rebound before the graph runs."""
    free: dict[str, ast.Name] = {}
    bound: set[str] = set()
    for root in span.roots:
        for node in _names_in_order(root):
            if (
                node in visible
                and node.id not in bound
                and _may_see_old_value(span, root, node)
                and _comes_from_outside(roles, span, node)
            ):
                free.setdefault(node.id, node)
        bound.update(assigned(root) if isinstance(root, ast.Assign | ast.AnnAssign) else ())
    return list(free.values())


def _may_see_old_value(span: HostSpan, root: ast.stmt | ast.expr, node: ast.Name) -> bool:
    """A name that a branch or a loop assigns keeps its old value for later code, if that does not run."""
    site = span.home.at(node)
    if isinstance(node.ctx, ast.Load) or isinstance(parent_of(site), ast.AugAssign):
        return not def_use.is_bound_within(site, root)
    if isinstance(root, ast.Assign | ast.AnnAssign | ast.expr):
        return False
    return bool(def_use.later_reads(node.id, site.at(root), def_use.end_of(root)))


@syntax.cache_on_node
def _names_in_order(root: ast.AST) -> list[ast.Name]:
    return sorted((node for node in ast.walk(root) if isinstance(node, ast.Name)), key=def_use.start_of)


@syntax.cache_on_node
def _first_bindings(function: ast.AST) -> dict[str, tuple[int, int]]:
    return {name: min(map(def_use.start_of, bindings)) for name, bindings in bound_in(function).items()}


def _comes_from_outside(roles: Roles, span: HostSpan, node: ast.Name) -> bool:
    site, start = span.home.at(node), def_use.start_of(span.roots[0])
    for outer in ancestors_of(site):
        is_inner = outer in span.nodes
        if isinstance(outer, def_use.COMPREHENSIONS):
            if any(node.id in syntax.names_assigned(part) for part in outer.generators):
                return not is_inner or node.id in syntax.names_read(outer.generators[0].iter)
        elif isinstance(outer, FUNCTIONS) and (bindings := bound_in(outer).get(node.id)):
            if is_inner:
                return False
            is_kept = any(node.id in assigned(statement) for statement in span.kept)
            is_bound = outer is not span.function or is_kept or _first_bindings(outer)[node.id] < start
            return is_bound and not _is_settled(roles, site, bindings)
    return roles.is_real(site)


def _is_settled(roles: Roles, site: Site, bindings: list[ast.AST]) -> bool:
    """Whether the callback can read it from its closure: the name is bound once, and to no tensor."""
    first = bindings[0]
    if isinstance(first, ast.alias | ast.FunctionDef | ast.ClassDef) or site.text in ("self", "cls"):
        return True
    in_loop = isinstance(first, ast.Name) and any(
        isinstance(node, ast.For | ast.While) for node in def_use.enclosing(site.at(first))
    )
    values = roles.values(site)
    # An optional parameter is `None` only for the callers that are seen.
    if isinstance(first, ast.arg) and NONE in values:
        return False
    return len(bindings) == 1 and not in_loop and bool(values) and not any(map(_may_hold_tensor, values))


def _may_hold_tensor(value: Value) -> bool:
    return value is UNKNOWN or isinstance(
        value, Tensor | StaticOrDynamicShape | NoneDimValue | Shape | Sequence | Mapping
    )


def _is_changed_in_place(roles: Roles, span: HostSpan, name: str, site: Site) -> bool:
    """An object that tracing made would be shared by all runs of the callback."""
    for statement in span.statements:
        if name in mutated(statement) and name not in assigned(statement):
            values = roles.values(site)
            return not (
                values and all(isinstance(value, Tensor) and value.kind == "dense" for value in values)
            )
        if isinstance(statement, ast.Assign | ast.AnnAssign) and name in assigned(statement):
            break
    return False
