"""Which facts consume the pending tensors that each site made."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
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
    """Its tables are built when they are first asked, since only a unit with a fault needs them."""

    def __init__(self, facts: Sequence[FactType]) -> None:
        self._facts = facts

    @cached_property
    def _order(self) -> dict[FactType, int]:
        return {fact: position for position, fact in enumerate(self._facts)}

    @cached_property
    def _direct(self) -> dict[SourceSite, list[FactType]]:
        direct = defaultdict(list)
        for fact in self._facts:
            for source_site in producers(fact):
                direct[source_site].append(fact)
        return direct

    @cached_property
    def _site_groups(self) -> dict[SourceSite, list[SiteGroup]]:
        known: set[SourceSite] = set()
        add_ungrouped(known, self._direct)
        site_groups = defaultdict(list)
        for site_group in known:
            if isinstance(site_group, SiteGroup):
                for source_site in site_group.source_sites:
                    site_groups[source_site].append(site_group)
        return site_groups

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
