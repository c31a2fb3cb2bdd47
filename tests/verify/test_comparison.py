"""Which rewrites pass and which do not, through the assertion that users call."""

import itertools
import re

import numpy as np
import pytest
import tensorflow as tf

from tests.verify.asserting import IMAGE, rejects
from tf_graphlint.testing import assert_equivalent

pytestmark = [pytest.mark.tensorflow, pytest.mark.sample(newest=3, oldest=6)]


ROWS = tf.TensorSpec([None, 3])
TOKENS = tf.TensorSpec([None, None], tf.int32)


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
        assert_equivalent(lambda x: x * 2, values, reference=double, modes=["eager"], ignore="arguments")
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

    def test_a_gradient_that_the_cut_term_cancels(self):
        original = lambda x: x - np.mean(x)  # noqa: E731
        assert_equivalent(
            lambda x: x - tf.reduce_mean(x), tf.constant([2.0]), reference=original, modes=["graph"]
        )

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
            r"\[graph, dynamic shapes\] fails: .*test_comparison.py:\d+: TypeError",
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

        rejects("after the call, variable 1", forget, IMAGE, reference=add)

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
