"""The flags of `tf-graphlint check`. The work is in `check_run`, which `--help` need not import."""

from __future__ import annotations

import atexit
import gc
from typing import Any

import click

from tf_graphlint.cli.output import choose_color
from tf_graphlint.cli.run_flags import check_run_flags, run_options
from tf_graphlint.cli.settings_flags import analysis_options, file_options, rule_options
from tf_graphlint.report.formats import FOR_PEOPLE, FOR_PROGRAMS

_EXAMPLES = """\b
Examples:
  tf-graphlint check src notebooks/train.ipynb
  tf-graphlint check --diff --unsafe-fixes                      Preview every fix
  tf-graphlint check --select TFG1 --target-tensorflow 2.15
  tf-graphlint check --baseline baseline.json --write-baseline  Accept today's findings
  tf-graphlint check --output-format sarif -o findings.sarif

\b
Exit status:
  0  No error remains
  1  Errors remain
  2  The run could not do its job
"""

# At most one of each row makes sense.
_EXCLUSIVE = (
    ("fix", "add_noqa", "write_baseline", "show_files"),
    ("diff", "add_noqa", "write_baseline", "show_files", "statistics"),
    ("add_noqa", "ignore_noqa"),
    ("exit_zero", "exit_non_zero_on_fix"),
    ("quiet", "verbose"),
)


@click.command(epilog=_EXAMPLES, short_help="Check Python files and notebooks, and fix them.")
@click.argument("paths", nargs=-1, type=click.Path(readable=False, allow_dash=True))
@click.option("--fix/--no-fix", help="Apply the safe fixes: those that keep the program's results.")
@click.option(
    "--unsafe-fixes/--no-unsafe-fixes", default=None, help="Include the fixes that may change results."
)
@click.option("--diff", is_flag=True, help="Print the fixes as a diff, and write nothing.")
@click.option("--verify", is_flag=True, help="Run each fixed function, and keep only the fixes that pass.")
@click.option("--python", metavar="PATH", help="For --verify, the environment that has TensorFlow.")
@run_options
@rule_options
@analysis_options
@file_options
@click.option(
    "--include-callees", is_flag=True, help="Also report faults that the files cause in code they call."
)
@click.option("--stdin-filename", type=click.Path(readable=False), help="Read standard input as this file.")
@click.option("--show-files", is_flag=True, help="List the files that would be checked.")
@click.option("--add-noqa", is_flag=True, help="Add a suppression comment to each line with a finding.")
@click.option("--ignore-noqa", is_flag=True, help="Disregard suppression comments.")
@click.option(
    "--baseline", type=click.Path(dir_okay=False, resolve_path=True), help="Hide the findings in this file."
)
@click.option("--write-baseline", is_flag=True, help="Accept the current findings into the baseline.")
@click.option(
    "--output-format",
    type=click.Choice(FOR_PEOPLE + FOR_PROGRAMS),
    default="full",
    show_default=True,
    help="How to print the findings.",
)
@click.option(
    "-o", "--output-file", type=click.Path(dir_okay=False, readable=False), help="Write the report there."
)
@click.option("--statistics", is_flag=True, help="Print a count for each rule, in place of the findings.")
@click.option(
    "--color", type=click.Choice(["auto", "always", "never"]), default="auto", help="When to use colour."
)
@click.option(
    "--error-on-warning/--no-error-on-warning", default=None, help="Exit 1 if warnings remain, too."
)
@click.option("--exit-zero", is_flag=True, help="Exit 0 even if errors remain.")
@click.option("--exit-non-zero-on-fix", is_flag=True, help="Exit 1 if a file was fixed.")
@click.option("--no-cache", is_flag=True, help="Neither read nor write cached results.")
@click.option(
    "--cache-dir",
    type=click.Path(file_okay=False, readable=False, resolve_path=True),
    help="Keep cached results there, in place of .tf_graphlint_cache in the project.",
)
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Analyse in up to N processes. By default, one for each core, and at most 8.",
)
@click.option("-q", "--quiet", is_flag=True, help="Print the findings, and nothing else.")
@click.option(
    "-v", "--verbose", is_flag=True, help="Also say what was assumed, and where the analysis gave up."
)
@click.pass_context
def check(ctx: click.Context, /, **flags: Any) -> None:
    """Check the Python files and notebooks under PATHS, or the current folder. `-` is standard input."""
    choose_color(ctx, flags["color"])
    for names in _EXCLUSIVE:
        given = [f"--{name.replace('_', '-')}" for name in names if flags[name]]
        if len(given) > 1:
            ctx.fail(f"{given[0]} and {given[1]} cannot be used together")
    if flags["statistics"] and flags["output_format"] not in (*FOR_PEOPLE, "json"):
        ctx.fail(f"--statistics has no {flags['output_format']} format; use full, concise or json")
    if flags["verify"] and not (flags["fix"] or flags["diff"]):
        ctx.fail("--verify needs --fix or --diff")
    if flags["python"] and not flags["verify"]:
        ctx.fail("--python needs --verify")
    if flags["run"] and not flags["verify"]:
        ctx.fail("--run needs --verify")
    if flags["run"] and ("-" in flags["paths"] or flags["stdin_filename"]):
        ctx.fail("--run tries the files on the disk, so it cannot be used with standard input")
    check_run_flags(flags)
    from tf_graphlint.cli.check_run import CheckRun

    # Python would otherwise take every tree apart before it exits.
    atexit.register(gc.freeze)
    ctx.exit(CheckRun(flags).run())
