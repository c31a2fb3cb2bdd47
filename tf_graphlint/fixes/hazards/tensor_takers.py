"""The constructs of eager code that treat a tensor as they treat an array or a number."""

from __future__ import annotations

import ast
from typing import NamedTuple

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.site import Site
from tf_graphlint.fixes.scopes.node_parts import elements_or_self, literal_of
from tf_graphlint.fixes.scopes.surroundings import ancestors_of, function_of, mentions, parent_of
from tf_graphlint.source import trees

_TENSORFLOW = ("tensorflow", "keras", "tf_keras")
_CHANGING_THEIR_ARGUMENT = ("shuffle", "copyto", "put", "place", "putmask", "put_along_axis", "fill_diagonal")
_CONVERTING = ("float", "int", "bool", "len")
_COLLECTING = ("list", "tuple", "zip", "enumerate", "reversed")
_FILLING = ("append", "extend")
_HOLDERS = (ast.Tuple, ast.List, ast.Starred, ast.ListComp, ast.GeneratorExp)


class Flow(NamedTuple):
    """Where a value goes from one expression."""

    onward: tuple[Site, ...] = ()
    """The expressions that are it, a part of it, or a container of it."""
    global_names: tuple[str, ...] = ()
    is_returned: bool = False


def flow_of(value: Site) -> Flow | None:
    """Where the value goes next. None if the code there may not accept a tensor."""
    node, parent = value.node, parent_of(value)
    onward = Flow((value.at(parent),)) if isinstance(parent, ast.expr) else None
    match parent:
        case ast.Expr():
            return Flow()
        case ast.Return() | ast.Yield() | ast.YieldFrom() | ast.Lambda():
            return Flow(is_returned=True)
        case ast.Assign() | ast.AnnAssign():
            return _into(value, syntax.targets_of(parent))
        case ast.For(target=target) | ast.comprehension(target=target) if parent.iter is node:
            return _into(value, elements_or_self(target))
        case ast.IfExp(test=test) if test is not node:
            return onward
        case ast.Dict(values=values) if node in values:
            return onward
        case ast.Subscript(ctx=ast.Load(), slice=index) if index is not node and _is_literal(index):
            return onward
        case ast.Attribute(attr=name) if name in ("shape", "ndim", *_FILLING):
            return Flow()
        case ast.Call(func=function) if function is not node:
            return _through_call(value, value.at(parent))
        case ast.keyword(arg=name) if name != "out":
            call = next(each for each in ancestors_of(value) if isinstance(each, ast.Call | ast.ClassDef))
            return _through_call(value, value.at(call))
    return onward if isinstance(parent, _HOLDERS) else None


def library_name(site: Site) -> str | None:
    """The dotted name of an expression that starts at an import of NumPy, TensorFlow or Keras."""
    first, dot, rest = (syntax.dotted(site.node) or "").partition(".")
    module = _library_imports(site.source.tree).get(first)
    return module and module + dot + rest


def hands_to_tensorflow(call: Site) -> bool:
    """Whether a function among the arguments goes to TensorFlow, perhaps by way of `partial`."""
    if (syntax.dotted(call.callee.node) or "").rpartition(".")[2] == "partial":
        return True
    return (library_name(call.callee) or "").partition(".")[0] in _TENSORFLOW


def _through_call(value: Site, site: Site) -> Flow | None:
    call = site.node
    if not isinstance(call, ast.Call):
        return None
    name = library_name(site.callee) or ""
    library, function = name.partition(".")[0], name.rpartition(".")[2]
    if library == "numpy":
        return None if function in _CHANGING_THEIR_ARGUMENT else Flow()
    if library:
        # An array adopts a dtype that another argument has or names, and a tensor does not.
        others = [part for part in (*call.args, *(k.value for k in call.keywords)) if part is not value.node]
        names_dtype = any(isinstance(literal_of(part), str) for part in others)
        return Flow() if function == "cast" or (all(map(_is_literal, others)) and not names_dtype) else None
    match call.func:
        case ast.Name(id=builtin) if builtin in _CONVERTING:
            return Flow()
        case ast.Name(id=builtin) if builtin in _COLLECTING:
            return Flow((site,))
        case ast.Attribute(value=container, attr=method) if method in _FILLING:
            return _into(value, [container])
    return None


def _into(value: Site, targets: list[ast.expr]) -> Flow | None:
    names = tuple(target.id for target in targets if isinstance(target, ast.Name))
    if len(names) < len(targets):
        return None
    # A read that stands before the assignment can see it only in a loop, or from another function.
    may_repeat = any(
        isinstance(node, ast.For | ast.While | ast.comprehension) for node in ancestors_of(value)
    )
    function = function_of(value)
    reads = [
        read
        for name in names
        for read in mentions(value, name)
        if may_repeat or read.span.start >= value.span.end or function_of(read) is not function
    ]
    updates = [store for name in names for store in mentions(value, name, ast.Store)]
    if any(isinstance(parent_of(store), ast.AugAssign) for store in updates):
        return None
    return Flow(tuple(reads), () if function else names)


def _is_literal(node: ast.AST) -> bool:
    """A list does not count as a literal, because a tensor cannot be indexed by one."""
    return not any(isinstance(part, ast.Name | ast.Call | ast.List) for part in trees.walk(node))


@syntax.cache_on_node
def _library_imports(tree: ast.Module) -> dict[str, str]:
    names: dict[str, str] = {}
    for node in trees.walk(tree):
        if isinstance(node, ast.Import):
            tops = ((alias, alias.name.partition(".")[0]) for alias in node.names)
            names |= {alias.asname or top: alias.name if alias.asname else top for alias, top in tops}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            names |= {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}
    return {name: full for name, full in names.items() if full.partition(".")[0] in ("numpy", *_TENSORFLOW)}
