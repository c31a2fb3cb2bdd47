from functools import partial

import pytest
from scipy import ndimage

from tests.fixes.snippets.support import (
    assert_equal,
    assert_equal_when_traced,
    assert_gradient_is_right,
    noise,
)
from tf_graphlint.fixes.snippets.ndimage_filters import _ndimage_gaussian_filter, _ndimage_uniform_filter

pytestmark = pytest.mark.tensorflow


@pytest.mark.parametrize(
    "mode", ["reflect", "constant", "nearest", "mirror", "wrap", "grid-mirror", "grid-constant", "grid-wrap"]
)
def test_filters_match_in_every_mode(mode: str) -> None:
    for shape, sigma, size in [((9,), 3.0, 12), ((7, 5, 3), (1.2, 0.7, 0), (2, 5, 1)), ((1, 6), 0.9, 3)]:
        array, options = noise(shape), {"mode": mode, "cval": 0.3}
        assert_equal(
            _ndimage_gaussian_filter(array, sigma, **options),
            ndimage.gaussian_filter(array, sigma, **options),
            atol=1e-6,
        )
        assert_equal(
            _ndimage_uniform_filter(array, size, **options),
            ndimage.uniform_filter(array, size, **options),
            atol=1e-6,
        )


def test_integers_are_truncated_after_each_axis() -> None:
    array = noise((20, 20), "uint8")
    array[:12] = 100
    assert_equal(_ndimage_gaussian_filter(array, 1.1), ndimage.gaussian_filter(array, 1.1), atol=2)
    assert_equal(_ndimage_uniform_filter(array, 3), ndimage.uniform_filter(array, 3))


def test_widths_may_be_tensors() -> None:
    array = noise((7, 9))
    expected = ndimage.gaussian_filter(array, [1.5, 0], truncate=2.5)
    assert_equal_when_traced(
        partial(_ndimage_gaussian_filter, truncate=2.5), [array, [1.5, 0]], expected, atol=1e-6
    )
    assert_equal_when_traced(_ndimage_uniform_filter, [array, 4], ndimage.uniform_filter(array, 4), atol=1e-6)


def test_gradients_flow() -> None:
    assert_gradient_is_right(lambda array: _ndimage_gaussian_filter(array, 0.8), noise((5, 4)))
    assert_gradient_is_right(_ndimage_uniform_filter, noise((5, 4)))


@pytest.mark.parametrize("shape", [(0, 4, 4), (4, 4, 0)])
def test_an_empty_batch_stays_empty(shape: tuple[int, ...]) -> None:
    assert _ndimage_gaussian_filter(noise(shape), (0, 1, 0)).shape == shape
