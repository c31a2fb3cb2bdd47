from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pytest
from scipy import ndimage

from tests.fixes.snippets.support import (
    assert_equal,
    assert_equal_when_traced,
    assert_gradient_is_right,
    noise,
)
from tf_graphlint.fixes.snippets.ndimage_warps import (
    _ndimage_affine_transform,
    _ndimage_map_coordinates,
    _ndimage_rotate,
    _ndimage_shift,
    _ndimage_zoom,
)

pytestmark = [pytest.mark.tensorflow, pytest.mark.sample(newest=6)]

rotate = partial(ndimage.rotate, reshape=False)
MATRIX = np.array([[0.93, 0.21, -2.073], [-0.31, 1.13, 1.037], [0, 0, 1]])
CALLS = [
    (_ndimage_rotate, rotate, (9, 12, 2), 33.0),
    (_ndimage_shift, ndimage.shift, (9, 12), [2.5, -3.25]),
    (_ndimage_zoom, ndimage.zoom, (9, 12), [1.7, 0.6]),
    (_ndimage_affine_transform, ndimage.affine_transform, (9, 12), MATRIX),
    (_ndimage_map_coordinates, ndimage.map_coordinates, (9, 12), noise((2, 5, 6), "float64") * 70 - 30),
]


@pytest.mark.parametrize("order", [0, 1, 3])
@pytest.mark.parametrize("mode", ["constant", "grid-constant", "nearest", "reflect", "mirror", "grid-wrap"])
def test_every_mode_and_order_matches(mode: str, order: int) -> None:
    for helper, original, shape, argument in CALLS:
        array, options = noise(shape), {"order": order, "mode": mode, "cval": 0.3}
        assert_equal(
            helper(array, argument, **options), original(array, argument, **options), 1e-6, helper.__name__
        )


@pytest.mark.parametrize(("helper", "original", "shape", "argument"), CALLS)
def test_the_defaults_trace(helper: Any, original: Any, shape: tuple[int, ...], argument: Any) -> None:
    array = noise(shape, "uint8")
    assert_equal_when_traced(
        helper, [array, argument], original(array, argument), atol=1, static_shape=helper is not _ndimage_zoom
    )


@pytest.mark.parametrize("degrees", [0, 90, -180, 270])
def test_quarter_turns_keep_the_outermost_pixels(degrees: int) -> None:
    array = noise((6, 6), "int16")
    assert_equal(_ndimage_rotate(array, degrees), rotate(array, degrees))


def test_zoom_picks_the_same_size_and_pixels() -> None:
    for size, factor in product([1, 2, 5, 7, 28], [0.6, 1, 1.5, 2.5, 6.7]):
        array = noise((size,))
        assert_equal(_ndimage_zoom(array, factor, 0), ndimage.zoom(array, factor, order=0))
    array = noise((5, 6, 2))
    helper = partial(_ndimage_zoom, zoom=(2, 0.5, 1), order=1)
    assert_equal_when_traced(helper, [array], ndimage.zoom(array, (2, 0.5, 1), order=1), atol=1e-6)


@pytest.mark.parametrize("matrix", [MATRIX[:2], MATRIX[:2, :2], [0.7, 1.2]])
def test_every_form_of_matrix_matches(matrix: Any) -> None:
    array = noise((8, 7))
    expected = ndimage.affine_transform(array, matrix, (0.4, -1), order=1)
    assert_equal(_ndimage_affine_transform(array, matrix, (0.4, -1), order=1), expected, atol=1e-6)


def test_gradients_flow() -> None:
    assert_gradient_is_right(lambda array: _ndimage_rotate(array, 20.0), noise((5, 6)))
    assert_gradient_is_right(lambda by: _ndimage_shift(noise((5, 6), "float64"), by), [0.3, 1.2])


@pytest.mark.parametrize(("options", "message"), [({"order": 2}, "order"), ({"mode": "wrap"}, "grid-wrap")])
def test_what_cannot_be_matched_is_refused(options: dict[str, Any], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        _ndimage_shift(noise((4,)), 1.0, **options)
