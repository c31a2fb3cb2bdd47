"""What the analysis knows of the arguments with which a function is traced."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from tf_graphlint.analysis.facts import Entered
from tf_graphlint.analysis.run import analyse
from tf_graphlint.analysis.structures import definite
from tf_graphlint.analysis.values import UNKNOWN, Const, Tensor, Value
from tf_graphlint.project import Project
from tf_graphlint.source import SourceError


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    is_tensor: bool | None = None
    dtype: str | None = None
    shape: tuple[int | None, ...] | None = None
    """A dimension is None where it is dynamic or not known."""
    has_constant: bool = False
    constant: object = None


def _parameter(name: str, value: Value) -> Parameter:
    if isinstance(value, Const):
        return Parameter(name, False, has_constant=True, constant=value.value)
    value = definite(value)
    if not isinstance(value, Tensor):
        return Parameter(name, None if value is UNKNOWN else False)
    dims = value.shape if isinstance(value.shape, tuple) and value.kind in ("dense", "variable") else None
    shape = None if dims is None else tuple(dim if isinstance(dim, int) else None for dim in dims)
    return Parameter(name, True, value.dtype, shape)


def _definition(tree: ast.Module, qualname: str) -> ast.AST | None:
    scope: ast.AST | None = tree
    for name in qualname.replace(".<locals>", "").split("."):
        nodes = ast.walk(scope) if scope else ()
        scope = next(
            (
                n
                for n in nodes
                if n is not scope and isinstance(n, ast.stmt) and getattr(n, "name", None) == name
            ),
            None,
        )
    return scope


def traced_parameters(project: Project, path: str, qualname: str) -> list[Parameter] | None:
    """Those of the traced call of which most is known, without a method's receiver. None if there is none."""
    definition = _definition(project.source(path).tree, qualname)
    key = f"{path}:{getattr(definition, 'lineno', 0)}:{getattr(definition, 'col_offset', 0)}"
    calls = []
    for root in project.roots_reaching([path]):
        try:
            facts = analyse(project, root).facts
        except SourceError:
            continue
        for fact in facts:
            if isinstance(fact, Entered) and fact.function.site.key == key and fact.context.traced:
                named = fact.parameters.items()
                calls.append(
                    [_parameter(name, value) for name, value in named if name not in ("self", "cls")]
                )
    return max(
        calls, key=lambda call: sum(p.dtype is not None and p.shape is not None for p in call), default=None
    )
