"""How a static shape is read, and where the code takes one of its sizes."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Literal, NamedTuple

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.site import Site
from tf_graphlint.fixes.scopes import def_use, surroundings
from tf_graphlint.fixes.scopes.node_parts import attr_of, elements_of, id_of, literal_of, owner_of

SequenceKind = Literal["shape", "list", "tuple"]
"""A `TensorShape`, or the list or tuple that it was converted to."""


class Read(NamedTuple):
    """A static shape with the conversions and the subscript that are written around it."""

    owner: Site
    whole: Site
    subscript: ast.expr | None
    kind: SequenceKind
    covers: frozenset[Site]

    @property
    def is_one_size(self) -> bool:
        return self.subscript is not None and not isinstance(self.subscript, ast.Slice)


def read_at(site: Site) -> Read | None:
    node = site.node
    kind: SequenceKind
    if isinstance(node, ast.Call):
        is_method = attr_of(node.func) == "get_shape"
        owner = owner_of(node.func) if is_method else next(iter(node.args), None)
        kind = "shape" if is_method else "tuple"
    else:
        owner, kind = owner_of(node), "shape"
    if owner is None:
        return None
    whole, index, covers = site, None, set()
    while index is None or isinstance(index, ast.Slice):
        match parent := surroundings.parent_of(whole):
            case ast.Attribute(attr="as_list") if isinstance(
                call := surroundings.parent_of(site.at(parent)), ast.Call
            ):
                parent, kind = call, "list"
            case ast.Call(func=ast.Name(id="list" | "tuple" as name), args=[_]):
                kind = "list" if name == "list" else "tuple"
            case ast.Subscript() if parent.value is whole.node and index is None:
                index = parent.slice
            case _:
                break
        whole = site.at(parent)
        covers |= {whole} if isinstance(parent, ast.Call) else set()
    return Read(site.at(owner), whole, index, kind, frozenset(covers))


def is_tested_for_none(read: Read) -> bool:
    """Code that tests a size for None would, after the fix, take a branch that was not analysed."""
    parent = surroundings.parent_of(read.whole)
    names = syntax.names_assigned(parent) if isinstance(parent, ast.Assign) else frozenset()
    for node in ast.walk(surroundings.scope_of(read.whole)):
        parts = [node.left, *node.comparators] if isinstance(node, ast.Compare) else []
        if any(isinstance(part, ast.Constant) and part.value is None for part in parts):
            if names & syntax.names_read(node):
                return True
        elif isinstance(node, ast.BoolOp) and syntax.base_name(node.values[0]) in names:
            return True
    return False


class Way(NamedTuple):
    """One way that a size takes through its function."""

    end: Site
    """The last expression that is known to hold the size, or a number that is computed from it."""
    is_number: bool = False
    """Whether that is one number, and no shape or list."""
    steps: tuple[Site, ...] = ()
    """The operators, the subscripts and the unpacked expressions on the way."""
    is_computed: bool = False
    """Whether arithmetic is done with the number."""


def ways_of(shape: Site, axis: int) -> Iterator[Way]:
    """Follows the size of one axis through names, lists, conversions and arithmetic."""
    unvisited: list[tuple[Way, int | None]] = [(Way(shape), axis)]
    seen = set()
    while unvisited:
        way, position = unvisited.pop()
        if way.end not in seen:
            seen.add(way.end)
            onward = _onward(way, position)
            unvisited += onward or ()
            if onward is None:
                yield way


def _onward(way: Way, position: int | None) -> list[tuple[Way, int | None]] | None:
    """`position` is that of the size in a sequence, where it is known. None if the way ends here."""
    site, parent = way.end, surroundings.parent_of(way.end)
    if not isinstance(parent, ast.expr | ast.Assign):
        return None
    outer = site.at(parent)
    stepped = way._replace(end=outer, steps=(*way.steps, outer))
    match parent:
        case ast.Assign([target]):
            return _assigned(way, position, target)
        case ast.Subscript(value, index) if value is site.node and not way.is_number:
            return _picked(stepped, position, index)
        case ast.Attribute(attr="as_list") if call := surroundings.call_of_callee(outer):
            return [(way._replace(end=call), position)]
        case ast.Call(ast.Name("list" | "tuple"), [_]):
            return [(way._replace(end=outer), position)]
        case ast.List(items) | ast.Tuple(items) if isinstance(site.node, ast.expr):
            is_placed = way.is_number and not any(isinstance(item, ast.Starred) for item in items)
            return [(way._replace(end=outer, is_number=False), items.index(site.node) if is_placed else None)]
        case ast.Starred() | ast.BinOp() | ast.UnaryOp(ast.USub()):
            stepped = stepped._replace(is_computed=way.is_computed or way.is_number)
            return [(stepped, position if getattr(parent, "left", None) is site.node else None)]
    return None


def _assigned(way: Way, position: int | None, target: ast.expr) -> list[tuple[Way, int | None]] | None:
    site, targets = way.end, elements_of(target)
    if position is not None and position < len(targets) and all(map(id_of, targets[: position + 1])):
        way, target, position = (
            way._replace(is_number=True, steps=(*way.steps, site)),
            targets[position],
            None,
        )
    if not isinstance(target, ast.Name):
        return None
    return [(way._replace(end=read), position) for read in _reads_after(site, target.id)]


def _reads_after(value: Site, name: str) -> list[Site]:
    is_local = isinstance(surroundings.function_of(value), ast.FunctionDef)
    return def_use.later_reads(name, value, def_use.end_of(value.node)) if is_local else []


def places_after(value: Site) -> list[Site]:
    """The reads that may see a value under the name that it is assigned to, or else its own place."""
    name = surroundings.assigned_name(value)
    return _reads_after(value, name) if name else [value]


def _picked(way: Way, position: int | None, index: ast.expr) -> list[tuple[Way, int | None]]:
    """An index from the end is taken to spare the size, and an end of a slice to keep it."""
    if position is None:
        return []
    if not isinstance(index, ast.Slice):
        return [(way._replace(is_number=True), None)] * (literal_of(index) == position)
    start, stop = (literal_of(index.lower) if index.lower else 0), index.upper and literal_of(index.upper)
    is_cut = isinstance(stop, int) and 0 <= stop <= position
    is_kept = isinstance(start, int) and 0 <= start <= position and not (is_cut or index.step)
    return [(way, position - start)] if is_kept and isinstance(start, int) else []
