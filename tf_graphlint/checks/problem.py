"""What a check returns, and how a check is registered."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Hashable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from tf_graphlint.analysis.facts import Call, Fact
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.checks.registry import Rule
from tf_graphlint.findings import Level

SOME_ERROR = "Exception"
"""For `Problem.raises` where the class varies with the arguments or the version."""


@dataclass(frozen=True, slots=True)
class Problem:
    message: str
    advice: str
    raises: str | None = None
    """The exception that TensorFlow raises while tracing. Code that catches it has no problem."""
    consequence: str | None = None
    """What happens, where "tracing raises …" does not say it."""
    culprit: Operand | None = None
    """The value at fault, whose origin the finding explains."""
    site: Site | None = None
    """Where to point, if not at the whole fact."""
    notes: tuple[tuple[str, Site], ...] = ()
    cause: Hashable = None
    """Problems of one rule with the same cause are reported once."""
    needs_autograph: bool = False
    """Whether AutoGraph would have made the code work, so that the finding says why it is off."""
    needs_xla: bool = False
    """Whether the code works without XLA, so that the device may decide."""
    by_version: bool = False
    dynamic_from: Site | None = None
    """What made a dimension `None`, where the problem needs that."""
    unbuilt: Site | None = None
    """Where a layer is made that code out of sight may have built, which would settle the problem."""
    level: Level = Level.ERROR
    """A warning where TensorFlow does what the check says, and the author may want just that."""

    @property
    def effect(self) -> str:
        """What TensorFlow will do."""
        error = "an error" if self.raises == SOME_ERROR else f"`{self.raises}`"
        return self.consequence or f"tracing raises {error}"


F = TypeVar("F", bound=Fact)
Check = Callable[[Any], Problem | None]
Callees = str | Container[str]

_CHECKS: dict[type[Fact], list[tuple[Rule, Check, tuple[Callees, ...]]]] = defaultdict(list)


def checks(rule: Rule, *kinds: type[F]) -> Callable[[Callable[[F], Problem | None]], Check]:
    def register(check: Callable[[F], Problem | None]) -> Check:
        for kind in kinds:
            _CHECKS[kind].append((rule, check, ()))
        return check

    return register


def checks_calls(rule: Rule, *callees: Callees) -> Callable[[Callable[[Call], Problem | None]], Check]:
    """For the calls of these functions alone. A name that ends in a dot stands for all that begin with it."""

    def register(check: Callable[[Call], Problem | None]) -> Check:
        _CHECKS[Call].append((rule, check, callees))
        return check

    return register


def _is_among(callee: str, wanted: Callees) -> bool:
    if isinstance(wanted, str):
        return callee.startswith(wanted) if wanted.endswith(".") else callee == wanted
    return callee in wanted


def checks_for(fact: Fact) -> list[tuple[Rule, Check]]:
    """Once every check is loaded. Most calls concern few checks, and a large project has very many."""
    kind: type = type(fact)
    return _selected(kind, fact.callee if type(fact) is Call else "")


@cache
def _selected(kind: type, callee: str) -> list[tuple[Rule, Check]]:
    return [
        (rule, check)
        for rule, check, callees in _CHECKS.get(kind, ())
        if not callees or any(_is_among(callee, wanted) for wanted in callees)
    ]
