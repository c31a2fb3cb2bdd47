"""A fix stands only if every unit arrived at the same edits, for each finding that it fixes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from tf_graphlint.engine.results import UnitFinding
from tf_graphlint.findings import Edit, Finding, Fix, Note

_EAGER_ELSEWHERE = "another file runs this code eagerly, and then gets a tensor in place of an array"
_PREMISE = (
    "the finding rests on a premise, and if that is false, this code may get values that are no tensors"
)
_CUT_SHORT = "the analysis was cut short, so not every use of this code was seen"
_DISPUTED = Note("the files that reach this code would need different fixes of it")

Group = list[tuple[str, UnitFinding]]
"""One finding as each unit has it, with the root of that unit."""
UnseenUse = Callable[[Fix, "Reach"], str | Note | None]
"""Gives a caveat of the fix, a note on why it cannot stand, or None."""


@dataclass
class Reach:
    names: set[str] = field(default_factory=set)
    roots: set[str] = field(default_factory=set)
    """Those that proposed the fix."""
    eager_roots: set[str] = field(default_factory=set)
    """Those that only run its code eagerly."""


@dataclass(eq=False)
class _Proposal:
    first: Fix
    caveats: dict[str, None] = field(default_factory=dict)
    objection: Note | None = None
    is_needed: bool = False
    """Whether one of its findings holds without a premise whose failure would make the fix wrong."""

    @cached_property
    def outcome(self) -> Fix | None:
        caveats = (*self.caveats, *[_PREMISE] * (not self.is_needed))
        return None if self.objection else Fix(self.first.message, self.first.edits, caveats)


class Agreement:
    """A thousand findings may share one large fix, so what they share is known by identity, and read once."""

    def __init__(
        self,
        groups: list[Group],
        eager_in: Mapping[str, set[str]],
        partly_seen: set[str],
        unseen_use: UnseenUse,
    ) -> None:
        """`eager_in` has the roots that run each place eagerly, and `partly_seen` the files cut short."""
        self._eager_in, self._partly_seen = eager_in, partly_seen
        self._unfixable = {
            unit_finding.place: unit_finding.finding
            for group in groups
            for _, unit_finding in group
            if unit_finding.finding.fix is None
        }
        self._by_edits: dict[tuple[Edit, ...], _Proposal] = {}
        self._by_identity: dict[int, _Proposal] = {}
        weighed = set()
        reach: dict[_Proposal, Reach] = defaultdict(Reach)
        for group in groups:
            roots = frozenset(root for root, _ in group)
            fixes = (unit_finding.finding.fix for _, unit_finding in group)
            proposals = {self._proposal(fix) if fix else None for fix in fixes}
            if len(proposals) > 1:
                unfixed = (_objection(each.finding) for _, each in group if each.finding.fix is None)
                objection = next(unfixed, _DISPUTED)
                for proposal in filter(None, proposals):
                    proposal.objection = proposal.objection or objection
            for _, unit_finding in group:
                if unit_finding.finding.fix and _needs_no_premise(unit_finding.finding):
                    self._proposal(unit_finding.finding.fix).is_needed = True
                key = (id(unit_finding.finding.fix), id(unit_finding.changed), roots)
                if unit_finding.finding.fix and key not in weighed:
                    weighed.add(key)
                    self._weigh(unit_finding.finding.fix, unit_finding.changed, roots)
                    reach[self._proposal(unit_finding.finding.fix)].names |= unit_finding.names
                    reach[self._proposal(unit_finding.finding.fix)].roots |= roots
                    eager = set().union(*(eager_in.get(place, ()) for place in unit_finding.changed))
                    reach[self._proposal(unit_finding.finding.fix)].eager_roots |= eager - roots
        for proposal, found in reach.items():
            match unseen_use(proposal.first, found):
                case Note() as objection:
                    proposal.objection = proposal.objection or objection
                case str(caveat):
                    proposal.caveats[caveat] = None

    def on(self, fix: Fix) -> Fix | None:
        """What becomes of the fix of one of the findings."""
        return self._proposal(fix).outcome

    def objection_to(self, fix: Fix) -> Note | None:
        return self._proposal(fix).objection

    def _proposal(self, fix: Fix) -> _Proposal:
        if id(fix) not in self._by_identity:
            self._by_identity[id(fix)] = self._by_edits.setdefault(fix.edits, _Proposal(fix))
        return self._by_identity[id(fix)]

    def _weigh(self, fix: Fix, changed: frozenset[str], roots: frozenset[str]) -> None:
        proposal = self._proposal(fix)
        if unfixable := self._unfixable.keys() & changed:
            unfixed = self._unfixable[min(unfixable)]
            objection = Note(
                f"it would leave a fault in the code that it changes: {unfixed.message}", unfixed.span
            )
            proposal.objection = proposal.objection or objection
        proposal.caveats |= dict.fromkeys(fix.caveats)
        if any(self._eager_in.get(place, set()) - roots for place in changed):
            proposal.caveats[_EAGER_ELSEWHERE] = None
        if not self._partly_seen.isdisjoint(fix.paths):
            proposal.caveats[_CUT_SHORT] = None


def _objection(unfixed: Finding) -> Note:
    """From a finding in the same code that has no fix in another unit."""
    reason = unfixed.why_no_fix
    return reason._replace(text=f"for another caller, {reason.text}") if reason else _DISPUTED


def _needs_no_premise(finding: Finding) -> bool:
    """A size that is read at run time is right for a static dimension too, and an op for any device."""
    weighty = (premise for premise in finding.premises if premise.level)
    return all(premise.kind in ("dynamic", "device") for premise in weighty)
