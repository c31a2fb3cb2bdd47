"""What the analysis knows of how a function is called."""

from __future__ import annotations

import ast
import contextlib
import re
from collections.abc import Iterator

from tf_graphlint import engine
from tf_graphlint.analysis.facts import Entered, Fact, TracedCall
from tf_graphlint.analysis.run import analyse
from tf_graphlint.project import Project
from tf_graphlint.source import SourceError
from tf_graphlint.verify.changes import definitions_in
from tf_graphlint.verify.specs import DTYPES
from tf_graphlint.verify.worker.protocol import MODES, InputSpec, Options


def inferred_inputs(project: Project, path: str, expression: str) -> list[InputSpec]:
    """Specs for the parameters that are known well enough to be run."""
    qualname = _qualified_name(project, path, expression)
    specs = []
    for parameter in (qualname and engine.traced_parameters(project, path, qualname)) or ():
        if parameter.is_tensor and parameter.dtype in DTYPES and parameter.shape is not None:
            shape: list[int | str] = ["?" if size is None else size for size in parameter.shape]
            specs.append(
                InputSpec("random", parameter.dtype, parameter.name, shape, None, parameter.may_be_empty)
            )
        elif parameter.has_constant and not parameter.is_tensor and _is_literal(repr(parameter.constant)):
            specs.append(InputSpec("python", repr(parameter.constant), parameter.name))
    return specs


def options_for(project: Project, path: str, qualname: str) -> Options:
    """The modes that its callers run it in, and whether it is eager code round graphs of its own."""
    definitions = [node for name, node in definitions_in(project.source(path).tree) if name == qualname]
    nodes = {node for definition in definitions for node in ast.walk(definition)}
    places = {(path, definition.name, definition.lineno) for definition in definitions}
    rows = {node.lineno for node in nodes if isinstance(node, ast.expr)}
    holds_graphs = any(isinstance(node, ast.Lambda) for node in nodes)
    traced = compiled = False
    for fact in _facts(project, path):
        if isinstance(fact, TracedCall):
            holds_graphs |= fact.site.source.path == path and getattr(fact.site.node, "lineno", 0) in rows
        elif isinstance(fact, Entered):
            is_it = (fact.function.source.path, fact.function.name, fact.function.node.lineno) in places
            traced |= is_it and fact.context.traced
            compiled |= is_it and fact.context.compiled
    # A fixed function that holds no graph is traced itself, even if no such caller is in sight.
    return Options(
        [mode for mode in MODES if compiled or mode != "xla"], drives_graphs=holds_graphs and not traced
    )


def _facts(project: Project, path: str) -> Iterator[Fact]:
    for root in project.roots_reaching([path]):
        with contextlib.suppress(SourceError):
            yield from analyse(project, root).log.facts


def _qualified_name(project: Project, path: str, expression: str) -> str | None:
    """The function that runs for `f`, `Layer`, `Layer(3)` or `Loader(3).parse`."""
    dotted = re.sub(r"\(.*\)", "", expression)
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
