"""What the analysis knows of how a function is called."""

from __future__ import annotations

import ast
import re

from tf_graphlint import engine
from tf_graphlint.analysis.facts import Entered
from tf_graphlint.analysis.run import analyse
from tf_graphlint.project import Project
from tf_graphlint.verify.changes import definitions_in
from tf_graphlint.verify.specs import DTYPES
from tf_graphlint.verify.worker.protocol import Spec


def inferred_inputs(project: Project, path: str, expression: str) -> list[Spec]:
    """Specs for the parameters that are known well enough to be run."""
    qualname = _qualified_name(project, path, expression)
    specs = []
    for parameter in (qualname and engine.traced_parameters(project, path, qualname)) or ():
        if parameter.is_tensor and parameter.dtype in DTYPES and parameter.shape is not None:
            shape: list[int | str] = ["?" if size is None else size for size in parameter.shape]
            specs.append(Spec("random", parameter.dtype, parameter.name, shape))
        elif parameter.has_constant and not parameter.is_tensor and _is_literal(repr(parameter.constant)):
            specs.append(Spec("python", repr(parameter.constant), parameter.name))
    return specs


def is_compiled(project: Project, path: str, qualname: str) -> bool:
    """Whether any caller runs it under XLA."""
    rows = {node.lineno for name, node in definitions_in(project.source(path).tree) if name == qualname}
    return any(
        isinstance(fact, Entered)
        and fact.context.compiled
        and fact.function.source.path == path
        and fact.function.node.lineno in rows
        for root in project.roots_reaching([path])
        if not project.source(root).syntax_errors or project.source(root).is_notebook
        for fact in analyse(project, root).facts
    )


def _qualified_name(project: Project, path: str, expression: str) -> str | None:
    """The function that runs for `f`, `Layer`, `Layer(3)` or `Loader(3).parse`."""
    dotted = re.sub(r"\(.*\)", "", expression.replace(".<locals>", ""))
    names = {name.replace(".<locals>", ""): name for name, _ in definitions_in(project.source(path).tree)}
    if dotted in names and "(" in expression and expression.endswith(")"):
        return None  # It is the result of that function that runs.
    return next(
        (names[name] for name in (dotted, f"{dotted}.call", f"{dotted}.__call__") if name in names), None
    )


def _is_literal(text: str) -> bool:
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return False
    return True
