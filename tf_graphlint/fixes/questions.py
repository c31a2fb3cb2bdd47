"""A fix starts unsafe, and becomes safe when each of these questions has an answer."""

from __future__ import annotations

from enum import Enum

UNDECLARED = "its rewrite does not declare the inputs for which it is exact"


class Question(Enum):
    """A rewrite answers for its own code, and `fixes.safety` for the code around it."""

    USES = "Is every use of the new tensor seen, and does it take a tensor?"
    ALIASES = "Is nothing updated in place through another name?"
    RANGE = "Does the number fit, and stay exact?"
    EDGES = "Does the op agree on NaN, empty input and bad indices, or are those ruled out?"
    ORDER = "Is the same code evaluated, in the same order, and the same exception caught?"
    PLATFORM = "Does it exist on every version, and compile where XLA may run?"
