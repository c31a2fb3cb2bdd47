"""A unit's facts and check results, indexed once for all the fixes that are planned from them."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property

from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.analysis.facts import Call, Draw, Entered, Escape, Fact, NotFollowed, Operation
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import Value
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.pending import SiteGroup, SourceSite
from tf_graphlint.analysis.values.pending_uses import producers
from tf_graphlint.analysis.values.queries import definite, python_type
from tf_graphlint.checks.results import CheckResult
from tf_graphlint.fixes import eager_callers


def is_returned(fact: Fact) -> bool:
    """Everything returned to a library shares one site, so such a fact must not link values into a group."""
    return isinstance(fact, Escape) and fact.construct == "returned"


class FactIndex:
    def __init__(self, unit: Unit, check_results: list[CheckResult]) -> None:
        self.unit = unit
        self.facts: dict[Site, list[Fact]] = defaultdict(list)
        self.check_results: dict[Site, list[CheckResult]] = defaultdict(list)
        for fact in (fact for fact in unit.log.facts if not isinstance(fact, NotFollowed)):
            self.facts[fact.site].append(fact)
            if isinstance(fact, Entered) and fact.function.site != fact.site:
                self.facts[fact.function.site].append(fact)
        for check_result in check_results:
            if check_result.rule.default:
                self.check_results[check_result.fact.site].append(check_result)

    def group_of(self, start: Site) -> list[Site]:
        """All the sites that pending tensors link to one, in the order of the text."""
        group: set[SourceSite] = {start}
        unvisited = list(group)
        while unvisited:
            linked = self._linked_to(unvisited.pop())
            unvisited += linked - group
            group |= linked
        sites = (source_site for source_site in group if isinstance(source_site, Site))
        return sorted(sites, key=lambda site: (site.span, type(site.node).__name__))

    def _linked_to(self, source_site: SourceSite) -> set[SourceSite]:
        uses = self.unit.log.uses
        later: set[SourceSite] = {use.site for use in uses.direct(source_site) if not is_returned(use)}
        later.update(uses.site_groups_with(source_site))
        if isinstance(source_site, SiteGroup):
            return later | source_site.source_sites
        return later.union(*(producers(fact) for fact in self.facts[source_site] if not is_returned(fact)))

    @cached_property
    def values(self) -> dict[Site, list[Value]]:
        """What each expression was seen to be while tracing."""
        found: dict[Site, list[Value]] = defaultdict(list)
        for fact in (fact for fact in self.unit.log.facts if fact.context.traced):
            for operand in fact.operands:
                if operand.site:
                    found[operand.site].append(definite(operand.value))
            if isinstance(fact, Operation | Draw) or (isinstance(fact, Call) and fact.direct):
                found[fact.site].append(definite(fact.result))
        return dict(found)

    @cached_property
    def python_operands(self) -> set[Site | None]:
        """The expressions that hold a Python number, string or list for some eager caller."""
        operands = (
            operand for fact in self.unit.log.facts if not fact.context.traced for operand in fact.operands
        )
        return {site for value, site in operands if python_type(value) or isinstance(value, Sequence)}

    @cached_property
    def array_uses(self) -> dict[Site | None, list[Site]]:
        """Where other callers need the array that a site made."""
        return eager_callers.uses_by_creation_site(self.unit.log.facts)
