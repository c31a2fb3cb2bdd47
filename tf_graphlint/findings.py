"""What a run produces, as plain data that every layer may hold."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal, NamedTuple


class Span(NamedTuple):
    """A range of characters in `SourceFile.text` of the file at an absolute path. The end is exclusive."""

    path: str
    start: int
    end: int


class Edit(NamedTuple):
    """New text for a span, with line feeds as line ends. An empty span inserts."""

    span: Span
    content: str


class Note(NamedTuple):
    """A remark that points at code, or at nothing. The text holds no path or line number."""

    text: str
    span: Span | None = None


class Level(IntEnum):
    """How far a finding can be trusted. An unsure one is shown only on request."""

    ERROR = 0
    WARNING = 1
    UNSURE = 2


PremiseKind = Literal["version", "device", "traced", "dynamic", "tensor", "path"]


FunctionKind = Literal["step", "loop", "model", "builder", "function", "program"]
"""A `builder` makes a model from layers. A `program` is nothing to trace, and a `loop` is one with a step."""

TOP_LEVEL = "<module>"
"""In place of a function's name."""


class Premise(NamedTuple):
    """Something that has to be true for a finding to hold, and that the code does not show."""

    kind: PremiseKind
    text: str
    """Completes "this is a fault if ..."."""
    remedy: str
    """How to settle it."""
    span: Span | None = None
    level: Level = Level.WARNING
    """That of a finding which rests on it alone."""


@dataclass(frozen=True, slots=True)
class Fix:
    """Edits that are applied together or not at all. They may lie in several files.

    Findings that must be fixed together carry equal fixes. Different fixes may hold equal insertions,
    such as an import that both need, and those are applied once.
    """

    message: str
    edits: tuple[Edit, ...]
    caveats: tuple[str, ...] = ()
    """How results may differ after the fix. A safe fix has none."""
    # A thousand findings may share one fix of a thousand edits, so these two are worked out once.
    paths: frozenset[str] = field(init=False, compare=False, repr=False)
    _hash: int = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "paths", frozenset(edit.span.path for edit in self.edits))
        object.__setattr__(self, "_hash", hash(self.edits))

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[type[Fix], tuple[object, ...]]:
        """Another process hashes text differently."""
        return Fix, (self.message, self.edits, self.caveats)

    @property
    def safe(self) -> bool:
        return not self.caveats

    def with_caveats(self, *more: str) -> Fix:
        return Fix(self.message, self.edits, tuple(dict.fromkeys((*self.caveats, *more))))


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    span: Span
    message: str
    """One line that stands alone: the operation, the value and the conflict."""
    consequence: str = ""
    """What TensorFlow will do, shown under the marked source."""
    chain: tuple[Note, ...] = ()
    """Why the code is traced: the entry point first, then each call on the way here."""
    notes: tuple[Note, ...] = ()
    """Why the value is what it is, and what was assumed."""
    advice: str = ""
    fix: Fix | None = None
    premises: tuple[Premise, ...] = ()
    level: Level = Level.ERROR
    only_on: str = ""
    """Such as "Keras 3", where only a part of the target's range has the fault. Then it is only counted."""
    why_no_fix: Note | None = None
    """Completes "there is no fix, as ...", and points at the code that is in the way."""

    @property
    def premise_notes(self) -> tuple[Note, ...]:
        return tuple(Note(f"this is a fault if {p.text}; {p.remedy}", p.span) for p in self.premises)

    @property
    def no_fix_notes(self) -> tuple[Note, ...]:
        reason = self.why_no_fix
        return (reason._replace(text=f"there is no fix, as {reason.text}"),) if reason else ()

    @property
    def qualified_message(self) -> str:
        """For the formats that have room for one line only."""
        conditions = " and ".join(premise.text for premise in self.premises if premise.level)
        return f"{self.message}, if {conditions}" if conditions else self.message
