"""Whether a fixed program does what its original did, by the definition of a safe fix in docs/fixes.md.

It shares no code with `tf_graphlint.verify`, so that a blind spot of one is not the other's too.
"""

from __future__ import annotations

import ast
import contextlib
import itertools
import runpy
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tests.generated import inputs
from tests.generated.programs import Program, as_host, as_tensor

_RTOL, _HALF_RTOL = 2e-4, 2e-2
_NUDGES = 8


@dataclass(frozen=True)
class Raised:
    error: Exception

    def __str__(self) -> str:
        lines = [line.strip() for line in str(self.error).splitlines() if line.strip()]
        return f"{type(self.error).__name__}({lines[-1][:160] if lines else ''})"


class _Unspecified(Exception):
    """NumPy leaves open what NaN, or a float that is out of range, becomes as an integer."""


def _plain(value: Any) -> Any:
    """Nested lists of Python's numbers and bytes, so that a list of tensors equals a tensor."""
    if isinstance(value, dict):
        return [_plain(value[key]) for key in sorted(value)]
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if hasattr(value, "to_list"):
        return _plain(value.to_list())
    if hasattr(value, "as_list"):
        return value.as_list()
    value = value.numpy() if hasattr(value, "numpy") else value
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist() if value.dtype.kind in "biufc" else _plain(value.tolist())
    return value.encode() if isinstance(value, str) else value


def _leaves(value: Any) -> list[Any]:
    return [leaf for item in value for leaf in _leaves(item)] if isinstance(value, list) else [value]


def _outline(value: Any) -> Any:
    return [_outline(item) for item in value] if isinstance(value, list) else None


def _outcome(function: Callable[..., Any], convert: Callable[..., Any], arrays: list[np.ndarray]) -> Any:
    arguments = [convert(array) for array in arrays]
    try:
        return _plain(function(*arguments))
    except Exception as error:
        return Raised(error)


def _expected(function: Callable[..., Any], convert: Callable[..., Any], arrays: list[np.ndarray]) -> Any:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        outcome = _outcome(function, convert, arrays)
    if any("invalid value encountered in cast" in str(each.message) for each in caught):
        raise _Unspecified
    return outcome


class _Nudged(ast.NodeTransformer):
    """Passes the result of each call and operator in `f` through `nudge`."""

    def visit(self, node: ast.AST) -> ast.AST:
        node = self.generic_visit(node)
        if isinstance(node, ast.Call) and ast.unparse(node.func).startswith("np.linalg."):
            node.args[0] = ast.Call(ast.Name("nudge_matrix", ast.Load()), node.args[:1], [])
        if isinstance(node, ast.Call | ast.BinOp):
            return ast.Call(ast.Name("nudge", ast.Load()), [node], [])
        return node


class _Rounding:
    """How far the original's floats move when every step of it is rounded a little differently."""

    def __init__(self, program: Program) -> None:
        # No result is more precise than the arguments, although Python computes on in 64 bits.
        has_singles = any(each.dtype in ("float16", "float32") for each in program.parameters)
        self._least_step = np.finfo(np.float32).eps if has_singles else 0
        tree = ast.parse(program.source)
        tree.body = [_Nudged().visit(n) if isinstance(n, ast.FunctionDef) else n for n in tree.body]
        self._draws = np.random.default_rng(0)
        self.has_halves = False
        self.names: dict[str, Any] = {"nudge": self.nudge, "nudge_matrix": self.nudge_matrix}
        exec(compile(ast.fix_missing_locations(tree), "nudged", "exec"), self.names)

    def nudge(self, value: Any) -> Any:
        if not (isinstance(value, float | np.ndarray | np.generic) or hasattr(value, "numpy")):
            return value
        array = np.asarray(value)
        if array.dtype.kind not in "fc":
            return value
        step = max(np.finfo(array.dtype).eps, self._least_step)
        self.has_halves |= array.dtype == np.float16
        # A whole number is exact, so a fix has no excuse for `floor(log2(8))`.
        is_exact = (array == np.round(array)) & (abs(array) * step < 1)
        factor = np.where(is_exact, 1, 1 + step * self._draws.integers(-2, 3, array.shape))
        moved = np.asarray(array * factor, array.dtype)
        if not isinstance(value, np.ndarray):
            return as_tensor(moved) if hasattr(value, "numpy") else type(value)(moved)
        # In place, as other names may refer to it.
        if value.flags.writeable:
            value[...] = moved
        return value

    def nudge_matrix(self, value: Any) -> np.ndarray:
        """Elimination rounds whole numbers too, so a singular matrix has no one determinant."""
        array = np.asarray(value)
        array = array if array.dtype.kind in "fc" else array.astype(float)
        return array * (1 + np.finfo(array.dtype).eps * self._draws.integers(-2, 3, array.shape)).astype(
            array.dtype
        )

    def outcomes(self, name: str, convert: Callable[..., Any], arrays: list[np.ndarray]) -> list[Any]:
        return [
            _outcome(self.names[name], convert, [self.nudge(array.copy()) for array in arrays])
            for _ in range(_NUDGES)
        ]


def _is_close(want: Any, got: Any, rtol: float, atol: float) -> bool:
    if not isinstance(want, float | complex) or not isinstance(got, int | float | complex):
        return bool(want == got)
    if not (np.isfinite(want) and np.isfinite(got)):
        return bool(want == got or (np.isnan(want) and np.isnan(got)))
    return abs(want - got) <= rtol * abs(want) + atol


def _agrees(want: Any, got: Any, nudged: Callable[[], tuple[list[Any], bool]]) -> bool:
    if isinstance(want, Raised):
        floats = (leaf for leaf in _leaves(got) if isinstance(leaf, float | complex))
        return isinstance(got, Raised) or not all(map(np.isfinite, floats))
    if want == got:
        return True
    if isinstance(got, Raised) or _outline(want) != _outline(got):
        return False
    wanted, found = _leaves(want), _leaves(got)
    apart = [
        n for n, pair in enumerate(zip(wanted, found, strict=True)) if not _is_close(*pair, _RTOL, 1e-30)
    ]
    if not apart or not all(isinstance(wanted[n], float | complex) for n in apart):
        return not apart
    outcomes, has_halves = nudged()
    others = [_leaves(each) for each in outcomes if _outline(each) == _outline(want)]
    # `cos(pi / 2)` and the sums of a filter leave this much where the exact result is 0.
    floor = 1e-6 * min(
        max([abs(n) for n in wanted if isinstance(n, float | complex) and np.isfinite(n)] or [0]), 1e3
    )
    for n in apart:
        near = [each[n] for each in others if isinstance(each[n], float | complex)]
        if any(_is_close(number, found[n], _RTOL, 0) for number in near):
            continue
        noise = max((abs(number - wanted[n]) for number in near if np.isfinite(number)), default=0)
        if not _is_close(wanted[n], found[n], _HALF_RTOL if has_halves else _RTOL, floor + 8 * noise):
            return False
    return True


@contextlib.contextmanager
def _loaded(path: Path) -> Iterator[dict[str, Any]]:
    """A fix may have put a module of helpers beside the file."""
    sys.path.insert(0, str(path.parent))
    try:
        yield runpy.run_path(str(path))
    finally:
        sys.path.remove(str(path.parent))


def _traced(program: Program, names: dict[str, Any]) -> Callable[..., Any]:
    import tensorflow as tf

    specs = [tf.TensorSpec(each.dims, each.dtype) for each in program.parameters]
    # A dataset traces its function as this does, and takes far longer to start.
    function = names.get("traced") or tf.function(names["f"])
    return function.get_concrete_function(*specs)


def _nudged(
    program: Program, name: str, convert: Callable[..., Any], arrays: list[np.ndarray]
) -> tuple[list[Any], bool]:
    rounding = _Rounding(program)
    return rounding.outcomes(name, convert, arrays), rounding.has_halves


def _is_left_to_tensorflow(want: Any, names: dict[str, Any], arrays: list[np.ndarray]) -> bool:
    """A graph may drop one of the program's own ops, such as a product with ones, and its error with it."""
    import tensorflow as tf

    is_from_op = isinstance(want, Raised) and isinstance(want.error, tf.errors.OpError)
    return is_from_op and isinstance(_outcome(names["f"], as_tensor, arrays), Raised)


def difference(program: Program, fixed: Path, *, is_traced: bool) -> str | None:
    """The first one. A program that cannot be traced yet must still run eagerly as it did."""
    original: dict[str, Any] = {}
    exec(program.source, original)
    calls = list(inputs.calls(program.parameters, program.seed))
    with warnings.catch_warnings(action="ignore"), _loaded(fixed) as names:
        needs_arrays = program.takes_arrays and isinstance(
            _outcome(original["f"], as_tensor, calls[0]), Raised
        )
        given = as_host if needs_arrays else as_tensor
        runs = []
        if is_traced:
            try:
                runs.append(("the graph", "f", given, _traced(program, names), as_tensor))
            except Exception as error:
                return f"no finding is left, but tracing raises {Raised(error)}"
        elif not needs_arrays:
            runs.append(("the eager run", "f", as_tensor, names["f"], as_tensor))
        if "caller" in names:
            runs.append(("the eager caller", "caller", as_host, names["caller"], as_host))
        for (label, name, convert, function, convert_fixed), arrays in itertools.product(runs, calls):
            try:
                want = _expected(original[name], convert, arrays)
            except _Unspecified:
                continue
            got = _outcome(function, convert_fixed, arrays)
            if not (
                _agrees(want, got, partial(_nudged, program, name, convert, arrays))
                or None in _leaves(want)  # OpenCV's answer to an empty image.
                or (label == "the graph" and _is_left_to_tensorflow(want, names, arrays))
            ):
                return (
                    f"on {_plain(arrays)!s:.150}, {label} gives {got!s:.200}, and the original {want!s:.200}"
                )
    return None
