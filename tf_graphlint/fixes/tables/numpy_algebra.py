"""NumPy's products, linear algebra and Fourier transforms."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.values.immutable import DynamicDim
from tf_graphlint.analysis.values.partial_shapes import dim_at
from tf_graphlint.analysis.values.queries import shape_of
from tf_graphlint.fixes.questions import Question
from tf_graphlint.fixes.tables import limits
from tf_graphlint.fixes.tables.limits import ALWAYS, limit
from tf_graphlint.fixes.tables.row import Given, Limit, Row, When, equals, rank, ranked, typed
from tf_graphlint.knowledge import dtypes

_NO_PRODUCT = (dtypes.INTEGERS - {"int32", "int64"}) | {"bool"}
_NO_ALGEBRA = dtypes.HALVES
_PAIR = "a:common b:common"


def _product(name: str, template: str, *when: When, signature: str = _PAIR, rest: str = "") -> Row:
    at_run_time = f"{{tnp}}.{name}({{a}}, {{b}}{rest})"
    return Row(
        f"np.{name}",
        signature,
        template or at_run_time,
        when,
        at_run_time,
        unsupported_dtypes=_NO_PRODUCT,
        exact=(limits.WIDE_SUMS,),
    )


def _has_static_vectors(given: Given, call: Call) -> bool:
    """With an open last axis, the op cannot tell a number from a vector, and its result loses its rank."""
    shapes = (shape_of(given[name].operand.value) for name in "ab")
    return not any(isinstance(dim_at(shape, -1), DynamicDim) for shape in shapes)


_STATIC_VECTORS = When("the last axes are not `None`", _has_static_vectors)


def _is_euclidean(given: Given, call: Call) -> bool:
    order = given["ord"].constant if "ord" in given else None
    is_of_vectors = isinstance(given["axis"].constant, int) if "axis" in given else given["x"].rank == 1
    return order is None or (order in (1, 2, "np.inf") and is_of_vectors)


def _has_no_single_axis(given: Given, calls: list[Call]) -> bool:
    shapes = (given[name].shape for name in "ab")
    return all(isinstance(s, tuple) and all(isinstance(d, int) and d != 1 for d in s) for s in shapes)


def _linalg(name: str, template: str, *exact: Limit, xla: bool = True) -> Row:
    return Row(f"np.linalg.{name}", "a:float", template, unsupported_dtypes=_NO_ALGEBRA, xla=xla, exact=exact)


def _fourier(name: str, signature: str, template: str, *when: When) -> tuple[Row, Row]:
    """XLA of TensorFlow 2.15 transforms only in single precision."""
    single = typed("a", "float32 or complex64", frozenset({"float32", "complex64"}))
    return (
        Row(f"np.fft.{name}", signature, template, (single, *when), exact=_SAMPLES),
        Row(
            f"np.fft.{name}",
            signature,
            template,
            when,
            unsupported_dtypes=_NO_ALGEBRA,
            xla=False,
            exact=_SAMPLES,
        ),
    )


_COMPLEX = {"fft": "fft", "ifft": "ifft", "fft2": "fft2d", "ifft2": "ifft2d"}
_REGULAR = (
    limit(
        Question.EDGES,
        "a matrix that is singular, not definite or not finite may raise or give other numbers",
    ),
)
_IN_DOUBLES = limit(
    Question.RANGE,
    "it is computed in 32 bits, where NumPy takes 64, so a nearly singular matrix loses every digit",
    limits.on_dtypes("64 bits or integers", dtypes.WHOLE | {"float64", "complex128"}),
)
_SAMPLES = (limit(Question.EDGES, "an empty input ends the process, where NumPy raises", limits.FILLED),)
_CONVOLUTION = (
    limit(
        Question.RANGE,
        "integer sums above 2**53 are rounded",
        limits.on_dtypes("floats or 16 bits", dtypes.FLOATS | dtypes.IN_FLOAT32),
    ),
    limit(Question.EDGES, "an empty input is no error", limits.FILLED),
    limit(Question.EDGES, "a NaN or an infinity in `v` spreads further", limits.in_python("v")),
)
_SAME_SIZES = limit(
    Question.EDGES,
    "an axis of size 1 raises, where NumPy broadcasts it",
    ("on static shapes without a 1", _has_no_single_axis),
)

ROWS = (
    *(_product(name, "{tf}.matmul({a}, {b})", rank("a", 2), rank("b", 2)) for name in ("dot", "matmul")),
    _product("dot", "{tf}.tensordot({a}, {b}, 1)", rank("a", 1, 2, 3, 4), rank("b", 1, 2)),
    *(_product(name, "") for name in ("dot", "matmul", "inner", "outer", "kron")),
    _product("cross", "", ranked("a"), ranked("b"), _STATIC_VECTORS),
    _product("tensordot", "{tf}.tensordot({a}, {b}, {axes})", signature=f"{_PAIR} axes", rest=", {axes}"),
    Row(
        "np.einsum",
        "subscripts a:common b:common",
        "{tf}.einsum({subscripts}, {a}, {b})",
        (),
        "{tnp}.einsum({subscripts}, {a}, {b})",
        unsupported_dtypes=_NO_PRODUCT,
        exact=(limits.WIDE_SUMS, _SAME_SIZES),
    ),
    Row("np.trace", "a:wide", "{tf}.linalg.trace({a})", (rank("a", 2),), exact=ALWAYS),
    Row(
        "np.convolve",
        "a:any v:any mode",
        "{_convolve_1d}({a}, {v}{mode:kw})",
        unsupported_dtypes=dtypes.COMPLEX | {"bool"},
        exact=_CONVOLUTION,
    ),
    Row(
        "np.linalg.norm",
        "x:float ord axis keepdims",
        "{tf}.norm({x}{ord:kw}{axis:kw}{keepdims:kw})",
        (When("`ord` is left out, or is 1, 2 or `np.inf` for vectors", _is_euclidean),),
        unsupported_dtypes=dtypes.COMPLEX,
        exact=(limits.WIDE_SUMS,),
    ),
    _linalg("inv", "{tf}.linalg.inv({a})", *_REGULAR),
    _linalg("det", "{tf}.linalg.det({a})", _IN_DOUBLES, xla=False),
    _linalg("cholesky", "{tf}.linalg.cholesky({a})", *_REGULAR),
    _linalg("eigvalsh", "{tf}.linalg.eigvalsh({a})", *_REGULAR, xla=False),
    _linalg(
        "pinv",
        "{tf}.linalg.pinv({a})",
        limit(Question.RANGE, "small singular values are cut off sooner"),
        xla=False,
    ),
    Row(
        "np.linalg.svd",
        "a:float compute_uv",
        "{tf}.linalg.svd({a}, compute_uv=False)",
        (equals("compute_uv", False),),
        unsupported_dtypes=_NO_ALGEBRA | dtypes.COMPLEX,
        exact=_REGULAR,
    ),
    Row(
        "np.linalg.solve",
        "a:quotient b:quotient",
        "{tf}.linalg.solve({a}, {b})",
        (rank("a", 2), rank("b", 2)),
        unsupported_dtypes=_NO_ALGEBRA,
        exact=_REGULAR,
    ),
    Row(
        "np.linalg.solve",
        "a:quotient b:quotient",
        "{tf}.linalg.solve({a}, {b:atom}[:, None])[:, 0]",
        (rank("a", 2), rank("b", 1)),
        unsupported_dtypes=_NO_ALGEBRA,
        exact=_REGULAR,
    ),
    *(
        row
        for name, op in _COMPLEX.items()
        for row in _fourier(name, "a:data", f"{{tf}}.signal.{op}({{_to_complex}}({{a}}))")
    ),
    *_fourier(
        "rfft", "a:float n:shape axis", "{tf}.signal.rfft({a}{n:kw fft_length})", equals("axis", None, -1)
    ),
    *_fourier("irfft", "a:data n:shape", "{tf}.signal.irfft({_to_complex}({a}){n:kw fft_length})"),
    *(
        Row(
            f"np.fft.{name}",
            "x:data axes",
            f"{{tf}}.signal.{name}({{x}}{{axes:kw}})",
            (ranked("x"),),
            exact=ALWAYS,
        )
        for name in ("fftshift", "ifftshift")
    ),
)
