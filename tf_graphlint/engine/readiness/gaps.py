"""What a trace did that the analysis did not see through. Any of it may hide a fault.

The checks say nothing where they do not know. This asks the opposite question of the same trace: is each
call, condition, shape and piece of state known to be harmless?
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import chain

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.analysis.core.unit_parts import AskedRun
from tf_graphlint.analysis.site import Site
from tf_graphlint.engine.readiness.flow import Flow, KerasFlow
from tf_graphlint.engine.readiness.unseen_building import unseen_building
from tf_graphlint.engine.readiness.unseen_calls import unseen_calls
from tf_graphlint.engine.readiness.unseen_exports import unseen_in_export, unseen_in_tflite
from tf_graphlint.engine.readiness.unseen_shapes import unseen_shapes
from tf_graphlint.engine.readiness.unseen_state import unseen_state
from tf_graphlint.engine.readiness.unseen_values import unseen_values
from tf_graphlint.engine.readiness.unseen_xla import unseen_by_xla
from tf_graphlint.engine.to_finding import span_of
from tf_graphlint.findings import Note
from tf_graphlint.knowledge.goals import GOALS
from tf_graphlint.project.question import Question


def gaps_in(unit: Unit, run: AskedRun, question: Question) -> Iterator[Note]:
    flow, goal = Flow(run), GOALS[question.goal]
    gaps = chain(
        run.doubts,
        unseen_calls(run, flow),
        unseen_by_xla(run, flow) if goal.compiled else (),
        unseen_in_export(run) if goal.exported else (),
        unseen_in_tflite(run, flow) if goal.converted else (),
        unseen_values(run, flow),
        unseen_shapes(run, flow, open_batch=goal.open_batch),
        # Moving to another Keras changes nothing about what a graph keeps, and an export is meant to keep it.
        () if goal.covers_builders else unseen_state(unit, run, flow),
        unseen_building(run, KerasFlow(run), moves_keras=goal.keras is not None) if run.trace is None else (),
    )
    exempt = list(_exempt(run, question))
    # One remark on a place is enough, and so is one on a line that says the same twice.
    said: set[object] = set()
    for site, text in gaps:
        keys = {site, (site.source, site.node.lineno, text)}
        if said.isdisjoint(keys) and not any(each.holds(site) for each in exempt):
            said |= keys
            yield Note(text, span_of(site))


def _exempt(run: AskedRun, question: Question) -> Iterator[Site]:
    """The text of an error, which no working call reaches, and the helpers that fixes have inserted."""
    for node, seen in run.evaluated.items():
        if isinstance(node, ast.Raise):
            yield seen.site
        elif isinstance(node, ast.Assert) and node.msg:
            yield seen.site.at(node.msg)
        elif (
            GOALS[question.goal].exported
            and isinstance(node, ast.Call)
            and syntax.dotted(node.func) == "print"
        ):
            yield seen.site
    if not GOALS[question.goal].exported:
        functions = {seen.function for seen in run.evaluated.values()}
        yield from (function.site for function in functions if function.name in question.inserted)
