"""What is around a site: its parents, its function, and the uses of a name."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.syntax import FunctionNode
from tf_graphlint.fixes.scopes.node_parts import blocks_of, value_of
from tf_graphlint.source import SourceFile, trees

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


@syntax.cache_on_node
def parents_in(tree: ast.Module) -> dict[ast.AST, ast.AST]:
    return {child: parent for parent in trees.walk(tree) for child in trees.children(parent)}


def parent_of(site: Site) -> ast.AST | None:
    return parents_in(site.source.tree).get(site.node)


def parent_site(site: Site) -> Site | None:
    """None where the parent is no expression or statement, as for a keyword argument or a top-level line."""
    parent = parent_of(site)
    return site.at(parent) if isinstance(parent, ast.expr | ast.stmt) else None


def call_of_callee(site: Site) -> Site | None:
    """The `f(...)` of `f`. None where the expression is not called."""
    parent = parent_of(site)
    return site.at(parent) if isinstance(parent, ast.Call) and parent.func is site.node else None


def ancestors_of(site: Site) -> Iterator[ast.AST]:
    parents, node = parents_in(site.source.tree), site.node
    found: ast.AST | None = parents.get(node)
    while found:
        yield found
        found = parents.get(found)


def user_of(site: Site) -> Site:
    """The nearest expression or statement around an expression."""
    return site.at(next(node for node in ancestors_of(site) if isinstance(node, ast.expr | ast.stmt)))


def statement_of(site: Site) -> Site:
    return site.at(next(node for node in (site.node, *ancestors_of(site)) if isinstance(node, ast.stmt)))


def statement_around(statement: Site) -> Site:
    """The compound statement in one of whose blocks it is."""
    return statement.at(next(node for node in ancestors_of(statement) if isinstance(node, ast.stmt)))


def block_of(statement: Site) -> list[ast.stmt]:
    return next(block for block in blocks_of(parent_of(statement)) if statement.node in block)


def following(statement: Site) -> list[ast.stmt]:
    """The rest of its block."""
    block = block_of(statement)
    assert isinstance(statement.node, ast.stmt)
    return block[block.index(statement.node) + 1 :]


def function_of(site: Site) -> FunctionNode | None:
    return next((node for node in ancestors_of(site) if isinstance(node, FUNCTIONS)), None)


def scope_of(site: Site) -> ast.AST:
    return function_of(site) or site.source.tree


def mentions(site: Site, name: str, context: type[ast.AST] = ast.Load) -> list[Site]:
    """Where the function around a site, with those nested in it, reads or assigns a name."""
    nodes = (node for node in ast.walk(scope_of(site)) if isinstance(node, ast.Name))
    found = [site.at(node) for node in nodes if node.id == name and isinstance(node.ctx, context)]
    return sorted(found, key=lambda mention: mention.span)


def is_parameter(site: Site, name: str) -> bool:
    return any(isinstance(n, ast.arg) and n.arg == name for n in syntax.own_nodes(scope_of(site)))


def name_bound_by(statement: ast.AST | None) -> str | None:
    """The `x` of the statement `x = ...`."""
    match statement:
        case ast.Assign(targets=[ast.Name(id=name)]):
            return name
    return None


def assigned_name(site: Site) -> str | None:
    """The `x` of `x = <site>`."""
    parent = parent_of(site)
    return name_bound_by(parent) if value_of(parent) is site.node else None


def assigned_values(site: Site) -> list[Site]:
    """What the plain assignments to a name give it."""
    stores = map(parent_of, mentions(site, site.text, ast.Store))
    return [site.at(store.value) for store in stores if isinstance(store, ast.Assign)]


def only_value(site: Site) -> Site:
    """What a local name is assigned, if that happens just once. Anything else is its own value."""
    if not isinstance(site.node, ast.Name) or is_parameter(site, site.node.id):
        return site
    stores = [parent_of(store) for store in mentions(site, site.node.id, ast.Store)]
    return site.at(stores[0].value) if len(stores) == 1 and isinstance(stores[0], ast.Assign) else site


def destinations(site: Site) -> list[Site]:
    """Where a value goes: the reads of the name that it is assigned to, or else its own place."""
    name = assigned_name(site)
    return mentions(site, name) if name else [site]


def fresh_name(site: Site, wanted: str) -> str:
    scope = scope_of(site)
    while wanted in syntax.names_read(scope) | syntax.names_assigned(scope) or is_parameter(site, wanted):
        wanted += "_"
    return wanted


def indent_of(site: Site) -> str | None:
    """None for a statement that does not begin its line."""
    before = margin_at(site.source, site.span.start)
    return None if before.strip() else before


def margin_at(source: SourceFile, offset: int) -> str:
    """What stands on a line before an offset."""
    return source.text[source.text.rfind("\n", 0, offset) + 1 : offset]
