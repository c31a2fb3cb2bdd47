"""What a check returns, and how a check is registered."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

from tf_graphlint.analysis.arguments import Operand
from tf_graphlint.analysis.facts import Fact
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.structures import definite
from tf_graphlint.analysis.values import Open, Tensor, Value
from tf_graphlint.checks.registry import Rule

SOME_ERROR = "Exception"
"""For `Problem.raises` where the class varies with the arguments or the version."""

_KINDS = {"keras": "a Keras tensor", "variable": "a variable in a graph", "ragged": "a ragged tensor"}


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
    by_version: bool = False

    @property
    def effect(self) -> str:
        """What TensorFlow will do."""
        return self.consequence or f"tracing raises {error_named(self.raises)}"


F = TypeVar("F", bound=Fact)
Check = Callable[[Any], Problem | None]

CHECKS: dict[type[Fact], list[tuple[Rule, Check]]] = defaultdict(list)


def checks(rule: Rule, *kinds: type[F]) -> Callable[[Callable[[F], Problem | None]], Check]:
    def register(check: Callable[[F], Problem | None]) -> Check:
        for kind in kinds:
            CHECKS[kind].append((rule, check))
        return check

    return register


def error_named(raises: str | None) -> str:
    return "an error" if raises == SOME_ERROR else f"`{raises}`"


def kind_of(operand: Operand) -> str:
    """That of a tensor, such as `dense` or `keras`."""
    value = definite(operand.value)
    return value.kind if isinstance(value, Tensor) else ""


def described(operand: Operand) -> str:
    """Such as "`x`, a symbolic tensor"."""
    kind = _KINDS.get(kind_of(operand), "a symbolic tensor")
    return f"{operand.quoted}, {kind}" if operand.site else kind


def as_subject(operand: Operand) -> str:
    """The same before a verb, where the apposition needs its closing comma."""
    return f"{described(operand)}," if operand.site else described(operand)


def serves_as_int(fact: Fact, value: Value) -> bool:
    """Whether TensorFlow may know the tensor's value while tracing, and then hands it to Python."""
    if not (isinstance(value, Tensor) and value.folds and fact.platform.folds_indices):
        return False
    return not any(isinstance(dim, Open) for dim in value.holds or ())
