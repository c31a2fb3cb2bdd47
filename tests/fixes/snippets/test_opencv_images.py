from functools import partial
from itertools import product

import cv2
import numpy as np
import pytest
import tensorflow as tf

from tests.fixes.snippets.support import (
    assert_equal,
    assert_equal_when_traced,
    assert_gradient_is_right,
    noise,
)
from tf_graphlint.fixes.snippets.opencv_images import (
    _opencv_blur,
    _opencv_gaussian_blur,
    _opencv_gray,
    _opencv_resize,
    _opencv_rotation_matrix,
    _opencv_warp_affine,
)

pytestmark = [pytest.mark.tensorflow, pytest.mark.sample(newest=6)]

BORDERS = {
    "constant": cv2.BORDER_CONSTANT,
    "edge": cv2.BORDER_REPLICATE,
    "symmetric": cv2.BORDER_REFLECT,
    "reflect": cv2.BORDER_REFLECT_101,
    "wrap": cv2.BORDER_WRAP,
}
INTERPOLATIONS = {
    "nearest": cv2.INTER_NEAREST,
    "linear": cv2.INTER_LINEAR,
    "cubic": cv2.INTER_CUBIC,
    "area": cv2.INTER_AREA,
}
SHAPES = [(12, 14), (12, 14, 1), (12, 14, 3)]
TOLERANCES = {"uint8": 1, "float32": 1e-5}


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_gray_matches(dtype: str) -> None:
    image = noise((64, 64, 4), dtype)
    assert_equal(_opencv_gray(image, "rgb"), cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), atol=1e-6)
    assert_equal_when_traced(_opencv_gray, [image], cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), atol=1e-6)


def test_the_rotation_matrix_matches() -> None:
    assert_equal_when_traced(
        lambda x, angle: _opencv_rotation_matrix((x, 4.5), angle, 1.1),
        [7, np.float32(33)],
        cv2.getRotationMatrix2D((7, 4.5), 33, 1.1),
        atol=1e-12,
    )


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("dtype", TOLERANCES)
def test_warps_match_on_the_grid_of_fixed_point_positions(dtype: str, border: str) -> None:
    matrix = np.float32([[1, 0.25, 3.125], [0, 1, -2.375]])
    for shape, interpolation, fill in product(SHAPES, ["nearest", "linear"], [1, (1, 0, 1)]):
        image, flags = noise(shape, dtype), INTERPOLATIONS[interpolation]
        expected = cv2.warpAffine(image, matrix, (17, 9), None, flags, BORDERS[border], fill)
        assert_equal(
            _opencv_warp_affine(image, matrix, (17, 9), interpolation, border, fill),
            expected,
            TOLERANCES[dtype],
        )


def test_a_turn_differs_by_no_more_than_the_fixed_point_step() -> None:
    image, matrix = noise((20, 24, 3)), cv2.getRotationMatrix2D((12, 10), 33, 0.9)
    atol = 1 / 32 if cv2.__version__.startswith("4.") else 1e-4
    assert_equal_when_traced(
        partial(_opencv_warp_affine, dsize=(24, 20)),
        [image, matrix],
        cv2.warpAffine(image, matrix, (24, 20)),
        atol=atol,
    )


@pytest.mark.parametrize("border", ["constant", "edge", "symmetric", "reflect"])
@pytest.mark.parametrize("dtype", TOLERANCES)
def test_blurs_match_at_every_border(dtype: str, border: str) -> None:
    for shape in SHAPES:
        image, atol = noise(shape, dtype), TOLERANCES[dtype]
        assert_equal(
            _opencv_blur(image, (4, 3), border), cv2.blur(image, (4, 3), borderType=BORDERS[border]), atol
        )
        assert_equal(
            _opencv_gaussian_blur(image, (5, 3), 0, border=border),
            cv2.GaussianBlur(image, (5, 3), 0, borderType=BORDERS[border]),
            atol,
        )


@pytest.mark.parametrize(
    ("ksize", "sigmas"),
    [((1, 7), (0, 0)), ((9, 11), (0, 0)), ((5, 5), (1.3, 0)), ((0, 0), (0.8, 2.1)), ((31, 3), (0, 1))],
)
def test_gaussian_sizes_and_sigmas_follow_from_each_other(
    ksize: tuple[int, int], sigmas: tuple[float, float]
) -> None:
    for dtype, atol in [("uint8", 2), ("float32", 1e-5)]:
        image = noise((12, 14, 3), dtype)
        assert_equal(
            _opencv_gaussian_blur(image, ksize, *sigmas),
            cv2.GaussianBlur(image, ksize, sigmas[0], sigmaY=sigmas[1]),
            atol,
        )


def test_blurs_trace_with_tensor_sizes() -> None:
    image = noise((8, 9, 3))
    assert_equal_when_traced(_opencv_blur, [image, (3, 2)], cv2.blur(image, (3, 2)), atol=1e-5)
    assert_equal_when_traced(
        _opencv_gaussian_blur, [image, (3, 0), 0.7], cv2.GaussianBlur(image, (3, 0), 0.7), atol=1e-5
    )


def test_a_random_sigma_compiles_when_the_size_is_fixed() -> None:
    blur = tf.function(
        lambda image: _opencv_gaussian_blur(image, (5, 5), tf.random.uniform([], 1, 2)), jit_compile=True
    )
    assert_equal(blur(tf.ones([6, 6])), np.ones((6, 6), "float32"), atol=1e-6)


@pytest.mark.parametrize("interpolation", INTERPOLATIONS)
@pytest.mark.parametrize("dtype", TOLERANCES)
def test_resize_matches_up_down_and_mixed(dtype: str, interpolation: str) -> None:
    flag, atol = INTERPOLATIONS[interpolation], 0 if interpolation == "nearest" else TOLERANCES[dtype]
    for shape, size in product(SHAPES, [(18, 34), (7, 6), (5, 9), (33, 18), (6, 29), (1, 1)]):
        image = noise(shape, dtype)
        assert_equal(
            _opencv_resize(image, size, interpolation),
            cv2.resize(image, size, interpolation=flag),
            atol,
            f"{shape} to {size}",
        )


@pytest.mark.parametrize("interpolation", INTERPOLATIONS)
def test_resize_traces(interpolation: str) -> None:
    image = noise((12, 14, 3))
    expected = cv2.resize(image, (10, 9), interpolation=INTERPOLATIONS[interpolation])
    assert_equal_when_traced(
        partial(_opencv_resize, dsize=(10, 9), interpolation=interpolation), [image], expected, atol=1e-5
    )


def test_gradients_flow() -> None:
    image, matrix = noise((6, 7, 3)), cv2.getRotationMatrix2D((3, 3), 20, 1)
    assert_gradient_is_right(lambda pixels: _opencv_resize(pixels, (3, 4), "area"), image)
    assert_gradient_is_right(lambda pixels: _opencv_gaussian_blur(pixels, (3, 3), 0), image)
    assert_gradient_is_right(lambda pixels: _opencv_warp_affine(pixels, matrix, (5, 5)), image)
