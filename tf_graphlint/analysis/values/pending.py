"""The sites that made a pending tensor. A long chain of faults must not copy all its sites at each step."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from tf_graphlint.analysis.site import Site
from tf_graphlint.knowledge.dtypes import HostKind

_MOST_LOOSE = 16


@dataclass(slots=True, eq=False)
class SiteGroup:
    """Stands for the source sites of an earlier pending tensor, which had many."""

    source_sites: SourceSites


SourceSite = Site | SiteGroup
SourceSites = frozenset[SourceSite]


def merged(*groups: SourceSites) -> SourceSites:
    return frozenset().union(
        *(group if len(group) <= _MOST_LOOSE else (SiteGroup(group),) for group in groups)
    )


def latest_sites(source_sites: SourceSites) -> list[Site]:
    """All of them, unless the chain is long."""
    ungrouped = (
        inner
        for source_site in source_sites
        for inner in (source_site.source_sites if type(source_site) is SiteGroup else (source_site,))
    )
    return [source_site for source_site in ungrouped if type(source_site) is Site]


def add_ungrouped(known: set[SourceSite], source_sites: Iterable[SourceSite]) -> None:
    """Adds them and all that their site groups hold. A group that is already known is skipped."""
    queue = list(source_sites)
    while queue:
        source_site = queue.pop()
        if type(source_site) is SiteGroup and source_site not in known:
            queue += source_site.source_sites
        known.add(source_site)


@dataclass(slots=True, unsafe_hash=True)
class Pending:
    """Marks a tensor that exists only once its source sites are fixed, where the code has a host value."""

    kind: HostKind
    source_sites: SourceSites
    silenced: bool = False
    """What goes wrong with it is not reported, though a fix has to fix it too."""
    is_data: bool = False
    """Whether it comes from what a tensor holds. A size, a count or a draw is small, and data may not be."""
    has_bytes: bool = False
    """For a list of texts, whether they are `bytes`."""

    @property
    def text_kind(self) -> HostKind:
        return "bytes" if self.has_bytes else "str"

    @property
    def sites(self) -> list[Site]:
        return latest_sites(self.source_sites)
