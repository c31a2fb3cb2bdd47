"""What one unit found, as plain data."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from tf_graphlint.findings import Finding, FunctionKind, Note, Span


class UnitFinding(NamedTuple):
    finding: Finding
    assumption: str
    """The root whose assumed arguments it rests on, or "". Another unit that calls that root overrules it."""
    cause: str = ""
    """Findings of one rule with the same cause become one."""
    changed: frozenset[str] = frozenset()
    """The places whose results its fix turns into tensors."""
    place: str = ""
    """That of the faulty operation, as `changed` would name it."""
    names: frozenset[str] = frozenset()
    """Those by which another file could reach the code that its fix changes."""
    option: str = ""
    """The option that it lies under. Only a caller that sets it so overrules the assumption."""


class EagerHostCall(NamedTuple):
    """Host code that a caller runs eagerly, and that another unit may want to rewrite."""

    place: str
    assumption: str


class FunctionRun(NamedTuple):
    """One trace of a function that `ready` is asked about."""

    name: str
    span: Span
    body: Span
    kind: FunctionKind
    key: str
    """The assumption of the findings that it met."""
    caller: str | None
    """The assumption of the call that showed its arguments, "" if that has none, or None without a call."""
    gaps: tuple[Note, ...]


@dataclass(frozen=True, slots=True)
class UnitResult:
    root: str
    unit_findings: tuple[UnitFinding, ...]
    overruled: frozenset[str]
    host_calls: frozenset[EagerHostCall]
    truncated: tuple[Note, ...]
    files_read: tuple[str, ...]
    cut_short: tuple[Note, ...] = ()
    """Where a budget kept traced code from being checked."""
    function_runs: tuple[FunctionRun, ...] = ()
