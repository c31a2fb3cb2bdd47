"""The analysis as it lasts from edit to edit. Only the worker's thread may use it."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from tf_graphlint.checks.files import UNUSED_SUPPRESSION
from tf_graphlint.engine import UnitResult
from tf_graphlint.engine.explain.lines import Explanation
from tf_graphlint.engine.explain.snapshots import UnitView, view_of
from tf_graphlint.engine.renaming import under_one_name
from tf_graphlint.findings import Edit
from tf_graphlint.fixes import tidy_imports
from tf_graphlint.linter import Failure, Units, fix, lint
from tf_graphlint.linter.run.in_process import Outcome
from tf_graphlint.project import Project, Workspace
from tf_graphlint.project.discovery import is_excluded
from tf_graphlint.report import Report
from tf_graphlint.server.disk import DiskWatch
from tf_graphlint.server.documents import Document
from tf_graphlint.server.first_units import SomeUnits, deciding_roots
from tf_graphlint.source import SourceError, SourceFile

# So few more units are not worth a round of their own.
_FEW_UNITS = 2


@dataclass(frozen=True)
class Checked:
    report: Report
    is_complete: bool = True
    """Whether it is what the command reports. If not, it comes from the first units alone."""
    failures: Sequence[Failure] = ()


class _KeptView(NamedTuple):
    view: UnitView
    outcome: Outcome
    revision: int


class Session:
    """`progress` is told of each unit that is done, and may raise to leave the work there."""

    def __init__(self, new_workspace: Callable[[], Workspace], progress: Callable[[int, int], None]) -> None:
        self._new_workspace = new_workspace
        self._progress = progress
        self.documents: Mapping[str, Document] = {}
        self.disk_revision = 0
        """Grows whenever a change on the disk has outdated results."""
        self._revision = 0
        self._deciding: dict[str, set[str]] = {}
        self._start_afresh()

    def update(self, documents: Mapping[str, Document]) -> None:
        before, self.documents = self.documents, documents
        for path in {*before, *documents}:
            if before.get(path) is not documents.get(path):
                self._reload(path)
            if path not in documents:
                self._deciding.pop(path, None)
                self._views.pop(path, None)

    def rescan(self) -> int:
        """Takes in what has changed on the disk, and returns `disk_revision`."""
        if (self._workspace is None and self.documents) or self._disk.is_rearranged():
            self._start_afresh()
            self.disk_revision += 1
        for path in self._disk.take_modified():
            if path not in self.documents:
                self._reload(path)
                self.disk_revision += 1
        return self.disk_revision

    def source(self, path: str) -> SourceFile:
        return self._opened().source(path)

    def applied(self, before: SourceFile, edits: Iterable[Edit]) -> SourceFile:
        """Without the imports that the edits orphan. Raises `SourceError` rather than break the file."""
        after = before.edited(edits)
        after = after.edited(tidy_imports(self._opened(), before, after))
        if len(after.syntax_errors) > len(before.syntax_errors):
            raise after.syntax_errors[-1]
        return after

    def is_wanted(self, path: str) -> bool:
        """Editors also open the libraries that the user steps into, and what the settings exclude."""
        self._disk.add_folder(os.path.dirname(path))
        project = self._opened().project_of(path)
        is_library = project.loose and not {"site-packages", "dist-packages"}.isdisjoint(path.split(os.sep))
        return not is_library and not is_excluded(path, str(project.root), project.settings)

    def check(self, path: str, *, completely: bool) -> Checked:
        """Raises `SettingsError`."""
        known = self._checked.get(path)
        if known is None or (completely and not known.is_complete):
            known = self._checked[path] = self._check(path, completely=completely)
        return known

    def report_with(self, path: str, others: Collection[str]) -> Report:
        """For a fix that changes other files too, which `lint()` offers only if they are named."""
        return lint(self._opened(), [path, *others], units=self._units).report

    def fixed(self, path: str) -> Sequence[tuple[SourceFile, SourceFile]]:
        """The file before and after `check --fix`, if that changes it."""
        try:
            return fix(self._opened(), [path], units=self._units).changed
        finally:
            self._reload(path)  # `fix()` leaves its result in the workspace

    def explain(self, path: str, seconds: float = float("inf")) -> tuple[Explanation, int]:
        """From the first units and as many others as fit in the time, with the number that did not."""
        deadline = time.monotonic() + seconds
        roots = self._watched_roots(path)
        first = self._first_roots(path, roots)
        views: list[UnitView] = []
        for root in sorted(roots, key=lambda root: root not in first):
            kept = self._views.setdefault(path, {}).get(root)
            if kept and kept.revision == self._revision:
                views.append(kept.view)
            elif root in first or time.monotonic() < deadline:
                views.append(self._view(roots[root], root, path))
                self._progress(len(views), len(roots))
        return Explanation(views), len(roots) - len(views)

    def _start_afresh(self) -> None:
        self._workspace: Workspace | None = None
        self._disk = DiskWatch()
        self._units = Units(self._progress)
        self._checked: dict[str, Checked] = {}
        self._views: dict[str, dict[str, _KeptView]] = {}

    def _opened(self) -> Workspace:
        if self._workspace is None:
            self._workspace = self._new_workspace()
            for document in self.documents.values():
                _overlay(self._workspace, document)
        return self._workspace

    def _watched_roots(self, path: str) -> dict[str, Project]:
        for project in self._opened().projects_around([path]):
            self._disk.add_project(project)
        return {root: project for project, root in self._opened().units_reaching([path])}

    def _reload(self, path: str) -> None:
        """Reads a file anew, from the editor or else the disk. `Units` sees which results that spoils."""
        if self._workspace and path in self.documents:
            _overlay(self._workspace, self.documents[path])
        elif self._workspace:
            self._workspace.forget(path)
        self._checked.clear()
        self._revision += 1

    def _check(self, path: str, *, completely: bool) -> Checked:
        if not self.is_wanted(path):
            return Checked(Report([], {}))
        roots = self._watched_roots(path)
        first = self._first_roots(path, roots)
        is_broken = self._is_broken(path)
        runs_all = not is_broken and (completely or len(first) == len(roots))
        result = lint(
            self._opened(), [path], units=self._units if runs_all else SomeUnits(self._units, first)
        )
        self._disk.add_code(result.files_read)
        for project in self._opened().projects_around([path]):
            self._disk.add_code(project.files_left_out or ())
        report = result.report
        if runs_all:
            outcomes = self._units.run([(project, root) for root, project in roots.items()]).values()
            results = [each for each in outcomes if isinstance(each, UnitResult)]
            renamed = under_one_name(results, [path], self._opened().identities)
            self._deciding[path] = deciding_roots(path, renamed.values())
        elif path not in self._deciding and not is_broken:
            # A unit that has yet to run may need the comment.
            kept = [each for each in report.diagnostics if each.rule != UNUSED_SUPPRESSION]
            report = replace(report, diagnostics=kept)
        return Checked(report, runs_all or is_broken, result.failures)

    def _is_broken(self, path: str) -> bool:
        """No importer can find anything in a file that does not parse, such as one that is half typed."""
        try:
            self.source(path).tree  # noqa: B018
        except SourceError:
            return True
        return False

    def _first_roots(self, path: str, roots: Collection[str]) -> set[str]:
        first = {*self.documents, *self._deciding.get(path, ())}.intersection(roots)
        return first if len(roots) - len(first) > _FEW_UNITS else set(roots)

    def _view(self, project: Project, root: str, path: str) -> UnitView:
        """A view holds for as long as the outcome of its unit does."""
        outcome = self._units.run([(project, root)])[project, root]
        kept = self._views[path].get(root)
        if kept and kept.outcome is outcome:
            view = kept.view
        elif not isinstance(outcome, UnitResult):
            view = UnitView(project.identity(root), frozenset())
        elif project.identity(path) in map(project.identity, outcome.files_read):
            view = view_of(project, root, path)
        else:
            # Most importers never use the file, and count only for the assumptions that they overrule.
            view = UnitView(project.identity(root), outcome.overruled)
        self._views[path][root] = _KeptView(view, outcome, self._revision)
        return view


def _overlay(workspace: Workspace, document: Document) -> None:
    try:
        workspace.overlay(document.source())
    except SourceError:
        # As bytes, it becomes the finding that it would be on the disk.
        workspace.overlay_bytes(document.path, document.text.encode("utf-8", "surrogatepass"))
