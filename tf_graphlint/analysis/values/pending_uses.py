"""Which facts consume the stand-ins that each site made."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.pending import Bundle, Maker, add_unbundled
from tf_graphlint.analysis.values.queries import leaves, standin_of

if TYPE_CHECKING:
    from tf_graphlint.analysis.facts import Fact


def producers(fact: Fact) -> set[Maker]:
    """The makers of the stand-ins that a fact consumes."""
    return {
        maker
        for operand in fact.operands
        for leaf in leaves(operand.value)
        if (standin := standin_of(leaf))
        for maker in standin.makers
    }


class Uses:
    def __init__(self, facts: Iterable[Fact]) -> None:
        self._direct: dict[Maker, list[Fact]] = defaultdict(list)
        self._bundles: dict[Maker, list[Bundle]] = defaultdict(list)
        self._order: dict[Fact, int] = {}
        for position, fact in enumerate(facts):
            for maker in producers(fact):
                self._direct[maker].append(fact)
                self._order[fact] = position
        known: set[Maker] = set()
        add_unbundled(known, self._direct)
        for bundle in known:
            if isinstance(bundle, Bundle):
                for maker in bundle.makers:
                    self._bundles[maker].append(bundle)

    def exist(self, site: Site) -> bool:
        return site in self._direct or site in self._bundles

    def direct(self, maker: Maker) -> Sequence[Fact]:
        """Without those that know it only through a bundle."""
        return self._direct.get(maker, ())

    def bundles_with(self, maker: Maker) -> Sequence[Bundle]:
        return self._bundles.get(maker, ())

    def of(self, sites: Iterable[Site]) -> list[Fact]:
        """In the order in which they were recorded."""
        reached: set[Maker] = set(sites)
        pending = list(reached)
        while pending:
            fresh = [bundle for bundle in self.bundles_with(pending.pop()) if bundle not in reached]
            reached.update(fresh)
            pending += fresh
        return sorted({fact for maker in reached for fact in self.direct(maker)}, key=self._order.__getitem__)
