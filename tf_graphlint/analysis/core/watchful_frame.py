"""A frame that keeps the value of every expression, so that `ready` can tell what was not seen through."""

from __future__ import annotations

import ast
from typing import cast

from tf_graphlint.analysis.core.frame import Frame
from tf_graphlint.analysis.core.unit_parts import Evaluated
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import Value
from tf_graphlint.analysis.values.objects import Function


class WatchfulFrame(Frame):
    __slots__ = ()

    def evaluate(self, node: ast.expr) -> Value:
        return self.operand(node).value

    def operand(self, node: ast.expr) -> Operand:
        operand = super().operand(node)
        self._note(node, operand.value)
        return operand

    def run(self, body: list[ast.stmt]) -> bool:
        for statement in body:
            self._note(statement, None)
            if not super().run([statement]):
                return False
        return True

    def _note(self, node: ast.expr | ast.stmt, value: Value | None) -> None:
        run, context = self.unit.watching, self.context
        # What a trace runs eagerly, such as a layer's `build`, is no part of the graph.
        if run is None or not (context.traced or run.trace is None):
            return
        if node not in run.evaluated:
            run.evaluated[node] = Evaluated(self.site(node), cast(Function, self.function), context, [])
        if value is not None:
            run.evaluated[node].values.append(value)
