"""`fix()`: apply fixes in memory, and lint again, until nothing changes."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from tf_graphlint.engine.batch import Batch
from tf_graphlint.findings import Edit, Finding, Fix
from tf_graphlint.linter.lint_files import LintOptions, LintResult, edits_by_file, lint
from tf_graphlint.linter.run.in_process import Failure
from tf_graphlint.linter.run.scheduler import Units
from tf_graphlint.project import Workspace
from tf_graphlint.report import Diagnostic, Report
from tf_graphlint.report.fingerprint import Identifier
from tf_graphlint.source import SourceError, SourceFile
from tf_graphlint.source.writing import Change, WriteError, write_together

if TYPE_CHECKING:
    from tf_graphlint.linter.helper_module.moving import Move

MAX_PASSES = 50


@dataclass(frozen=True)
class Candidate:
    """One fix, with the files that it changes as they are now and as it alone would leave them."""

    fix: Fix
    findings: Sequence[Finding]
    before: Mapping[str, SourceFile]
    after: Mapping[str, SourceFile]


Veto = Callable[[Candidate], str | None]
"""Returns None to allow a fix, or else a reason that completes "`--fix` leaves this, as ..."."""


@dataclass(frozen=True)
class FixResult:
    remaining: LintResult
    fixed: Sequence[Diagnostic]
    """Their spans index text that no longer exists."""
    changed: Sequence[tuple[SourceFile, SourceFile]]
    """Each file before and after."""
    modules: Sequence[tuple[SourceFile | None, SourceFile]] = ()
    """Likewise for each module of helpers that is new, or has grown."""


def fix(
    workspace: Workspace,
    files: Sequence[str],
    options: LintOptions | None = None,
    units: Units | None = None,
    *,
    write: bool = False,
    veto: Veto | None = None,
    inline_helpers: bool = True,
) -> FixResult:
    """The fixed files stay in the workspace as overlays. With `write`, they go to the disk too."""
    loop = _FixLoop(workspace, files, options, units or Units(), veto)
    return loop.run(write=write, inline_helpers=inline_helpers)


class _FixLoop:
    def __init__(
        self,
        workspace: Workspace,
        files: Sequence[str],
        options: LintOptions | None,
        units: Units,
        veto: Veto | None,
    ) -> None:
        self._workspace = workspace
        self._units = units
        self._lint_now = partial(lint, workspace, files, options, units)
        self._changed_since: set[str] = set()
        self._veto = veto
        self._originals: dict[str, SourceFile] = {}
        self._fixed: list[Diagnostic] = []
        self._refused: dict[Hashable, str] = {}
        self._failures: list[Failure] = []
        self._moves: dict[str, Move] = {}
        self._modules: dict[str, tuple[SourceFile | None, SourceFile]] = {}

    def run(self, *, write: bool, inline_helpers: bool) -> FixResult:
        result = self._lint_from_source()
        for _ in range(MAX_PASSES):
            if not self._apply_pass(result.report):
                break
            result = self._lint()
        else:
            last = self._fixed[-1].finding
            message = f"a bug in tf-graphlint: the fixes for {last.code} never end, so none was applied"
            self._failures.append(Failure(last.span.path, message))
            self._undo(set(self._originals))
        changed_any = bool(self._originals or self._failures)
        if not inline_helpers:
            self._move_helpers()
        self._tidy_imports()
        for paths in _linked_files(self._fixed):
            self._finish(paths, write=write)
        # Imports lead only to modules on the disk, so a preview keeps the findings with its helpers inline.
        if changed_any and (write or not self._modules):
            result = self._lint()
        changed = [(before, self._workspace.source(path)) for path, before in sorted(self._originals.items())]
        failures = [*result.failures, *self._failures]
        return FixResult(
            replace(result, report=self._with_refusals(result.report), failures=failures),
            self._fixed,
            changed,
            [self._modules[path] for path in sorted(self._modules)],
        )

    def _lint_from_source(self) -> LintResult:
        """A cache entry can be forged, so the cache may only show that there is nothing to fix."""
        result = self._lint()
        if any(each.is_fixable for each in result.report.diagnostics) and self._units.stop_reading_cache():
            self._workspace.forget_imports()
            return self._lint()
        return result

    def _lint(self) -> LintResult:
        if self._changed_since:
            self._units.invalidate(self._changed_since)
            self._changed_since = set()
        return self._lint_now()

    def _apply_pass(self, report: Report) -> bool:
        """Whether anything changed, or a fix was refused that may have kept another one waiting."""
        groups: defaultdict[Fix, list[Diagnostic]] = defaultdict(list)
        for diagnostic in self._with_refusals(report).diagnostics:
            if diagnostic.fix and diagnostic.is_fixable:
                groups[diagnostic.fix].append(diagnostic)
        batch, taken = Batch(), []
        for proposed, group in groups.items():
            if batch.fits(proposed) and (self._veto is None or self._passes_alone(report, proposed, group)):
                batch.add(proposed)
                taken.append(proposed)
        if not taken:
            return False
        try:
            edited = _edited(report, batch.edits())
        except SourceError:
            # Sound fixes almost always combine, so each is tried alone only now.
            sound = [each for each in taken if self._passes_alone(report, each, groups[each])]
            if len(sound) < len(taken):
                return True
            taken = sound[:1]
            edited = _edited(report, taken[0].edits)
        self._fixed += [diagnostic for each in taken for diagnostic in groups[each]]
        for path, source in edited.items():
            self._originals.setdefault(path, report.sources[path])
            self._put(source)
        return True

    def _passes_alone(self, report: Report, proposed: Fix, group: Sequence[Diagnostic]) -> bool:
        findings = [diagnostic.finding for diagnostic in group]
        try:
            after = _edited(report, proposed.edits)
        except SourceError as error:
            reason: str | None = f"the fix would break the file ({error}), which is a bug in tf-graphlint"
        else:
            before = {path: report.sources[path] for path in after}
            reason = self._veto(Candidate(proposed, findings, before, after)) if self._veto else None
        if reason:
            identifier = Identifier(report.sources)
            self._refused |= {_lasting_key(finding, identifier): reason for finding in findings}
        return not reason

    def _with_refusals(self, report: Report) -> Report:
        if not self._refused:
            return report
        identifier = Identifier(report.sources)
        reasons = {
            each.fix: reason
            for each in report.diagnostics
            if each.fix and (reason := self._refused.get(_lasting_key(each.finding, identifier)))
        }
        marked = [
            replace(each, withheld=reasons[each.fix]) if each.fix in reasons else each
            for each in report.diagnostics
        ]
        return Report(marked, report.sources)

    def _move_helpers(self) -> None:
        if not self._originals:
            return
        from tf_graphlint.linter.helper_module.moving import Mover

        mover = Mover(self._workspace)
        for path, before in sorted(self._originals.items()):
            after = self._workspace.source(path)
            # Helpers that cannot be moved still work where they are.
            with contextlib.suppress(SourceError):
                move = mover.move_for(before, after)
                # A module that has a fix of its own would be written twice.
                if move and move.module not in self._originals:
                    self._put(_parsed(after, move.edits))
                    self._moves[path] = move

    def _tidy_imports(self) -> None:
        if not self._originals:
            return
        from tf_graphlint import fixes

        for path, before in self._originals.items():
            after = self._workspace.source(path)
            try:
                self._put(_parsed(after, fixes.tidy_imports(self._workspace, before, after)))
            except SourceError:
                continue  # an unused import does no harm
            except Exception as error:
                self._failures.append(Failure.of_bug(path, error))

    def _finish(self, paths: set[str], *, write: bool) -> None:
        """Adds to the modules that these files import, and writes those first."""
        from tf_graphlint.linter.helper_module import moving

        moves = [self._moves[path] for path in sorted(paths) if path in self._moves]
        files = [(self._originals[path], self._workspace.source(path)) for path in sorted(paths)]
        try:
            with moving.locking(moves if write else ()):
                # A preview has written nothing for the files before these.
                modules = moving.modules_after(moves if write else self._moves.values()) if moves else []
                if write:
                    write_together([_change(before, after) for before, after in [*modules, *files]])
        except WriteError as error:
            others = ", nor the files that share a fix with it" * (paths != {error.path})
            self._failures.append(Failure(error.path, f"not fixed{others}: {error.reason}"))
            self._undo(paths)
            return
        for before, after in modules:
            self._modules[after.path] = self._modules.get(after.path, (before, after))[0], after
            if write:
                self._workspace.add(after)
                self._changed_since.add(after.path)

    def _put(self, source: SourceFile) -> None:
        if source is not self._workspace.source(source.path):
            self._workspace.overlay(source)
            self._changed_since.add(source.path)

    def _undo(self, paths: set[str]) -> None:
        for path in paths:
            self._put(self._originals.pop(path))
        self._fixed = [each for each in self._fixed if paths.isdisjoint(_files_of(each))]


def _change(before: SourceFile | None, after: SourceFile) -> Change:
    return Change(after.path, after.to_bytes(), before.to_bytes() if before else None)


def _edited(report: Report, edits: Iterable[Edit]) -> dict[str, SourceFile]:
    return {path: _parsed(report.sources[path], group) for path, group in edits_by_file(edits).items()}


def _parsed(source: SourceFile, edits: Iterable[Edit]) -> SourceFile:
    """The edited file, or `SourceError` if it parses less well than before."""
    result = source.edited(edits)
    if len(result.syntax_errors) > len(source.syntax_errors):
        raise result.syntax_errors[-1]
    return result


def _lasting_key(finding: Finding, identifier: Identifier) -> Hashable:
    """Knows a refused fix again after other fixes have moved it."""
    return finding.span.path, identifier.identify(finding), finding.fix and finding.fix.message


def _files_of(diagnostic: Diagnostic) -> frozenset[str]:
    return diagnostic.fix.paths if diagnostic.fix else frozenset()


def _linked_files(fixed: Iterable[Diagnostic]) -> list[set[str]]:
    """Sets of files that must be written together, as half a fix would break the program."""
    set_of: dict[str, set[str]] = {}
    for diagnostic in fixed:
        paths = _files_of(diagnostic)
        linked = set(paths).union(*(set_of.get(path, ()) for path in paths))
        set_of |= dict.fromkeys(linked, linked)
    return [linked for path, linked in sorted(set_of.items()) if path == min(linked)]
