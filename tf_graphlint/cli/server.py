"""`tf-graphlint server`: the language server."""

from __future__ import annotations

from typing import Any

import click

from tf_graphlint.cli.settings_flags import analysis_options, rule_options, workspace_for


@click.command(short_help="Run the language server, for editors.")
@rule_options
@analysis_options
@click.pass_context
def server(ctx: click.Context, /, **flags: Any) -> None:
    """Speak the Language Server Protocol on standard input and output. An editor starts this command.

    It reads the same settings as `check`, and the flags override them in the same way.
    """
    # Importing pygls takes half a second, which `--help` should not pay.
    from tf_graphlint.server import serve

    workspace_for(flags)  # so that faulty flags end the command at once
    ctx.exit(serve(lambda: workspace_for(flags)))
