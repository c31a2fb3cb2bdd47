"""The limits within which a row is exact. Where one is not known to hold, the row's fix is unsafe."""

from __future__ import annotations

from collections.abc import Callable

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.values.immutable import Const
from tf_graphlint.analysis.values.queries import integers, leaves, shape_of
from tf_graphlint.fixes import devices
from tf_graphlint.fixes.queries import is_filled
from tf_graphlint.fixes.questions import Question
from tf_graphlint.fixes.safety import bounds
from tf_graphlint.fixes.tables.row import Argument, Given, Limit
from tf_graphlint.knowledge import dtypes

Test = Callable[[Given, list[Call]], bool]
Evidence = tuple[str, Test]
"""What rules a difference out, in words and as a test."""

ALWAYS: tuple[Limit, ...] = ()
"""The row agrees with its function on every input that it accepts, up to rounding."""


def limit(question: Question, difference: str, *evidence: Evidence) -> Limit:
    """Any one piece of evidence rules the difference out. With none, the row is never safe."""
    return Limit(
        question,
        difference,
        ", or ".join(text for text, _ in evidence),
        lambda given, calls: any(test(given, calls) for _, test in evidence),
    )


def tensors_in(given: Given) -> list[Argument]:
    return [argument for argument in given.values() if argument.element.form == "tensor"]


def on_dtypes(text: str, allowed: frozenset[str], *names: str) -> Evidence:
    """Every tensor among the arguments, or among the named ones, is known to have one of these dtypes."""

    def test(given: Given, calls: list[Call]) -> bool:
        chosen = {name: given[name] for name in names if name in given} if names else given
        return all(
            each.dtypes <= allowed or (each.element.floating and allowed >= dtypes.FLOATS)
            for each in tensors_in(chosen)
        )

    return f"on {text}", test


def in_python(name: str) -> Evidence:
    return (
        f"where `{name}` is no tensor",
        lambda given, calls: name not in given or given[name].element.form != "tensor",
    )


def without(*names: str) -> Evidence:
    text = f"without {' or '.join(f'`{name}`' for name in names)}"
    return text, lambda given, calls: not given.keys() >= set(names)


def _has_filled_axes(given: Given, calls: list[Call]) -> bool:
    axes = integers(given["axis"].fixed) if "axis" in given else None
    return all(is_filled(shape_of(argument.operand.value), axes) for argument in tensors_in(given))


def _is_filled(given: Given, calls: list[Call]) -> bool:
    return all(is_filled(shape_of(argument.operand.value)) for argument in tensors_in(given))


def within(text: str, largest: float) -> Evidence:
    def test(given: Given, calls: list[Call]) -> bool:
        found = (
            bounds.of_operand(call, argument.operand) for call in calls for argument in tensors_in(given)
        )
        return all(number.is_finite and number.magnitude <= largest for number in found)

    return f"on {text}", test


def _integers_fit(given: Given, calls: list[Call]) -> bool:
    """Python's integers take the dtype of the tensor beside them."""
    data = [argument for name, argument in given.items() if name != "condition"]
    if any(argument.element.is_floating for argument in data):
        return True
    beside = {a.element.dtype for a in data if a.element.form == "tensor" and not a.element.number}
    return all(
        bounds.of_operand(call, argument.operand).fits(dtype)
        for call in calls
        for argument in data
        if argument.element.number == "int"
        for dtype in ({"uint8", "int8"} if None in beside else beside & dtypes.INTEGERS)
    )


def _widens_no_scalar(given: Given, calls: list[Call]) -> bool:
    arrays = [argument for argument in given.values() if not argument.element.number]
    is_wide = (a.rank or a.element.dtype in ("int64", "float64", "bool") for a in arrays)
    return len(arrays) == len(given) or all(is_wide)


def _are_short_constants(given: Given, calls: list[Call]) -> bool:
    host = [leaf for a in given.values() if a.element.form != "tensor" for leaf in leaves(a.fixed)]
    return bool(host) and all(
        isinstance(leaf, Const) and not (isinstance(leaf.value, int) and abs(leaf.value) >= 1 << 53)
        for leaf in host
    )


ON_INTEGERS = on_dtypes("integers", dtypes.WHOLE | {"string"})
ON_FLOATS = on_dtypes("floats", dtypes.FLOATS | dtypes.COMPLEX)
ON_ANY_FLOAT: Evidence = (
    "on floats",
    lambda given, calls: any(a.element.is_floating for a in given.values()),
)
FILLED: Evidence = ("on a static shape that is not empty", _is_filled)
ON_CPU: Evidence = ("in a dataset or on a CPU", lambda given, calls: not devices.may_be_on_gpu(calls))
OUTSIDE_XLA: Evidence = ("outside XLA", lambda given, calls: not devices.may_be_compiled(calls))
_NOT_HALF = on_dtypes("a known dtype other than 16-bit floats", dtypes.ALL - dtypes.HALVES)

INTEGERS_FIT = limit(
    Question.RANGE,
    "a Python integer that does not fit the dtype beside it wraps around",
    ("where it is known to fit", _integers_fit),
)
NO_SCALAR_WIDENED = limit(
    Question.RANGE,
    "a scalar keeps its dtype beside a Python number, where NumPy 1 widens it",
    ("on 64 bits or a rank above 0", _widens_no_scalar),
)
WIDE_SUMS = limit(Question.RANGE, "a sum in 16 bits overflows or loses its small terms", _NOT_HALF)
NO_HALF_FLOATS = limit(Question.RANGE, "it is computed in 16 bits, where Python has 64", _NOT_HALF)
KNOWN_DTYPE = limit(
    Question.RANGE,
    "8-bit and 16-bit integers may be computed in wider floats than NumPy's",
    ("on one known dtype", lambda given, calls: all(each.element.dtype for each in tensors_in(given))),
    on_dtypes("floats and wider integers", dtypes.ALL - {"bool", "int8", "uint8", "int16", "uint16"}),
)
SHORT_INTEGERS = limit(
    Question.RANGE,
    "integers above 2**53 may be taken for each other",
    on_dtypes("fewer than 64 bits", dtypes.ALL - {"int64", "uint64"}),
    ("beside short constants", _are_short_constants),
)
SIGNED_LONGS = limit(
    Question.RANGE,
    "integers above 2**63 are taken for negative ones",
    on_dtypes("a known dtype other than uint64", dtypes.ALL - {"uint64"}),
    ("beside short constants", _are_short_constants),
)
SOME_INTEGERS = limit(
    Question.EDGES,
    "no integers at all give the least or greatest of their dtype, and no error",
    ON_FLOATS,
    (FILLED[0], _has_filled_axes),
)
NAN_WINS = limit(
    Question.EDGES,
    "under XLA, a NaN is skipped",
    ON_INTEGERS,
    OUTSIDE_XLA,
)
SHAPES_AGREE = limit(Question.PLATFORM, "under XLA, shapes that differ may raise", OUTSIDE_XLA)
NAN_IS_FOUND = limit(Question.EDGES, "a NaN is skipped, where NumPy gives its position", ON_INTEGERS)
NAN_IS_LAST = limit(Question.EDGES, "a NaN leaves the numbers out of order", ON_INTEGERS)
INDEX_IS_CHECKED = limit(Question.EDGES, "on a GPU or under XLA, an index out of range is no error", ON_CPU)
NOT_EMPTY = limit(Question.EDGES, "an empty input raises", FILLED)
SPREADS = "a NaN or an infinity spreads to other pixels than in the library"
FINITE_PIXELS = limit(Question.EDGES, SPREADS, ON_INTEGERS)
