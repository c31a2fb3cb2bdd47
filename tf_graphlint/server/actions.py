"""Code actions: one fix, all the safe fixes, and a suppression comment."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from lsprotocol import types

from tf_graphlint.findings import Fix
from tf_graphlint.linter.accept import with_suppressions
from tf_graphlint.linter.lint_files import edits_by_file
from tf_graphlint.report import Diagnostic, Report
from tf_graphlint.server.diagnostics import SOURCE, converted
from tf_graphlint.server.documents import Document
from tf_graphlint.server.places import Places
from tf_graphlint.server.session import Session
from tf_graphlint.source import SourceError, SourceFile
from tf_graphlint.source.file import is_notebook

QUICK_FIX = "quickfix"
FIX_ALL = f"source.fixAll.{SOURCE}"
FIX_ALL_CELLS = f"notebook.{FIX_ALL}"
APPLY_EDIT = f"{SOURCE}.applyEdit"

Changes = Iterable[tuple[SourceFile, SourceFile]]


@dataclass(frozen=True)
class Actions:
    session: Session
    places: Places
    document: Document
    takes_versions: bool
    """Whether the client checks that an edit is for the version that it has."""
    resolves_edits: bool
    """Whether the client asks for an edit later, and hands the action's `data` back with it."""
    marks_preferred: bool

    def offered(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        only = params.context.only
        # An editor that saves a notebook asks each cell for `source.fixAll`, and would apply every answer.
        fix_all = FIX_ALL_CELLS if is_notebook(self.document.path) else FIX_ALL
        actions = list(self._quick_fixes(params)) if _is_asked(QUICK_FIX, only) else []
        diagnostics = self._report().diagnostics if _is_asked(fix_all, only) else ()
        if fixes := [each.fix for each in diagnostics if each.fix and each.is_fixable]:
            which = "safe fixes" if all(fix.safe for fix in fixes) else "fixes, unsafe ones too"
            action = types.CodeAction(f"Apply all {which} ({SOURCE})", fix_all)
            if self.resolves_edits:
                action.data = {"uri": params.text_document.uri, "state": state_of(self.document)}
            # Editors ask at each move of the cursor, and fixing everything takes several rounds of analysis.
            is_deferred = self.resolves_edits and not only
            if is_deferred or ((only or actions) and self.resolved(action).edit):
                actions.append(action)
        return actions

    def as_commands(self, params: types.CodeActionParams) -> list[types.Command]:
        """For a client that knows no code action with an edit of its own."""
        origin = [params.text_document.uri, state_of(self.document)]
        return [
            types.Command(each.title, APPLY_EDIT, arguments=[*origin, each.edit])
            for each in self.offered(params)
        ]

    def resolved(self, fix_all: types.CodeAction) -> types.CodeAction:
        self.session.rescan()
        fix_all.edit = self._edit(self.session.fixed(self.document.path))
        return fix_all

    def _report(self, *, completely: bool = False) -> Report:
        return self.session.check(self.document.path, completely=completely).report

    def _quick_fixes(self, params: types.CodeActionParams) -> Iterator[types.CodeAction]:
        report = self._report()
        if any(each.finding.fix for each in self._on_rows(report, params)):
            # A fix must hold for every caller as it is now, and not only for the first units.
            self.session.rescan()
            report = self._report(completely=True)
        here = self._on_rows(report, params)
        for fix in dict.fromkeys(each.finding.fix for each in here):
            fixed = [each for each in here if each.finding.fix == fix]
            if fix and (edit := self._edit(self._fixed(fix, fixed[0], report))):
                caveats = f" (unsafe: {'; '.join(fix.caveats)})" if fix.caveats else ""
                title = f"{fix.message[:1].upper()}{fix.message[1:]}{caveats}"
                shown = [converted(each, report, self.places) for each in fixed]
                is_preferred = fix.safe if self.marks_preferred else None
                yield types.CodeAction(title, QUICK_FIX, shown, is_preferred, edit=edit)
        for code in dict.fromkeys(each.rule.code for each in here):
            hidden = [each for each in here if each.rule.code == code]
            changes = with_suppressions(Report(hidden, report.sources), {self.document.path})
            if edit := self._edit((before, after) for before, after, _ in changes):
                title = f"Suppress {code} on {'this line' if changes[0][2] == 1 else 'these lines'}"
                shown = [converted(each, report, self.places) for each in hidden]
                yield types.CodeAction(title, QUICK_FIX, shown, edit=edit)

    def _on_rows(self, report: Report, params: types.CodeActionParams) -> list[Diagnostic]:
        def is_here(diagnostic: Diagnostic) -> bool:
            span = diagnostic.finding.span
            at, asked = self.places.location(report.sources[span.path], span), params.range
            overlaps = at.range.start.line <= asked.end.line and asked.start.line <= at.range.end.line
            return overlaps and at.uri == params.text_document.uri

        return list(filter(is_here, report.diagnostics))

    def _fixed(self, fix: Fix, diagnostic: Diagnostic, report: Report) -> Changes:
        by_file = edits_by_file(fix.edits)
        if others := by_file.keys() - {self.document.path}:
            if not all(map(self.session.is_wanted, others)):
                return []
            report = self.session.report_with(self.document.path, others)
        if not any(each.fix == fix and each.finding == diagnostic.finding for each in report.diagnostics):
            return []
        try:
            sources = (report.sources[path] for path in by_file)
            return [(before, self.session.applied(before, by_file[before.path])) for before in sources]
        except SourceError:
            return []

    def _edit(self, changes: Changes) -> types.WorkspaceEdit | None:
        edits = [edit for before, after in changes for edit in self.places.edits(before, after)]
        if not edits:
            return None
        if self.takes_versions:
            return types.WorkspaceEdit(document_changes=edits)
        plain = {
            each.text_document.uri: [edit for edit in each.edits if isinstance(edit, types.TextEdit)]
            for each in edits
        }
        return types.WorkspaceEdit(changes=plain)


def state_of(document: Document) -> str:
    """Tells whether an action that is resolved later was offered for the present text."""
    return hashlib.sha256(ascii(document.buffers).encode()).hexdigest()


def _is_asked(kind: str, only: Sequence[str] | None) -> bool:
    return not only or any(f"{kind}.".startswith(f"{getattr(asked, 'value', asked)}.") for asked in only)
