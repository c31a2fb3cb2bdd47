"""The `math` module, and the special functions of SciPy."""

from __future__ import annotations

from tf_graphlint.fixes.questions import Question
from tf_graphlint.fixes.tables import limits
from tf_graphlint.fixes.tables.limits import ALWAYS, limit
from tf_graphlint.fixes.tables.row import Limit, Row, typed, whole
from tf_graphlint.knowledge import dtypes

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
}
_PAIR = "x:quotient y:quotient"
_FLOAT32_HOLDS_IT = limit(
    Question.RANGE,
    "float32 overflows above 3e38, where Python has 64 bits",
    limits.on_dtypes("float64 or integers", dtypes.WHOLE | {"float64"}),
    limits.within("numbers below 80", 80),
)
_FINITE = (limit(Question.EDGES, "a NaN or an infinity gives other results", limits.ON_INTEGERS),)
_NO_DOUBLE_INFINITY = (
    limit(
        Question.EDGES,
        "in float64, an infinity gives NaN",
        limits.on_dtypes("float32 or integers", dtypes.WHOLE | {"float32"}),
    ),
)
_SHORT_DIFFERENCES = limit(
    Question.RANGE, "SciPy subtracts integers in their own dtype, where they wrap around", limits.ON_FLOATS
)
_INTEGER = typed("x", "an integer", dtypes.INTEGERS)
_LIMITS: dict[str, tuple[Limit, ...]] = {
    **dict.fromkeys(("exp", "expm1", "sinh", "cosh", "degrees"), (_FLOAT32_HOLDS_IT,)),
    **dict.fromkeys(("fabs", "isnan", "isinf", "isfinite"), ALWAYS),
    "erf": (limits.NO_HALF_FLOATS, *_NO_DOUBLE_INFINITY),
}
_SPECIAL = {
    "expit": ("sigmoid", ALWAYS),
    "erf": ("math.erf", _NO_DOUBLE_INFINITY),
    "erfc": ("math.erfc", _NO_DOUBLE_INFINITY),
    "gammaln": ("math.lgamma", _FINITE),
}

ROWS = (
    *(
        Row(f"math.log{base}", "x:any", f"{{_integer_log}}({{x}}, {base})", (_INTEGER,), exact=ALWAYS)
        for base in (2, 10)
    ),
    *(
        Row(f"math.{name}", "x:float", template, exact=_LIMITS.get(name, (limits.NO_HALF_FLOATS,)))
        for name, template in _OF_ONE.items()
    ),
    Row(
        "math.pow",
        _PAIR,
        "{tf}.pow({x}, {y})",
        (),
        "{tnp}.power({_to_float}({x}), {y})",
        exact=(_FLOAT32_HOLDS_IT,),
    ),
    Row(
        "math.atan2",
        _PAIR,
        "{tf}.atan2({x}, {y})",
        (),
        "{tnp}.arctan2({_to_float}({x}), {_to_float}({y}))",
        exact=(limits.NO_HALF_FLOATS,),
    ),
    Row(
        "math.hypot",
        _PAIR,
        "{tf}.sqrt({tf}.square({x}) + {y:atom} ** 2)",
        (),
        "{tf}.sqrt({tnp}.add({_to_float}({x}) ** 2, {_to_float}({y}) ** 2))",
        exact=(_FLOAT32_HOLDS_IT,),
    ),
    *(
        Row(
            f"scipy.special.{name}",
            "x:float",
            f"{{tf}}.{op}({{x}})",
            unsupported_dtypes=frozenset({"float16"}),
            exact=exact,
        )
        for name, (op, exact) in _SPECIAL.items()
    ),
    *(
        Row(
            f"scipy.special.{name}",
            "x:float axis",
            f"{{tf}}.nn.{name}({{x}}, axis={{axis}})",
            (whole("axis"),),
            exact=(*_FINITE, _SHORT_DIFFERENCES),
        )
        for name in ("softmax", "log_softmax")
    ),
    Row(
        "scipy.special.logsumexp",
        "a:float axis keepdims",
        "{tf}.reduce_logsumexp({a}{axis:kw}{keepdims:kw})",
        exact=ALWAYS,
    ),
)
