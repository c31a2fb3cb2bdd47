"""Which rules are on for a file, and which of them only warn."""

from __future__ import annotations

from collections.abc import Iterable

from tf_graphlint.checks.files import UNCHECKED_CODES
from tf_graphlint.checks.registry import all_rules
from tf_graphlint.project.settings import RuleChoice, Settings, SettingsError, suggestion


class Selection:
    def __init__(self, settings: Settings) -> None:
        try:
            self._enabled = {code for code, rule in all_rules().items() if rule.default}
            for choice in settings.rule_choices:
                self._choose(choice)
            self.warnings = _expand_all(settings.warn)
            self.unfixable = _expand_all(settings.unfixable)
            self._per_file = [(globs, _expand_all(rules)) for globs, rules in settings.per_file_ignores]
        except ValueError as error:
            raise SettingsError(f"{settings.file}: {error}") from None

    def enabled_for(self, path: str) -> set[str]:
        return self._enabled.difference(*(codes for globs, codes in self._per_file if globs.verdict(path)))

    def _choose(self, choice: RuleChoice) -> None:
        if choice.select is not None:
            # A narrow selection must not pass a file that was never read.
            self._enabled &= UNCHECKED_CODES
        selected = (*(choice.select or ()), *choice.extend_select)
        steps = [(selector, False) for selector in selected] + [
            (selector, True) for selector in choice.ignore
        ]
        # As in ruff, the more specific selector wins, and `ignore` wins a tie.
        for selector, ignores in sorted(steps, key=lambda step: (_specificity(step[0]), step[1])):
            codes = expand(selector)
            self._enabled = self._enabled - codes if ignores else self._enabled | codes


def expand(selector: str) -> set[str]:
    """The codes that a code, a prefix, a name or `ALL` stands for. Raises `ValueError` if there is none."""
    prefix = "TFG" if selector.upper() == "ALL" else selector.upper()
    rules = all_rules().values()
    codes = {
        rule.code
        for rule in rules
        if selector == rule.name or (len(prefix) >= 3 and rule.code.startswith(prefix))
    }
    if not codes:
        spellings = [spelling for rule in rules for spelling in (rule.code, rule.name)]
        hint = suggestion(selector, spellings) or "; `tf-graphlint rule` lists them"
        raise ValueError(f"unknown rule `{selector}`{hint}")
    return codes


def _expand_all(selectors: Iterable[str]) -> set[str]:
    return {code for selector in selectors for code in expand(selector)}


def _specificity(selector: str) -> int:
    if selector.upper() == "ALL":
        return 0
    return len(selector) if selector.upper().startswith("TFG") else len("TFG000")
