"""NumPy's reductions, statistics, sorting and searching."""

from __future__ import annotations

from tf_graphlint.fixes.tables.numpy_elementwise import BOOL
from tf_graphlint.fixes.tables.row import Row, absent, equals, rank, ranked, whole
from tf_graphlint.knowledge import dtypes

_AXES = "{axis:kw}{keepdims:kw}"
_UNORDERED = BOOL | dtypes.COMPLEX


def _reduction(name: str, argument_kind: str, op: str) -> tuple[Row, Row]:
    signature = "axis dtype:dtype keepdims"
    return (
        Row(f"np.{name}", f"a:data {signature}", f"{{tf}}.{op}({{tf}}.cast({{a}}, {{dtype}}){_AXES})"),
        Row(
            f"np.{name}",
            f"a:{argument_kind} {signature}",
            f"{{tf}}.{op}({{a}}{_AXES})",
            (absent("dtype"),),
            f"{{tnp}}.{name}({{a}}{_AXES})",
        ),
    )


def _along_or_flat(name: str, argument_kind: str, op: str) -> tuple[Row, ...]:
    """Without an axis NumPy flattens, where TensorFlow takes the first."""
    callee, signature = f"np.{name}", f"a:{argument_kind} axis"
    return (
        Row(callee, signature, f"{{tf}}.{op}({{a}}{{axis:kw}})", (whole("axis"),)),
        Row(callee, signature, f"{{tf}}.{op}({{a}})", (absent("axis"), rank("a", 1))),
        Row(callee, signature, f"{{tf}}.{op}({{tf}}.reshape({{a}}, [-1]))", (absent("axis"),)),
        Row(callee, signature, f"{{tnp}}.{name}({{a}}{{axis:kw}})"),
    )


ROWS = (
    *_reduction("sum", "wide", "reduce_sum"),
    *_reduction("prod", "wide", "reduce_prod"),
    *_reduction("mean", "float", "reduce_mean"),
    *_reduction("std", "float", "math.reduce_std"),
    *_reduction("var", "float", "math.reduce_variance"),
    Row("np.var", "a:float axis ddof keepdims", f"{{_variance_of}}({{a}}, {{ddof}}{_AXES})"),
    Row(
        "np.std",
        "a:float axis ddof keepdims",
        f"{{tf}}.sqrt({{_variance_of}}({{a}}, {{ddof}}{_AXES}))",
    ),
    *(
        Row(
            f"np.{prefix}{name}",
            "a:data axis keepdims",
            f"{{tf}}.reduce_{name}({{a}}{_AXES})",
            unsupported_dtypes=_UNORDERED,
        )
        for name in ("max", "min")
        for prefix in ("", "a")
    ),
    Row("np.ptp", "a:data axis keepdims", f"{{tnp}}.ptp({{a}}{_AXES})", unsupported_dtypes=_UNORDERED),
    *(
        Row(f"np.{name}", "a:truth axis keepdims", f"{{tf}}.reduce_{name}({{a}}{_AXES})")
        for name in ("all", "any")
    ),
    Row("np.count_nonzero", "a:data axis keepdims", f"{{tf}}.math.count_nonzero({{a}}{_AXES})"),
    *_along_or_flat("argmax", "data", "argmax"),
    *_along_or_flat("argmin", "data", "argmin"),
    *_along_or_flat("cumsum", "long", "cumsum"),
    *_along_or_flat("cumprod", "long", "math.cumprod"),
    Row("np.average", "a:float axis keepdims", f"{{tf}}.reduce_mean({{a}}{_AXES})"),
    Row("np.average", "a:any axis weights:any", "{_weighted_mean}({a}, {weights}{axis:kw})", (ranked("a"),)),
    Row("np.nanmean", "a:float axis keepdims", f"{{tnp}}.nanmean({{a}}{_AXES})"),
    Row(
        "np.nansum",
        "a:wide axis keepdims",
        f"{{tf}}.reduce_sum({{_without_nan}}({{a}}, 0){_AXES})",
    ),
    Row(
        "np.nanmax",
        "a:data axis keepdims",
        f'{{tf}}.reduce_max({{_without_nan}}({{a}}, -float("inf")){_AXES})',
        unsupported_dtypes=_UNORDERED,
        caveat="nothing but NaN gives an infinity",
    ),
    Row(
        "np.nanmin",
        "a:data axis keepdims",
        f'{{tf}}.reduce_min({{_without_nan}}({{a}}, float("inf")){_AXES})',
        unsupported_dtypes=_UNORDERED,
        caveat="nothing but NaN gives an infinity",
    ),
    Row("np.median", "a:data axis keepdims", f"{{_median_of}}({{a}}{_AXES})"),
    *(
        Row(
            f"np.{name}",
            "a:data q:any axis keepdims",
            f"{{_{name}_of}}({{a}}, {{q}}{_AXES})",
        )
        for name in ("percentile", "quantile")
    ),
    Row(
        "np.histogram",
        "a:data bins:int range:any",
        "{_histogram_of}({a}{bins:kw}{range:kw bounds})",
        caveat="a value on the edge of two bins may fall into the other",
    ),
    Row(
        "np.bincount",
        "x:data minlength:int",
        "{tf}.math.bincount({tf}.cast({x}, {tf}.int32){minlength:kw}, dtype={tf}.int64)",
        xla=False,
    ),
    Row("np.sort", "a:data axis kind", "{tf}.sort({a}, axis={axis})", unsupported_dtypes=_UNORDERED),
    Row(
        "np.argsort",
        "a:data axis kind",
        "{tf}.cast({tf}.argsort({a}, axis={axis}, stable=True), {tf}.int64)",
        unsupported_dtypes=_UNORDERED,
    ),
    Row(
        "np.unique",
        "ar:data return_counts",
        "{_sorted_unique}({ar}{return_counts:kw})",
        (equals("return_counts", None, False, True),),
        unsupported_dtypes=dtypes.COMPLEX,
        xla=False,
    ),
    Row("np.searchsorted", "a:any v:any side", "{_search_sorted}({a}, {v}{side:kw})"),
    Row(
        "np.digitize",
        "x:any bins:any",
        '{_search_sorted}({bins}, {x}, side="right")',
        caveat="the bins are taken to increase",
    ),
    Row(
        "np.interp",
        "x:any xp:any fp:any left:any right:any",
        "{_interp_linear}({x}, {xp}, {fp}{left:kw}{right:kw})",
    ),
    Row("np.argwhere", "a:truth", "{tf}.where({a})", xla=False),
    Row("np.flatnonzero", "a:truth", "{tf}.where({tf}.reshape({a}, [-1]))[:, 0]", xla=False),
    *(
        Row(
            name,
            f"{a}:truth",
            f"tuple({{tf}}.unstack({{tf}}.where({{{a}}}), axis=1))",
            (ranked(a),),
            xla=False,
        )
        for name, a in (("np.nonzero", "a"), ("np.where", "condition"))
    ),
    Row("np.diff", "a:data n axis", "{tnp}.diff({a}{n:kw}{axis:kw})", (ranked("a"),)),
    Row("np.size", "a:data", "{tf}.size({a})"),
)
