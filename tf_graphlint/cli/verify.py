"""`tf-graphlint verify`."""

from __future__ import annotations

import json
from pathlib import Path

import click

from tf_graphlint.cli.run_flags import check_run_flags, command_runner, finite, run_options, show_output
from tf_graphlint.verify.worker.protocol import ASPECTS, MODES, Options


@click.command(short_help="Run a function eagerly, as a graph and under XLA, and compare.")
@click.argument("function", metavar="FILE::FUNCTION")
@click.option(
    "--input",
    "inputs",
    metavar="[NAME=]SPEC",
    multiple=True,
    help="One argument: float32[?,16,3], int32[4]:0..9, ARRAY.npy, text:STRING, file:PATH or "
    "python:EXPRESSION. The default is the input_signature, or what the analysis knows.",
)
@click.option(
    "--called-by",
    metavar="EXPRESSION",
    help="Run this, such as 'main()', until it first calls the function, and use the arguments of that call.",
)
@run_options
@click.option("--against", metavar="FILE[::FUNCTION]", help="Take the reference from this file.")
@click.option("--no-xla", is_flag=True, help="Leave out XLA, for code that is not meant to compile.")
@click.option(
    "--no-gradients", is_flag=True, help="Leave out gradients, for code that is never differentiated."
)
@click.option(
    "--ignore",
    "ignored",
    type=click.Choice(ASPECTS),
    metavar="EDGE",
    multiple=True,
    help=f"Leave out one kind of input: {', '.join(ASPECTS[:-1])}. Or `arguments`, for changes in place.",
)
@click.option(
    "--device",
    type=click.Choice(["cpu", "gpu"], case_sensitive=False),
    help="Demand a device of this kind. The default is every device that TensorFlow sees.",
)
@click.option("--rtol", type=click.FloatRange(0), callback=finite, help="The relative tolerance.")
@click.option("--atol", type=click.FloatRange(0), callback=finite, help="The absolute tolerance.")
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(0, 1e6, min_open=True),
    callback=finite,
    default=120,
    show_default=True,
    help="The time limit for loading, for the reference, and for each cell of the table.",
)
@click.option("--python", metavar="PATH", help="The interpreter or environment that has TensorFlow.")
@click.option(
    "--export",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also write a bundle that replays with NumPy and JAX alone.",
)
@click.option("--output-format", type=click.Choice(["text", "json"]), default="text", show_default=True)
def verify(
    function: str,
    inputs: tuple[str, ...],
    called_by: str | None,
    run: list[str] | None,
    run_patience: float | None,
    against: str | None,
    no_xla: bool,
    no_gradients: bool,
    ignored: tuple[str, ...],
    device: str | None,
    rtol: float | None,
    atol: float | None,
    timeout: float,
    python: str | None,
    export: Path | None,
    output_format: str,
) -> None:
    """Run a function eagerly, as a graph and under XLA, and compare.

    This runs your code. It exits 0 if all runs agree, 1 if one differs or fails, and 2 if it could not run.
    """
    from tf_graphlint.report.text import printable
    from tf_graphlint.verify import command, table
    from tf_graphlint.verify.runner import Runner

    if export and no_xla:
        raise click.UsageError("--export needs XLA, so it cannot go with --no-xla")
    if called_by and inputs:
        raise click.UsageError("--called-by gives all the arguments, so it cannot go with --input")
    flags = {"run": run, "run_patience": run_patience, "python": python}
    check_run_flags(flags)
    if run and (inputs or called_by or export):
        other = "--export" if export else "--input" if inputs else "--called-by"
        raise click.UsageError(f"--run takes the command's own calls, so it cannot go with {other}")
    modes = [mode for mode in MODES if not (no_xla and mode == "xla")]
    options = Options(modes, device, rtol, atol, gradients=not no_gradients, ignored=list(ignored))
    with command_runner(flags) if run else Runner(python) as runner:
        report = command.verify(runner, function, inputs, against, options, timeout, export, called_by)
    if output_format == "json":
        click.echo(json.dumps(table.as_json(report, function, against), indent=2))
    elif report.cells:
        click.echo(table.as_text(report, function, against), nl=False)
    if report.error:
        click.echo(f"error: {printable(report.error)}", err=True)
        show_output(runner)
    elif export:
        done = f"run `python {export / 'replay.py'}`" if report.exit_code == 0 else "nothing was exported"
        click.echo(f"bundle: {done}", err=True)
    raise SystemExit(report.exit_code)
