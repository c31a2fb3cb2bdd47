"""The `math` module, and the special functions of SciPy."""

from __future__ import annotations

from tf_graphlint.fixes.tables.row import Row, whole

_OF_ONE = {
    **{
        name: f"{{tf}}.{name}({{x}})"
        for name in ("sqrt", "exp", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh")
    },
    **{name: f"{{tf}}.math.{name}({{x}})" for name in ("log", "log1p", "expm1", "erf")},
    "log2": "{tf}.math.log({x}) / 0.6931471805599453",
    "log10": "{tf}.math.log({x}) / 2.302585092994046",
    "radians": "{x:atom} * 0.017453292519943295",
    "degrees": "{x:atom} * 57.29577951308232",
    "fabs": "{tf}.abs({x})",
    "isnan": "{tf}.math.is_nan({x})",
    "isinf": "{tf}.math.is_inf({x})",
    "isfinite": "{tf}.math.is_finite({x})",
    "floor": "{tf}.cast({tf}.floor({x}), {tf}.int32)",
    "ceil": "{tf}.cast({tf}.math.ceil({x}), {tf}.int32)",
}
_PAIR = "x:quotient y:quotient"
_SPECIAL = {"expit": "sigmoid", "erf": "math.erf", "erfc": "math.erfc", "gammaln": "math.lgamma"}

ROWS = (
    *(Row(f"math.{name}", "x:float", template) for name, template in _OF_ONE.items()),
    Row("math.trunc", "x:data", "{tf}.cast({x}, {tf}.int32)"),
    Row("math.pow", _PAIR, "{tf}.pow({x}, {y})", (), "{tnp}.power({_to_float}({x}), {y})"),
    Row("math.atan2", _PAIR, "{tf}.atan2({x}, {y})", (), "{tnp}.arctan2({_to_float}({x}), {_to_float}({y}))"),
    Row(
        "math.hypot",
        _PAIR,
        "{tf}.sqrt({tf}.square({x}) + {y:atom} ** 2)",
        (),
        "{tf}.sqrt({tnp}.add({_to_float}({x}) ** 2, {_to_float}({y}) ** 2))",
    ),
    *(
        Row(
            f"scipy.special.{name}",
            "x:float",
            f"{{tf}}.{op}({{x}})",
            unsupported_dtypes=frozenset({"float16"}),
        )
        for name, op in _SPECIAL.items()
    ),
    *(
        Row(
            f"scipy.special.{name}",
            "x:float axis",
            f"{{tf}}.nn.{name}({{x}}, axis={{axis}})",
            (whole("axis"),),
        )
        for name in ("softmax", "log_softmax")
    ),
    Row(
        "scipy.special.logsumexp",
        "a:float axis keepdims",
        "{tf}.reduce_logsumexp({a}{axis:kw}{keepdims:kw})",
    ),
)
