"""A unit's runs of the functions in question, as plain data."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.engine.readiness.gaps import gaps_in
from tf_graphlint.engine.results import FunctionRun
from tf_graphlint.engine.to_finding import span_of
from tf_graphlint.findings import TOP_LEVEL, Note
from tf_graphlint.knowledge.goals import GOALS
from tf_graphlint.source import SourceFile

_EXTRACT = "this training step lies among the set-up; move it into a function of its own, and ask again"


def function_runs(unit: Unit) -> Iterator[FunctionRun]:
    question = unit.project.settings.question
    if question is None:
        return
    for run in unit.asked:
        site = run.function.site
        gaps = _inline_steps(site.source, site.node) if run.kind == "loop" else gaps_in(unit, run, question)
        yield FunctionRun(run.name, span_of(site), site.span, run.kind, run.key, run.caller, tuple(gaps))
    if question.covers(unit.root) and not GOALS[question.goal].covers_builders:
        source = unit.project.source(unit.root)
        steps = tuple(_inline_steps(source, source.tree))
        if steps and (span := steps[0].span):
            yield FunctionRun(TOP_LEVEL, span, span, "loop", TOP_LEVEL, None, steps[:1])


def _inline_steps(source: SourceFile, scope: ast.AST) -> Iterator[Note]:
    names = (node for node in syntax.own_nodes(scope) if isinstance(node, (ast.Name, ast.Attribute)))
    tapes = (node for node in names if (syntax.dotted(node) or "").endswith("GradientTape"))
    for span in sorted(map(source.span, tapes))[:1]:
        yield Note(_EXTRACT, span)
