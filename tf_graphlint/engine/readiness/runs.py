"""A unit's traces of the functions in question, as plain data."""

from __future__ import annotations

from collections.abc import Iterator

from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.engine.readiness.gaps import gaps_in
from tf_graphlint.engine.results import FunctionRun
from tf_graphlint.engine.to_finding import span_of


def function_runs(unit: Unit) -> Iterator[FunctionRun]:
    for run in unit.asked:
        gaps = tuple(dict.fromkeys(gaps_in(unit, run)))
        site = run.function.site
        yield FunctionRun(run.name, span_of(site), site.span, run.kind, run.key, run.caller, gaps)
