"""The flags that override settings, for every command that analyses a project."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import click
from click.shell_completion import CompletionItem

from tf_graphlint.project import Settings, SettingsError, Workspace
from tf_graphlint.project.globs import Globs
from tf_graphlint.project.settings import Device, RuleChoice
from tf_graphlint.project.settings_file import read_settings
from tf_graphlint.project.versions import parse_target
from tf_graphlint.source.identity import named_path

_Command = TypeVar("_Command", bound=Callable[..., Any])
Decorator = Callable[[Any], Any]


def with_options(*options: Decorator) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def complete_rule(ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem]:
    from tf_graphlint.checks.registry import all_rules

    listed, comma, last = incomplete.rpartition(",")
    return [
        CompletionItem(listed + comma + spelling, help=rule.summary)
        for rule in all_rules().values()
        for spelling in (rule.code, rule.name)
        if spelling.lower().startswith(last.lower())
    ]


def _parsed_by(parse: Callable[[Any], object]) -> Callable[[click.Context, click.Parameter, Any], object]:
    def callback(ctx: click.Context, param: click.Parameter, value: Any) -> object:
        try:
            return None if value in (None, ()) or ctx.resilient_parsing else parse(value)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    return callback


def _rules(values: tuple[str, ...]) -> tuple[str, ...]:
    from tf_graphlint.linter.selection import expand

    selectors = tuple(re.findall(r"[^,\s]+", ",".join(values)))
    for selector in selectors:
        expand(selector)
    return selectors


def _respelled(pattern: str) -> str:
    """`$PWD/build/` may lead through a link, while `/build/` is no path, and only anchors the pattern."""
    path = named_path(pattern)
    return pattern if path == os.path.abspath(pattern) else path + "/" * pattern.endswith("/")


def _patterns(values: tuple[str, ...]) -> Globs:
    patterns = filter(None, ",".join(values).split(","))
    spelled = (_respelled(each) if os.path.isabs(each) else each for each in patterns)
    return Globs.from_user(os.getcwd(), tuple(spelled))


def _rules_option(name: str, help: str) -> Decorator:
    return click.option(
        name,
        metavar="RULES",
        multiple=True,
        callback=_parsed_by(_rules),
        shell_complete=complete_rule,
        help=help,
    )


def _patterns_option(name: str, help: str) -> Decorator:
    return click.option(name, metavar="PATTERNS", multiple=True, callback=_parsed_by(_patterns), help=help)


analysis_options = with_options(
    click.option(
        "--target-tensorflow",
        metavar="X.Y",
        callback=_parsed_by(parse_target),
        help="The TensorFlow to check for. By default, what the project shows, or else 2.15 and later.",
    ),
    click.option(
        "--target-keras", type=click.Choice([2, 3]), help="The generation of `tf.keras` and `keras`."
    ),
    click.option(
        "--target-device",
        type=click.Choice([device.value for device in Device]),
        callback=_parsed_by(Device),
        help="Where the code runs. On a GPU, Keras 3 compiles with XLA by default.",
    ),
    click.option(
        "--assume-traced/--no-assume-traced",
        default=None,
        help="Treat public functions that compute with tensors as traced, even with no caller in sight.",
    ),
    click.option(
        "--assume-dynamic/--no-assume-dynamic",
        default=None,
        help="Take the dimensions that no caller shows to be `None`, apart from the last.",
    ),
    click.option(
        "--config", type=click.Path(exists=True, dir_okay=False), help="Take all settings from this file."
    ),
    click.option("--isolated", is_flag=True, help="Read no settings file."),
)

rule_options = with_options(
    _rules_option("--select", "Report only these rules: codes, prefixes, names or ALL, with commas between."),
    _rules_option("--extend-select", "Report these rules too."),
    _rules_option("--ignore", "Do not report these rules."),
    _rules_option("--warn", "Report these rules as warnings, which do not fail the run."),
    click.option(
        "--show-unsure/--no-show-unsure",
        default=None,
        help="Also report the findings that rest on several assumptions, as warnings.",
    ),
)

file_options = with_options(
    _patterns_option("--exclude", "Skip these files and folders, in place of the usual ones."),
    _patterns_option("--extend-exclude", "Skip these files and folders too."),
    click.option(
        "--force-exclude/--no-force-exclude", default=None, help="Skip excluded files even when named."
    ),
    click.option(
        "--respect-gitignore/--no-respect-gitignore",
        default=None,
        help="Skip what git ignores (the default).",
    ),
)


def workspace_for(flags: Mapping[str, Any]) -> Workspace:
    """From a command's parameters, whichever of the options above it has."""
    return Workspace(_fixed_settings(flags), lambda settings: _overridden(settings, flags))


def _fixed_settings(flags: Mapping[str, Any]) -> Settings | None:
    if flags.get("config") and flags.get("isolated"):
        raise click.UsageError("--config and --isolated cannot be used together")
    if not flags.get("config"):
        return Settings() if flags.get("isolated") else None
    settings = read_settings(named_path(flags["config"]), base=os.getcwd())
    if settings is None:
        raise SettingsError(f"{flags['config']}: there is no `[tool.tf-graphlint]` table")
    return settings


def _overridden(settings: Settings, flags: Mapping[str, Any]) -> Settings:
    replacing = ("target_tensorflow", "target_keras", "assume_traced", "unsafe_fixes", "baseline")
    replacing_too = ("exclude", "force_exclude", "respect_gitignore", "error_on_warning", "show_unsure")
    names = (*replacing, *replacing_too, "target_device", "assume_dynamic", "question")
    changes = {name: flags[name] for name in names if flags.get(name) is not None}
    if "target_tensorflow" in changes:
        changes["target_reason"] = "set by --target-tensorflow"
    if flags.get("extend_exclude"):
        changes["extend_exclude"] = (*settings.extend_exclude, flags["extend_exclude"])
    choice = RuleChoice(flags.get("select"), flags.get("extend_select") or (), flags.get("ignore") or ())
    warn = (*settings.warn, *(flags.get("warn") or ()))
    return replace(settings, rule_choices=(*settings.rule_choices, choice), warn=warn, **changes)
