"""What the analysis saw of the expressions of one function, in the terms of a bridge."""

from __future__ import annotations

import ast
from collections.abc import Set
from functools import reduce

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import Array, Const, Tensor, Value
from tf_graphlint.analysis.values.lattice import join_shapes
from tf_graphlint.analysis.values.objects import Mapping, Sequence
from tf_graphlint.analysis.values.queries import dtype_named, dtype_of, python_type, replaced_kind, shape_of
from tf_graphlint.fixes.py_function.classify import Roles
from tf_graphlint.fixes.py_function.inference.outcomes import NOTHING, PYTHON_TYPES, Outcome, Size
from tf_graphlint.fixes.scopes.aliases import bound_in
from tf_graphlint.fixes.scopes.surroundings import FUNCTIONS, ancestors_of
from tf_graphlint.knowledge import dtypes


class Observer:
    def __init__(self, roles: Roles, home: Site, *, holds_bridge: bool) -> None:
        """Only code of the function that holds the bridge may be repeated to declare a dtype or a size."""
        self._roles, self._home, self._holds_bridge = roles, home, holds_bridge

    def outcome(self, node: ast.expr, rebound: Set[str]) -> Outcome:
        """`rebound` are the names that no longer hold what they held outside the bridge."""
        site = self._home.at(node)
        values = self._roles.values(site) or self._constant(site)
        if not values or any(replaced_kind(value) == "object" for value in values):
            return NOTHING
        found = {dtype_of(value, dtypes.IN_NUMPY) for value in values}
        kinds = {replaced_kind(value) or python_type(value) for value in values}
        outcome = Outcome(
            found.pop() if len(found) == 1 else None, is_python=kinds <= {*PYTHON_TYPES, "bytes"}
        )
        shape = reduce(join_shapes, map(shape_of, values))
        if isinstance(shape, tuple):
            outcome = outcome.ranked(len(shape)).but(
                seen=tuple(d if isinstance(d, int) else None for d in shape)
            )
        is_dense = all(
            isinstance(value, Tensor) and value.kind not in ("sparse", "ragged") for value in values
        )
        is_cheap = not any(isinstance(part, ast.Call | ast.BinOp) for part in ast.walk(node))
        is_input = self._holds_bridge and rebound.isdisjoint(syntax.names_read(node))
        if is_dense and is_cheap and is_input and not self._roles.may_be_python(site):
            return outcome.but(typed_like=site, shaped_like=site)
        return outcome

    def _constant(self, site: Site) -> list[Value]:
        """A name of the module that is assigned once."""
        name = getattr(site.node, "id", "")
        is_local = any(name in bound_in(n) for n in ancestors_of(site) if isinstance(n, FUNCTIONS))
        module = self._roles.fact_index.unit.imports.modules.get(site.source.path)
        is_single = len(bound_in(site.source.tree).get(name, ())) == 1
        return [module.names[name]] if module and name in module.names and is_single and not is_local else []

    def entry(self, node: ast.expr) -> Outcome | None:
        """What any entry of a dictionary is."""
        site = self._home.at(node)
        values = self._roles.values(site) or self._constant(site)
        if not values or not all(isinstance(value, Mapping) for value in values):
            return None
        entries = [e for m in values if isinstance(m, Mapping) for e in (*m.entries.values(), m.rest) if e]
        found = {(dtype_of(e, dtypes.IN_NUMPY), shape_of(e) == (), not isinstance(e, Array)) for e in entries}
        if len(found) != 1:
            return NOTHING
        dtype, is_scalar, is_python = found.pop()
        return Outcome(dtype, is_python=is_python, shape=() if is_scalar else None)

    def dtype_named(self, node: ast.expr) -> str | None:
        found = {dtype_named(value) for value in self._roles.values(self._home.at(node))}
        if found - {None}:
            return found.pop() if len(found) == 1 else None
        text = ast.unparse(node).strip("'").rpartition(".")[2]
        return dtypes.IN_NUMPY.get(text) or dtypes.BY_TEXT.get(text)

    def sizes(self, node: ast.expr | None) -> list[Size] | None:
        if isinstance(node, ast.Tuple | ast.List):
            return [self._size(part) for part in node.elts]
        values = self._constant(self._home.at(node)) if node else []
        items = values[0].items if values and isinstance(values[0], Sequence) else None
        if node and ast.unparse(node).removeprefix("-").isdecimal():
            return [self._size(node)]
        return None if items is None else [None] * len(items)

    def _size(self, node: ast.expr) -> Size:
        if isinstance(node, ast.Constant) and isinstance(node.value, int):
            return node.value
        site = self._home.at(node)
        is_constant = any(isinstance(v, Const) and python_type(v) == "int" for v in self._constant(site))
        return site if is_constant and self._holds_bridge else None
