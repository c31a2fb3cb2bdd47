"""The flags of `tf-graphlint ready`. The work is in `ready_run`, which `--help` need not import."""

from __future__ import annotations

from typing import Any

import click

from tf_graphlint.cli.output import choose_color
from tf_graphlint.cli.run_flags import check_run_flags, run_options
from tf_graphlint.cli.settings_flags import analysis_options, file_options
from tf_graphlint.knowledge.goals import GOALS

_EXAMPLES = """\b
Examples:
  tf-graphlint ready                              Which functions can take `@tf.function`?
  tf-graphlint ready train.py::train_step --fix   Fix what blocks this one, in its callees too
  tf-graphlint ready model.py::Net --for xla
  tf-graphlint ready --run 'python train.py'      Run your code, and let TensorFlow confirm each verdict
  tf-graphlint ready --for keras3                 Symbolic tensors and tracing, not renamed APIs
  tf-graphlint ready --for tflite                 What stops an export, and which ops are no builtins

\b
Exit status:
  0  Nothing is blocked
  1  Something is blocked
  2  The run could not do its job
"""


@click.command(epilog=_EXAMPLES, short_help="Say which functions can be traced, and what blocks the others.")
@click.argument("targets", nargs=-1, metavar="[PATHS | FILE::FUNCTION]...")
@click.option(
    "--for",
    "goal",
    type=click.Choice(list(GOALS)),
    default="function",
    show_default=True,
    help="What the code is to be ready for.",
)
@click.option("--fix/--no-fix", help="Apply the safe fixes: those that keep the program's results.")
@click.option(
    "--unsafe-fixes/--no-unsafe-fixes", default=None, help="Include the fixes that may change results."
)
@click.option("--diff", is_flag=True, help="Print the fixes as a diff, and write nothing.")
@run_options
@analysis_options
@file_options
@click.option(
    "--output-format",
    type=click.Choice(["full", "concise", "json"]),
    default="full",
    show_default=True,
    help="How to print the verdicts.",
)
@click.option(
    "-o", "--output-file", type=click.Path(dir_okay=False, readable=False), help="Write the report there."
)
@click.option(
    "--color", type=click.Choice(["auto", "always", "never"]), default="auto", help="When to use colour."
)
@click.option("--exit-zero", is_flag=True, help="Exit 0 even if something is blocked.")
@click.option("--no-cache", is_flag=True, hidden=True)
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Analyse in up to N processes. By default, one for each core, and at most 8.",
)
@click.option("-q", "--quiet", is_flag=True, help="Print the table, and nothing else.")
@click.option("-v", "--verbose", is_flag=True, help="List every function, and all that was not seen through.")
@click.pass_context
def ready(ctx: click.Context, /, **flags: Any) -> None:
    """Say of each function that computes with tensors whether it is ready, blocked or unknown.

    A function is ready if all that it reaches was understood, and nothing blocks it. FUNCTION is a name
    such as `train_step`, `Net.call` or `Net`. Only `--run` runs your code, or imports TensorFlow.
    """
    choose_color(ctx, flags["color"])
    if flags["quiet"] and flags["verbose"]:
        ctx.fail("--quiet and --verbose cannot be used together")
    if flags["run"] and flags["diff"]:
        ctx.fail("--diff prints no verdicts, so it cannot go with --run")
    check_run_flags(flags)
    from tf_graphlint.cli.ready_run import ReadyRun

    ctx.exit(ReadyRun(flags).run())
