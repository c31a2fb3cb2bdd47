"""The one description of a host function, which the analysis, the rewrites and the bridges all read."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from tf_graphlint.knowledge.dtypes import HostKind
from tf_graphlint.knowledge.names import words

Given = TypeVar("Given")


@dataclass(frozen=True)
class HostFunction:
    signature: str = ""
    """Its leading parameters in order, then `*` and any that are passed by keyword only.

    A default that a rewrite has to spell out is written as in `axis=0`. `self` is the array that a picture
    holds.
    """
    dtype: str | None = None
    """A dtype, or a rule of `analysis.models.host.numpy_dtypes`. An argument named `dtype` overrides it."""
    shape: str | int | None = None
    """A rank, or a rule of `analysis.shapes`."""
    kind: HostKind = "array"
    usual: str | None = None
    """The likely dtype where none is certain. No finding rests on it, and a bridge that does is unsafe."""
    subject: str | None = None
    """The parameter that the rules look at, if that is not the first."""
    parts: tuple[HostFunction, ...] = ()
    """The items of the tuple that it returns. One alone stands for any number."""
    makes: str | None = None
    """The class of the object that it returns, under which that object's members have their rows."""
    is_property: bool = False

    @cached_property
    def positional(self) -> tuple[str, ...]:
        return tuple(word.partition("=")[0] for word in self.signature.partition("*")[0].split())

    @cached_property
    def defaults(self) -> dict[str, str | None]:
        """Every parameter has an entry."""
        declared = (word.partition("=") for word in self.signature.split() if word != "*")
        return {name: default or None for name, _, default in declared}

    def bind(self, positional: Sequence[Given], keywords: Mapping[str, Given]) -> dict[str, Given]:
        """The arguments by name, without those past the end of the signature."""
        return dict(zip(self.positional, positional, strict=False)) | dict(keywords)


def rows(
    prefix: str,
    names: str,
    signature: str = "",
    dtype: str | None = None,
    shape: str | int | None = None,
    **rest: Any,
) -> dict[str, HostFunction]:
    """One description for several functions."""
    return dict.fromkeys(sorted(words(names, prefix)), HostFunction(signature, dtype, shape, **rest))
