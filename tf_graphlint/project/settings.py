"""What a project can set. docs/settings.md describes each key."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum

from tf_graphlint.project.globs import Globs
from tf_graphlint.project.question import Question
from tf_graphlint.project.versions import Version


class SettingsError(Exception):
    """A setting, flag or path that the user must correct before anything is checked."""


class Device(Enum):
    GPU = "gpu"
    CPU = "cpu"


@dataclass(frozen=True)
class RuleChoice:
    select: tuple[str, ...] | None = None
    extend_select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()


@dataclass(frozen=True)
class Settings:
    """Paths are absolute. Rules are as the user spelled them: codes, prefixes, names or `ALL`."""

    file: str | None = None
    rule_choices: tuple[RuleChoice, ...] = ()
    """The file's, then the flags'. A later one overrides an earlier one."""
    warn: tuple[str, ...] = ()
    error_on_warning: bool = False
    show_unsure: bool = False
    per_file_ignores: tuple[tuple[Globs, tuple[str, ...]], ...] = ()
    exclude: Globs | None = None
    extend_exclude: tuple[Globs, ...] = ()
    force_exclude: bool = False
    respect_gitignore: bool = True
    src: tuple[str, ...] | None = None
    target_tensorflow: tuple[Version, ...] = ()
    target_reason: str = "set in the settings"
    target_keras: int | None = None
    target_device: Device | None = None
    unsafe_fixes: bool = False
    unfixable: tuple[str, ...] = ()
    baseline: str | None = None
    traced_entry_points: tuple[str, ...] = ()
    eager_entry_points: tuple[str, ...] = ()
    assume_traced: bool = False
    assume_dynamic: bool = False
    question: Question | None = None
    """Set by the `ready` command, and by no file."""

    def for_analysis(self) -> Settings:
        """Without what only chooses among files, findings and fixes, so that such runs share a cache."""
        files = ("exclude", "extend_exclude", "force_exclude", "respect_gitignore")
        findings = ("rule_choices", "warn", "error_on_warning", "per_file_ignores", "baseline")
        fixes = ("unsafe_fixes", "unfixable")
        return replace(
            self, **{name: getattr(Settings, name) for name in ("file", *files, *findings, *fixes)}
        )


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown word, or nothing if no choice is near."""
    from difflib import get_close_matches

    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(word.lower().replace("_", "-"), by_lower_case, n=1)
    return f"; did you mean `{by_lower_case[nearest[0]]}`?" if nearest else ""
