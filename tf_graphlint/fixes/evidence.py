"""A unit's facts and verdicts, indexed once for all the fixes that are planned from them."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property

from tf_graphlint.analysis.facts import Call, Draw, Entered, Escape, Fact, Operation
from tf_graphlint.analysis.objects import Sequence
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.structures import definite, leaves, python_type, standin_of
from tf_graphlint.analysis.unit import Unit
from tf_graphlint.analysis.values import Value
from tf_graphlint.checks.verdicts import Verdict
from tf_graphlint.fixes import array_callers


def producers(fact: Fact) -> set[Site]:
    """The sites whose stand-ins a fact consumes."""
    standins = (standin_of(leaf) for operand in fact.operands for leaf in leaves(operand.value))
    return {site for standin in standins if standin for site in standin.sites}


def is_returned(fact: Fact) -> bool:
    """All that a function returns to a library leaves at one site, which must not make one group of it."""
    return isinstance(fact, Escape) and fact.construct == "returned"


class Evidence:
    def __init__(self, unit: Unit, verdicts: list[Verdict]) -> None:
        self.unit = unit
        self.facts: dict[Site, list[Fact]] = defaultdict(list)
        self.verdicts: dict[Site, list[Verdict]] = defaultdict(list)
        self.uses: dict[Site, list[Fact]] = defaultdict(list)
        for fact in unit.facts:
            self.facts[fact.site].append(fact)
            if isinstance(fact, Entered) and fact.function.site != fact.site:
                self.facts[fact.function.site].append(fact)
            for site in producers(fact):
                self.uses[site].append(fact)
        for verdict in verdicts:
            if verdict.rule.default:
                self.verdicts[verdict.fact.site].append(verdict)

    def group_of(self, start: Site) -> list[Site]:
        """All the sites that stand-ins link to one, in the order of the text."""
        group, pending = {start}, [start]
        while pending:
            site = pending.pop()
            linked = {use.site for use in self.uses[site] if not is_returned(use)}
            linked.update(*(producers(fact) for fact in self.facts[site] if not is_returned(fact)))
            pending += linked - group
            group |= linked
        return sorted(group, key=lambda site: (site.span, type(site.node).__name__))

    @cached_property
    def values(self) -> dict[Site, list[Value]]:
        """What each expression was seen to be while tracing."""
        found: dict[Site, list[Value]] = defaultdict(list)
        for fact in (fact for fact in self.unit.facts if fact.context.traced):
            for operand in fact.operands:
                if operand.site:
                    found[operand.site].append(definite(operand.value))
            if isinstance(fact, Operation | Draw) or (isinstance(fact, Call) and fact.direct):
                found[fact.site].append(definite(fact.result))
        return dict(found)

    @cached_property
    def python_operands(self) -> set[Site | None]:
        """The expressions that an eager caller makes a Python number, string or list."""
        operands = (
            operand for fact in self.unit.facts if not fact.context.traced for operand in fact.operands
        )
        return {site for value, site in operands if python_type(value) or isinstance(value, Sequence)}

    @cached_property
    def array_uses(self) -> dict[Site | None, list[Site]]:
        """Where other callers need the array that a site made."""
        return array_callers.uses_by_maker(self.unit.facts)
