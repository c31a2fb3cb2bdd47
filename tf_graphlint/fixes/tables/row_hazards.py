"""The inputs on which the rows of a function differ from it. A fix is safe only where they are ruled out."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from tf_graphlint.analysis.facts import Call, Operation
from tf_graphlint.analysis.values.immutable import Const, DynamicDim, StaticShape
from tf_graphlint.analysis.values.queries import integers, leaves, shape_of
from tf_graphlint.fixes import devices
from tf_graphlint.fixes.hazards.provenance import WHOLE, Provenance
from tf_graphlint.fixes.tables.row import Argument, Given
from tf_graphlint.knowledge import dtypes, numerics

Test = Callable[[Given, list[Call]], bool]


class Hazard(NamedTuple):
    caveat: str
    unless: str
    """What rules it out, for docs/rewrites.md."""
    applies: Test


HAZARDS: dict[str, list[Hazard]] = defaultdict(list)


def _declare(prefix: str, names: str, caveat: str, unless: str, *tests: Test) -> None:
    hazard = Hazard(caveat, unless, lambda given, calls: all(test(given, calls) for test in tests))
    for name in names.split():
        HAZARDS[prefix + name].append(hazard)


def is_filled(shape: StaticShape, axes: list[int] | None = None) -> bool:
    """Whether these axes, or all, are known not to be empty. A decoded image is never empty."""
    if not isinstance(shape, tuple) or any(not -len(shape) <= axis < len(shape) for axis in axes or ()):
        return False
    dims = shape if axes is None else [shape[axis] for axis in axes]
    return all(dim.from_decode if isinstance(dim, DynamicDim) else bool(dim) for dim in dims)


def _data(given: Given) -> list[Argument]:
    return [argument for argument in given.values() if argument.element.form == "tensor"]


def _may_be(*kinds: str) -> Test:
    """Whether a tensor among the arguments may have one of these dtypes."""

    def test(given: Given, calls: list[Call]) -> bool:
        elements = (argument.element for argument in _data(given))
        return any(
            e.dtype in kinds if e.dtype else not (e.floating and dtypes.FLOATS.isdisjoint(kinds))
            for e in elements
        )

    return test


def _is(*kinds: str) -> Test:
    return lambda given, calls: any(argument.element.dtype in kinds for argument in _data(given))


def _is_untyped(given: Given, calls: list[Call]) -> bool:
    return any(not (a.element.dtype or a.element.floating) for a in _data(given))


def _may_be_empty(given: Given, calls: list[Call]) -> bool:
    axes = integers(given["axis"].fixed) if "axis" in given else None
    return not all(is_filled(shape_of(argument.operand.value), axes) for argument in _data(given))


def _has_empty_axis(given: Given, calls: list[Call]) -> bool:
    return not all(is_filled(shape_of(argument.operand.value)) for argument in _data(given))


def _unchecked(given: Given, calls: list[Call]) -> bool:
    return devices.may_be_on_gpu(calls)


def _varies(*names: str) -> Test:
    return lambda given, calls: any(name in given and given[name].element.form == "tensor" for name in names)


def _is_large(given: Given, calls: list[Call]) -> bool:
    return not all(Provenance().of(argument.operand).is_small for argument in _data(given))


def _may_be_zero(given: Given, calls: list[Call]) -> bool:
    return not any(a.element.is_floating for a in given.values()) and _varies("x2")(given, calls)


def _may_be_negative_power(given: Given, calls: list[Call]) -> bool:
    exponent = given["x2"].constant if "x2" in given else None
    is_whole = not any(argument.element.is_floating for argument in given.values())
    return is_whole and not (isinstance(exponent, int) and exponent >= 0)


def _has_long_options(given: Given, calls: list[Call]) -> bool:
    """Beside a list of short constants, rounding a long integer changes no comparison."""
    host = [leaf for a in given.values() if a.element.form != "tensor" for leaf in leaves(a.fixed)]
    return not host or not all(
        isinstance(leaf, Const) and not (isinstance(leaf.value, int) and abs(leaf.value) >= 1 << 53)
        for leaf in host
    )


def _has_floats(given: Given, calls: list[Call]) -> bool:
    return any(argument.element.dtype not in WHOLE for argument in given.values())


def _interpolates(given: Given, calls: list[Call]) -> bool:
    return "interpolation" not in given or given["interpolation"].constant != "cv2.INTER_NEAREST"


def _has_scalar_and_number(given: Given, calls: list[Call]) -> bool:
    arrays = [argument for argument in given.values() if not argument.element.number]
    return len(arrays) < len(given) and any(
        not a.rank and a.element.dtype not in ("int64", "float64", "bool") for a in arrays
    )


def _has_unfit_integer(given: Given, calls: list[Call]) -> bool:
    """Python's integers take the dtype of the tensor beside them."""
    data = [argument for name, argument in given.items() if name != "condition"]
    if any(argument.element.is_floating for argument in data):
        return False
    found = {a.element.dtype or "uint8" for a in data if a.element.form == "tensor" and not a.element.number}
    return any(
        not dtypes.holds(dtype, a.constant) if isinstance(a.constant, int) else dtypes.bits(dtype) < 32
        for a in data
        if a.element.number == "int"
        for dtype in found & dtypes.INTEGERS
    )


def _has_float_end(given: Given, calls: list[Call]) -> bool:
    return _FLOATS({name: given[name] for name in ("start", "stop") if name in given}, calls)


def _lacks_matrix_size(given: Given, calls: list[Call]) -> bool:
    shape = given["m"].shape
    if not isinstance(shape, tuple):
        return True
    is_band = "k" not in given and 2 <= len(shape) <= 4
    return not (is_band or all(isinstance(dim, int) for dim in shape[-2:]))


def _is_subtracted(given: Given, calls: list[Call]) -> bool:
    uses = calls[0].uses if calls else []
    return any(isinstance(use, Operation) and use.operator is ast.Sub for use in uses)


_FLOATS, _INTEGERS = _may_be(*dtypes.FLOATS), _may_be(*WHOLE)
_NARROW, _HALF = _may_be("float16", "bfloat16", "float32"), _may_be("float16", "bfloat16")
_LONG = _may_be("int64", "uint64")
_ON_INTEGERS, _FILLED, _IN_DATASET = "on integers", "on a static shape that is not empty", "in a dataset"
_EXTREMES = "max min amax amin ptp"

_declare("np.", "argmax argmin", "a NaN is skipped, where NumPy gives its position", _ON_INTEGERS, _FLOATS)
_declare("np.", "sort argsort unique", "a NaN leaves the numbers out of order", _ON_INTEGERS, _FLOATS)
_declare(
    "np.", "searchsorted digitize", "a NaN is put first, where NumPy puts it last", _ON_INTEGERS, _FLOATS
)
_declare(
    "np.",
    _EXTREMES,
    "on a GPU or under XLA, a NaN may be skipped",
    f"{_ON_INTEGERS} or {_IN_DATASET}",
    _FLOATS,
    _unchecked,
)
_declare(
    "np.",
    _EXTREMES,
    "no integers at all give the least or greatest of their dtype, and no error",
    f"on floats or {_FILLED}",
    _INTEGERS,
    _may_be_empty,
)
_declare("np.", "median percentile quantile", "an empty input does not give NaN", _FILLED, _has_empty_axis)
_declare("np.", "percentile quantile", "beside an infinity, NumPy may give NaN", _ON_INTEGERS, _FLOATS)
_declare(
    "np.",
    "percentile quantile",
    "on a GPU or under XLA, a `q` out of range is no error",
    f"for a `q` of Python, or {_IN_DATASET}",
    _varies("q"),
    _unchecked,
)
_declare(
    "np.",
    "add subtract multiply maximum minimum clip where power floor_divide mod remainder equal not_equal less "
    "less_equal greater greater_equal",
    "a Python integer that does not fit the dtype beside it wraps around",
    "where it is known to fit",
    _has_unfit_integer,
)
_declare(
    "np.",
    "cumsum cumprod",
    "the result is signed, so a difference no longer wraps around",
    "on signed numbers or where nothing is subtracted",
    _is(*dtypes.UNSIGNED),
    _is_subtracted,
)
_declare(
    "np.",
    "arange",
    "a negative count may raise, and integers above 2**53 are rounded",
    "on sizes",
    _is_large,
)
_declare(
    "np.",
    "linspace",
    "an end that is not finite leaves the first number as it is",
    _ON_INTEGERS,
    _has_float_end,
)
_declare("np.", "angle", "NaN and -0.0 give 0", _ON_INTEGERS, _FLOATS)
_declare(
    "np.",
    "mean nanmean average std var linalg.norm sum nansum cumsum dot matmul",
    "a sum in 16 bits overflows or loses its small terms",
    "on a known dtype other than 16-bit floats",
    _HALF,
)
_declare(
    "np.",
    " ".join(sorted(numerics.TRANSCENDENTAL)),
    "8-bit and 16-bit integers may be computed in wider floats than NumPy's",
    "on a known dtype",
    _is_untyped,
)
_declare("np.", "hypot", "the squares may overflow", _ON_INTEGERS, _FLOATS)
_declare(
    "np.", "floor_divide", "the quotient is rounded first, so `1.0 // 0.1` is 10", _ON_INTEGERS, _has_floats
)
_declare(
    "np.",
    "floor_divide mod remainder",
    "an integer divisor of 0 raises or gives any number, where NumPy gives 0",
    "on floats or for a divisor of Python",
    _may_be_zero,
)
_declare(
    "np.",
    "power",
    "on a GPU or under XLA, a negative power of an integer is no error",
    "on floats or for a constant exponent",
    _may_be_negative_power,
    _unchecked,
)
_declare(
    "np.",
    "add subtract multiply power",
    "a scalar keeps its dtype beside a Python number, where NumPy 1 widens it",
    "on 64 bits or a rank above 0",
    _has_scalar_and_number,
)
_declare(
    "np.",
    "isin searchsorted digitize unique",
    "integers above 2**53 may be taken for each other",
    "on fewer than 64 bits or beside short constants",
    _LONG,
    _has_long_options,
    lambda given, calls: "ar" not in given or _may_be("uint64")(given, calls),
)
_declare("np.", "convolve", "integer sums above 2**53 are rounded", "on floats", _may_be("int32", "int64"))
_declare("np.", "convolve", "an empty input is no error", _FILLED, _may_be_empty)
_declare(
    "np.", "convolve", "a NaN or an infinity in `v` spreads further", "for a `v` of Python", _varies("v")
)
_declare("np.", "interp", "an empty input raises, and an infinite one may give NaN", "")
_declare(
    "np.",
    "take take_along_axis",
    "on a GPU or under XLA, an index out of range is no error",
    _IN_DATASET,
    _unchecked,
)
_declare(
    "np.",
    "bincount",
    "an empty or a negative input, or one above 2**31, may give other counts",
    "on uint8 that is not empty",
    lambda given, calls: not _is("uint8")(given, calls) or _may_be_empty(given, calls),
)
_declare(
    "np.linalg.",
    "inv solve cholesky eigvalsh svd",
    "a matrix that is singular, not definite or not finite may raise or give other numbers",
    "",
)
_declare("np.linalg.", "pinv", "small singular values are cut off sooner", "")
_declare(
    "np.fft.",
    "fft ifft fft2 ifft2 rfft irfft",
    "an empty input ends the process, where NumPy raises",
    _FILLED,
    _has_empty_axis,
)
_declare(
    "math.",
    "exp expm1 sinh cosh pow hypot degrees",
    "float32 overflows above 3e38, where Python has 64 bits",
    "on float64, integers or sizes",
    _NARROW,
    _is_large,
)
_declare(
    "math.",
    "sqrt sin cos tan asin acos atan atan2 tanh log log1p log2 log10 erf radians",
    "it is computed in 16 bits, where Python has 64",
    "on a known dtype other than 16-bit floats",
    _HALF,
)
_declare(
    "np.",
    "std var",
    "with `ddof`, an empty result raises",
    f"without `ddof` and `axis`, or {_FILLED}",
    lambda given, calls: {"ddof", "axis"} <= given.keys(),
    _has_empty_axis,
)
_declare(
    "scipy.special.",
    "gammaln softmax log_softmax",
    "a NaN or an infinity gives other results",
    _ON_INTEGERS,
    _FLOATS,
)
_declare(
    "",
    "scipy.ndimage.gaussian_filter skimage.filters.gaussian",
    "an empty input raises",
    _FILLED,
    _has_empty_axis,
)
_declare(
    "np.",
    "tril triu",
    "the last two sizes are taken to be known while tracing",
    "on a static shape, or without `k` at a known rank",
    _lacks_matrix_size,
)
SPREADS = "a NaN or an infinity spreads to other pixels than in the library"
_declare("cv2.", "blur resize", SPREADS, f"{_ON_INTEGERS} or for the nearest pixel", _FLOATS, _interpolates)
_declare(
    "scipy.ndimage.",
    "rotate shift zoom map_coordinates affine_transform uniform_filter",
    SPREADS,
    _ON_INTEGERS,
    _FLOATS,
)
_declare("tfa.image.", "rotate", SPREADS, "")
_declare("keras.utils.", "to_categorical", "too large a label gives zeros, and no error", "", _varies("y"))
