"""`tf-graphlint rule`: the list of rules, a rule's page, or the rules behind an error."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence

import click

from tf_graphlint.checks.registry import Rule, all_rules
from tf_graphlint.cli.output import EXIT_FINDINGS, complain, emit, say, wants_color
from tf_graphlint.cli.settings_flags import complete_rule
from tf_graphlint.project import SettingsError
from tf_graphlint.report.pages import page_of, search
from tf_graphlint.report.styled import with_code_styled

_EXAMPLES = """\b
Examples:
  tf-graphlint rule
  tf-graphlint rule TFG101
  tf-graphlint rule "Cannot convert a symbolic tf.Tensor to a numpy array"
  python train.py 2>&1 | tf-graphlint rule -
"""


@click.command(epilog=_EXAMPLES, short_help="List the rules, show one, or find one by an error message.")
@click.argument("query", nargs=-1, shell_complete=complete_rule)
@click.pass_context
def rule(ctx: click.Context, query: tuple[str, ...]) -> None:
    """List the rules, or show the page of the one that QUERY names by its code or name.

    QUERY may also be an error message or a traceback from TensorFlow, and `-` reads it from standard input.
    """
    text = sys.stdin.buffer.read().decode(errors="replace") if query == ("-",) else " ".join(query)
    if not query:
        _list(list(all_rules().values()))
    elif _is_selector(text):
        if len(named := _named(text)) == 1:
            _show(named[0])
        else:
            _list(named)
    elif matches := search(text):
        _list(matches)
        hint = f"`tf-graphlint rule {matches[0].code}` says more, and `tf-graphlint check` finds the place."
        say(sys.stdout, [[], with_code_styled(hint)])
    else:
        complain("no rule's page mentions this; `tf-graphlint rule` lists them all", "note")
        ctx.exit(EXIT_FINDINGS)


def _is_selector(text: str) -> bool:
    """Whether it is meant as a code, a prefix or a name, even if misspelt."""
    is_name = any(text == each.name for each in all_rules().values())
    return is_name or re.fullmatch(r"(?i)tfg\d*|[a-z]+\d{3}|\w+(-\w+)+", text) is not None


def _named(selector: str) -> list[Rule]:
    from tf_graphlint.linter.selection import expand

    try:
        return [all_rules()[code] for code in sorted(expand(selector))]
    except ValueError as error:
        raise SettingsError(str(error)) from None


def _list(rules: Sequence[Rule]) -> None:
    width = max(len(each.name) for each in rules)
    say(
        sys.stdout,
        (
            [
                (each.code, "bold red"),
                (f"  {each.name:{width}}  ", "bold"),
                *with_code_styled(each.summary),
                ("" if each.default else " (off by default)", "dim"),
            ]
            for each in rules
        ),
    )


def _show(shown: Rule) -> None:
    if not wants_color(sys.stdout):
        emit(sys.stdout, page_of(shown))
        return
    from rich.console import Console
    from rich.markdown import Markdown

    console = Console(force_terminal=True)
    console.print(Markdown(page_of(shown), code_theme="ansi_dark"), width=min(console.width, 110))
