"""The comparison itself, through the assertion that users call."""

import itertools
import random
import re
import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf

from tf_graphlint.testing import assert_equivalent

pytestmark = pytest.mark.tensorflow

IMAGE = np.random.default_rng(0).random((4, 4, 3), dtype=np.float32)
ROWS = tf.TensorSpec([None, 3])
TOKENS = tf.TensorSpec([None, None], tf.int32)


def rejects(message, function, *inputs, **options):
    with pytest.raises(AssertionError, match=message):
        assert_equivalent(function, *inputs, **{"modes": ["graph"], **options})


def pad_front(tokens):
    kept = tokens[:, -6:]
    return tf.pad(kept, [[0, 0], [6 - tf.shape(kept)[1], 0]])


def keras_padding(tokens):
    return tf.keras.utils.pad_sequences(tokens, maxlen=6)


class TestRightRewrites:
    def test_of_a_numpy_function(self):
        assert_equivalent(lambda x: tf.reverse(x, [1]), IMAGE, reference=np.fliplr, dynamic=True)

    def test_at_several_sizes(self):
        assert_equivalent(pad_front, TOKENS, reference=keras_padding)

    def test_the_reference_gets_arrays_as_given(self):
        pixels = np.uint8([200, 100])
        assert_equivalent(lambda x: tf.cast(x, tf.float64) / 255, pixels, reference=lambda x: x / 255)

    def test_a_reference_that_edits_its_argument_spoils_nothing(self):
        def double(x):
            x *= 2
            return x

        values = np.float32([1, 2])
        assert_equivalent(lambda x: x * 2, values, reference=double, modes=["eager"])
        assert values.tolist() == [1, 2]

    def test_nests_python_values_and_python_numbers(self):
        def rewrite(features, axis):
            return {"n": tf.shape(features["x"])[axis], "both": [features["x"], None]}

        def original(features, axis):
            return {"n": features["x"].shape[axis], "both": (features["x"], None)}

        assert_equivalent(rewrite, {"x": ROWS}, 0, reference=original, modes=["graph"])

    def test_strings_sparse_and_ragged_tensors(self):
        specs = tf.SparseTensorSpec([None, 4], tf.int32), tf.RaggedTensorSpec([None, None], tf.float32)
        assert_equivalent(lambda s, r: (tf.sparse.transpose(s), r * 2), *specs, modes=["graph"])
        name = tf.constant("a/b.png")
        last = lambda path: path.split("/")[-1]  # noqa: E731
        assert_equivalent(lambda p: tf.strings.split(p, "/")[-1], name, reference=last, modes=["graph"])

    def test_inputs_outside_the_domain_are_replaced(self):
        def original(x, index):
            return np.log(x)[index]

        with np.errstate(invalid="ignore"):
            specs = tf.TensorSpec([3]), tf.TensorSpec([], tf.int32)
            assert_equivalent(lambda x, i: tf.math.log(x)[i], *specs, reference=original, modes=["graph"])

    def test_a_gradient_of_a_result_whose_size_depends_on_the_data(self):
        assert_equivalent(lambda x: tf.boolean_mask(x, x > 0.5), IMAGE.ravel(), modes=["xla"])

    def test_a_gradient_that_numpy_had_cut_in_part(self):
        original = lambda x: x * np.mean(x)  # noqa: E731
        assert_equivalent(lambda x: x * tf.reduce_mean(x), ROWS, reference=original, modes=["eager", "graph"])

    def test_state_is_reset_for_each_run_and_restored(self):
        total = tf.Variable(5.0)
        layer = tf.keras.layers.BatchNormalization()

        def step(x):
            return layer(x, training=True) + total.assign_add(tf.reduce_sum(x))

        assert_equivalent(step, tf.TensorSpec([8, 3]), atol=1e-4)
        assert total.numpy() == 5
        assert not tf.config.functions_run_eagerly()


class TestWrongRewrites:
    def test_a_flipped_axis(self):
        where = r"result at \[\d, \d, \d\] is 0\.\d+, expected 0\.\d+, off by 0\.\d+; 48 of 48 values differ"
        rejects(where, lambda x: tf.reverse(x, [0]), IMAGE, reference=np.fliplr)

    def test_post_for_pre_padding(self):
        def pad_back(tokens):
            kept = tokens[:, -6:]
            return tf.pad(kept, [[0, 0], [0, 6 - tf.shape(kept)[1]]])

        rejects("values differ", pad_back, TOKENS, reference=keras_padding)

    def test_a_changed_dtype(self):
        rejects(
            "has dtype float32, expected float64", tf.identity, IMAGE, reference=lambda x: x.astype(float)
        )

    def test_a_changed_structure(self):
        rejects(re.escape("is (tensor), expected tensor"), lambda x: [x], IMAGE, reference=tf.identity)

    def test_a_shape_that_would_broadcast(self):
        rejects(
            re.escape("shape [1], expected []"), lambda x: x[0, 0, :1], IMAGE, reference=lambda x: x[0, 0, 0]
        )

    def test_a_cut_gradient(self):
        def bridged(x):
            return tf.numpy_function(np.square, [x], tf.float32)

        rejects("gradient for `x` is cut", bridged, IMAGE, reference=tf.square)
        assert_equivalent(bridged, IMAGE, reference=tf.square, modes=["graph"], gradients=False)

    def test_a_gradient_cut_in_part(self):
        rejects(
            "the gradient for `x` at",
            lambda x: x * tf.stop_gradient(x),
            IMAGE,
            reference=tf.square,
        )

    def test_a_gradient_cut_from_a_variable(self):
        scale = tf.Variable(2.0)
        cut = lambda x: x * tf.stop_gradient(scale)  # noqa: E731
        rejects("trainable variable 1 is cut", cut, IMAGE, reference=lambda x: x * scale)

    def test_right_at_one_size_only(self):
        mean = lambda x: np.mean(x, axis=0)  # noqa: E731
        rejects(r"call 3, on float32\[8,3\]", lambda x: tf.reduce_sum(x, 0) / 3, ROWS, reference=mean)

    def test_right_for_static_shapes_only(self):
        rejects(
            r"\[graph, dynamic shapes\] fails: .*test_testing.py:\d+: TypeError",
            lambda x: x * (x.shape[0] + 1),
            ROWS,
        )

    def test_right_outside_xla_only(self):
        def to_bytes(x):
            return tf.cast(x, tf.uint8)

        rejects(r"reference\n\[xla\] differs", to_bytes, np.float32([300]), modes=["graph", "xla"])

    def test_not_compilable(self):
        rejects(
            "not compilable: XLA has no kernel for `AsString`",
            lambda x: tf.as_string(x),
            IMAGE,
            modes=["xla"],
        )

    def test_a_compiled_function_is_also_run_uncompiled(self):
        compiled = tf.function(lambda x: tf.as_string(x), jit_compile=True)
        rejects(r"reference\n\[xla\] fails[^\n]*$", compiled, IMAGE, modes=["graph", "xla"])

    def test_autograph_stays_off(self):
        rejects("len is not well defined", tf.function(lambda x: len(x), autograph=False), IMAGE)

    def test_a_frozen_counter(self):
        counter = itertools.count()
        rejects("differs", lambda x: x + next(counter), IMAGE)

    def test_a_missing_update(self):
        total = tf.Variable(0.0)

        def add(x):
            total.assign_add(tf.reduce_sum(x))

        def forget(x):
            total.assign(tf.reduce_sum(x))

        rejects("after the last call, variable 1", forget, IMAGE, reference=add)

    @pytest.mark.parametrize(
        ("got", "expected"),
        [(np.nan, 1.0), (1.0, np.nan), (1e30, np.inf), (np.inf, -np.inf), (2**62 + 1, 2**62), (True, False)],
    )
    def test_values_that_arithmetic_would_miss(self, got, expected):
        rejects("differs", lambda: np.array(got), reference=lambda: np.array(expected), modes=["eager"])

    def test_tolerances(self):
        pixels = np.uint8([0, 9])
        rejects("off by 1", lambda x: x + 1, pixels, reference=lambda x: x)
        assert_equivalent(lambda x: x + 1, pixels, reference=lambda x: x, modes=["eager"], atol=1)
        rejects("off by 0.001", lambda x: x + 1e-3, IMAGE, reference=lambda x: x)


class TestRandomFunctions:
    @pytest.fixture(autouse=True)
    def seeded(self):
        random.seed(0)
        np.random.seed(0)

    @staticmethod
    def maybe_flip(image, mask):
        return (np.fliplr(image), np.fliplr(mask)) if random.random() < 0.5 else (image, mask)

    @staticmethod
    def flipped(x, coin):
        return tf.where(coin, tf.reverse(x, [1]), x)

    def test_another_generator_is_no_difference(self):
        def rewrite(image, mask):
            coin = tf.random.uniform([], seed=1) < 0.5
            return self.flipped(image, coin), self.flipped(mask, coin)

        assert_equivalent(rewrite, IMAGE, IMAGE, reference=self.maybe_flip, modes=["graph", "xla"])

    def test_an_image_and_its_mask_out_of_step(self):
        def rewrite(image, mask):
            coins = tf.random.uniform([2]) < 0.5
            return self.flipped(image, coins[0]), self.flipped(mask, coins[1])

        rejects("the relation of result", rewrite, IMAGE, IMAGE, reference=self.maybe_flip)

    @pytest.mark.parametrize(
        "draw",
        [
            random.random,
            np.random.rand,
            np.random.default_rng(0).random,
            lambda: np.random.default_rng().random(),
        ],
    )
    def test_a_frozen_random_number(self, draw):
        rejects("a random value is frozen", lambda x: x + draw(), IMAGE)

    def test_an_upper_bound_that_became_exclusive(self):
        rewrite = lambda: tf.random.uniform([], 0, 3, tf.int32)  # noqa: E731
        rejects("ranges from 0 to 2, expected 0 to 3", rewrite, reference=lambda: random.randint(0, 3))

    def test_another_probability(self):
        rewrite = lambda: tf.random.uniform([]) < 0.9  # noqa: E731
        rejects("another distribution", rewrite, reference=lambda: random.random() < 0.5)

    def test_a_cut_gradient(self):
        def noisy(x):
            return x + tf.random.normal([])

        rejects("is cut", lambda x: noisy(tf.stop_gradient(x)), IMAGE, reference=noisy)

    def test_dropout(self):
        dropout = tf.keras.layers.Dropout(0.3)
        assert_equivalent(lambda x: dropout(x, training=True), IMAGE, modes=["xla"])

    def test_stateless_ops_are_held_to_their_seed_except_under_xla(self):
        def noise(seed, high=1.0):
            return tf.random.stateless_uniform([4], seed, 0, high)

        seed = np.int32([1, 2])
        assert_equivalent(noise, seed)
        rejects("values differ", lambda seed: noise(seed + 1), seed, reference=noise)
        rejects("over 400 calls", lambda seed: noise(seed, 2.0), seed, reference=noise, modes=["xla"])
        rejects("XLA makes other numbers", lambda i: noise([i, 0]), np.int32(1), modes=["xla"])


class TestNothingCompared:
    def test_a_failing_reference(self):
        rejects(
            "the reference fails eagerly .*ZeroDivisionError", tf.identity, IMAGE, reference=lambda x: 1 / 0
        )

    def test_no_result(self):
        rejects("returns nothing", lambda x: None, IMAGE)

    def test_a_result_of_another_kind(self):
        rejects("of type `object`", lambda x: object(), IMAGE)

    def test_only_the_reference_itself(self):
        rejects("eager: this is the reference", tf.square, tf.constant(IMAGE), modes=["eager"], device="cpu")

    @pytest.mark.parametrize("options", [{"modes": ["jit"]}, {"modes": []}, {"device": "tpu"}, {"atol": -1}])
    def test_bad_options(self, options):
        with pytest.raises(ValueError, match=next(iter(options))):
            assert_equivalent(tf.square, IMAGE, **options)


def test_tensor_float_32_is_off_during_the_comparison_only():
    enabled = tf.config.experimental.tensor_float_32_execution_enabled
    assert_equivalent(lambda: enabled(), reference=lambda: False, modes=["eager"])
    assert enabled()


def test_importing_the_assertion_does_not_import_tensorflow():
    code = "import sys, tf_graphlint.testing; print({'tensorflow', 'numpy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.gpu
class TestOnAGpu:
    def test_products_keep_their_precision(self):
        matrix = np.random.default_rng(0).random((256, 256), dtype=np.float32)
        assert_equivalent(lambda x: tf.matmul(x, x), matrix, reference=lambda x: x @ x, device="gpu")

    def test_integers_count_as_computed_there(self):
        assert_equivalent(pad_front, TOKENS, reference=keras_padding, device="gpu")

    def test_a_result_from_the_cpu_does_not_count(self):
        def pinned(x):
            with tf.device("CPU:0"):
                return x + 1

        rejects("computed the result on CPU:0", pinned, IMAGE, modes=["eager"], device="gpu")
