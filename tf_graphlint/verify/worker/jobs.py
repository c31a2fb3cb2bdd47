"""Do one job from start to end."""

from __future__ import annotations

import sys
from typing import Callable

from .devices import full_float32
from .errors import describe
from .exporting import export
from .files import landlock, protected
from .harness import Harness
from .loading import FileSource
from .protocol import CannotRun, Job, TableCell, VerifyReport


def run(job: Job, report: VerifyReport, starting: Callable[[str | TableCell], None], scratch: str) -> None:
    """Fill in the report. `starting` hears of each step first, since the process may not survive it.

    From here on, this process can write only into `scratch` and the job's folder for exports.
    """
    writable = [scratch, job.export] if job.export else [scratch]
    landlock.confine(writable)

    def starting_unless_refused(step: str | TableCell) -> None:
        guard.raise_if_refused()
        starting(step)

    try:
        with protected(*writable) as guard:
            _compare(job, report, starting_unless_refused)
    except CannotRun as refusal:
        report.cells, report.exported, report.error = [], [], str(refusal)


def _compare(job: Job, report: VerifyReport, starting: Callable[[str | TableCell], None]) -> None:
    try:
        with full_float32():
            starting("loading")
            rewrite = FileSource(job.target, job)
            if rewrite.calls_left_out:
                report.note(f"Loading left out {', '.join(rewrite.calls_left_out)}")
            original = FileSource(job.reference, job, like=rewrite) if job.reference else None
            starting("running the reference")
            harness = Harness(rewrite, original, job.options, report)
            if keras := sys.modules.get("tf_keras") or sys.modules.get("keras"):
                report.versions["keras"] = getattr(keras, "__version__", "unknown")
            report.cells[: len(job.settled)] = job.settled
            harness.run(starting)
            if job.export:
                starting("exporting")
                _export(harness, job.export)
    except CannotRun as error:
        report.error = str(error)


def _export(harness: Harness, folder: str) -> None:
    report = harness.report
    compiled = [cell for cell in report.cells if cell.mode == "xla" and cell.shapes == "static"]
    if not any(cell.status == "same" for cell in compiled):
        report.export_error = "it does not pass under XLA"
        return
    try:
        report.exported = list(export(harness, folder))
    except CannotRun as error:
        report.export_error = str(error)
    except Exception as error:
        report.export_error = describe(error)
