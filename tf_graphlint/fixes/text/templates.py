"""New code as a template, so that the user's own expressions, aliases and nested rewrites go in later."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from tf_graphlint.analysis.site import Site


@dataclass(frozen=True, slots=True)
class Code:
    """A format string with its positional parts.

    `{0}` is a part. `{tf}`, `{np}`, `{tnp}` and `{keras}` are those modules by the file's own aliases, and
    `{_name}` is a function of `snippets`. Statements have no margin, and indent a block by four spaces.

    A part gets the brackets that its place needs, and long lines are broken. Literal text is pasted as it is,
    unless `{0:atom}` says that it is an expression, or `{0:block}` that it is whole lines of the file.
    """

    template: str
    parts: tuple[Part, ...] = ()


Part = Site | Code | str
"""The user's code with the rewrites inside it applied; more new code; or literal text."""


def code(template: str, *parts: Part) -> Code:
    return Code(template, parts)


def call_of(function: str, *positional: Part, **keywords: Part | None) -> Code:
    """A call of a template such as `{tf}.pad`. Keywords that are None are left out."""
    given = {name: part for name, part in keywords.items() if part is not None}
    labels = [*[""] * len(positional), *(f"{name}=" for name in given)]
    fields = ", ".join(f"{label}{{{position}}}" for position, label in enumerate(labels))
    return Code(f"{function}({fields})", (*positional, *given.values()))


def joined(parts: Sequence[Part], separator: str = ", ", around: str = "{}") -> Code:
    """The parts in the place of the `{}` of `around`."""
    fields = separator.join(f"{{{position}}}" for position in range(len(parts)))
    return Code(around.replace("{}", fields), tuple(parts))


def listed(parts: Sequence[Part]) -> Code:
    return joined(parts, around="[{}]")


def dtype_code(dtype: str) -> Code:
    return Code(f"{{tf}}.{dtype}")


@dataclass(frozen=True, slots=True)
class Rewrite:
    site: Site
    code: Code
    """If it has `site` itself among its parts, it wraps whatever else that site becomes."""
    until: int | None = None
    """Where the code replaces a run of statements that `site` begins: the offset at which that ends."""
    definition: Code | None = None
    """A class that the code needs at the top of the file, as a template without parts."""

    @property
    def wraps(self) -> bool:
        return self.site in self.code.parts
