"""NumPy's conversions and its functions of single elements."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.queries import dtype_of, pending_of
from tf_graphlint.fixes.queries import tensor_kind
from tf_graphlint.fixes.questions import Question
from tf_graphlint.fixes.scopes.node_parts import value_of
from tf_graphlint.fixes.tables import limits
from tf_graphlint.fixes.tables.limits import ALWAYS, limit
from tf_graphlint.fixes.tables.row import Given, Limit, Row, When, absent, not_typed, typed
from tf_graphlint.knowledge import dtypes

BOOL = frozenset({"bool"})
_SIGNLESS = dtypes.UNSIGNED | BOOL
_TO_FLOATS = {
    **{
        name: f"{{tf}}.{name}({{x}})" for name in ("sqrt", "exp", "sin", "cos", "tan", "sinh", "cosh", "tanh")
    },
    **{name: f"{{tf}}.math.{name}({{x}})" for name in ("log", "log1p", "expm1")},
    **{f"arc{name}": f"{{tf}}.a{name}({{x}})" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "log2": "{tf}.math.log({x}) / 0.6931471805599453",
    "log10": "{tf}.math.log({x}) / 2.302585092994046",
    "exp2": "2.0 ** {x:atom}",
    **dict.fromkeys(("deg2rad", "radians"), "{x:atom} * ({np}.pi / 180)"),
    **dict.fromkeys(("rad2deg", "degrees"), "{x:atom} * (180 / {np}.pi)"),
}
# NumPy 1 gives floats for integers, and NumPy 2 integers.
_NOT_WHOLE = not_typed("x", "known to hold integers", dtypes.INTEGERS | BOOL)


def _binary(name: str, op: str, *exact: Limit, unsupported_dtypes: frozenset[str] = BOOL) -> Row:
    at_run_time = f"{{tnp}}.{name}({{x1}}, {{x2}})"
    return Row(
        f"np.{name}",
        "x1:common x2:common",
        f"{{tf}}.{op}({{x1}}, {{x2}})",
        (),
        at_run_time,
        unsupported_dtypes=unsupported_dtypes,
        exact=exact,
    )


def _is_typed_beside_numbers(given: Given, calls: list[Call]) -> bool:
    elements = [argument.element for argument in given.values()]
    are_typed = all(element.number or element.dtype or element.is_floating for element in elements)
    return are_typed or not any(element.number for element in elements)


_NO_NUMBER_BESIDE_BOOLEANS = limit(
    Question.RANGE,
    "booleans cannot be compared with a Python number",
    ("on a known dtype, or beside no Python number", _is_typed_beside_numbers),
)


def _are_ordered(given: Given, call: Call) -> bool:
    low, high = (given[name].constant if name in given else None for name in ("a_min", "a_max"))
    return isinstance(low, int | float) and isinstance(high, int | float) and low <= high


def _clip(template: str, at_run_time: str, *when: When) -> Row:
    return Row(
        "np.clip",
        "a:common a_min:common a_max:common",
        template,
        when,
        at_run_time,
        unsupported_dtypes=BOOL,
        exact=(limits.INTEGERS_FIT,),
    )


def _needs_no_conversion(given: Given, call: Call) -> bool:
    """`x = np.array(x)` keeps a conversion, since `x = x` would puzzle a reader."""
    if "a" not in given or not given["a"].is_steady or given["a"].element.form != "tensor":
        return False
    value = given["a"].operand.value
    is_nested = value_of(call.at.statement) is not call.site.node
    return isinstance(value, Sequence) or (is_nested and tensor_kind(value) == "dense")


_IS_TENSOR = When("`a` is a list of tensors, or a tensor within an expression", _needs_no_conversion)


def _is_natural_power(given: Given, calls: list[Call]) -> bool:
    exponent = given["x2"].constant
    return isinstance(exponent, int) and exponent >= 0


_NO_LONGS = limit(Question.RANGE, "integers above 2**53 are rounded", limits.ON_FLOATS)
_ARITHMETIC = (limits.INTEGERS_FIT, limits.NO_SCALAR_WIDENED)
_NO_NEGATIVE_POWER = limit(
    Question.EDGES,
    "on a GPU or under XLA, a negative power of an integer is no error",
    limits.ON_ANY_FLOAT,
    ("for a constant exponent", _is_natural_power),
    limits.ON_CPU,
)
_NO_ZERO_DIVISOR = limit(
    Question.EDGES,
    "an integer divisor of 0 raises or gives any number, where NumPy gives 0",
    limits.ON_ANY_FLOAT,
    limits.in_python("x2"),
)
_WHOLE_QUOTIENT = limit(
    Question.RANGE,
    "the quotient is rounded first, so `1.0 // 0.1` is 10",
    ("on integers", lambda given, calls: all(a.element.dtype in dtypes.WHOLE for a in given.values())),
)
_LONG = typed("x", "an integer of 32 or 64 bits", dtypes.INTEGERS - dtypes.IN_FLOAT32)


def _has_dtype(given: Given, call: Call) -> bool:
    """Only a fix decides the dtype of what no data goes into."""
    pending = pending_of(given["x"].operand.value)
    return bool(pending and not pending.is_data) and given["x"].dtypes == {dtype_of(call.result)}


_HAS_DTYPE = When("`x` is a draw or made from sizes, and has that dtype", _has_dtype)

ROWS = (
    *(
        row
        for name in ("array", "asarray", "asanyarray", "ascontiguousarray")
        for row in (
            Row(f"np.{name}", "a:data dtype:dtype copy", "{tf}.cast({a}, {dtype})", exact=ALWAYS),
            Row(f"np.{name}", "a:data copy", "{a}", (_IS_TENSOR,), exact=ALWAYS),
            Row(f"np.{name}", "a:data copy", "{tf}.convert_to_tensor({a})", exact=ALWAYS),
        )
    ),
    Row("np.copy", "a:data", "{tf}.identity({a})", exact=ALWAYS),
    *(
        Row(name, "x:data", f"{{tf}}.cast({{x}}, {{tf}}.{dtype})", exact=ALWAYS)
        for name, dtype in dtypes.BY_NAME.items()
        if name.startswith("np.") and dtype not in ("string", "bfloat16")
    ),
    Row("np.astype", "x:data dtype:dtype copy", "{x}", (_HAS_DTYPE,), exact=ALWAYS),
    Row("np.astype", "x:data dtype:dtype copy", "{tf}.cast({x}, {dtype})", exact=ALWAYS),
    Row(
        "np.frombuffer",
        "buffer:any dtype:dtype",
        "{tf}.io.decode_raw({buffer}, {dtype})",
        xla=False,
        exact=ALWAYS,
    ),
    *(
        Row(f"np.log{base}", "x:any", f"{{_integer_log}}({{x}}, {base})", (_LONG,), exact=ALWAYS)
        for base in (2, 10)
    ),
    Row("np.fabs", "x:ufunc", "{tf}.abs({x})", exact=ALWAYS),
    Row("np.rint", "x:ufunc", "{tf}.round({x})", exact=ALWAYS),
    *(
        Row(f"np.{name}", "x:ufunc", template, exact=(limits.KNOWN_DTYPE,))
        for name, template in _TO_FLOATS.items()
    ),
    Row("np.floor", "x:ufunc", "{tf}.floor({x})", (_NOT_WHOLE,), exact=(_NO_LONGS,)),
    Row("np.ceil", "x:ufunc", "{tf}.math.ceil({x})", (_NOT_WHOLE,), exact=(_NO_LONGS,)),
    Row("np.trunc", "x:ufunc", "{_truncated}({x})", (_NOT_WHOLE,), exact=(_NO_LONGS,)),
    *(
        row
        for name in ("round", "around")
        for row in (
            Row(f"np.{name}", "a:data", "{tf}.round({a})", unsupported_dtypes=BOOL, exact=ALWAYS),
            Row(
                f"np.{name}",
                "a:data decimals",
                "{_rounded}({a}, {decimals})",
                exact=(
                    limit(
                        Question.RANGE,
                        "integers above 2**53 are rounded",
                        limits.on_dtypes("any dtype but int64 and uint64", dtypes.ALL - {"int64", "uint64"}),
                        (
                            "for decimals that are not negative",
                            lambda given, calls: given["decimals"].constant in range(20),
                        ),
                    ),
                ),
            ),
        )
    ),
    *(
        row
        for name in ("abs", "absolute")
        for row in (
            Row(
                f"np.{name}",
                "x:data",
                "{tf}.identity({x})",
                (typed("x", "unsigned", _SIGNLESS),),
                exact=ALWAYS,
            ),
            Row(f"np.{name}", "x:data", "{tf}.abs({x})", unsupported_dtypes=_SIGNLESS, exact=ALWAYS),
        )
    ),
    Row("np.sign", "x:data", "{tf}.sign({x})", unsupported_dtypes=_SIGNLESS, exact=ALWAYS),
    Row("np.negative", "x:data", "{tf}.negative({x})", unsupported_dtypes=_SIGNLESS, exact=ALWAYS),
    Row(
        "np.square",
        "x:data",
        "{tf}.square({x})",
        unsupported_dtypes=BOOL,
        exact=(
            Limit(
                Question.PLATFORM,
                "a graph fuses the square of a difference into an op that lacks small and unsigned integers",
                "unless the dtype is known to be one of those",
                lambda given, calls: given["x"].dtypes.isdisjoint(dtypes.INTEGERS - {"int32", "int64"}),
            ),
        ),
    ),
    Row(
        "np.nan_to_num",
        "x:data nan posinf neginf",
        "{_nan_to_num}({x}{nan:kw}{posinf:kw}{neginf:kw})",
        exact=ALWAYS,
    ),
    Row("np.isnan", "x:float", "{tf}.math.is_nan({x})", unsupported_dtypes=dtypes.COMPLEX, exact=ALWAYS),
    Row("np.isinf", "x:float", "{tf}.math.is_inf({x})", unsupported_dtypes=dtypes.COMPLEX, exact=ALWAYS),
    Row(
        "np.isfinite", "x:float", "{tf}.math.is_finite({x})", unsupported_dtypes=dtypes.COMPLEX, exact=ALWAYS
    ),
    Row("np.real", "val:data", "{tf}.math.real({val})", unsupported_dtypes=BOOL, exact=ALWAYS),
    Row("np.imag", "val:data", "{tf}.math.imag({val})", unsupported_dtypes=BOOL, exact=ALWAYS),
    Row(
        "np.angle",
        "z:float",
        "{tf}.math.angle({z})",
        exact=(
            limit(
                Question.EDGES,
                "NaN and -0.0 give 0",
                limits.on_dtypes("integers or complex numbers", dtypes.WHOLE | dtypes.COMPLEX),
            ),
        ),
    ),
    *(
        Row(f"np.{name}", "x:data", "{tf}.math.conj({x})", unsupported_dtypes=BOOL, exact=ALWAYS)
        for name in ("conj", "conjugate")
    ),
    Row("np.logical_not", "x:truth", "{tf}.logical_not({x})", exact=ALWAYS),
    Row("np.logical_and", "x1:truth x2:truth", "{tf}.logical_and({x1}, {x2})", exact=ALWAYS),
    Row("np.logical_or", "x1:truth x2:truth", "{tf}.logical_or({x1}, {x2})", exact=ALWAYS),
    Row("np.logical_xor", "x1:truth x2:truth", "{tf}.math.logical_xor({x1}, {x2})", exact=ALWAYS),
    Row("np.invert", "x:data", "~{x:atom}", unsupported_dtypes=dtypes.FLOATS, exact=ALWAYS),
    *(_binary(name, name, *_ARITHMETIC) for name in ("add", "subtract", "multiply")),
    *(
        _binary(name, name, limits.INTEGERS_FIT, _NO_NUMBER_BESIDE_BOOLEANS, unsupported_dtypes=frozenset())
        for name in ("equal", "not_equal")
    ),
    *(
        _binary(name, name, limits.INTEGERS_FIT)
        for name in ("maximum", "minimum", "less", "less_equal", "greater", "greater_equal")
    ),
    _binary("power", "pow", *_ARITHMETIC, _NO_NEGATIVE_POWER, unsupported_dtypes=_SIGNLESS),
    _binary("floor_divide", "math.floordiv", limits.INTEGERS_FIT, _NO_ZERO_DIVISOR, _WHOLE_QUOTIENT),
    *(_binary(name, "math.floormod", limits.INTEGERS_FIT, _NO_ZERO_DIVISOR) for name in ("mod", "remainder")),
    *(
        Row(
            f"np.{name}",
            "x1:quotient x2:quotient",
            "{tf}.divide({x1}, {x2})",
            (),
            "{tnp}.divide({x1}, {x2})",
            exact=ALWAYS,
        )
        for name in ("divide", "true_divide")
    ),
    Row(
        "np.arctan2",
        "x1:quotient x2:quotient",
        "{tf}.atan2({x1}, {x2})",
        (),
        "{tnp}.arctan2({_to_float}({x1}), {_to_float}({x2}))",
        exact=(limits.KNOWN_DTYPE,),
    ),
    Row(
        "np.hypot",
        "x1:quotient x2:quotient",
        "{tf}.sqrt({tf}.square({x1}) + {x2:atom} ** 2)",
        (),
        "{tf}.sqrt({tnp}.add({_to_float}({x1}) ** 2, {_to_float}({x2}) ** 2))",
        exact=(limits.KNOWN_DTYPE, limit(Question.RANGE, "the squares may overflow", limits.ON_INTEGERS)),
    ),
    _clip(
        "{tf}.clip_by_value({a}, {a_min}, {a_max})",
        "{tnp}.clip({a}, {a_min}, {a_max})",
        When("the bounds are constants in order", _are_ordered),
    ),
    _clip("{tf}.maximum({a}, {a_min})", "{tnp}.maximum({a}, {a_min})", absent("a_max")),
    _clip("{tf}.minimum({a}, {a_max})", "{tnp}.minimum({a}, {a_max})", absent("a_min")),
    _clip(
        "{tf}.minimum({tf}.maximum({a}, {a_min}), {a_max})",
        "{tnp}.minimum({tnp}.maximum({a}, {a_min}), {a_max})",
    ),
    Row(
        "np.where",
        "condition:truth x:common y:common",
        "{tf}.where({condition}, {x}, {y})",
        at_run_time="{tnp}.where({condition}, {x}, {y})",
        exact=(limits.INTEGERS_FIT,),
    ),
    Row("np.isclose", "a:any b:any rtol atol", "{_is_close}({a}, {b}{rtol:kw}{atol:kw})", exact=ALWAYS),
    Row(
        "np.allclose",
        "a:any b:any rtol atol",
        "{tf}.reduce_all({_is_close}({a}, {b}{rtol:kw}{atol:kw}))",
        exact=ALWAYS,
    ),
    Row("np.array_equal", "a1:any a2:any", "{tnp}.array_equal({a1}, {a2})", exact=(limits.SHAPES_AGREE,)),
    Row(
        "np.isin",
        "element:any test_elements:any",
        "{_is_in}({element}, {test_elements})",
        exact=(limits.SIGNED_LONGS,),
    ),
)
