"""What a bridge's callback returns. The interpreter runs it, on the host values that it would get."""

from __future__ import annotations

import ast
from typing import Any, NamedTuple

from tf_graphlint.analysis import rerun
from tf_graphlint.analysis.core.frame import Names
from tf_graphlint.analysis.core.make_tensors import as_eager
from tf_graphlint.analysis.facts import Entered
from tf_graphlint.analysis.values.immutable import UNKNOWN, Array, Host, Tensor, Value
from tf_graphlint.analysis.values.lattice import join_all, value_if_valid
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.queries import definite, map_leaves, replaced_kind
from tf_graphlint.fixes.py_function.classify import Roles
from tf_graphlint.fixes.py_function.inputs import Inputs
from tf_graphlint.fixes.py_function.spans import HostSpan
from tf_graphlint.fixes.scopes import def_use

Source = str | ast.expr | None
"""A name of the span, one of its parts, or None for what it returns."""


class _Start(NamedTuple):
    """One way in which the bridge is reached."""

    entry: Entered
    names: Names


class Callback:
    def __init__(self, roles: Roles, span: HostSpan, inputs: Inputs) -> None:
        self._unit, self._span, self._inputs = roles.fact_index.unit, span, inputs
        self._statements = [_substituted(statement, inputs) for statement in span.statements]
        self._parts = {part: _substituted(part, inputs) for part in span.parts}
        first = span.home.at(span.roots[0])
        around = (node for node in (first.node, *def_use.enclosing(first)) if isinstance(node, ast.stmt))
        place = span.function if isinstance(span.function, ast.Lambda) else next(around)
        self._starts = [self._start(*each) for each in roles.names_before(span.home).get(place, ())]

    def _start(self, entry: Entered, names: Names) -> _Start:
        """Does what the graph does ahead of the bridge."""
        frame = rerun.frame_for(self._unit, entry.function, names, entry.context)
        frame.run(list(self._span.kept))
        passed = {
            name: map_leaves(frame.evaluate(site.node), self._received)
            for name, site in self._inputs.passed.items()
            if isinstance(site.node, ast.expr)
        }
        return _Start(entry, frame.scope.names | passed)

    def _received(self, value: Value) -> Value:
        if replaced_kind(value) == "object":
            return UNKNOWN
        value = as_eager(value)
        if not (self._inputs.fetch and isinstance(value, Tensor)) or value.kind in ("sparse", "ragged"):
            return value
        if (value.dtype, value.shape) == ("string", ()):
            return Host("str" if self._inputs.decode else "bytes")
        return Array(value.dtype, value.shape)

    def given(self, name: ast.Name) -> Value:
        """What a name holds when the callback begins."""
        frames = (
            rerun.frame_for(self._unit, e.function, names, e.context.eager()) for e, names in self._starts
        )
        return definite(join_all(frame.evaluate(name) for frame in frames))

    def run(self, changes: Names, *, guesses: bool = False) -> dict[Source, Value]:
        """What each name and each part holds at the end, if some names begin with other values."""
        ends: list[dict[Source, Value]] = []
        for entry, names in self._starts:
            context = entry.context.eager("tf.py_function")
            frame = rerun.frame_for(self._unit, entry.function, names | changes, context, guesses=guesses)
            frame.run(self._statements)
            end: dict[Source, Value] = {part: frame.evaluate(new) for part, new in self._parts.items()}
            end |= {name: value_if_valid(frame.scope.names.get(name, UNKNOWN)) for name in self._span.changed}
            ends.append(end | {None: join_all(frame.returns)})
        sources = (*self._parts, *self._span.changed, None)
        return {source: join_all(end[source] for end in ends) for source in sources}


def tuple_items(value: Value) -> list[Value] | None:
    return value.items if isinstance(value, Sequence) and value.kind == "tuple" else None


def _substituted(node: Any, inputs: Inputs) -> Any:
    """A copy with the callback's parameters in place of what stays in the graph."""
    if isinstance(node, list):
        return [_substituted(item, inputs) for item in node]
    if not isinstance(node, ast.AST):
        return node
    if node in inputs.substitutes:
        return ast.copy_location(ast.Name(inputs.substitutes[node], ast.Load()), node)
    fields = {name: _substituted(value, inputs) for name, value in ast.iter_fields(node)}
    return ast.copy_location(type(node)(**fields), node)
