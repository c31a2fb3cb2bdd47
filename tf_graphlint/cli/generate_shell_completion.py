"""`tf-graphlint generate-shell-completion`."""

from __future__ import annotations

import click
from click.shell_completion import get_completion_class

_EXAMPLES = """\b
Examples:
  tf-graphlint generate-shell-completion bash >> ~/.bashrc
  tf-graphlint generate-shell-completion zsh >> ~/.zshrc
  tf-graphlint generate-shell-completion fish > ~/.config/fish/completions/tf-graphlint.fish
"""


@click.command(epilog=_EXAMPLES, short_help="Print the completion script for a shell.")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def generate_shell_completion(ctx: click.Context, shell: str) -> None:
    """Print the script that completes commands, flags and rules in a shell."""
    completion = get_completion_class(shell)
    assert completion is not None
    click.echo(completion(ctx.find_root().command, {}, "tf-graphlint", "_TF_GRAPHLINT_COMPLETE").source())
