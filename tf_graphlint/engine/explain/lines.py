"""How a line runs and what its names hold, from all the units that reach its file."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from tf_graphlint.engine.assumptions import overruling
from tf_graphlint.engine.explain.snapshots import Mode, NameValue, StatementSnapshot, UnitView, ValueText
from tf_graphlint.engine.explain.value_text import NOT_KNOWN
from tf_graphlint.engine.to_finding import versions_assumed
from tf_graphlint.findings import Note, Span


class Name(NamedTuple):
    text: str
    is_assigned: bool
    """Whether the values are those that the line gives it, and not those that it reads."""
    values: tuple[ValueText, ...]

    @property
    def is_known(self) -> bool:
        return any(value.description != NOT_KNOWN for value in self.values)


@dataclass(frozen=True, slots=True)
class Situation:
    """One way in which code runs: in one mode, from one entry point."""

    mode: Mode
    chain: tuple[Note, ...]
    """The shortest from that entry point. Eager code has none, unless a graph calls back into it."""
    is_assumed: bool
    """Whether it rests on a function that nothing was seen to call."""
    names: tuple[Name, ...]
    premises: tuple[str, ...]
    """Those of the way that assumes least."""

    @property
    def headline(self) -> str:
        mode = self.mode
        if not mode.traced:
            return "Runs eagerly"
        autograph = {True: "converted", False: "not converted", None: "perhaps converted"}[mode.converted]
        xla = {True: "compiled by XLA", False: "not compiled by XLA", None: "compiled by XLA on a GPU"}
        return f"Traced, {autograph} by AutoGraph, {xla[mode.compiled]}"

    @property
    def remarks(self) -> list[str]:
        mode = self.mode
        remarks = {
            f"AutoGraph is off here: {mode.why_unconverted}": mode.why_unconverted,
            "it lies on the path of a gradient": mode.differentiated,
            "it is exported in a saved model": mode.exported,
            "it may never run, or is expected to fail, so its faults are not reported": mode.muted,
            "it is reached from a function that has no caller in sight": self.is_assumed,
            f"it runs like this if {' and '.join(self.premises)}": self.premises,
            versions_assumed(mode.target): True,
        }
        return [text for text, applies in remarks.items() if applies]


class Explanation:
    """What is known of one file. The views come from `view_of`, for each root that reaches the file."""

    def __init__(self, views: Iterable[UnitView]) -> None:
        ordered = sorted(views, key=lambda view: view.root)
        holds = overruling((view.root, view.overruled) for view in ordered)
        self._snapshots = [
            each for view in ordered for each in view.snapshots if holds(each.assumption, view.root)
        ]
        self.truncated = list(dict.fromkeys(note for view in ordered for note in view.truncated))
        self._unfollowed = dict.fromkeys(note for view in ordered for note in view.unfollowed)

    def unfollowed_on(self, line: Span) -> list[str]:
        """Why some caller did not follow a call on the line."""
        return [text for text, span in self._unfollowed if span and line.start <= span.start <= line.end]

    def of_line(self, line: Span) -> list[Situation]:
        """Traced situations come first. Modules, classes and functions are left out of the names."""
        found = (
            each for each in self._snapshots if each.span.start <= line.end and line.start < each.span.end
        )
        return _situations(found, lambda name: not name.is_code and line.start <= name.span.start <= line.end)

    def of_name(self, offset: int) -> tuple[Span, list[Situation]] | None:
        """The innermost name at an offset. Each situation has that name alone."""
        found = [
            (name.span, each)
            for each in self._snapshots
            for name in each.mentions
            if name.span.start <= offset < name.span.end and not name.is_code
        ]
        if not found:
            return None
        span = min((span for span, _ in found), key=lambda span: span.end - span.start)
        return span, _situations((each for at, each in found if at == span), lambda name: name.span == span)

    def of_functions(self) -> dict[Span, list[Situation]]:
        """By the signature of each function and lambda that ran."""
        calls: defaultdict[Span, list[StatementSnapshot]] = defaultdict(list)
        for each in self._snapshots:
            if each.is_function:
                calls[each.span].append(each)
        return {span: _situations(calls[span], lambda name: not name.is_code) for span in sorted(calls)}


def _situations(
    snapshots: Iterable[StatementSnapshot], wanted: Callable[[NameValue], bool]
) -> list[Situation]:
    groups: defaultdict[Hashable, list[StatementSnapshot]] = defaultdict(list)
    for each in snapshots:
        groups[each.mode, each.chain[:1]].append(each)
    situations = [_pooled(group, wanted) for group in groups.values()]
    return sorted(situations, key=lambda each: (not each.mode.traced, each.is_assumed, len(each.chain)))


def _pooled(group: list[StatementSnapshot], wanted: Callable[[NameValue], bool]) -> Situation:
    values: defaultdict[tuple[str, bool], dict[str, ValueText]] = defaultdict(dict)
    for name in filter(wanted, (name for each in group for name in each.mentions)):
        values[name.name, name.is_assigned].setdefault(name.known.description, name.known)
    names = tuple(Name(*key, tuple(known.values())) for key, known in values.items())
    premises = min((each.premises for each in group), key=len)
    chain = min((each.chain for each in group), key=len)
    return Situation(group[0].mode, chain, all(each.assumption for each in group), names, premises)
