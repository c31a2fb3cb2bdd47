"""What a fix touches."""

from __future__ import annotations

import string
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import pairwise

from tf_graphlint.analysis.facts import Fact
from tf_graphlint.analysis.site import Site
from tf_graphlint.fixes.fact_index import FactIndex
from tf_graphlint.fixes.scopes.ingredients import computed_from
from tf_graphlint.fixes.scopes.surroundings import function_of
from tf_graphlint.fixes.text import helper_source
from tf_graphlint.fixes.text.templates import Code, Rewrite
from tf_graphlint.knowledge.names import canonical


class Change:
    def __init__(
        self,
        fact_index: FactIndex,
        sites: list[Site],
        rewrites: Iterable[Rewrite],
        bridged: Iterable[Site] = (),
    ) -> None:
        self.index = fact_index
        self.sites = sites
        """The places that make or take the new tensors, in the order of the text."""
        self.members = frozenset(sites)
        self.rewrites = tuple(rewrites)
        self.bridged = sorted(bridged, key=lambda site: site.span)
        """The places that go on running in Python, and whose results leave a bridge as tensors."""

    @cached_property
    def facts(self) -> list[Fact]:
        """For every caller. Each value is made before it is used."""
        uses = [use for use in self.index.unit.log.uses.of(self.sites) if use.site in self.members]
        consuming = set(uses)
        return [*(f for site in self.sites for f in self.index.facts[site] if f not in consuming), *uses]

    @cached_property
    def functions(self) -> list[Site]:
        """Those whose code changes."""
        return list(dict.fromkeys(site.at(each) for site in self.sites if (each := function_of(site))))

    def later(self, test: Callable[[Site, FactIndex], bool]) -> Iterator[Site]:
        """The expressions that pass a test and are computed from the new tensors, in the same functions."""
        for function in self.functions:
            if passing := set(self.index.search(function, test)):
                yield from (site for site in computed_from(function, self.members) if site in passing)

    @cached_property
    def traced(self) -> list[Fact]:
        return [fact for fact in self.facts if fact.context.traced]

    @cached_property
    def fails_today(self) -> bool:
        """Whether tracing raises without the fix. If not, the code runs, and a wrong fix would break it."""
        faults = (result for site in self.sites for result in self.index.check_results.get(site, ()))
        return any(fault.reported and fault.problem.raises for fault in faults)

    @cached_property
    def new_names(self) -> frozenset[str]:
        return frozenset(name for rewrite in self.rewrites for name in names_in(rewrite.code))


def names_in(new: Code) -> Iterator[str]:
    """The helpers, and the functions and dtypes of TensorFlow, that new code names."""
    for (_, field, _, _), (text, *_) in pairwise([*string.Formatter().parse(new.template), ("",) * 4]):
        if field == "tf":
            yield canonical("tf" + text.partition("(")[0])
        elif field in helper_source.FILES:
            yield field
    for part in new.parts:
        if isinstance(part, Code):
            yield from names_in(part)
