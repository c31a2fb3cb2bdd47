"""What `ready` is asked: a goal, and the functions that are to meet it."""

from __future__ import annotations

import os
from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    """Paths have their links resolved."""

    goal: str
    """A name in `knowledge.goals.GOALS`."""
    paths: tuple[str, ...] = ()
    """The files and folders of which every function is meant."""
    names: tuple[tuple[str, str], ...] = ()
    """Each file with the qualified name of one of its functions or classes."""
    inserted: frozenset[str] = frozenset()
    """The names of the helper functions that fixes insert, which are not the user's to ask about."""

    def covers(self, path: str) -> bool:
        real = os.path.realpath(path)
        return any(real == each or real.startswith(os.path.join(each, "")) for each in self.paths)

    def names_in(self, path: str) -> list[str]:
        real = os.path.realpath(path)
        return [name for file, name in self.names if file == real]
