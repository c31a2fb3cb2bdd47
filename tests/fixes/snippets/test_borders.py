from functools import partial
from typing import Any

import numpy as np
import pytest

from tests.fixes.snippets.support import (
    BORDER_MODES,
    assert_equal,
    assert_equal_when_traced,
    assert_gradient_is_right,
    noise,
)
from tf_graphlint.fixes.snippets.borders import _pad_array

pytestmark = pytest.mark.tensorflow


@pytest.mark.parametrize("mode", BORDER_MODES[1:])
def test_padding_matches_at_any_width(mode: Any) -> None:
    for shape, width in [((1,), 3), ((2,), (7, 0)), ((3, 4), [(9, 9), (11, 11)]), ((2, 3, 2), ((1, 2),))]:
        array = noise(shape, "uint8")
        assert_equal(_pad_array(array, width, mode), np.pad(array, width, mode))
    array = noise((3, 4))
    helper = partial(_pad_array, pad_width=((0, 7), (5, 1)), mode=mode)
    assert_equal_when_traced(helper, [array], np.pad(array, ((0, 7), (5, 1)), mode))


def test_the_width_may_be_a_tensor() -> None:
    array = noise((3, 4))
    assert_equal_when_traced(
        lambda a, n: _pad_array(a, [(0, n), (1, 0)], "wrap"),
        [array, 5],
        np.pad(array, [(0, 5), (1, 0)], "wrap"),
        static_shape=False,
    )


def test_gradients_flow() -> None:
    assert_gradient_is_right(lambda array: _pad_array(array, 4, "reflect"), noise((3, 2)))
