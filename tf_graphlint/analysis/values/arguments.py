"""The arguments of a call, with the code that each was written as."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import UNKNOWN, Const, Value
from tf_graphlint.analysis.values.objects import Leaf


class Operand(NamedTuple):
    value: Value
    site: Site | None = None
    """None where a library passes the value, or where it came out of `*args`."""

    @property
    def quoted(self) -> str:
        return self.site.quoted if self.site else "its argument"


@dataclass(slots=True)
class Arguments:
    positional: list[Operand] = field(default_factory=list)
    keywords: dict[str, Operand] = field(default_factory=dict)
    more: Value | None = None
    """What any further positional arguments are, when their number is not known."""
    more_keywords: bool = False

    @staticmethod
    def unknown() -> Arguments:
        return Arguments(more=UNKNOWN, more_keywords=True)

    @staticmethod
    def of(*values: Value, **keywords: Value) -> Arguments:
        return Arguments([Operand(value) for value in values], {k: Operand(v) for k, v in keywords.items()})

    def __iter__(self) -> Iterator[Operand]:
        return iter([*self.positional, *self.keywords.values()] if self.keywords else self.positional)

    def operand(self, position: int | None, *names: str) -> Operand | None:
        if position is not None and position < len(self.positional):
            return self.positional[position]
        for name in names:
            if name in self.keywords:
                return self.keywords[name]
        return None

    def get(self, position: int | None, *names: str) -> Value | None:
        """None where the argument is certainly not given."""
        operand = self.operand(position, *names)
        return operand.value if operand else UNKNOWN if self.more or self.more_keywords else None

    def constant(self, position: int | None, name: str, default: Any) -> Any:
        """The Python value of an argument, its default, or `UNKNOWN`."""
        value = self.get(position, name)
        return default if value is None else value.value if isinstance(value, Const) else UNKNOWN

    @property
    def first(self) -> Value:
        for operand in self.positional or self.keywords.values():
            return operand.value
        return UNKNOWN

    def among(self, parameters: dict[str, int]) -> Iterator[tuple[str, Operand]]:
        for name, position in parameters.items():
            if operand := self.operand(position, name):
                yield name, operand

    def after(self, *operands: Operand) -> Arguments:
        return Arguments([*operands, *self.positional], self.keywords, self.more, self.more_keywords)

    def without_first(self) -> Arguments:
        return Arguments(self.positional[1:], self.keywords, self.more, self.more_keywords)

    def mapped(self, change: Leaf) -> Arguments:
        return Arguments(
            [Operand(change(value), site) for value, site in self.positional],
            {name: Operand(change(value), site) for name, (value, site) in self.keywords.items()},
            self.more,
            self.more_keywords,
        )
