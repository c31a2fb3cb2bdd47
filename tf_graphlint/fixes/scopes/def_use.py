"""Where the statements of a function lie, and where its names are bound and read."""

from __future__ import annotations

import ast
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice, takewhile

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.syntax import FunctionNode
from tf_graphlint.fixes.scopes.node_parts import blocks_of, id_of
from tf_graphlint.fixes.scopes.surroundings import FUNCTIONS, ancestors_of, function_of, parent_of

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_LOOPS = (ast.For, ast.While)
_POSITIONED = (ast.expr, ast.stmt, ast.arg, ast.alias, ast.keyword, ast.excepthandler, ast.pattern)

Position = tuple[int, int]


def start_of(node: ast.AST) -> Position:
    assert isinstance(node, _POSITIONED)
    return node.lineno, node.col_offset


def end_of(node: ast.AST) -> Position:
    assert isinstance(node, _POSITIONED)
    return node.end_lineno or 0, node.end_col_offset or 0


def enclosing(site: Site) -> list[ast.AST]:
    """A node and those around it, up to its function."""
    return [site.node, *takewhile(lambda node: not isinstance(node, FUNCTIONS), ancestors_of(site))]


@syntax.cache_on_node
def places_in(function: FunctionNode) -> dict[ast.AST, tuple[list[ast.stmt], int]]:
    """The block of each statement, and its position there."""
    blocks = (block for node in (function, *syntax.own_nodes(function)) for block in blocks_of(node))
    return {statement: (block, position) for block in blocks for position, statement in enumerate(block)}


@syntax.cache_on_node
def mentions_in(function: FunctionNode) -> dict[str, list[ast.Name]]:
    found = defaultdict(list)
    for name in sorted((node for node in ast.walk(function) if isinstance(node, ast.Name)), key=start_of):
        found[name.id].append(name)
    return dict(found)


def is_unconditional(site: Site, within: ast.AST) -> bool:
    """Whether an expression is evaluated exactly once whenever a node around it is."""
    child: ast.AST = site.node
    for node in ancestors_of(site):
        if child is within:
            return True
        if isinstance(node, ast.IfExp | ast.If | ast.For | ast.BoolOp):
            if child is not _evaluated_first(node):
                return False
        elif isinstance(node, (*FUNCTIONS, *COMPREHENSIONS, ast.While, ast.Try, ast.Match, ast.Assert)):
            return False
        child = node
    return False


def is_bound_within(read: Site, root: ast.AST) -> bool:
    """Whether a loop around a name, or an assignment before it, has surely bound it since `root` began."""
    child: ast.AST = read.node
    for node in ancestors_of(read):
        if child is root:
            break
        block = next((block for block in blocks_of(node) if child in block), [])
        earlier = block[: block.index(child)] if isinstance(child, ast.stmt) and block else []
        targets = [t for each in earlier if isinstance(each, ast.Assign) for t in syntax.targets_of(each)]
        targets += syntax.flattened(node.target) if isinstance(node, ast.For) and block is node.body else []
        if read.text in map(id_of, targets):
            return True
        child = node
    return False


def _evaluated_first(node: ast.IfExp | ast.If | ast.For | ast.BoolOp) -> ast.expr:
    if isinstance(node, ast.BoolOp):
        return node.values[0]
    return node.iter if isinstance(node, ast.For) else node.test


def list_appended_to(node: ast.AST | None) -> str | None:
    """The `items` of `items.append(x)`."""
    match node:
        case ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="append")):
            return name
    return None


def _is_rebound_privately(site: Site, name: str, function: FunctionNode) -> bool:
    for node in takewhile(lambda node: node is not function, ancestors_of(site)):
        if isinstance(node, COMPREHENSIONS):
            if any(name in syntax.names_assigned(part) for part in node.generators):
                return True
        elif isinstance(node, FUNCTIONS) and name in syntax.parameter_names(node):
            return True
    return False


def later_reads(name: str, last: Site, after: Position) -> list[Site]:
    """The reads that may see what a name holds at a position, in or at the end of a statement."""
    function = function_of(last)
    assert function
    places, mentions = places_in(function), mentions_in(function).get(name, [])
    outer_nodes = enclosing(last)
    blocks = {id(places[node][0]) for node in outer_nodes if node in places}
    position = bisect_left(mentions, after, key=start_of)
    ahead: Iterator[ast.Name] = (mentions[index] for index in range(position, len(mentions)))
    reads, is_rebound = _reads_until_rebound(last, ahead, function, blocks)
    loop = next((node for node in reversed(outer_nodes[1:]) if isinstance(node, _LOOPS)), None)
    if loop and not (is_rebound and is_rebound < end_of(loop)):
        again = islice(mentions, bisect_left(mentions, start_of(loop), key=start_of), position)
        reads += _reads_until_rebound(last, again, function, blocks)[0]
    if _has_closures(function):
        earlier = (last.at(node) for node in mentions[:position] if isinstance(node.ctx, ast.Load))
        reads += [
            site
            for site in earlier
            if isinstance(owner := function_of(site), ast.FunctionDef)
            and owner is not function
            and name not in chain(syntax.names_assigned(owner), syntax.parameter_names(owner))
        ]
    return reads


@syntax.cache_on_node
def _has_closures(function: FunctionNode) -> bool:
    return any(isinstance(node, ast.FunctionDef) for node in syntax.own_nodes(function))


def _reads_until_rebound(
    last: Site, mentions: Iterator[ast.Name], function: FunctionNode, blocks: set[int]
) -> tuple[list[Site], Position | None]:
    places, outer_nodes = places_in(function), set(enclosing(last))
    reads: list[Site] = []
    limit: Position | None = None
    for node in mentions:
        if limit and start_of(node) >= limit:
            break
        site = last.at(node)
        if _is_rebound_privately(site, node.id, function):
            continue
        statements = [outer for outer in ancestors_of(site) if outer in places]
        is_in_other_branch = any(
            isinstance(parent := parent_of(site.at(inner)), ast.If)
            and parent in outer_nodes
            and parent is not last.node
            and id(places[inner][0]) not in blocks
            for inner in statements
            if isinstance(inner, ast.stmt)
        )
        if is_in_other_branch and not any(isinstance(outer, _LOOPS) for outer in outer_nodes):
            continue
        statement = statements[0]
        if isinstance(node.ctx, ast.Load) or isinstance(statement, ast.AugAssign):
            reads.append(site)
        elif isinstance(statement, ast.Assign) and id(places[statement][0]) in blocks:
            limit = limit or end_of(statement)
        elif isinstance(statement, ast.For) and statement in outer_nodes:
            limit = limit or end_of(statement.iter)
    return reads, limit


def reads_shape_after(function: ast.AST, node: ast.AST) -> bool:
    """Whether the function reads the static shape of anything after this node."""
    return _last_shape_read(function) > end_of(node)


@syntax.cache_on_node
def _last_shape_read(function: ast.AST) -> Position:
    starts = (
        start_of(node)
        for node in ast.walk(function)
        if isinstance(node, ast.Attribute)
        and node.attr in ("shape", "get_shape", "ndim")
        and id_of(node.value) not in ("tf", "tensorflow")
    )
    return max(starts, default=(0, 0))
