"""Which facts consume the pending tensors that each site made."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Generic, Protocol, TypeVar

from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.pending import SiteGroup, SourceSite, add_ungrouped
from tf_graphlint.analysis.values.queries import leaves, pending_of


class Consumer(Protocol):
    """All that this module needs of a fact."""

    @property
    def operands(self) -> list[Operand]: ...


FactType = TypeVar("FactType", bound=Consumer)


def producers(fact: Consumer) -> set[SourceSite]:
    """The source sites of the pending tensors that a fact consumes."""
    return {
        source_site
        for operand in fact.operands
        for leaf in leaves(operand.value)
        if (pending := pending_of(leaf))
        for source_site in pending.source_sites
    }


class Uses(Generic[FactType]):
    def __init__(self, facts: Iterable[FactType]) -> None:
        self._direct: dict[SourceSite, list[FactType]] = defaultdict(list)
        self._site_groups: dict[SourceSite, list[SiteGroup]] = defaultdict(list)
        self._order: dict[FactType, int] = {}
        for position, fact in enumerate(facts):
            for source_site in producers(fact):
                self._direct[source_site].append(fact)
                self._order[fact] = position
        known: set[SourceSite] = set()
        add_ungrouped(known, self._direct)
        for site_group in known:
            if isinstance(site_group, SiteGroup):
                for source_site in site_group.source_sites:
                    self._site_groups[source_site].append(site_group)

    def exist(self, site: Site) -> bool:
        return site in self._direct or site in self._site_groups

    def direct(self, source_site: SourceSite) -> Sequence[FactType]:
        """Leaves out the facts that reach it only through a site group."""
        return self._direct.get(source_site, ())

    def site_groups_with(self, source_site: SourceSite) -> Sequence[SiteGroup]:
        return self._site_groups.get(source_site, ())

    def of(self, sites: Iterable[Site]) -> list[FactType]:
        """In the order in which they were recorded."""
        reached: set[SourceSite] = set(sites)
        queue = list(reached)
        while queue:
            fresh = [
                site_group for site_group in self.site_groups_with(queue.pop()) if site_group not in reached
            ]
            reached.update(fresh)
            queue += fresh
        return sorted(
            {fact for source_site in reached for fact in self.direct(source_site)},
            key=self._order.__getitem__,
        )
