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
from tf_graphlint.fixes.snippets.correlation import _convolve_1d

pytestmark = pytest.mark.tensorflow


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_convolution_matches_whichever_input_is_longer(mode: Any) -> None:
    for n, m in product([1, 2, 5, 6], repeat=2):
        a, v = noise((n,)), noise((m,), seed=1)
        assert_equal(_convolve_1d(a, v, mode), np.convolve(a, v, mode), atol=1e-6)
    a, v = noise((9,)), noise((4,))
    assert_equal_when_traced(partial(_convolve_1d, mode=mode), [a, v], np.convolve(a, v, mode), atol=1e-6)


@pytest.mark.parametrize("dtype", ["uint8", "int32", "float32"])
def test_dtypes_promote_and_wrap_as_in_numpy(dtype: str) -> None:
    a = noise((6,), dtype)
    for v in ([1, -2], [0.1, 0.9], np.float32([0.5, 2]), np.uint8([3, 200])):
        assert_equal(_convolve_1d(a, v), np.convolve(a, v), atol=1e-4)


def test_gradients_flow() -> None:
    assert_gradient_is_right(lambda a: _convolve_1d(a, a[:3], "same"), noise((7,)))
