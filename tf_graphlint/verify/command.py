"""What `tf-graphlint verify` does, apart from parsing flags and printing."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Sequence
from pathlib import Path

from tf_graphlint.project import SettingsError, Workspace
from tf_graphlint.verify import targets
from tf_graphlint.verify.bundle import Bundle
from tf_graphlint.verify.inference import inferred_inputs
from tf_graphlint.verify.runner import Runner
from tf_graphlint.verify.specs import checked_expression, parse_specs, split_target
from tf_graphlint.verify.worker.protocol import CannotRun, Job, Options, VerifyReport


def verify(
    runner: Runner,
    function: str,
    inputs: Sequence[str] = (),
    against: str | None = None,
    options: Options = Options(),  # noqa: B008 - it is frozen
    timeout: float = Job.timeout,
    export: Path | None = None,
    called_by: str | None = None,
) -> VerifyReport:
    try:
        workspace = Workspace()
        path, expression = split_target(function)
        project = workspace.project_of(path)
        source = targets.read(project, path)
        job = Job(
            targets.target_in(project, source, expression),
            inputs=parse_specs(inputs),
            inferred=[] if called_by else inferred_inputs(project, path, expression),
            called_by=called_by and checked_expression(called_by),
            options=options,
            timeout=timeout,
        )
        if against is not None:
            path, expression = split_target(against, default=expression)
            home = workspace.project_of(path)
            original = targets.target_in(home, targets.read(home, path), expression)
            job = dataclasses.replace(job, reference=targets.in_place_of(original, job.target))
        with Bundle(export) if export else contextlib.nullcontext() as bundle:
            job = dataclasses.replace(job, export=bundle.scratch if bundle else None)
            report = runner.run(job, targets.environment_of(source))
            if bundle and report.exit_code == 0:
                _write(bundle, function, report)
        targets.count_rows_by_cell(report, source)
    except (CannotRun, SettingsError) as error:
        return VerifyReport(error=str(error))
    return report


def _write(bundle: Bundle, function: str, report: VerifyReport) -> None:
    if not report.exported:
        report.error = f"nothing was exported: {report.export_error}"
        return
    bundle.add(function, report)
    try:
        bundle.write()
    except CannotRun as error:
        report.error = str(error)
