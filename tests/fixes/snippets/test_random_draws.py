from typing import Any

import numpy as np
import pytest
import tensorflow as tf
from scipy import stats

from tests.fixes.snippets.support import assert_equal
from tf_graphlint.fixes.snippets.random_draws import _random_beta

pytestmark = pytest.mark.tensorflow


@pytest.mark.parametrize(("a", "b"), [(0.2, 0.2), (2, 5), (0.001, 0.003)])
def test_draws_follow_the_beta_distribution(a: float, b: float) -> None:
    tf.random.set_seed(0)
    draws = tf.function(_random_beta)(a, b, 20_000).numpy()
    tf.random.set_seed(None)
    points = np.linspace(0.01, 0.99, 15)
    assert_equal(np.mean(draws[:, None] <= points, 0), stats.beta.cdf(points, a, b), atol=0.015)


@pytest.mark.parametrize(
    "arguments", [(1, 2), ([1, 2], [[1], [2], [3]]), ([1, 2], 1, (3, 2)), (1, 1, 4), (1, 1, ())]
)
def test_shapes_match_and_are_static(arguments: tuple[Any, ...]) -> None:
    draw = tf.function(lambda: _random_beta(*arguments), autograph=False).get_concrete_function()
    assert draw.output_shapes.as_list() == list(np.shape(np.random.beta(*arguments)))
    assert draw().dtype == tf.float32
