"""What `tf-graphlint check` prints."""

from __future__ import annotations

import contextlib
import os
import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO

from tf_graphlint.cli.output import complain, emit_pieces, say, wants_color
from tf_graphlint.findings import Note, Span
from tf_graphlint.linter import Failure, FixResult, LintResult
from tf_graphlint.linter.standalone_fixes import with_standalone_fixes
from tf_graphlint.project import SettingsError, Workspace
from tf_graphlint.report import Report, formats
from tf_graphlint.report.diagnostic import describe_place
from tf_graphlint.report.styled import draw
from tf_graphlint.report.summary import cut_short, fixed_count, statistics_lines, summary, unsafe_hint
from tf_graphlint.report.text import counted, relative_path
from tf_graphlint.source import SourceError
from tf_graphlint.source.writing import Change, WriteError, write_together


def _described(workspace: Workspace, notes: Iterable[Note]) -> list[str]:
    """One line for each place, in the order of the files."""
    lines: dict[Span, str] = {}
    for span, text in sorted((span, text) for text, span in notes if span):
        with contextlib.suppress(SourceError):
            text = f"{describe_place(workspace.source(span.path), span.start)}: {text}"
        lines.setdefault(span, text)
    return list(lines.values())


class CheckOutput:
    def __init__(self, flags: Mapping[str, Any], stream: TextIO) -> None:
        self._stream = stream
        self._format: str = flags["output_format"]
        self._file: str | None = flags["output_file"]
        self._statistics: bool = flags["statistics"]
        self._quiet: bool = flags["quiet"]
        self._verbose: bool = flags["verbose"]

    def report(self, workspace: Workspace, result: FixResult, *, is_complete: bool) -> None:
        report = result.remaining.report
        if self._format in ("json", "sarif") and not self._statistics:
            report = with_standalone_fixes(workspace, report)
        self._deliver(self._render(report))
        has_news = is_complete or report.diagnostics or result.fixed
        is_for_people = self._format in formats.FOR_PEOPLE
        stream = self._stream if is_for_people else sys.stderr
        places = _described(workspace, result.remaining.cut_short)
        # Beside a report for programs, only a change of files is worth a word, and not on standard output.
        if not self._quiet and has_news and (is_for_people or self._file or result.fixed):
            accepted, unsure = result.remaining.accepted, result.remaining.unsure
            counts = summary(
                report.diagnostics,
                result.fixed,
                accepted,
                is_cut_short=bool(places),
                unsure=unsure,
                modules=result.modules,
            )
            say(stream, counts)
        if places and not self._quiet:
            say(stream, cut_short(places, in_full=self._verbose))
        self._notices(result.remaining)

    def diff(self, result: FixResult) -> None:
        from tf_graphlint.report.patch import patch, styled_patch

        data = b"".join(patch(before, after) for before, after in [*result.modules, *result.changed])
        if not self._file and (self._stream.isatty() or wants_color(self._stream)):
            say(self._stream, styled_patch(data))
        else:
            self._deliver([data])
        modules = ", ".join(relative_path(module.path) for _, module in result.modules)
        self.tell(
            f"Would fix {fixed_count(result.fixed)}{modules and f', with helper functions in {modules}'}."
            if result.fixed
            else "There is nothing to fix with these flags."
        )
        if not self._quiet:
            say(sys.stderr, unsafe_hint(result.remaining.report.diagnostics, more=bool(result.fixed)))
        self._notices(result.remaining)

    def files(self, paths: Sequence[str]) -> None:
        self._deliver([draw(([path] for path in paths), color=False)])

    def assumptions(self, workspace: Workspace, files: Sequence[str]) -> None:
        projects = Counter(workspace.project_of(path) for path in files)
        for project, count in projects.items():
            settings = (
                f"settings from {project.settings.file}" if project.settings.file else "default settings"
            )
            complain(f"{counted(count, 'file')} in the project at {project.root}, with {settings}", "note")
            roots = project.roots_reaching([path for path in files if workspace.project_of(path) is project])
            for target, uses in Counter(map(project.target, roots)).items():
                complain(
                    f"{counted(uses, 'file')} analysed for TensorFlow {target.in_words}: {target.reason}",
                    "note",
                )

    def truncated(self, workspace: Workspace, result: LintResult) -> None:
        """Those that the summary does not list."""
        for text in _described(workspace, set(result.truncated).difference(result.cut_short)):
            complain(text, "note")

    def failures(self, failures: Sequence[Failure]) -> None:
        for failure in failures:
            complain(f"{relative_path(failure.path)}: {failure.message}")
            if self._verbose:
                say(sys.stderr, ([line] for line in failure.details.splitlines()))
        if not self._verbose and any(failure.details for failure in failures):
            complain(
                "the other files were checked; `--verbose` prints the traceback for a bug report", "note"
            )

    def tell(self, message: str) -> None:
        if not self._quiet:
            say(sys.stderr, [[message]])

    def warn(self, message: str) -> None:
        if not self._quiet:
            complain(message, "warning")

    def _notices(self, result: LintResult) -> None:
        for notice in () if self._quiet else result.notices:
            complain(notice, "note")

    def _render(self, report: Report) -> Iterable[str]:
        color = wants_color(None if self._file else self._stream)
        if not self._statistics:
            return formats.render(self._format, report, color=color)
        if self._format == "json":
            from tf_graphlint.report.formats.json import statistics_document

            return statistics_document(report.diagnostics)
        return [draw(statistics_lines(report.diagnostics), color=color)]

    def _deliver(self, pieces: Iterable[str | bytes]) -> None:
        if self._file is None or self._file == "-":
            emit_pieces(self._stream, pieces)
            return
        data = (piece.encode() if isinstance(piece, str) else piece for piece in pieces)
        path = os.path.abspath(self._file)
        # Opening one of these anew would empty the log that it is redirected to.
        if stream := {"/dev/stdout": sys.stdout, "/dev/stderr": sys.stderr}.get(path):
            emit_pieces(stream, data)
            return
        # A device or a pipe cannot be replaced by a rename.
        if path.startswith("/dev/") or (os.path.exists(path) and not os.path.isfile(path)):
            with open(path, "wb") as file:
                file.writelines(data)
            return
        os.makedirs(os.path.dirname(path), exist_ok=True)
        try:
            write_together([Change(path, data)])
        except WriteError as error:
            raise SettingsError(f"{self._file}: the report was not written: {error.reason}") from None
