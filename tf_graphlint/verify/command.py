"""What `tf-graphlint verify` does, apart from parsing flags and printing."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Sequence
from pathlib import Path

from tf_graphlint.project import SettingsError, Workspace
from tf_graphlint.project.settings import suggestion
from tf_graphlint.report.text import relative_path
from tf_graphlint.source import SourceFile
from tf_graphlint.verify import next_steps, targets
from tf_graphlint.verify.bundle import Bundle
from tf_graphlint.verify.changes import definitions_in
from tf_graphlint.verify.command_runner import CommandRunner, wanted_in
from tf_graphlint.verify.inference import inferred_inputs
from tf_graphlint.verify.runner import Runner
from tf_graphlint.verify.specs import checked_expression, parse_specs, split_target
from tf_graphlint.verify.worker.protocol import CannotRun, Job, Options, VerifyReport


def verify(
    runner: Runner | CommandRunner,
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
        is_watched = isinstance(runner, CommandRunner)
        expression = _function_named(source, expression) if is_watched else expression
        job = Job(
            targets.target_in(project, source, expression),
            inputs=parse_specs(inputs),
            inferred=[] if called_by or is_watched else inferred_inputs(project, path, expression),
            called_by=called_by and checked_expression(called_by),
            options=options,
            timeout=timeout,
        )
        if against is not None:
            path, expression = split_target(against, default=expression)
            home = workspace.project_of(path)
            original = targets.target_in(home, targets.read(home, path), expression)
            job = dataclasses.replace(job, reference=targets.in_place_of(original, job.target))
        if isinstance(runner, CommandRunner):
            constructor = f"{job.target.expression.rpartition('.')[0]}.__init__"
            runner.watch(wanted_in(source, [job.target.expression, constructor]))
        with Bundle(export) if export else contextlib.nullcontext() as bundle:
            job = dataclasses.replace(job, export=bundle.scratch if bundle else None)
            report = runner.run(job, targets.environment_of(source))
            if bundle and report.exit_code == 0:
                _write(bundle, function, report)
        targets.count_rows_by_cell(report, source)
        if report.error and not (report.cells or is_watched or inputs or called_by):
            report.error = next_steps.for_verify(project, source.path, job.target.expression, report.error)
    except (CannotRun, SettingsError) as error:
        return VerifyReport(error=str(error))
    return report


def _function_named(source: SourceFile, expression: str) -> str:
    """A class stands for what calling its instances runs."""
    names = [name.replace(".<locals>", "") for name, _ in definitions_in(source.tree)]
    for name in (expression, f"{expression}.call", f"{expression}.__call__"):
        if name in names:
            return name
    methods = [name for name in names if name.endswith("." + expression.rpartition(".")[2])]
    hint = f": did you mean `{methods[0]}`?" if methods else suggestion(expression, names)
    raise CannotRun(
        f"`--run` needs the name of a `def`, and {relative_path(source.path)} has no `{expression}`{hint}"
    )


def _write(bundle: Bundle, function: str, report: VerifyReport) -> None:
    if not report.exported:
        report.error = f"nothing was exported: {report.export_error}"
        return
    bundle.add(function, report)
    try:
        bundle.write()
    except CannotRun as error:
        report.error = str(error)
