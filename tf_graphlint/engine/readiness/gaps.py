"""What a trace did that the analysis did not see through. Any of it may hide a fault."""

from __future__ import annotations

from collections.abc import Iterator

from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.analysis.core.unit_parts import AskedRun
from tf_graphlint.analysis.facts import NotFollowed
from tf_graphlint.engine.to_finding import span_of
from tf_graphlint.findings import Note


def gaps_in(unit: Unit, run: AskedRun) -> Iterator[Note]:
    for fact in run.facts:
        if isinstance(fact, NotFollowed) and fact.context.traced:
            callee = fact.site.callee
            yield Note(f"{callee.quoted} was not followed: {fact.obstacle.value}", span_of(callee))
