"""One run of `tf-graphlint check`, from the named paths to the exit status."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping
from typing import Any

import click

from tf_graphlint.cache import Cache
from tf_graphlint.cli.check_output import CheckOutput
from tf_graphlint.cli.output import EXIT_CLEAN, EXIT_FAILURE, EXIT_FINDINGS, complain, emit
from tf_graphlint.cli.progress import progress_bar
from tf_graphlint.cli.run_flags import command_runner, show_output
from tf_graphlint.cli.settings_flags import workspace_for
from tf_graphlint.linter import Failure, FixResult, LintOptions, LintResult, Units, Veto, fix, lint
from tf_graphlint.linter.accept import current_baselines, updated_baselines, with_suppressions
from tf_graphlint.linter.run.gc_tuning import collector
from tf_graphlint.linter.run.scheduler import default_jobs
from tf_graphlint.report.text import counted, relative_path
from tf_graphlint.source.errors import describe
from tf_graphlint.source.identity import named_path
from tf_graphlint.source.writing import Change, WriteError, write_together


class CheckRun:
    def __init__(self, flags: Mapping[str, Any]) -> None:
        self._flags = flags
        self._workspace = workspace_for(flags)
        self._options = LintOptions(
            include_callees=flags["include_callees"],
            use_suppressions=not flags["ignore_noqa"],
            use_baseline=not flags["write_baseline"],
        )
        self._cache = None if flags["no_cache"] or flags["show_files"] else Cache(flags["cache_dir"])
        if self._cache and (flags["add_noqa"] or flags["write_baseline"]):
            # What goes into the user's files is computed from source, as an entry can be forged.
            self._cache.is_read = False
        self._failures: list[Failure] = []
        self._reads_stdin = "-" in flags["paths"] or flags["stdin_filename"] is not None
        self._prints_source = self._reads_stdin and (flags["fix"] or flags["add_noqa"]) and not flags["diff"]
        self._stdin = b""
        self._output = CheckOutput(flags, sys.stderr if self._prints_source else sys.stdout)

    @collector.paused()
    def run(self) -> int:
        files = self._read_stdin() if self._reads_stdin else self._discover()
        if self._cache and files:
            self._cache.recall_rules(self._workspace.project_of(files[0]))
        if self._flags["verbose"]:
            self._output.assumptions(self._workspace, files)
        if self._flags["show_files"]:
            self._output.files(files)
            status = EXIT_CLEAN
        elif self._flags["write_baseline"]:
            status = self._write_baseline(files)
        elif self._flags["add_noqa"]:
            status = self._add_suppressions(files)
        elif self._flags["diff"]:
            status = self._diff(files)
        else:
            status = self._check(files)
        self._output.failures(self._failures)
        if self._failures:
            return EXIT_FAILURE
        return EXIT_CLEAN if self._flags["exit_zero"] else status

    def _discover(self) -> list[str]:
        def unlisted(folder: str, error: OSError) -> None:
            self._failures.append(Failure(folder, f"the folder cannot be read: {describe(error)}"))

        files = self._workspace.discover(self._flags["paths"] or ["."], unlisted)
        # A hook may name only excluded files, and that is no cause for a warning.
        if not files and all(map(os.path.isdir, self._flags["paths"])):
            self._output.warn("no Python file or notebook was found")
        return files

    def _read_stdin(self) -> list[str]:
        if self._flags["paths"] not in ((), ("-",)):
            raise click.UsageError("standard input cannot be checked together with other paths")
        if self._flags["write_baseline"]:
            raise click.UsageError("--write-baseline cannot be used with standard input")
        path = named_path(self._flags["stdin_filename"] or "-")
        self._stdin = sys.stdin.buffer.read()
        if self._workspace.is_force_excluded(path):
            return []
        self._workspace.overlay_bytes(path, self._stdin)
        return [path]

    def _check(self, files: list[str]) -> int:
        if self._flags["fix"]:
            result = self._fix(files, write=not self._reads_stdin)
        else:
            result = FixResult(self._lint(files), (), ())
        if self._prints_source:
            emit(sys.stdout, result.changed[0][1].to_bytes() if result.changed else self._stdin)
        self._output.report(self._workspace, result, is_complete=not self._failures)
        has_errors = any(
            each.severity == "error"
            or self._workspace.project_of(each.finding.span.path).settings.error_on_warning
            for each in result.remaining.report.diagnostics
        )
        must_fail = has_errors or (result.changed and self._flags["exit_non_zero_on_fix"])
        return EXIT_FINDINGS if must_fail else EXIT_CLEAN

    def _diff(self, files: list[str]) -> int:
        result = self._fix(files, write=False)
        self._output.diff(result)
        return EXIT_FINDINGS if result.changed else EXIT_CLEAN

    def _write_baseline(self, files: list[str]) -> int:
        baselines = current_baselines(self._workspace, files)
        report = self._lint(files).report
        if self._failures:
            self._output.warn("the baseline was not written, as it would lack findings")
            return EXIT_FAILURE
        for baseline in updated_baselines(self._workspace, baselines, report):
            if self._write(Change(baseline.path, baseline.to_bytes())):
                count = counted(len(baseline.entries), "finding")
                self._output.tell(f"Wrote {count} to {relative_path(baseline.path)}.")
        return EXIT_CLEAN

    def _add_suppressions(self, files: list[str]) -> int:
        changes = with_suppressions(self._lint(files).report, set(files))
        if self._prints_source:
            emit(sys.stdout, changes[0][1].to_bytes() if changes else self._stdin)
        added = sum(
            count
            for before, after, count in changes
            if self._reads_stdin or self._write(Change(before.path, after.to_bytes(), before.to_bytes()))
        )
        self._output.tell(f"Added {counted(added, 'suppression comment')}.")
        return EXIT_CLEAN

    def _units(self, progress: Callable[[int, int], None] = lambda done, total: None) -> Units:
        return Units(progress, jobs=self._flags["jobs"] or default_jobs(), cache=self._cache)

    def _lint(self, files: list[str]) -> LintResult:
        with progress_bar(enabled=not self._flags["quiet"]) as progress:
            result = lint(self._workspace, files, self._options, self._units(progress))
        self._note(result)
        return result

    def _fix(self, files: list[str], *, write: bool) -> FixResult:
        veto = self._verified_only(files) if self._flags["verify"] else None
        with progress_bar(enabled=not self._flags["quiet"]) as progress:
            result = fix(
                self._workspace,
                files,
                self._options,
                self._units(progress),
                write=write,
                veto=veto,
                inline_helpers=self._reads_stdin,
            )
        self._note(result.remaining)
        return result

    def _verified_only(self, files: list[str]) -> Veto:
        from tf_graphlint.verify.gate import Gate
        from tf_graphlint.verify.runner import Runner
        from tf_graphlint.verify.worker.protocol import CannotRun

        flags = self._flags
        try:
            with command_runner(flags) if flags["run"] else Runner(flags["python"]) as runner:
                gate = Gate(self._workspace, runner)
                gate.settle(lambda veto: fix(self._workspace, files, self._options, self._units(), veto=veto))
        except CannotRun as error:
            complain(f"nothing was fixed: {error}")
            show_output(runner)
            raise click.exceptions.Exit(EXIT_FAILURE) from None
        for place, reason in gate.refused.items():
            self._output.warn(f"{relative_path(place.path)}: a fix was left out, as {reason}")
        if gate.refused and not flags["quiet"]:
            show_output(runner)
        self._output.tell(f"Verified {counted(len(gate.confirmed), 'function')}.")
        return gate.veto

    def _note(self, result: LintResult) -> None:
        self._failures += result.failures
        if self._flags["verbose"]:
            self._output.truncated(self._workspace, result)

    def _write(self, change: Change) -> bool:
        try:
            write_together([change])
        except WriteError as error:
            self._failures.append(Failure(error.path, f"not written: {error.reason}"))
            return False
        return True
