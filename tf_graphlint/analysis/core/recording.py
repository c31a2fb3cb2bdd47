"""What one call did, kept relative to that call so that it can be replayed for a later caller.

The memo's key holds what decides how a function runs. It leaves out how the call was reached: the
assumption, the premises, the chain and the identity of the trace. A replay gives each fact those of the
new caller.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tf_graphlint.analysis.facts import Fact, Occurrence, Substitution
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.context import Context, Link
from tf_graphlint.analysis.values.immutable import Value
from tf_graphlint.analysis.values.objects import Slot
from tf_graphlint.knowledge.premises import Basis


@dataclass(slots=True, eq=False)
class Recording:
    context: Context = field(default_factory=Context)
    parameters: dict[str, Value] = field(default_factory=dict)
    events: list[Fact | Visit] = field(default_factory=list)
    """Its own facts and the calls that it made, in order."""
    reads: dict[Slot, Site] = field(default_factory=dict)
    """What it and its callees added to `Trace.reads`."""
    changes_trace: bool = False
    """Whether it did more to its trace than read. It then has to run again in any other."""
    is_too_deep: bool = False
    """Whether it was cut short by the calls above it, so that another caller may see more."""
    leaves_trace: bool = False
    """Whether it calls a function eagerly, as a bridge does."""
    shortest: dict[tuple[str | None, frozenset[Basis]], int] = field(default_factory=dict)
    """For each assumption and premises under which the unit has its facts, their shortest chain's length."""

    def include(self, visit: Visit) -> None:
        inner = visit.recording
        self.events.append(visit)
        self.changes_trace |= inner.changes_trace
        self.is_too_deep |= inner.is_too_deep
        self.leaves_trace |= inner.leaves_trace or not visit.context.traced
        if inner.reads and visit.context.trace is self.context.trace:
            self.reads = inner.reads | self.reads

    def admit(self, context: Context) -> bool:
        """Whether its facts can change a result in this context. If so, it counts as having them."""
        length = context.chain.length if context.chain else 0
        bases = frozenset([premise.basis for premise in context.premises])
        for (assumption, earlier), shortest in self.shortest.items():
            # Facts that rest on no assumption stand whatever is overruled.
            stands = assumption is None or assumption == context.assumption
            if stands and (earlier < bases or (earlier == bases and shortest <= length)):
                return False
        self.shortest[context.assumption, bases] = length
        return True


class Visit(NamedTuple):
    """A call that made a recording, or that found it in the memo."""

    recording: Recording
    context: Context
    parameters: dict[str, Value]


@dataclass(slots=True)
class Thrift:
    """Leaves out the replays that only tell who else reaches a fault, for a unit that may well have none."""

    has_skipped: bool = False

    def skips(self, recording: Recording, context: Context) -> bool:
        # Eager code counts for the fixes of other units, and an entry point's own code is judged apart.
        is_within_trace = context.traced and context.chain is not None and context.chain.length > 1
        skips = is_within_trace and not recording.leaves_trace
        self.has_skipped |= skips
        return skips


def replay(first: Visit, thrift: Thrift | None) -> Iterator[Fact]:
    """The facts that the call would have recorded, apart from those that can change no result."""
    unfinished: list[tuple[Iterator[Fact | Visit], _Move, Substitution]] = []

    def enter(visit: Visit, context: Context, outer: Substitution | None) -> None:
        recording = visit.recording
        if recording.admit(context) and not (thrift and thrift.skips(recording, context)):
            substitution = Substitution(recording.parameters, visit.parameters, outer)
            unfinished.append((iter(recording.events), _Move(recording.context, context), substitution))

    enter(first, first.context, None)
    while unfinished:
        events, move, substitution = unfinished[-1]
        for event in events:
            if isinstance(event, Visit):
                enter(event, move.context(event.context), substitution)
                break
            site, context, statement = event.at
            yield event.repeated(Occurrence(site, move.context(context), statement), substitution)
        else:
            unfinished.pop()


class _Move:
    """Turns each context that arose from the one into that which arises from the other."""

    def __init__(self, old: Context, new: Context) -> None:
        self._old, self._new = old, new
        # By identity, since equal contexts differ in just the fields that are moved.
        self._moved = {id(old): new}

    def context(self, context: Context) -> Context:
        if id(context) not in self._moved:
            old, new = self._old, self._new
            self._moved[id(context)] = context.but(
                assumption=new.assumption,
                premises=new.premises + context.premises[len(old.premises) :],
                chain=self._chain(context.chain),
                trace=new.trace if context.trace is old.trace else context.trace,
                unconverted=new.unconverted
                if context.unconverted is old.unconverted
                else context.unconverted,
            )
        return self._moved[id(context)]

    def _chain(self, link: Link | None) -> Link | None:
        if link is None:
            return None
        if link is self._old.chain:
            return self._new.chain
        return Link.after(self._chain(link.previous), link.kind, link.text, link.site)
