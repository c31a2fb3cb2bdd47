"""The list of rules, filled as the modules of this package are imported."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache


@dataclass(frozen=True, slots=True)
class Rule:
    code: str
    name: str
    summary: str
    default: bool = True
    """False for advice, which is reported only when selected."""


_RULES: dict[str, Rule] = {}
_REMEMBERED: dict[str, Rule] = {}


def declare(code: str, name: str, summary: str, *, default: bool = True) -> Rule:
    if any(rule.name == name for rule in _RULES.values()):
        raise ValueError(f"the rule name `{name}` is declared twice")
    if code in _RULES:
        raise ValueError(f"the rule {code} is declared twice")
    _RULES[code] = Rule(code, name, summary, default)
    return _RULES[code]


def remember(rules: Iterable[Rule]) -> None:
    """Takes the rules that an earlier run of the same build cached, so that no check need be imported."""
    _REMEMBERED.update((rule.code, rule) for rule in rules)


def all_rules() -> dict[str, Rule]:
    """Every rule by its code, in order."""
    return _REMEMBERED or load_checks()


@cache
def load_checks() -> dict[str, Rule]:
    package = importlib.import_module(__package__)
    for module in pkgutil.walk_packages(package.__path__, f"{__package__}."):
        importlib.import_module(module.name)
    return dict(sorted(_RULES.items()))
