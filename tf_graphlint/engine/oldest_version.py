"""A fix is safe only if the oldest TensorFlow that the project may run on calls for the same edits."""

from __future__ import annotations

from functools import cache, cached_property

from tf_graphlint.analysis.run import analyse
from tf_graphlint.checks.results import run_checks
from tf_graphlint.findings import Edit, Fix
from tf_graphlint.fixes.planner import Planner
from tf_graphlint.project import Project


class OldestVersion:
    def __init__(self, project: Project, root: str) -> None:
        self._project, self._root = project, root
        self._target = project.target(root).oldest
        # All the findings of a group share one fix, however many there are.
        self.rated = cache(self._rated)

    def _rated(self, fix: Fix) -> Fix:
        if self._target is None:
            return fix
        if same := self._fixes.get(fix.edits):
            return fix.with_caveats(*same.caveats)
        major, minor = self._target.versions[0]
        return fix.with_caveats(
            f"the project may run on TensorFlow {major}.{minor}, where this code needs no fix or another one;"
            " `target-tensorflow` settles that"
        )

    @cached_property
    def _fixes(self) -> dict[tuple[Edit, ...], Fix]:
        unit = analyse(self._project, self._root, target=self._target)
        check_results = run_checks(unit.log.facts)
        planner = Planner(unit, check_results)
        plans = {planner.plan_for(check_result) for check_result in check_results if check_result.reported}
        return {plan.fix.edits: plan.fix for plan in plans if plan}
