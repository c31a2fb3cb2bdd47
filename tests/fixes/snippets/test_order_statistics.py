from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pytest

from tests.fixes.snippets.support import (
    assert_equal,
    assert_equal_when_traced,
    assert_gradient_is_right,
    noise,
)
from tf_graphlint.fixes.snippets.order_statistics import (
    _histogram_of,
    _interp_linear,
    _median_of,
    _percentile_of,
    _quantile_of,
    _sorted_unique,
)

pytestmark = [pytest.mark.tensorflow, pytest.mark.sample(newest=6)]

NUMPY_2 = not np.__version__.startswith("1.")


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float32", "float64"])
@pytest.mark.parametrize("axis", [None, 0, -1, (2, 0)])
def test_percentiles_and_medians_match(dtype: str, axis: Any) -> None:
    array = noise((4, 3, 5), dtype)
    for q, keepdims in product([0, 37.5, 100, [25, 75], np.float32([12.5]), np.float64(3)], [False, True]):
        actual, expected = (
            _percentile_of(array, q, axis, keepdims),
            np.percentile(array, q, axis, keepdims=keepdims),
        )
        # NumPy 1 widens float32 in some of these calls.
        assert_equal(actual, expected if NUMPY_2 else expected.astype(actual.dtype.name), atol=1e-6)
    assert_equal(_median_of(array, axis, True), np.median(array, axis, keepdims=True), atol=1e-6)


@pytest.mark.parametrize("axis", [None, 1])
def test_quantiles_trace_and_propagate_nan(axis: int | None) -> None:
    array, q = noise((3, 6), "float64"), [0.1, 0.5]
    array[1, 2] = 0.5 if axis is None else np.nan
    assert_equal_when_traced(
        partial(_quantile_of, axis=axis), [array, q], np.quantile(array, q, axis), atol=1e-12
    )


def test_the_median_may_be_next_to_infinity() -> None:
    for values in ([1.0, 2.0, np.inf], [1.0, np.inf, np.inf], [1.0, np.inf], [-np.inf, 1.0]):
        assert_equal(_median_of(values), np.median(values))


@pytest.mark.parametrize("dtype", ["uint8", "int32", "float32", "bool"])
def test_unique_values_are_sorted(dtype: str) -> None:
    array = np.tile(noise((9,), dtype), (2, 1))[:, :-1]
    values, counts = np.unique(array, return_counts=True)
    assert_equal_when_traced(_sorted_unique, [array], values, static_shape=False)
    assert_equal(_sorted_unique(array, return_counts=True)[0], values)
    assert_equal(_sorted_unique(array, return_counts=True)[1], counts)


@pytest.mark.parametrize("xp", [[0, 1, 1, 4], [0.1, 0.2, 2.0, 3.0], [1]])
def test_interpolation_matches_inside_outside_and_on_the_points(xp: list[float]) -> None:
    x, fp = np.float32([[-np.inf, -1, 0, 0.15, 1], [2.5, 3, 4, 9, np.inf]]), noise((len(xp),))
    assert_equal_when_traced(_interp_linear, [x, xp, fp], np.interp(x, xp, fp), atol=1e-12)
    assert_equal(_interp_linear(x, xp, fp, -1, 0.1), np.interp(x, xp, fp, -1, 0.1), atol=1e-12)
    assert_equal(_interp_linear(0.3, xp, fp), np.interp(0.3, xp, fp), atol=1e-12)


@pytest.mark.parametrize(
    ("bins", "bounds"), [(10, None), (256, (0, 256)), (10, (0, 1)), (3, (1, 1)), ([0, 1, 50, 200], None)]
)
def test_histograms_match(bins: Any, bounds: Any) -> None:
    for array in (noise((9, 9), "uint8"), noise((50,)), np.arange(11) / 10, np.ones(3)):
        counts, edges = np.histogram(array, bins, bounds)
        assert_equal(_histogram_of(array, bins, bounds)[0], counts)
        assert_equal(_histogram_of(array, bins, bounds)[1], edges, atol=1e-6)
    array = noise((9, 9), "uint8")
    assert_equal_when_traced(
        lambda a: _histogram_of(a, bins, bounds)[0], [array], np.histogram(array, bins, bounds)[0]
    )


def test_gradients_flow() -> None:
    assert_gradient_is_right(lambda array: _percentile_of(array, 30, 1), noise((2, 6)))
    assert_gradient_is_right(lambda x: _interp_linear(x, [0.2, 0.5, 0.8], [1, 5, 2]), noise((9,)))
