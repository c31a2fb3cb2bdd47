"""NumPy's reductions, statistics, sorting and searching."""

from __future__ import annotations

import ast
from typing import Any

from tf_graphlint.analysis.facts import Call, Operation
from tf_graphlint.fixes.questions import Question
from tf_graphlint.fixes.tables import limits
from tf_graphlint.fixes.tables.limits import ALWAYS, limit
from tf_graphlint.fixes.tables.numpy_elementwise import BOOL
from tf_graphlint.fixes.tables.row import Given, Limit, Row, absent, equals, rank, ranked, typed, whole
from tf_graphlint.knowledge import dtypes

_AXES = "{axis:kw}{keepdims:kw}"
_UNORDERED = BOOL | dtypes.COMPLEX


def _reduction(name: str, argument_kind: str, op: str, *exact: Limit) -> tuple[Row, Row]:
    signature = "axis dtype:dtype keepdims"
    return (
        Row(
            f"np.{name}",
            f"a:data {signature}",
            f"{{tf}}.{op}({{tf}}.cast({{a}}, {{dtype}}){_AXES})",
            exact=exact,
        ),
        Row(
            f"np.{name}",
            f"a:{argument_kind} {signature}",
            f"{{tf}}.{op}({{a}}{_AXES})",
            (absent("dtype"),),
            f"{{tnp}}.{name}({{a}}{_AXES})",
            exact=exact,
        ),
    )


def _along_or_flat(name: str, argument_kind: str, op: str, *exact: Limit) -> tuple[Row, ...]:
    """Without an axis NumPy flattens, where TensorFlow takes the first."""
    callee, signature = f"np.{name}", f"a:{argument_kind} axis"
    return (
        Row(callee, signature, f"{{tf}}.{op}({{a}}{{axis:kw}})", (whole("axis"),), exact=exact),
        Row(callee, signature, f"{{tf}}.{op}({{a}})", (absent("axis"), rank("a", 1)), exact=exact),
        Row(callee, signature, f"{{tf}}.{op}({{tf}}.reshape({{a}}, [-1]))", (absent("axis"),), exact=exact),
        Row(callee, signature, f"{{tnp}}.{name}({{a}}{{axis:kw}})", exact=exact),
    )


def _is_never_subtracted(given: Given, calls: list[Call]) -> bool:
    uses = (use for call in calls for use in call.uses)
    return not any(isinstance(use, Operation) and use.operator is ast.Sub for use in uses)


def _weights_fit(given: Given, calls: list[Call]) -> bool:
    shape, weights = given["a"].shape, given["weights"].shape
    if not isinstance(weights, tuple) or not all(isinstance(dim, int) for dim in weights):
        return False
    axis: Any = given["axis"].constant if "axis" in given else None
    is_along = (
        isinstance(shape, tuple) and axis in range(-len(shape), len(shape)) and weights == (shape[axis],)
    )
    return is_along or weights == shape


_FITTING_WEIGHTS = limit(
    Question.EDGES,
    "weights of another shape are broadcast, where NumPy raises",
    ("on static shapes that fit", _weights_fit),
)
_SUMS = (limits.WIDE_SUMS,)
_EXTREMES = (limits.NAN_WINS, limits.SOME_INTEGERS)
_DEGREES = (
    limits.WIDE_SUMS,
    limit(Question.EDGES, "with `ddof`, an empty result raises", limits.without("axis"), limits.FILLED),
)
_STAYS_POSITIVE = limit(
    Question.RANGE,
    "the result is signed, so a difference no longer wraps around",
    limits.on_dtypes("signed numbers", dtypes.ALL - dtypes.UNSIGNED),
    ("where nothing is subtracted", _is_never_subtracted),
)
_SIGNED_PRODUCT = limit(
    Question.RANGE,
    "a product of unsigned integers above 2**63 comes out negative",
    limits.on_dtypes("a known dtype that is not unsigned", dtypes.ALL - dtypes.UNSIGNED, "a"),
)
_QUANTILES = (
    limit(Question.EDGES, "beside an infinity, NumPy may give NaN", limits.ON_INTEGERS),
    limit(
        Question.RANGE,
        "the gap between two signed integers does not wrap around, as it may in NumPy",
        limits.on_dtypes("floats and unsigned integers", dtypes.FLOATS | dtypes.UNSIGNED, "a"),
    ),
    limit(
        Question.EDGES,
        "on a GPU or under XLA, a `q` out of range is no error",
        limits.in_python("q"),
        limits.ON_CPU,
    ),
)
_SEARCHES = (
    limit(Question.EDGES, "a NaN is put first, where NumPy puts it last", limits.ON_INTEGERS),
    limits.SHORT_INTEGERS,
)
_COUNTS = (
    limit(
        Question.RANGE,
        "a negative input, or one above 2**31, may give other counts",
        limits.on_dtypes("uint8", frozenset({"uint8"})),
    ),
    limit(Question.EDGES, "an empty input may give other counts", limits.FILLED),
)

_RAISES_IF_EMPTY = limit(Question.EDGES, "an empty input is no error", limits.FILLED)

ROWS = (
    *_reduction("sum", "wide", "reduce_sum", *_SUMS),
    *_reduction("prod", "wide", "reduce_prod", _SIGNED_PRODUCT),
    Row(
        "np.mean",
        "a:data axis keepdims",
        f"{{tf}}.cast({{tf}}.reduce_mean({{tf}}.cast({{a}}, {{tf}}.float32){_AXES}), {{tf}}.float16)",
        (typed("a", "float16", frozenset({"float16"})),),
        exact=ALWAYS,
    ),
    *_reduction("mean", "float", "reduce_mean", *_SUMS),
    *_reduction("std", "float", "math.reduce_std", *_SUMS),
    *_reduction("var", "float", "math.reduce_variance", *_SUMS),
    Row("np.var", "a:float axis ddof keepdims", f"{{_variance_of}}({{a}}, {{ddof}}{_AXES})", exact=_DEGREES),
    Row(
        "np.std",
        "a:float axis ddof keepdims",
        f"{{tf}}.sqrt({{_variance_of}}({{a}}, {{ddof}}{_AXES}))",
        exact=_DEGREES,
    ),
    *(
        Row(
            f"np.{prefix}{name}",
            "a:data axis keepdims",
            f"{{tf}}.reduce_{name}({{a}}{_AXES})",
            unsupported_dtypes=_UNORDERED,
            exact=_EXTREMES,
        )
        for name in ("max", "min")
        for prefix in ("", "a")
    ),
    Row(
        "np.ptp",
        "a:data axis keepdims",
        f"{{tnp}}.ptp({{a}}{_AXES})",
        unsupported_dtypes=_UNORDERED,
        exact=_EXTREMES,
    ),
    *(
        Row(f"np.{name}", "a:truth axis keepdims", f"{{tf}}.reduce_{name}({{a}}{_AXES})", exact=ALWAYS)
        for name in ("all", "any")
    ),
    Row("np.count_nonzero", "a:data axis keepdims", f"{{tf}}.math.count_nonzero({{a}}{_AXES})", exact=ALWAYS),
    *_along_or_flat("argmax", "data", "argmax", limits.NAN_IS_FOUND),
    *_along_or_flat("argmin", "data", "argmin", limits.NAN_IS_FOUND),
    *_along_or_flat("cumsum", "long", "cumsum", _STAYS_POSITIVE),
    *_along_or_flat("cumprod", "long", "math.cumprod", _SIGNED_PRODUCT),
    Row(
        "np.average",
        "a:float axis keepdims",
        f"{{tf}}.reduce_mean({{a}}{_AXES})",
        exact=(*_SUMS, _RAISES_IF_EMPTY),
    ),
    Row(
        "np.average",
        "a:any axis weights:any",
        "{_weighted_mean}({a}, {weights}{axis:kw})",
        (ranked("a"),),
        exact=(*_SUMS, _FITTING_WEIGHTS),
    ),
    Row("np.nanmean", "a:float axis keepdims", f"{{tnp}}.nanmean({{a}}{_AXES})", exact=_SUMS),
    Row(
        "np.nansum",
        "a:wide axis keepdims",
        f"{{tf}}.reduce_sum({{_without_nan}}({{a}}, 0){_AXES})",
        exact=_SUMS,
    ),
    Row(
        "np.nanmax",
        "a:data axis keepdims",
        f'{{tf}}.reduce_max({{_without_nan}}({{a}}, -float("inf")){_AXES})',
        unsupported_dtypes=_UNORDERED,
        exact=(limit(Question.EDGES, "nothing but NaN gives an infinity"),),
    ),
    Row(
        "np.nanmin",
        "a:data axis keepdims",
        f'{{tf}}.reduce_min({{_without_nan}}({{a}}, float("inf")){_AXES})',
        unsupported_dtypes=_UNORDERED,
        exact=(limit(Question.EDGES, "nothing but NaN gives an infinity"),),
    ),
    Row(
        "np.median",
        "a:data",
        "{_median_level}({a})",
        (typed("a", "uint8", frozenset({"uint8"})),),
        exact=ALWAYS,
    ),
    Row("np.median", "a:data axis keepdims", f"{{_median_of}}({{a}}{_AXES})", exact=ALWAYS),
    *(
        Row(
            f"np.{name}",
            "a:data q:any axis keepdims",
            f"{{_{name}_of}}({{a}}, {{q}}{_AXES})",
            exact=_QUANTILES,
        )
        for name in ("percentile", "quantile")
    ),
    Row(
        "np.histogram",
        "a:data bins:int range:any",
        "{_histogram_of}({a}{bins:kw}{range:kw bounds})",
        exact=(limit(Question.RANGE, "a value on the edge of two bins may fall into the other"),),
    ),
    Row(
        "np.bincount",
        "x:data minlength:int",
        "{tf}.math.bincount({tf}.cast({x}, {tf}.int32){minlength:kw}, dtype={tf}.int64)",
        xla=False,
        exact=_COUNTS,
    ),
    Row(
        "np.sort",
        "a:data axis kind",
        "{tf}.sort({a}, axis={axis})",
        unsupported_dtypes=_UNORDERED,
        exact=(limits.NAN_IS_LAST,),
    ),
    Row(
        "np.argsort",
        "a:data axis kind",
        "{tf}.cast({tf}.argsort({a}, axis={axis}, stable=True), {tf}.int64)",
        unsupported_dtypes=_UNORDERED,
        exact=(limits.NAN_IS_LAST,),
    ),
    Row(
        "np.unique",
        "ar:data return_counts",
        "{_sorted_unique}({ar}{return_counts:kw})",
        (equals("return_counts", None, False, True),),
        unsupported_dtypes=dtypes.COMPLEX,
        xla=False,
        exact=(limits.NAN_IS_LAST, limits.SIGNED_LONGS),
    ),
    Row("np.searchsorted", "a:any v:any side", "{_search_sorted}({a}, {v}{side:kw})", exact=_SEARCHES),
    Row(
        "np.digitize",
        "x:any bins:any",
        '{_search_sorted}({bins}, {x}, side="right")',
        exact=(limit(Question.EDGES, "the bins are taken to increase"), *_SEARCHES),
    ),
    Row(
        "np.interp",
        "x:any xp:any fp:any left:any right:any",
        "{_interp_linear}({x}, {xp}, {fp}{left:kw}{right:kw})",
        exact=(limit(Question.EDGES, "an empty input raises, and an infinite one may give NaN"),),
    ),
    Row("np.argwhere", "a:truth", "{tf}.where({a})", xla=False, exact=ALWAYS),
    Row("np.flatnonzero", "a:truth", "{tf}.where({tf}.reshape({a}, [-1]))[:, 0]", xla=False, exact=ALWAYS),
    *(
        Row(
            name,
            f"{a}:truth",
            f"tuple({{tf}}.unstack({{tf}}.where({{{a}}}), axis=1))",
            (ranked(a),),
            xla=False,
            exact=ALWAYS,
        )
        for name, a in (("np.nonzero", "a"), ("np.where", "condition"))
    ),
    Row("np.diff", "a:data n axis", "{tnp}.diff({a}{n:kw}{axis:kw})", (ranked("a"),), exact=ALWAYS),
    Row("np.size", "a:data", "{tf}.size({a})", exact=ALWAYS),
)
