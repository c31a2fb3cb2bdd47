"""What the analysis knows of the arguments with which a function is traced."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from tf_graphlint.analysis.facts import Entered
from tf_graphlint.analysis.run import analyse
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import UNKNOWN, Const, Tensor, Value
from tf_graphlint.analysis.values.queries import definite
from tf_graphlint.fixes.queries import is_filled
from tf_graphlint.project import Project
from tf_graphlint.source import SourceError, SourceFile

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    is_tensor: bool | None = None
    dtype: str | None = None
    shape: tuple[int | None, ...] | None = None
    """A dimension is None where it is dynamic or not known."""
    has_constant: bool = False
    constant: object = None
    may_be_empty: bool = True


def _parameter(name: str, value: Value) -> Parameter:
    if isinstance(value, Const):
        return Parameter(name, False, has_constant=True, constant=value.value)
    value = definite(value)
    if not isinstance(value, Tensor):
        return Parameter(name, None if value is UNKNOWN else False)
    dims = value.shape if isinstance(value.shape, tuple) and value.kind in ("dense", "variable") else None
    shape = None if dims is None else tuple(dim if isinstance(dim, int) else None for dim in dims)
    return Parameter(name, True, value.dtype, shape, may_be_empty=not is_filled(dims))


def _definition(source: SourceFile, qualname: str) -> Site | None:
    scope: ast.AST = source.tree
    for name in qualname.replace(".<locals>", "").split("."):
        inner = (node for node in ast.walk(scope) if node is not scope and isinstance(node, _DEFINITIONS))
        found = next((node for node in inner if node.name == name), None)
        if found is None:
            return None
        scope = found
    return Site(source, scope) if isinstance(scope, ast.stmt) else None


def traced_parameters(project: Project, path: str, qualname: str) -> list[Parameter] | None:
    """Those of the traced call of which most is known, without a method's receiver. None if there is none."""
    definition = _definition(project.source(path), qualname)
    if definition is None:
        return None
    calls = [
        [_parameter(name, value) for name, value in call.parameters.items() if name not in ("self", "cls")]
        for call in _traced_calls(project, definition)
    ]
    return max(calls, key=_count_fully_known, default=None)


def _traced_calls(project: Project, definition: Site) -> Iterator[Entered]:
    for root in project.roots_reaching([definition.source.path]):
        try:
            facts = analyse(project, root).log.facts
        except SourceError:
            continue
        for fact in facts:
            if isinstance(fact, Entered) and fact.context.traced and fact.function.site.key == definition.key:
                yield fact


def _count_fully_known(parameters: list[Parameter]) -> int:
    return sum(each.dtype is not None and each.shape is not None for each in parameters)
