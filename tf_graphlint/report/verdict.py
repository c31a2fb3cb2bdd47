"""What `ready` says of one function."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tf_graphlint.findings import FunctionKind, Note, Span
from tf_graphlint.report.diagnostic import Diagnostic

Status = Literal["blocked", "unknown", "ready"]


@dataclass(frozen=True, slots=True)
class Verdict:
    function: str
    """Its qualified name within its file, such as `Net.call` or `main.step`."""
    span: Span
    """The first line of its definition."""
    kind: FunctionKind
    blockers: Sequence[Diagnostic] = ()
    gaps: Sequence[Note] = ()
    """What was not followed. Any of it may hide a blocker."""
    confirmed: bool = False
    """Whether TensorFlow itself gave the verdict."""
    unconfirmed: str = ""
    """Why it did not, if `--run` asked."""

    @property
    def status(self) -> Status:
        return "blocked" if self.blockers else "unknown" if self.gaps else "ready"
