"""Fixes of random draws and clocks."""

import random
import time

import numpy as np
import pytest

from tests.support.rewriting import assert_no_native_fix, fixed, inputs_of, load, repaired, traced

DRAWS = 500
SETUP = """
RNG = np.random.default_rng(0)
GAINS = np.array([0.5, 1.0, 4.0], np.float32)
BOUNDS = (1, 3)
def twice(v):
    return 2 * v
"""
EXPRESSIONS = [
    "random.random()",
    "random.uniform(-2, s)",
    "random.uniform(*BOUNDS)",
    "random.randint(1, 3)",
    "random.randint(0, i)",
    "random.randrange(3)",
    "random.randint(b=3, a=1) + random.choice(seq=[0, 5])",
    "random.randrange(-4, 5, 3)",
    "random.gauss(1, 0.5)",
    "random.expovariate(2.0)",
    "random.betavariate(2, 5)",
    "random.getrandbits(1)",
    "random.choice([0, 90, 180])",
    "random.choice([0.5, 1])",
    "random.choice([(2, 3), (4, 5)])[1]",
    "random.choice([s, 2 * s])",
    "random.choice([tf.negative, twice])(s)",
    "s if random.random() < 0.3 else -s",
    "s * random.choice([True, False])",
    "np.random.rand(2, 3)",
    "np.random.randn()",
    "np.random.uniform(high=3, size=2)",
    "np.random.uniform(0.5)",
    "batch + np.random.normal(0, 0.1, batch.shape)",
    "batch + np.random.randn(*batch.shape)",
    "np.random.randint(2, 5, size=(2,))",
    "np.random.randint(batch.shape[0])",
    "np.random.lognormal(0, 0.25)",
    "np.random.gamma(2.0, 3.0)",
    "np.random.poisson(3, 2)",
    "np.random.binomial(1, 0.2, 3)",
    "np.random.permutation(3)",
    "np.random.choice(3)",
    "np.random.choice(GAINS)",
    "np.random.choice([1, 2, 7], p=[0.1, 0.2, 0.7])",
    "np.random.choice(4, 2, replace=False, p=[0.6, 0.2, 0.1, 0.1])",
    "RNG.integers(1, 4)",
    "RNG.normal(scale=2.0, size=(2,))",
]


@pytest.mark.tensorflow
@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_the_distribution_is_kept(expression, tmp_path):
    import tensorflow as tf
    from scipy import stats

    result = repaired(traced(f"return {expression}", SETUP), tmp_path)
    random.seed(0)
    np.random.seed(0)
    tf.random.set_seed(0)
    original, function = load(result.before).f, load(result.after).f
    inputs = inputs_of(function, 0)
    meant = np.array([original.python_function(*inputs) for _ in range(DRAWS)])
    graph = function.get_concrete_function()
    got = np.array([graph(*inputs) for _ in range(DRAWS)])
    tf.random.set_seed(None)
    assert result.caveats
    assert (got.shape, got.dtype.kind) == (meant.shape, meant.dtype.kind)
    assert stats.ks_2samp(got.reshape(DRAWS, -1)[:, 0], meant.reshape(DRAWS, -1)[:, 0]).pvalue > 1e-3
    if len(np.unique(meant)) < 5:
        assert set(got.ravel()) == set(meant.ravel())


@pytest.mark.parametrize(
    "body",
    [
        'return tf.image.resize(image, [2, 2], method=random.choice(["nearest", "area"]))',
        "return x * random.randrange(0, 10, i)",
        "with tf.name_scope('a'):\n    if random.random() < 0.5:\n        return x\nreturn -x",
        "return x + np.random.normal(np.zeros(4), 1.0)",
        "return x * random.choice([1.0, None])",
        "op = tf.abs if random.random() < 0.5 else tf.negative\nreturn op(x)",
    ],
)
def test_no_fix(body, tmp_path):
    assert_no_native_fix(traced(body), tmp_path)


@pytest.mark.tensorflow
def test_shuffled_steps_come_in_every_order(tmp_path):
    body = """
        steps = [twice, tf.square, lambda v: v + 1]
        random.shuffle(steps)
        for step in steps:
            s = step(s)
        return s
        """
    function = load(repaired(traced(body, SETUP), tmp_path).after).f
    assert {float(function(3.0)) for _ in range(200)} == {19, 20, 32, 37, 49, 64}


def test_shuffled_steps_that_are_read_again_get_no_fix(tmp_path):
    body = """
        steps = [tf.abs, tf.square]
        random.shuffle(steps)
        for step in steps:
            s = step(s)
        return steps[0](s)
        """
    assert_no_native_fix(traced(body), tmp_path)


def test_no_loop_that_collects_unknown_values_goes_into_the_graph(tmp_path):
    body = """
        rows = []
        for _ in range(random.randint(1, 3)):
            rows.append(sampler.draw(x))
        return tf.stack(rows)
        """
    assert_no_native_fix(traced(body, "sampler = load_sampler()"), tmp_path)


def test_no_loop_over_a_size_that_may_be_static_collects_tensors_in_the_graph(tmp_path):
    source = """
        class Rows(tf.keras.layers.Layer):
            def call(self, x):
                count, _ = x.get_shape().as_list()
                rows = []
                for i in range(count):
                    rows.append(tf.abs(x[i]))
                return tf.stack(rows)
        """
    result = fixed(source, tmp_path, "2.15")
    assert result.remaining or "TensorArray" in result.text


@pytest.mark.tensorflow
def test_the_shape_of_self_is_a_setting(tmp_path):
    source = """
        class Noise:
            def __init__(self, shape):
                self.shape = shape

            @tf.function
            def draw(self):
                return np.random.normal(0, 1, self.shape)
        """
    assert load(repaired(source, tmp_path).after).Noise((2, 3)).draw().shape == (2, 3)


@pytest.mark.tensorflow
def test_the_clock_is_read_on_each_call(tmp_path):
    function = load(repaired(traced("return s, time.time() + 1"), tmp_path).after).f
    function(0.0)
    before = time.time()
    assert before - 1e-3 <= float(function(0.0)[1]) - 1 <= time.time() + 1e-3
