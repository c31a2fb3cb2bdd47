"""The few units that give a much-imported file its first diagnostics, while its importers wait."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence

from tf_graphlint.engine import UnitResult
from tf_graphlint.knowledge.premises import PLAIN_TENSORS, TRACING
from tf_graphlint.linter import Units
from tf_graphlint.linter.run.in_process import Job, Outcome


class SomeUnits(Units):
    """Runs only the units of some roots, and keeps their results in `units`."""

    def __init__(self, units: Units, roots: Collection[str]) -> None:
        super().__init__()
        self._all = units
        self._roots = roots

    def run(self, jobs: Sequence[Job]) -> dict[Job, Outcome]:
        return self._all.run([(project, root) for project, root in jobs if root in self._roots])


def deciding_roots(path: str, results: Iterable[UnitResult]) -> set[str]:
    """For each finding in a file, one root that makes it or overrules it.

    With these among the first units after the next edit, findings neither vanish nor appear for a moment.
    """
    ordered = sorted(results, key=lambda result: (result.root != path, len(result.files_read), result.root))
    unit_findings = [
        (result.root, unit_finding)
        for result in ordered
        for unit_finding in result.unit_findings
        if unit_finding.finding.span.path == path
    ]
    assumptions = {unit_finding.assumption for _, unit_finding in unit_findings}
    switches = {TRACING, PLAIN_TENSORS} if assumptions else set()
    assumptions |= switches
    seen_by: defaultdict[str, list[str]] = defaultdict(list)
    for result in ordered:
        for assumption in assumptions & result.overruled:
            seen_by[assumption].append(result.root)
    deciding: dict[Hashable, str] = {switch: root for switch in switches for root in seen_by[switch][:1]}
    for root, unit_finding in unit_findings:
        if overruling := next((other for other in seen_by[unit_finding.assumption] if other != root), None):
            deciding.setdefault(unit_finding.assumption, overruling)
        else:
            deciding.setdefault((unit_finding.finding.code, unit_finding.finding.span), root)
    return set(deciding.values())
