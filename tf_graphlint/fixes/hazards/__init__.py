"""The ways in which the code of a group may come to give other results. Each one makes its fix unsafe.

The hazards of single library functions are in `fixes.tables.row_hazards`.
"""

from __future__ import annotations

from collections.abc import Iterator

from tf_graphlint.analysis.site import Site
from tf_graphlint.fixes.fact_index import FactIndex
from tf_graphlint.fixes.hazards import in_place, numbers, semantics


def caveats(fact_index: FactIndex, group: list[Site]) -> Iterator[str]:
    members = set(group)
    uses = [use for use in fact_index.unit.log.uses.of(group) if use.site in members]
    consuming = set(uses)
    sources = [fact for site in group for fact in fact_index.facts[site] if fact not in consuming]
    # Each value is made before it is used.
    facts = [fact for fact in (*sources, *uses) if fact.context.traced]
    yield from numbers.caveats(facts)
    for fact in facts:
        yield from semantics.caveats(fact, fact_index)
    for fact in (*sources, *uses):
        yield from in_place.caveats(fact, fact_index)
