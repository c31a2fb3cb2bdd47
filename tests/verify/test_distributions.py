"""Functions that draw random numbers."""

import random

import numpy as np
import pytest
import tensorflow as tf

from tests.verify.asserting import IMAGE, rejects
from tf_graphlint.testing import assert_equivalent

pytestmark = [pytest.mark.tensorflow, pytest.mark.sample(newest=3, oldest=6)]


@pytest.fixture(autouse=True)
def seeded():
    random.seed(0)
    np.random.seed(0)


def maybe_flip(image, mask):
    return (np.fliplr(image), np.fliplr(mask)) if random.random() < 0.5 else (image, mask)


def flipped(x, coin):
    return tf.where(coin, tf.reverse(x, [1]), x)


def test_another_generator_is_no_difference():
    def rewrite(image, mask):
        coin = tf.random.uniform([], seed=1) < 0.5
        return flipped(image, coin), flipped(mask, coin)

    assert_equivalent(rewrite, IMAGE, IMAGE, reference=maybe_flip, modes=["graph", "xla"])


def test_an_image_and_its_mask_out_of_step():
    def rewrite(image, mask):
        coins = tf.random.uniform([2]) < 0.5
        return flipped(image, coins[0]), flipped(mask, coins[1])

    rejects("the relation of result", rewrite, IMAGE, IMAGE, reference=maybe_flip)


@pytest.mark.parametrize(
    "draw",
    [
        random.random,
        np.random.rand,
        np.random.default_rng(0).random,
        lambda: np.random.default_rng().random(),
    ],
)
def test_a_frozen_random_number(draw):
    rejects("a random value is frozen", lambda x: x + draw(), IMAGE)


def test_an_upper_bound_that_became_exclusive():
    rewrite = lambda: tf.random.uniform([], 0, 3, tf.int32)  # noqa: E731
    rejects("ranges from 0 to 2, expected 0 to 3", rewrite, reference=lambda: random.randint(0, 3))


def test_another_probability():
    rewrite = lambda: tf.random.uniform([]) < 0.9  # noqa: E731
    rejects("another distribution", rewrite, reference=lambda: random.random() < 0.5)


def test_a_cut_gradient():
    def noisy(x):
        return x + tf.random.normal([])

    rejects("is cut", lambda x: noisy(tf.stop_gradient(x)), IMAGE, reference=noisy)


def test_dropout():
    dropout = tf.keras.layers.Dropout(0.3)
    assert_equivalent(lambda x: dropout(x, training=True), IMAGE, modes=["xla"])


def test_stateless_ops_are_held_to_their_seed_except_under_xla():
    def noise(seed, high=1.0):
        return tf.random.stateless_uniform([4], seed, 0, high)

    seed = np.int32([1, 2])
    assert_equivalent(noise, seed)
    rejects("values differ", lambda seed: noise(seed + 1), seed, reference=noise)
    rejects("over 400 calls", lambda seed: noise(seed, 2.0), seed, reference=noise, modes=["xla"])
    rejects("XLA makes other numbers", lambda i: noise([i, 0]), np.int32(1), modes=["xla"])
