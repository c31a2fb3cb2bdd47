"""`lint()`: from files to the diagnostics that the settings, comments and baseline leave."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from tf_graphlint.checks.files import UNCHECKED_CODES, UNUSED_SUPPRESSION
from tf_graphlint.checks.registry import all_rules
from tf_graphlint.engine.readiness.answers import Answer
from tf_graphlint.findings import Edit, Finding, Fix, Level, Note
from tf_graphlint.knowledge import helper_module
from tf_graphlint.linter.collect import gather
from tf_graphlint.linter.run.in_process import Failure
from tf_graphlint.linter.run.scheduler import Units
from tf_graphlint.linter.selection import Selection
from tf_graphlint.linter.verdicts import verdicts_for
from tf_graphlint.project import Workspace
from tf_graphlint.report import Diagnostic, Report
from tf_graphlint.report.baseline import Baseline
from tf_graphlint.report.diagnostic import paths_of
from tf_graphlint.report.suppression import Suppressions
from tf_graphlint.report.suppression_edits import unused_suppressions
from tf_graphlint.report.text import relative_path
from tf_graphlint.report.verdict import Verdict
from tf_graphlint.report.version_notices import version_notices
from tf_graphlint.source import SourceError, SourceFile


@dataclass(frozen=True)
class LintOptions:
    """What belongs to one run rather than to a project's settings."""

    include_callees: bool = False
    use_suppressions: bool = True
    use_baseline: bool = True
    asked_files: frozenset[str] = frozenset()
    """For `ready`: those whose functions get verdicts. The settings hold the question."""


@dataclass(frozen=True)
class LintResult:
    report: Report
    accepted: int
    """How many findings the baseline hides."""
    failures: Sequence[Failure]
    truncated: Sequence[Note]
    files_read: Collection[str]
    cut_short: Sequence[Note] = ()
    """Where a budget kept traced code from being checked."""
    unsure: int = 0
    """How many findings are hidden because they assume too much."""
    notices: Sequence[str] = ()
    """About the version of TensorFlow."""
    verdicts: Sequence[Verdict] = ()


def lint(
    workspace: Workspace, files: Iterable[str], options: LintOptions | None = None, units: Units | None = None
) -> LintResult:
    """Paths are absolute. Pass the same `units` again to reuse results. Raises `SettingsError`."""
    return _Run(workspace, files, options or LintOptions()).lint(units or Units())


def edits_by_file(edits: Iterable[Edit]) -> dict[str, list[Edit]]:
    by_file: defaultdict[str, list[Edit]] = defaultdict(list)
    for edit in edits:
        by_file[edit.span.path].append(edit)
    return by_file


def _hidden_fixes(hidden: Iterable[Finding], shown: Iterable[Finding]) -> set[Fix]:
    """Advice and a fault may point at one place, as on a bridge. Whichever is shown then has its fix."""
    is_advice = {code: not rule.default for code, rule in all_rules().items()}
    codes = {finding.span: finding.code for finding in shown}
    return {
        finding.fix
        for finding in hidden
        if finding.fix
        if not (finding.span in codes and (is_advice[finding.code] or is_advice[codes[finding.span]]))
    }


class _Run:
    def __init__(self, workspace: Workspace, files: Iterable[str], options: LintOptions) -> None:
        self._workspace = workspace
        self._files = dict.fromkeys(files)
        self._options = options
        self._selection = cache(lambda project: Selection(project.settings))
        self._baseline = cache(Baseline.read)
        self._sources: dict[str, SourceFile] = {}
        self._unreadable: set[str] = set()

    def lint(self, units: Units) -> LintResult:
        # Faulty settings are reported before the long part.
        for project in {self._workspace.project_of(path) for path in self._files}:
            self._selection(project)
            if self._options.use_baseline and project.settings.baseline:
                self._baseline(project.settings.baseline)
        gathered = gather(
            self._workspace,
            self._files,
            units,
            include_callees=self._options.include_callees,
            asked_files=self._options.asked_files,
        )
        by_file: dict[str, list[Finding]] = {path: [] for path in self._files}
        for finding in dict.fromkeys(gathered.findings):
            by_file.setdefault(finding.span.path, []).append(finding)
        shown = []
        for path, findings in by_file.items():
            if not findings and path in gathered.plain:
                continue
            is_complete = path in self._files and path not in gathered.incomplete
            shown += self._unsuppressed(path, findings, is_complete=is_complete)
        shown = [finding for finding in shown if self._load_sources(finding)]
        shown.sort(key=lambda finding: (finding.span, finding.code, finding.message))
        accepted = self._accepted(shown)
        shown = [finding for finding in shown if finding not in accepted]
        hidden = _hidden_fixes(set(gathered.findings).difference(shown), shown)
        limited = [finding for finding in shown if finding.only_on and self._is_sure_enough(finding)]
        shown = [finding for finding in shown if not finding.only_on]
        sure = [finding for finding in shown if self._is_sure_enough(finding)]
        report = Report(self._diagnostics(sure, hidden), self._sources)
        verdicts = list(verdicts_for(filter(self._load_answer, gathered.answers), report.diagnostics))
        failures = [Failure(path, "it changed during the run") for path in sorted(self._unreadable)]
        truncated = list(dict.fromkeys(gathered.truncated))
        failures = gathered.failures + failures
        return LintResult(
            report,
            len(accepted),
            failures,
            truncated,
            gathered.files_read,
            gathered.cut_short,
            unsure=len(shown) - len(sure),
            notices=list(version_notices(gathered.targets, limited)),
            verdicts=verdicts,
        )

    def _is_sure_enough(self, finding: Finding) -> bool:
        settings = self._workspace.project_of(finding.span.path).settings
        return finding.level < Level.UNSURE or settings.show_unsure

    def _selection_for(self, path: str) -> Selection:
        return self._selection(self._workspace.project_of(path))

    def _unsuppressed(self, path: str, findings: list[Finding], *, is_complete: bool) -> list[Finding]:
        enabled = self._selection_for(path).enabled_for(path)
        is_complete = is_complete and not any(finding.code in UNCHECKED_CODES for finding in findings)
        findings = [finding for finding in findings if finding.code in enabled]
        if not self._options.use_suppressions:
            return findings
        try:
            source = self._workspace.source(path)
        except SourceError:
            return findings
        suppressions = Suppressions(source)
        rules = all_rules()
        findings = [found for found in findings if not suppressions.hides(found.span, rules[found.code])]
        if is_complete and suppressions.directives and UNUSED_SUPPRESSION.code in enabled:
            unused = unused_suppressions(suppressions, enabled)
            findings += [found for found in unused if not suppressions.hides(found.span, UNUSED_SUPPRESSION)]
        return findings

    def _load_sources(self, finding: Finding) -> bool:
        for path in paths_of(finding).difference(self._sources):
            try:
                self._sources[path] = self._workspace.source(path)
            except SourceError:
                if finding.code not in UNCHECKED_CODES:
                    self._unreadable.add(path)
                    return False
                self._sources[path] = SourceFile.empty(path)
        return True

    def _load_answer(self, answer: Answer) -> bool:
        for span in filter(None, (answer.span, *(gap.span for gap in answer.gaps))):
            try:
                self._sources[span.path] = self._workspace.source(span.path)
            except SourceError:
                self._unreadable.add(span.path)
                return False
        return all(map(self._load_sources, answer.findings))

    def _accepted(self, findings: list[Finding]) -> set[Finding]:
        by_baseline: defaultdict[str, list[Finding]] = defaultdict(list)
        for finding in findings:
            path = self._workspace.project_of(finding.span.path).settings.baseline
            if path and self._options.use_baseline:
                by_baseline[path].append(finding)
        return {
            finding
            for path, group in by_baseline.items()
            for finding in self._baseline(path).accepted(group, self._sources)
        }

    def _diagnostics(self, findings: list[Finding], hidden: set[Fix]) -> list[Diagnostic]:
        withheld = dict.fromkeys(hidden, "the fix also covers a finding that is suppressed or not selected")
        for finding in findings:
            if finding.fix and finding.code in self._selection_for(finding.span.path).unfixable:
                withheld[finding.fix] = f"`unfixable` lists {finding.code}"
        diagnostics = []
        for finding in findings:
            path = finding.span.path
            if finding.fix and finding.fix not in withheld:
                withheld[finding.fix] = self._obstacle(finding.fix)
            diagnostics.append(
                Diagnostic(
                    finding,
                    all_rules()[finding.code],
                    "warning"
                    if finding.level or finding.code in self._selection_for(path).warnings
                    else "error",
                    unsafe_allowed=self._workspace.project_of(path).settings.unsafe_fixes,
                    withheld=withheld[finding.fix] if finding.fix else "",
                )
            )
        return diagnostics

    def _obstacle(self, fix: Fix) -> str:
        for path, edits in edits_by_file(fix.edits).items():
            if path not in self._files:
                return f"the fix changes {relative_path(path)}, which is not among the files to check"
            try:
                self._sources[path].check_edits(edits)
            except SourceError as error:
                return error.message
            if helper_module.NAME in self._sources[path].text:
                from tf_graphlint.linter.helper_module.moving import obstacle

                if reason := obstacle(self._workspace, self._sources[path], edits):
                    return reason
        return ""
