"""The dtype and shape of a host value, as far as they can be known before the code runs."""

from __future__ import annotations

from dataclasses import dataclass, replace

from tf_graphlint.analysis.site import Site
from tf_graphlint.knowledge import dtypes

Size = int | Site | None
PYTHON_TYPES = ("int", "float", "bool", "str")


@dataclass(frozen=True, slots=True)
class Outcome:
    dtype: str | None = None
    assumed: bool = False
    """Whether the dtype is only the usual one."""
    is_python: bool = False
    """Python's numbers and lists of them, which adapt to what they meet."""
    shape: tuple[Size, ...] | None = None
    seen: tuple[int | None, ...] | None = None
    """The sizes that the data at hand has, which the code does not fix."""
    typed_like: Site | None = None
    shaped_like: Site | None = None
    """Inputs of the bridge with the same dtype and the same shape."""
    made_by: str = ""
    """The canonical name of what gave it, by which its members are looked up."""
    items: tuple[Outcome, ...] | None = None
    """Those of a tuple."""

    def but(self, **changes: object) -> Outcome:
        return replace(self, **changes)  # type: ignore[arg-type]

    def shaped(self, shape: tuple[Size, ...] | None) -> Outcome:
        return replace(self, shape=shape, seen=None, shaped_like=None, items=None)

    def ranked(self, rank: int | None) -> Outcome:
        return self.shaped(None if rank is None else (None,) * rank)

    def typed(self, dtype: str | None, *, assumed: bool = False) -> Outcome:
        return replace(self, dtype=dtype, assumed=assumed, typed_like=None, is_python=False, made_by="")

    @property
    def rank(self) -> int | None:
        return None if self.shape is None else len(self.shape)

    def floating(self) -> Outcome:
        if self.dtype in dtypes.FLOATS:
            return self.but(is_python=False, made_by="")
        return (
            self.typed("float64", assumed=self.assumed) if self.dtype else self.typed("float32", assumed=True)
        )


NOTHING = Outcome()


def of_python(kind: str, rank: int | None = 0) -> Outcome:
    return Outcome(dtypes.IN_NUMPY.get(kind), is_python=True).ranked(rank)


def joined(left: Outcome, right: Outcome) -> Outcome:
    """What holds whichever of the two it is."""
    if left == right:
        return left
    if left.items and right.items and len(left.items) == len(right.items):
        return Outcome(items=tuple(map(joined, left.items, right.items)))
    shape = None
    if left.shape is not None and right.shape is not None and left.rank == right.rank:
        shape = tuple(a if a == b else None for a, b in zip(left.shape, right.shape, strict=True))
    agrees = left.dtype == right.dtype
    are_floats = {left.dtype, right.dtype} <= dtypes.FLOATS
    return Outcome(
        left.dtype if agrees else "float32" if are_floats else None,
        left.assumed or right.assumed or not agrees,
        left.is_python and right.is_python,
        shape,
        left.seen if left.seen == right.seen else None,
        _common(left.typed_like, right.typed_like),
        _common(left.shaped_like, right.shaped_like),
        left.made_by if left.made_by == right.made_by or left.made_by.startswith("PIL") else "",
    )


def _common(left: Site | None, right: Site | None) -> Site | None:
    return left if left and right and left.text == right.text else None


def combined(left: Outcome, right: Outcome, *, divides: bool) -> Outcome:
    """Arithmetic, by NumPy's rules."""
    if "string" in (left.dtype, right.dtype):
        return of_python("str") if left.rank == 0 or right.rank == 0 else NOTHING
    main, other = (right, left) if left.is_python and not right.is_python else (left, right)
    if other.is_python and not main.is_python:
        result = main.floating() if other.dtype == "float64" else main
    elif main.dtype and other.dtype:
        result = main.typed(dtypes.promote(main.dtype, other.dtype), assumed=main.assumed or other.assumed)
        result = result.but(is_python=main.is_python)
    elif main.typed_like and _common(main.typed_like, other.typed_like):
        result = main
    elif known := next((each for each in (main, other) if each.dtype in dtypes.FLOATS), None):
        result = main.typed(known.dtype, assumed=True)
    else:
        # Most unknown operands are settings, which are Python numbers.
        result = main.typed(None)
    result = result.floating().but(is_python=result.is_python) if divides else result
    wider = right if left.rank == 0 else left
    if 0 in (left.rank, right.rank) or _common(left.shaped_like, right.shaped_like):
        return result.but(shape=wider.shape, seen=wider.seen, shaped_like=wider.shaped_like, items=None)
    return result.ranked(None if left.rank is None or right.rank is None else max(left.rank, right.rank))


def list_of(element: Outcome, length: int | None = None) -> Outcome:
    return element.shaped(None if element.shape is None else (length, *element.shape)).but(made_by="")


def row_of(outcome: Outcome) -> Outcome:
    if outcome.dtype == "string" and outcome.rank == 0:
        return outcome
    return outcome.shaped(outcome.shape[1:] if outcome.shape else None).but(made_by="")
