"""Python state that a trace reads and other code changes, and that a trace changes itself."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.analysis.core.unit_parts import AskedRun, Evaluated
from tf_graphlint.analysis.facts import Entered
from tf_graphlint.analysis.roots.asked_history import may_go_stale
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import Array, External, Method, Tensor, Value
from tf_graphlint.analysis.values.objects import (
    Class,
    Instance,
    Mapping,
    Module,
    Namespace,
    Sequence,
    function_in,
)
from tf_graphlint.analysis.values.queries import lineage_of
from tf_graphlint.engine.readiness.flow import Flow
from tf_graphlint.engine.readiness.unseen_calls import Gap
from tf_graphlint.knowledge import traceable
from tf_graphlint.knowledge.names import words
from tf_graphlint.source import SourceFile, trees

_SET_UP = words("__init__ __post_init__ __setstate__ build compile setUp")
_TRAINABLE = words("trainable trainable_variables trainable_weights")


class _Write(NamedTuple):
    target: ast.expr
    scope: ast.AST
    """The function or module that it lies in."""
    owner: ast.ClassDef | None
    loop: ast.AST | None
    is_update: bool
    """Whether it builds on the earlier value."""


def _written_by(node: ast.AST) -> tuple[ast.expr, bool] | None:
    match node:
        case ast.AugAssign(target):
            return target, True
        case ast.Name(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
            return node, False
        case ast.Subscript(target, ctx=ast.Store() | ast.Del()):
            return target, True
        case ast.Call(ast.Attribute(target, method)) if method in traceable.CHANGING_METHODS:
            return target, True
        case ast.Call(ast.Name("setattr"), [owner, ast.Constant(str(name)), _]):
            return ast.copy_location(ast.Attribute(owner, name, ast.Store()), node), False
    return None


@syntax.cache_on_node
def _writes(tree: ast.Module) -> dict[str, list[_Write]]:
    """By the name, or by the attribute's name after a dot."""
    found: defaultdict[str, list[_Write]] = defaultdict(list)
    waiting: list[tuple[ast.AST, ast.AST, ast.ClassDef | None, ast.AST | None]] = [(tree, tree, None, None)]
    for node, scope, owner, loop in waiting:
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)):
            scope, owner, loop = node, node if isinstance(node, ast.ClassDef) else owner, None
        elif isinstance(node, (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)):
            scope = node
        elif isinstance(node, (ast.For, ast.While)):
            loop = loop or node
        if written := _written_by(node):
            target, is_update = written
            while isinstance(target, ast.Subscript):
                target = target.value
            key = f".{target.attr}" if isinstance(target, ast.Attribute) else syntax.dotted(target)
            found[key or ""].append(_Write(target, scope, owner, loop, is_update))
        waiting += [(child, scope, owner, loop) for child in trees.children(node)]
    return found


@syntax.cache_on_node
def _set_up_methods(owner: ast.ClassDef) -> set[ast.AST]:
    """Those that make the object: its constructor, and what nothing else in the class calls."""
    methods = [each for each in owner.body if isinstance(each, ast.FunctionDef)]
    used = {each: {n.attr for n in trees.walk(each) if isinstance(n, ast.Attribute)} for each in methods}
    found: set[ast.AST] = {each for each in methods if each.name in _SET_UP}
    for _ in methods:
        for method in methods:
            callers = {each for each in methods if method.name in used[each]}
            # A public method such as `reset` is there to be called again.
            is_private = method.name.startswith(("_", "build", "create", "make", "init", "setup"))
            if callers and callers <= found and is_private:
                found.add(method)
    return found


def unseen_state(unit: Unit, run: AskedRun, flow: Flow) -> Iterator[Gap]:
    files = [module.source for module in unit.imports.modules.values() if module.source]
    later = _entered_later(unit, run)
    reported: set[str] = set()
    for node, seen in run.evaluated.items():
        if not seen.context.traced:
            continue
        for target in _lasting_targets(seen, flow, run):
            yield seen.site.at(target), f"{seen.site.at(target).quoted} would be changed only while tracing"
        if isinstance(node, (ast.If, ast.While, ast.For)):
            yield from _changes_under_a_tensor(seen, node, flow)
        if not isinstance(node, (ast.Name, ast.Attribute)):
            continue
        if all(map(_is_fixed, flow.values(node))) and getattr(node, "attr", "") not in _TRAINABLE:
            continue
        if any(_is_iterator(each) and not _is_new(each, run) for each in flow.values(node)):
            yield seen.site, f"{seen.site.quoted} is an iterator, which would advance only while tracing"
        if isinstance(node, ast.Name):
            change = _change_of_name(node, seen, run)
        elif node.attr in _TRAINABLE:
            change = _later_write(".trainable", files, later, run)
        elif _is_old_object(node.value, flow, run):
            change = _change_of_attribute(node, flow, run, files) or _later_write(
                f".{node.attr}", files, [], run
            )
        else:
            continue
        change = change or _update_in_place(flow.values(node), later)
        if change and seen.site.text not in reported:
            reported.add(seen.site.text)
            yield change, may_go_stale(seen.site)


def _entered_later(unit: Unit, run: AskedRun) -> list[Entered]:
    """The calls that may come after the function's first."""
    entries = (fact for fact in unit.log.facts if type(fact) is Entered and not fact.context.traced)
    first = run.called_at
    return [
        each for each in entries if each.has_caller and (each.context.loop or (first and each.moment > first))
    ]


def _later_write(key: str, files: list[SourceFile], later: list[Entered], run: AskedRun) -> Site | None:
    functions = {each.function.node for each in later}
    for source in files:
        for write in _writes(source.tree).get(key, ()):
            if write.scope in functions or any(_follows(write, source, call) for call in run.callers):
                return Site(source, write.target)
    return None


def _follows(write: _Write, source: SourceFile, call: Site) -> bool:
    if isinstance(write.loop, ast.stmt) and Site(source, write.loop).holds(call):
        return True
    is_around = not isinstance(write.scope, ast.stmt) or Site(source, write.scope).holds(call)
    is_later = (call.node.lineno, call.node.col_offset) < (write.target.lineno, write.target.col_offset)
    return is_around and source.path == call.source.path and is_later


def _update_in_place(values: list[Value], later: list[Entered]) -> Site | None:
    """Of an array, by a function that is given it."""
    arrays = {id(each) for each in values if isinstance(each, Array)}
    for entry in later if arrays else ():
        source = entry.function.source
        for name in (name for name, given in entry.parameters.items() if id(given) in arrays):
            for write in _writes(source.tree).get(name, ()):
                if write.is_update and write.scope is entry.function.node:
                    return Site(source, write.target)
    return None


def _is_iterator(value: Value) -> bool:
    is_object = isinstance(value, Instance) and value.role == "iterator"
    return is_object or (isinstance(value, Sequence) and value.kind == "iterator")


def _changes_under_a_tensor(seen: Evaluated, node: ast.If | ast.While | ast.For, flow: Flow) -> Iterator[Gap]:
    """Both branches are traced, and the body of a loop is traced once."""
    driver = node.iter if isinstance(node, ast.For) else node.test
    if flow.may_be_tensor(driver) and not flow.is_structure(driver):
        for each in syntax.own_nodes(node):
            if isinstance(each, ast.Call) and _written_by(each):
                site = seen.site.at(each.func)
                yield site, f"{site.quoted} would run once, whatever the tensor that governs it"


def _is_old_object(node: ast.expr, flow: Flow, run: AskedRun) -> bool:
    return not all(_is_new(each, run) or isinstance(each, (Tensor, External)) for each in flow.values(node))


def _is_fixed(value: Value) -> bool:
    """A graph reads a variable anew on each call, and a tensor of its own is no state."""
    is_tensor = isinstance(value, Tensor) and (value.symbolic or value.kind == "variable")
    return is_tensor or isinstance(value, (Class, Module, External, Method)) or function_in(value) is not None


def _is_new(value: Value, run: AskedRun) -> bool:
    is_object = isinstance(value, (Namespace, Sequence, Mapping))
    return is_object and run.trace is not None and getattr(value, "created_at", 0) > run.trace.created_at


def _lasting_targets(seen: Evaluated, flow: Flow, run: AskedRun) -> Iterator[ast.expr]:
    statement = seen.site.node
    if not isinstance(statement, ast.stmt):
        return
    if isinstance(statement, ast.AugAssign) and isinstance(statement.target, ast.Name):
        aliased = (
            each
            for each in flow.bound_to(seen.function, statement.target.id)
            if not isinstance(each, (ast.Call, ast.BinOp))
        )
        if any(
            isinstance(value, Array)
            for each in aliased
            if each is not statement.value
            for value in flow.values(each)
        ):
            yield statement.target
    written = statement.targets if isinstance(statement, ast.Delete) else syntax.targets_of(statement)
    for target in written:
        if isinstance(target, (ast.Attribute, ast.Subscript)):
            if not all(_is_new(owner, run) for owner in flow.values(target.value)):
                yield target
        elif run.trace and any(site.node is target for site in run.trace.writes.values()):
            yield target


def _change_of_name(node: ast.Name, seen: Evaluated, run: AskedRun) -> Site | None:
    """For a name of the module, or of a function around the traced one."""
    site, function = seen.site, seen.function.node
    writes = _writes(site.source.tree).get(node.id, [])
    signature = [each.arg for each in trees.walk(function.args) if isinstance(each, ast.arg)]
    if node.id in signature or (
        node.id in syntax.names_assigned(function) and not _declares(function, node.id)
    ):
        return None
    if any(isinstance(each.scope, ast.expr) and site.at(each.scope).holds(site) for each in writes):
        return None
    for write in writes:
        if write.target in run.evaluated or any(
            each.function.node is write.scope for each in run.evaluated.values()
        ):
            continue
        is_around = not isinstance(write.scope, (ast.stmt, ast.expr)) or site.at(write.scope).holds(site)
        is_later = write.target.lineno > node.lineno
        is_in_own_loop = isinstance(write.loop, ast.stmt) and site.at(write.loop).holds(site)
        if is_around and ((write.loop and not is_in_own_loop) or write.is_update) and is_later:
            return site.at(write.target)
        is_local = node.id in syntax.names_assigned(write.scope) or node.id in _parameters(write.scope)
        if not is_around and (_declares(write.scope, node.id) or not is_local):
            return site.at(write.target)
    return None


def _parameters(scope: ast.AST) -> tuple[str, ...]:
    return syntax.parameter_names(scope) if isinstance(scope, (ast.FunctionDef, ast.Lambda)) else ()


def _declares(scope: ast.AST, name: str) -> bool:
    return any(
        isinstance(each, (ast.Global, ast.Nonlocal)) and name in each.names
        for each in syntax.own_nodes(scope)
    )


def _change_of_attribute(
    node: ast.Attribute, flow: Flow, run: AskedRun, files: list[SourceFile]
) -> Site | None:
    owners = flow.values(node.value)
    lineage = {
        kin.site.node
        for owner in owners
        for kin in lineage_of(owner.type if isinstance(owner, Instance) else owner)
        if isinstance(kin, Class)
    }
    # Methods such as `load` and `build_model` replace a model, and come before any step.
    holds_objects = all(isinstance(each, Instance) for each in flow.contents(node))
    for source in files:
        for write in _writes(source.tree).get(f".{node.attr}", ()):
            is_own = syntax.dotted(syntax.owner_of(write.target) or write.target) == "self"
            if is_own and write.owner:
                is_related = write.owner in lineage or not lineage
                is_repeated = write.scope not in _set_up_methods(write.owner) and not holds_objects
                if is_related and is_repeated:
                    return Site(source, write.target)
            elif write.loop or (write.is_update and not holds_objects) or (lineage and write.owner):
                return Site(source, write.target)
    return None
