"""What the other units show about the assumptions that one unit has made."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from tf_graphlint.engine.results import UnitFinding, UnitResult
from tf_graphlint.findings import Premise, Span
from tf_graphlint.knowledge.premises import PLAIN_TENSORS, TRACING, Basis
from tf_graphlint.project.find_root import is_test

_CURED_BY_NUMPY_BEHAVIOUR = ("TFG103", "TFG206")


def overruling(seen: Iterable[tuple[str, frozenset[str]]]) -> Callable[[str, str], bool]:
    """From what each root has seen: a test of whether an assumption of a root stands against the others."""
    seen_by: dict[str, set[str]] = defaultdict(set)
    for root, keys in seen:
        for key in keys:
            seen_by[key].add(root)
    return lambda assumption, root: seen_by.get(assumption, set()) <= {root}


class Assumptions:
    def __init__(self, results: Sequence[UnitResult]) -> None:
        programs = [result for result in results if not is_test(result.root)]
        self.holds = overruling((result.root, result.overruled) for result in results)
        self._holds_but_for_tests = overruling((result.root, result.overruled) for result in programs)
        self._switched_by = {
            (switch, path): result.root
            for result in reversed(programs)
            for switch in result.overruled & {TRACING, PLAIN_TENSORS}
            for path in result.files_read
        }

    def weighed(self, unit_finding: UnitFinding, root: str) -> UnitFinding | None:
        """None if a caller that was seen replaces what the finding assumes."""
        finding, assumption = unit_finding.finding, unit_finding.assumption
        # A test picks small fixed sizes, which say nothing of those in use.
        is_about_sizes = any(premise.kind == "dynamic" for premise in finding.premises)
        holds = self._holds_but_for_tests if is_about_sizes else self.holds
        if not (holds(assumption, root) or (unit_finding.option and holds(unit_finding.option, root))):
            return None
        switches = {TRACING: Basis.EAGER_USER} if assumption else {}
        if finding.code in _CURED_BY_NUMPY_BEHAVIOUR:
            switches[PLAIN_TENSORS] = Basis.PLAIN_TENSORS
        for switch, basis in switches.items():
            if (user := self._switched_by.get((switch, root), root)) != root:
                doubt = Premise(basis.kind, basis.text, basis.remedy, Span(user, 0, 0), basis.level)
                level = max(finding.level, basis.level)
                finding = replace(finding, premises=(*finding.premises, doubt), level=level)
        return unit_finding._replace(finding=finding)
