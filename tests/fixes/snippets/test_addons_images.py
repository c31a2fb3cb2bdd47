from functools import partial

import numpy as np
import pytest
from skimage import transform

from tests.fixes.snippets.support import assert_equal, assert_equal_when_traced, noise
from tf_graphlint.fixes.snippets.addons_images import _addons_rotate, _addons_translate

pytestmark = [pytest.mark.tensorflow, pytest.mark.unsampled]


@pytest.mark.parametrize("interpolation", ["nearest", "bilinear"])
@pytest.mark.parametrize("fill_mode", ["constant", "reflect", "wrap", "nearest"])
def test_results_are_those_of_addons(interpolation: str, fill_mode: str) -> None:
    tfa = pytest.importorskip("tensorflow_addons")
    options = {"interpolation": interpolation, "fill_mode": fill_mode, "fill_value": 3.0}
    for shape, dtype, angle, shift in [
        ((7, 9), "uint8", 0.6, [2.5, -1]),
        ((7, 8, 3), "float32", np.pi / 2, [-11, 0.3]),
        ((2, 7, 9, 1), "float64", [0.1, -2], [[1, 2], [0.5, -3]]),
    ]:
        images = noise(shape, dtype)
        assert_equal(_addons_rotate(images, angle, **options), tfa.image.rotate(images, angle, **options))
        assert_equal(
            _addons_translate(images, shift, **options), tfa.image.translate(images, shift, **options)
        )


def test_a_turn_traces_and_is_counter_clockwise_in_radians() -> None:
    image = noise((7, 9, 3))
    assert_equal_when_traced(
        partial(_addons_rotate, interpolation="bilinear"),
        [image, np.pi / 6],
        transform.rotate(image, 30, clip=False),
        atol=1e-5,
        xla=False,
    )


def test_a_shift_traces_and_moves_right_and_down() -> None:
    image = noise((5, 6), "uint8")
    assert_equal_when_traced(
        _addons_translate, [image, [2, 1]], np.pad(image, [(1, 0), (2, 0)])[:5, :6], xla=False
    )
