"""Rewrites as rows of a table: a template, and the conditions under which it equals the call."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import UNKNOWN, Const, External, StaticShape, Unranked, Value
from tf_graphlint.analysis.values.lattice import is_none
from tf_graphlint.analysis.values.promotion import Element
from tf_graphlint.analysis.values.queries import integers, shape_of
from tf_graphlint.fixes.questions import Question
from tf_graphlint.fixes.text.templates import Part
from tf_graphlint.knowledge import dtypes, host_functions
from tf_graphlint.knowledge.host_row import HostFunction


@dataclass(frozen=True, slots=True)
class Argument:
    """An argument of a call. Its fields hold in every context that reaches the call."""

    operand: Operand
    items: tuple[Operand, ...]
    """The leaves of a list, or else the operand alone."""
    part: Part
    element: Element
    shape: StaticShape
    is_steady: bool
    """Whether it has the same type in all contexts."""
    fixed: Value
    """Its value if that is the same in all contexts, or `UNKNOWN`."""
    dtypes: frozenset[str | None] = frozenset({None})
    """Those that it has in any context."""

    @property
    def rank(self) -> int | None:
        return len(self.shape) if isinstance(self.shape, tuple) else None

    @property
    def constant(self) -> Any:
        """A Python value, a tuple of integers, the name of a library's constant, or `UNKNOWN`."""
        if isinstance(self.fixed, Const | External):
            return self.fixed.value if isinstance(self.fixed, Const) else self.fixed.name
        numbers = integers(self.fixed)
        return UNKNOWN if numbers is None else tuple(numbers)


Given = dict[str, Argument]


class When(NamedTuple):
    text: str
    holds: Callable[[Given, Call], bool]


class Limit(NamedTuple):
    """Where a row is exact. `limits` has the common ones."""

    question: Question
    difference: str
    """How results may differ beyond it."""
    text: str
    holds: Callable[[Given, list[Call]], bool]


class RowParameter(NamedTuple):
    name: str
    argument_kind: str
    default: str | None


@dataclass(frozen=True)
class Row:
    """The callee's signature and result are in `knowledge.host_functions`.

    `accepts` lists the arguments that a call may have, each as `name:kind`. A kind is a key of
    `argument_kinds.ARGUMENT_KINDS`, and without one the argument must be a Python value. `name:kind=default`
    gives a default that follows from the row's conditions. In templates, `{name}` is an argument, which then
    has to be given or have a default. `{name:kw}` adds it as a keyword if it is given, and `{name:kw other}`
    does so under another name.
    """

    callee: str
    accepts: str
    template: str
    when: tuple[When, ...] = ()
    at_run_time: str | None = None
    """The template for dtypes that are not known. It gets the arguments as they are."""
    choices: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)
    """The only values that a parameter may have, each with its new code."""
    unsupported_dtypes: frozenset[str] = frozenset()
    """The dtypes for which TensorFlow has no kernel."""
    xla: bool = True
    exact: tuple[Limit, ...] | None = None
    """The row is exact within all these limits. One that declares nothing is never safe."""
    inexact: str | None = None
    """How integers may differ. For them the row serves only where a bridge cannot, and is unsafe."""

    @property
    def function(self) -> HostFunction:
        return host_functions.described(self.callee)

    @cached_property
    def parameters(self) -> tuple[RowParameter, ...]:
        found = []
        for word in self.accepts.split():
            declared, _, default = word.partition("=")
            name, _, argument_kind = declared.partition(":")
            found.append(RowParameter(name, argument_kind or "python", default or self._default(name)))
        return tuple(found)

    def _default(self, name: str) -> str | None:
        """What the template spells out for an argument that is left out."""
        if f"{{{name}:kw" in self.template:
            return None
        if name == "dtype" and self.function.dtype in dtypes.ALL:
            return self.function.dtype
        return self.function.defaults.get(name)


def absent(*names: str) -> When:
    return When(f"no {_listed(names)}", lambda given, call: given.keys().isdisjoint(names))


def rank(name: str, *ranks: int) -> When:
    text = f"`{name}` has rank {' or '.join(map(str, ranks))}"
    return When(text, lambda given, call: name in given and given[name].rank in ranks)


def ranked(name: str) -> When:
    """For code that reads the static rank. One that the analysis does not know is rarely lost."""
    return When(
        f"`{name}` has not lost its rank",
        lambda given, call: name in given and not isinstance(shape_of(given[name].operand.value), Unranked),
    )


def equals(name: str, *values: Any) -> When:
    """None among the values allows the argument to be left out."""
    text = f"`{name}` is {' or '.join('left out' if v is None else f'`{v}`' for v in values)}"
    return When(text, lambda given, call: (given[name].constant if name in given else None) in values)


def whole(name: str) -> When:
    def holds(given: Given, call: Call) -> bool:
        element = given[name].element if name in given else Element()
        if element.dtype not in dtypes.INTEGERS or is_none(given[name].operand.value) is not False:
            return False
        return element.number == "int" or given[name].shape == ()

    return When(f"`{name}` is one integer", holds)


def typed(name: str, text: str, allowed: frozenset[str]) -> When:
    return When(
        f"`{name}` is {text}", lambda given, call: name in given and given[name].element.dtype in allowed
    )


def not_typed(name: str, text: str, refused: frozenset[str]) -> When:
    return When(
        f"`{name}` is not {text}",
        lambda given, call: name in given and given[name].element.dtype not in refused,
    )


def _listed(names: tuple[str, ...]) -> str:
    return " or ".join(f"`{name}`" for name in names)
