from functools import partial
from typing import Any

import pytest
from skimage import color, filters, transform

from tests.fixes.snippets.support import (
    BORDER_MODES,
    assert_equal,
    assert_equal_when_traced,
    assert_gradient_is_right,
    noise,
)
from tf_graphlint.fixes.snippets.skimage_images import _skimage_gaussian, _skimage_resize, _skimage_rgb2gray

pytestmark = [pytest.mark.tensorflow, pytest.mark.sample(newest=6)]


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"channel_axis": -1, "sigma": 1.7},
        {"channel_axis": 0, "sigma": (1, 2), "mode": "mirror"},
        {"preserve_range": True, "mode": "constant", "cval": 1, "truncate": 2},
    ],
)
def test_gaussian_matches(dtype: str, options: dict[str, Any]) -> None:
    image = noise((7, 8, 3), dtype)
    assert_equal(_skimage_gaussian(image, **options), filters.gaussian(image, **options), atol=1e-6)


def test_gaussian_traces_with_a_tensor_sigma() -> None:
    image = noise((7, 8, 3))
    assert_equal_when_traced(
        partial(_skimage_gaussian, channel_axis=-1),
        [image, 1.3],
        filters.gaussian(image, 1.3, channel_axis=-1),
        atol=1e-6,
    )


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_gray_matches(dtype: str) -> None:
    image = noise((4, 5, 3), dtype)
    assert_equal_when_traced(_skimage_rgb2gray, [image], color.rgb2gray(image), atol=1e-6)


@pytest.mark.parametrize("order", [0, 1, 3])
@pytest.mark.parametrize("mode", BORDER_MODES)
def test_resize_matches_in_every_mode(mode: str, order: int) -> None:
    # SciPy's own spline filter is inexact on a short axis in this mode, here the channels.
    atol = 1e-3 if (mode, order) == ("symmetric", 3) else 1e-5
    for shape, size in [((14, 9, 3), (5, 13)), ((10, 12), (15, 8, 1))]:
        image = noise(shape) + 1
        assert_equal(
            _skimage_resize(image, size, order, mode), transform.resize(image, size, order, mode), atol=atol
        )


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("uint8", {}),
        ("uint8", {"order": 0}),
        ("bool", {}),
        ("int16", {"preserve_range": True, "anti_aliasing": False}),
    ],
)
def test_resize_scales_and_types_as_skimage_does(dtype: str, options: dict[str, Any]) -> None:
    image = noise((14, 8), dtype)
    assert_equal_when_traced(
        partial(_skimage_resize, output_shape=(6, 12), **options),
        [image],
        transform.resize(image, (6, 12), **options),
        atol=1e-6,
    )


def test_gradients_flow() -> None:
    assert_gradient_is_right(lambda image: _skimage_resize(image, (3, 8)), noise((7, 5)))
