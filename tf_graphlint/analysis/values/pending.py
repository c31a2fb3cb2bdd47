"""The sites that made a stand-in. A long chain of faults must not copy all its sites at each step."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from tf_graphlint.analysis.site import Site

_MOST_LOOSE = 16


@dataclass(slots=True, eq=False)
class Bundle:
    """Stands for the makers of an earlier stand-in, which had many."""

    makers: Makers


Maker = Site | Bundle
Makers = frozenset[Maker]


def merged(*groups: Makers) -> Makers:
    return frozenset().union(*(group if len(group) <= _MOST_LOOSE else (Bundle(group),) for group in groups))


def latest_sites(makers: Makers) -> list[Site]:
    """All of them, unless the chain is long."""
    opened = (inner for maker in makers for inner in (maker.makers if type(maker) is Bundle else (maker,)))
    return [maker for maker in opened if type(maker) is Site]


def add_unbundled(known: set[Maker], makers: Iterable[Maker]) -> None:
    """Adds them and all that their bundles hold. A bundle that is known is not opened again."""
    pending = list(makers)
    while pending:
        maker = pending.pop()
        if type(maker) is Bundle and maker not in known:
            pending += maker.makers
        known.add(maker)


@dataclass(slots=True, unsafe_hash=True)
class StandIn:
    """Marks a tensor that exists only once its makers are mended. The code expects a host value there."""

    kind: str
    """`array`, `list`, `object`, or the name of a Python type."""
    makers: Makers
    latent: bool = False
    """What goes wrong with it is not reported, though a fix has to mend it too."""

    @property
    def sites(self) -> list[Site]:
        return latest_sites(self.makers)
