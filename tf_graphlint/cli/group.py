"""The group of commands, and how a run ends when something goes wrong."""

from __future__ import annotations

import importlib
import os
import sys
import traceback
from typing import Any

import click

from tf_graphlint import __version__
from tf_graphlint.cli.output import EXIT_FAILURE, EXIT_INTERRUPTED, EXIT_PIPE_CLOSED, complain
from tf_graphlint.project.settings import SettingsError, suggestion
from tf_graphlint.source.errors import describe

# Each is the function of that name in the module of that name, imported only when it is used.
_COMMANDS = ("check", "ready", "explain", "rule", "server", "verify", "clean", "generate-shell-completion")

_EXAMPLES = """\b
Examples:
  tf-graphlint check          Check the current folder
  tf-graphlint check --fix    Also apply the fixes that keep results
  tf-graphlint ready          Say which functions can take `@tf.function`
  tf-graphlint rule TFG101    Read about a rule
"""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        name = cmd_name.replace("-", "_")
        command: click.Command = getattr(importlib.import_module(f"{__package__}.{name}"), name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        if name not in _COMMANDS and not ctx.resilient_parsing and not name.startswith("-"):
            hint = f"; did you mean `tf-graphlint check {name}`?" if os.path.exists(name) else ""
            ctx.fail(f"No such command `{name}`{hint or suggestion(name, _COMMANDS)}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit):
            raise
        except KeyboardInterrupt:
            ctx.exit(EXIT_INTERRUPTED)
        except BrokenPipeError:
            _discard_output()
            ctx.exit(EXIT_PIPE_CLOSED)
        except SettingsError as error:
            complain(str(error).removeprefix(os.path.join(os.getcwd(), "")))
        except OSError as error:
            complain(f"{error.filename}: {describe(error)}" if error.filename else describe(error))
            _discard_output()
        except Exception:
            # Python's own status for this would be 1, which means findings.
            traceback.print_exc()
            complain("this is a bug in tf-graphlint")
        raise click.exceptions.Exit(EXIT_FAILURE)


def _discard_output() -> None:
    """Python flushes standard output once more as it exits, and would complain again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(
    cls=_Commands,
    epilog=_EXAMPLES,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(
    __version__, "-V", "--version", prog_name="tf-graphlint", message="%(prog)s %(version)s"
)
def main() -> None:
    """Find, explain and fix TensorFlow code that breaks once it is traced into a graph."""
