from functools import partial
from typing import Any

import numpy as np
import pytest
import tensorflow as tf
from skimage import transform

from tests.fixes.snippets.support import (
    BORDER_MODES,
    assert_equal,
    assert_equal_when_traced,
    assert_gradient_is_right,
    noise,
)
from tf_graphlint.fixes.snippets.skimage_warps import _affine_matrix, _rotate_image, _warp_image

pytestmark = [pytest.mark.tensorflow, pytest.mark.sample(newest=6)]


@pytest.mark.parametrize("order", [0, 1])
@pytest.mark.parametrize("mode", BORDER_MODES)
def test_rotation_matches_in_every_mode(mode: str, order: int) -> None:
    image = noise((12, 17, 3))
    expected = transform.rotate(image, 33.0, mode=mode, order=order, cval=0.3)
    helper = partial(_rotate_image, mode=mode, order=order, cval=0.3)
    assert_equal_when_traced(helper, [image, 33.0], expected, atol=1e-5)


@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "int32", "float32", "float64"])
@pytest.mark.parametrize("options", [{}, {"preserve_range": True}, {"order": 0, "cval": 7}])
def test_rotation_scales_and_types_as_skimage_does(dtype: str, options: dict[str, Any]) -> None:
    for shape in [(7, 9), (6, 5, 1), (1, 4, 2), (1, 1)]:
        image = noise(shape, dtype)
        expected = transform.rotate(image, -71.5, **options)
        assert_equal(_rotate_image(image, -71.5, **options), expected, atol=1e-5)


@pytest.mark.parametrize("dtype", ["bool", "float16", "uint8"])
def test_narrow_dtypes_trace(dtype: str) -> None:
    image = noise((8, 5), dtype)
    assert_equal_when_traced(_rotate_image, [image, 17], transform.rotate(image, 17), atol=1e-5)


@pytest.mark.parametrize("clip", [True, False])
@pytest.mark.parametrize("cval", [0.0, 0.9, 2.0, np.nan])
def test_clipping_depends_on_whether_the_fill_shows(cval: float, clip: bool) -> None:
    bright = 0.8 + noise((12, 16, 3)) / 5
    for degrees in (2.0, 40.0):
        expected = transform.rotate(bright, degrees, cval=cval, clip=clip)
        assert_equal(_rotate_image(bright, degrees, cval=cval, clip=clip), expected, atol=1e-5)


def test_a_nan_pixel_does_not_spread() -> None:
    image = noise((9, 9))
    image[4, 4] = np.nan
    move = transform.AffineTransform(translation=(2, -1))
    assert_equal(_warp_image(image, move.params), transform.warp(image, move), atol=1e-6)


def test_a_large_image_stays_within_the_tolerance() -> None:
    image = noise((1024, 768))
    expected = transform.rotate(image, 33.0, mode="reflect")
    assert_equal(_rotate_image(image, 33.0, mode="reflect"), expected, atol=1e-3)


@pytest.mark.parametrize("degrees", [2.0, [2.0, -50.0, 111.0]])
def test_a_batch_is_turned_and_clipped_image_by_image(degrees: Any) -> None:
    images = noise((3, 8, 11, 2)) + np.float32([1, 2, 3]).reshape(3, 1, 1, 1)
    angles = np.broadcast_to(degrees, 3)
    expected = np.stack([transform.rotate(images[i], angles[i]) for i in range(3)])
    assert_equal_when_traced(_rotate_image, [images, degrees], expected, atol=1e-4)


def test_an_image_of_unknown_rank_turns() -> None:
    turn = tf.function(lambda image: _rotate_image(image, 20), input_signature=[tf.TensorSpec(None)])
    for image in (noise((5, 6)), noise((5, 6, 3))):
        assert_equal(turn(image), transform.rotate(image, 20), atol=1e-5)


@pytest.mark.parametrize("order", [0, 1])
@pytest.mark.parametrize("mode", BORDER_MODES)
def test_warps_match_far_outside_and_halfway_between_pixels(mode: str, order: int) -> None:
    image = noise((7, 10, 2), "float64")
    perspective = np.array([[1.13, 0.21, -3.07], [-0.11, 0.93, 2.03], [0.011, -0.02, 1]])
    shifts = [(0.5, -0.5), (-3.5, 4.5), (-31.25, 47.75), (20.5, -15.5), (3, -2)]
    for matrix in [perspective, *(transform.AffineTransform(translation=s).params for s in shifts)]:
        expected = transform.warp(image, matrix, mode=mode, order=order)
        assert_equal(_warp_image(image, matrix, mode=mode, order=order), expected, atol=1e-9)


@pytest.mark.parametrize("mode", BORDER_MODES)
def test_an_image_may_be_one_or_two_pixels_wide(mode: str) -> None:
    for shape in [(1, 5), (2, 1, 3), (2, 2)]:
        image = noise(shape)
        assert_equal(_rotate_image(image, 50, mode), transform.rotate(image, 50, mode=mode), atol=1e-5)


def test_a_batch_takes_one_shift_for_each_image() -> None:
    images, shifts = noise((2, 6, 7, 3)), np.float32([[2.5, -1], [-19, 3.25]])
    moves = [transform.AffineTransform(translation=shift) for shift in shifts]
    expected = np.stack([transform.warp(images[i], moves[i], mode="reflect") for i in range(2)])

    def shift(images: tf.Tensor, by: tf.Tensor) -> tf.Tensor:
        return _warp_image(images, _affine_matrix(translation=(by[:, 0], by[:, 1])), mode="reflect")

    assert_equal_when_traced(shift, [images, shifts], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("kind", "parameters"),
    [
        (transform.AffineTransform, {}),
        (transform.AffineTransform, {"scale": 1.1, "shear": 0.2}),
        (transform.AffineTransform, {"scale": [2, 0.7], "rotation": 0.3, "shear": (0.2, -0.4)}),
        (transform.AffineTransform, {"translation": np.array([3, -4])}),
        (transform.SimilarityTransform, {"scale": 1.3, "rotation": -2.0, "translation": (1, 0.1)}),
        (transform.EuclideanTransform, {"rotation": 0.7, "translation": (1, 0.1)}),
    ],
)
def test_matrices_match(kind: Any, parameters: dict[str, Any]) -> None:
    assert_equal(_affine_matrix(**parameters), kind(**parameters).params, atol=1e-12)


def test_a_matrix_takes_tuples_that_mix_tensors_and_numbers() -> None:
    def matrix(scale: tf.Tensor, x: tf.Tensor) -> tf.Tensor:
        return _affine_matrix(scale=scale, shear=(0.1, x), translation=(x, 2.5))

    expected = transform.AffineTransform(scale=(2, 0.5), shear=(0.1, 3), translation=(3, 2.5)).params
    assert_equal_when_traced(matrix, [np.float32([2, 0.5]), 3], expected, atol=1e-12)


@pytest.mark.parametrize("mode", ["constant", "reflect"])
def test_gradients_reach_the_image_and_the_angle(mode: str) -> None:
    image = noise((6, 8, 2), "float64")
    assert_gradient_is_right(lambda pixels: _rotate_image(pixels, 25.0, mode), image)
    assert_gradient_is_right(lambda degrees: _rotate_image(image, degrees, mode), 25.0)


@pytest.mark.parametrize(("options", "message"), [({"order": 3}, "order"), ({"mode": "mirror"}, "mode")])
def test_what_cannot_be_matched_is_refused(options: dict[str, Any], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        _rotate_image(noise((4, 4)), 10.0, **options)
