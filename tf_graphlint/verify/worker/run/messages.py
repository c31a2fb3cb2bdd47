"""What `--run` adds to the protocol."""

from __future__ import annotations

import difflib
from dataclasses import dataclass, field
from typing import Any, Literal

from ..protocol import Location

EVENTS, REQUESTS, CLAIM, STARTED, STACK, SCRATCH = (
    "events",
    "requests",
    "claim",
    "started",
    "stack",
    "scratch",
)
"""In the folder that both sides share. The first two are named pipes, with one JSON object on each line."""
ENOUGH_CALLS = 3


@dataclass(frozen=True)
class Wanted:
    """One `def` whose calls are to be watched."""

    path: str
    name: str
    """Its qualified name, without `<locals>`."""
    row: int
    """That of its first decorator, if it has one."""
    is_method: bool

    @property
    def key(self) -> str:
        return key_of(self.path, self.name)

    @property
    def is_constructor(self) -> bool:
        return self.is_method and self.name.endswith(".__init__")


def key_of(path: str, name: str) -> str:
    return f"{path}::{name.replace('.<locals>', '')}"


@dataclass(frozen=True)
class Question:
    """Whether one function meets a goal of `ready`."""

    path: str
    name: str
    goal: str
    sources: dict[str, str] = field(default_factory=dict)
    """The fixed text of files, to run in place of what the command ran."""
    timeout: float = 120
    """Seconds for each step."""


@dataclass(frozen=True)
class Confirmation:
    """TensorFlow's own verdict on a function, for one goal of `ready`."""

    status: Literal["ready", "blocked", "unknown"]
    detail: str = ""
    location: Location | None = None
    code: str = ""
    """Of the rule that it breaks, where the trial itself knows that."""
    rows_run: dict[str, list[int]] = field(default_factory=dict)
    """If it is ready, the lines of each of the user's files that the calls ran."""

    @staticmethod
    def from_json(data: dict[str, Any]) -> Confirmation:
        return Confirmation(**{**data, "location": data["location"] and Location(**data["location"])})


BUILDS_MODELS = "It builds Keras models, whose predictions were compared"


class Blocked(Exception):
    """A trial has failed, and `code` is the rule if the trial knows it."""

    def __init__(self, detail: str, location: Location | None = None, code: str = "") -> None:
        super().__init__(detail)
        self.location, self.code = location, code


def moved_rows(before: str, after: str) -> dict[int, int]:
    """The row in `after` of each line of `before` that it still has."""
    old, new = before.split("\n"), after.split("\n")
    same = [(0, 0, len(old))]
    blocks = same if old == new else difflib.SequenceMatcher(None, old, new, False).get_matching_blocks()
    return {start + step: moved + step for start, moved, size in blocks for step in range(1, size + 1)}
