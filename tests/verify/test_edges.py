"""Rewrites that agree on ordinary inputs, and are wrong at an edge or in what they do to an argument."""

import math
from dataclasses import replace

import numpy as np
import pytest
import tensorflow as tf

from tests.verify.asserting import rejects
from tests.verify.support import GRAPH
from tf_graphlint.testing import assert_equivalent
from tf_graphlint.verify.command import verify
from tf_graphlint.verify.named_differences import aspects_named_by
from tf_graphlint.verify.worker.protocol import ASPECTS, Aspect

pytestmark = [pytest.mark.tensorflow, pytest.mark.sample(newest=3, oldest=6)]

VECTOR = tf.TensorSpec([None])
COUNT = tf.TensorSpec([], tf.int32)
IDS = tf.TensorSpec([None], tf.int64)
TEXT = tf.TensorSpec([], tf.string)
CODES = {"cat": 1}


def accepts(function, *inputs, **options):
    assert_equivalent(function, *inputs, **{"modes": ["graph"], "gradients": False, **options})


def digits(n):
    return tf.cast(tf.math.log(tf.cast(n, tf.float64)) / math.log(10), tf.int32) + 1


def ratio(x, y):
    return tf.math.divide_no_nan(x, y)


WRONG = [
    ("zeros", lambda x, y: np.divide(x, y), ratio, [VECTOR, VECTOR]),
    ("negative", lambda n: np.fmod(n, np.int32(2)), lambda m: m % 2, [COUNT]),
    ("ties", lambda x: np.argmax(x), lambda x: tf.size(x, tf.int64) - 1 - tf.argmax(x[::-1]), [VECTOR]),
    ("powers", lambda n: int(math.log10(n)) + 1, digits, [COUNT]),
    ("large", lambda n: int(n) * 2, lambda n: n * 2, [COUNT]),
    ("large", lambda x: np.mean(x), lambda x: tf.reduce_mean(x), [tf.TensorSpec([None], tf.float16)]),
    (
        "large",
        lambda x: x == 2**60 + 5,
        lambda x: tf.cast(x, tf.float64) == 2.0**60,
        [IDS],
    ),
    ("small", lambda x: np.linalg.pinv(x), lambda x: tf.linalg.pinv(x), [tf.TensorSpec([3, 5])]),
    ("nan", lambda x: np.argmax(x), lambda x: tf.argmax(x), [VECTOR]),
    (
        "infinity",
        lambda x: np.where(np.isnan(x), 0, x),
        lambda y: tf.where(tf.math.is_finite(y), y, 0),
        [VECTOR],
    ),
    ("text", lambda t: int(t), lambda t: tf.strings.to_number(t, tf.int32), [TEXT]),
    ("text", lambda t: CODES.get(t.numpy(), 0), lambda t: tf.cast(t == "cat", tf.int32), [TEXT]),
    (
        "empty",
        lambda x: np.fliplr(x),
        lambda x: tf.image.flip_left_right(x),
        [tf.TensorSpec([None, None, 3])],
    ),
    ("sizes", lambda x, y: np.concatenate([x, y]), lambda x, y: tf.reshape([x, y], [-1]), [VECTOR, VECTOR]),
]


@pytest.mark.parametrize(("edge", "original", "rewrite", "specs"), WRONG, ids=[case[0] for case in WRONG])
def test_a_rewrite_that_is_wrong_at_an_edge(edge, original, rewrite, specs):
    others = set(ASPECTS) - {edge}
    rejects(f"the edge `{edge}`", rewrite, *specs, reference=original, gradients=False, ignore=others)


def test_bytes_near_255_and_timestamps_are_tried():
    seen = []

    def original(pixels, time):
        seen.append((pixels.numpy().tolist(), int(time)))
        return pixels, time

    specs = tf.TensorSpec([3], tf.uint8), tf.TensorSpec([], tf.int64)
    accepts(lambda *given: given, *specs, reference=original, modes=["eager"])
    assert ([255, 254, 250], 1_700_000_001) in seen


def test_an_edge_can_be_ignored():
    accepts(lambda x: tf.argmax(x), VECTOR, reference=lambda x: np.argmax(x), ignore="nan")
    with pytest.raises(ValueError, match="ignore must be some of"):
        accepts(tf.abs, VECTOR, ignore="NaN")


def test_what_xla_does_to_a_nan_counts_where_the_function_asks_for_xla():
    options = {"reference": lambda x: np.max(x), "modes": ["xla"], "gradients": False}
    accepts(lambda y: tf.reduce_max(y), tf.TensorSpec([3]), **options)
    compiled = tf.function(lambda y: tf.reduce_max(y), jit_compile=True)
    rejects("the edge `nan`", compiled, tf.TensorSpec([3]), **options)


class TestRightRewrites:
    def test_a_reference_that_takes_only_its_own_keys(self):
        table = {"cat": 1, "dog": 2}
        accepts(lambda t: 1 + tf.cast(t == "dog", tf.int32), TEXT, reference=lambda word: table[word])

    def test_a_new_helper_has_branches_for_other_dtypes(self):
        def _doubled(x):
            if any(each.dtype.is_integer for each in [x]):
                x = tf.cast(x, tf.float32)
            return x * 2

        def _rarely_wrong(x):
            return x * 7 if tf.reduce_sum(tf.sin(x)) == 0.12345 else x * 2

        accepts(lambda y: _doubled(y), VECTOR, reference=lambda x: x + x)
        rejects("no input reached", lambda y: _rarely_wrong(y), VECTOR, reference=lambda x: x + x)

    @pytest.mark.parametrize("spec", [tf.TensorSpec([None, 3]), tf.TensorSpec([None, 3], tf.int64)])
    def test_rounding_grows_with_the_input(self, spec):
        def original(x):
            x = np.float32(x)
            return (x - x.mean()) / x.std(), np.sum(x - x.mean())

        def rewrite(x):
            x = tf.cast(x, tf.float32)
            centred = x - tf.reduce_mean(tf.reduce_mean(x, 0))
            return centred / tf.math.reduce_std(x), tf.reduce_sum(centred)

        accepts(rewrite, spec, reference=original)

    def test_a_python_number_that_is_sometimes_an_integer(self):
        accepts(lambda y: tf.nn.relu(y), tf.TensorSpec([]), reference=lambda x: 0 if x < 0 else float(x))

    def test_edges_on_which_the_original_raises(self):
        accepts(lambda x: tf.reduce_max(x), IDS, reference=lambda x: np.max(x))

    def test_a_float_that_no_integer_holds(self):
        accepts(lambda x: tf.saturate_cast(x * 9, tf.int32), VECTOR, reference=lambda x: np.int32(x * 9))

    def test_an_order_of_ties_that_numpy_leaves_open(self):
        def last_first(x):
            return tf.size(x, tf.int64) - 1 - tf.cast(tf.argsort(x[::-1], stable=True), tf.int64)

        accepts(last_first, IDS, reference=lambda x: np.argsort(x))
        accepts(last_first, IDS, reference=lambda x: x.numpy().argsort())
        rejects("differs", last_first, IDS, reference=lambda x: np.argsort(x, kind="stable"))
        rejects("differs", lambda x: last_first(-x), IDS, reference=lambda x: np.argsort(x))
        rejects("give inputs without ties", last_first, np.int64([1, 1]), reference=lambda x: np.argsort(x))

    def test_a_number_that_is_a_size_or_ends_a_loop_stays_small(self):
        seen = []

        def original(n, x):
            seen.append(int(n))
            while x > 1:
                x = x / 2
            return np.arange(n, dtype="int32"), x

        def rewrite(n, x):
            return tf.range(tf.maximum(n, 0)), tf.while_loop(lambda x: x > 1, lambda x: [x / 2], [x])[0]

        accepts(rewrite, COUNT, tf.TensorSpec([]), reference=original)
        assert 100 < max(seen) < 10**6


def test_edges_keep_to_a_given_range_and_to_the_names_of_sizes(runner, write):
    write("old.py", "def f(x, y): return np.argmax(x), np.concatenate([x, y]) + 1")
    write("new.py", "def f(x, y): return tf.argmax(x), tf.abs(tf.reshape([x, y], [-1])) + 1")
    assert verify(runner, "new.py::f", ["float32[?]:0..9"] * 2, "old.py", GRAPH).exit_code == 0
    report = verify(
        runner,
        "new.py::f",
        ["float32[n]:0..9", "float32[?]:0..9"],
        "old.py",
        replace(GRAPH, ignored=["empty"]),
    )
    assert "the edge `sizes`" in report.cells[0].detail


def test_an_edge_that_kills_the_reference_is_left_out(runner, write):
    write("a.py", "import os\ndef f(x): return x + 1 if x.shape[0] != 0 else os.abort()")
    report = verify(runner, "a.py::f", ["float32[?]"], None, GRAPH)
    assert report.exit_code == 0
    assert "Edges left out, since in the reference the process died of SIGABRT: empty" in report.notes


class TestArguments:
    @staticmethod
    def in_place(image):
        image[..., 0] /= 2
        return np.float32(image.sum())

    def test_an_array_that_is_no_longer_changed(self):
        def rewrite(image):
            return tf.reduce_sum(image * [0.5, 1])

        options = {"reference": self.in_place, "modes": ["eager"]}
        rejects("the reference changes `image` in place", rewrite, tf.TensorSpec([3, 2]), **options)
        accepts(rewrite, tf.TensorSpec([3, 2]), ignore="arguments", **options)

    def test_a_dictionary(self):
        def changing(by):
            def function(features):
                features["x"] = features["x"] * by
                return features["y"] + 1

            return function

        def copying(features):
            return features["y"] + 1

        specs = {"x": VECTOR, "y": VECTOR}
        accepts(changing(2.0), specs, reference=changing(2.0), modes=["eager"])
        rejects(
            r"after the call, `features`\['x'\]",
            changing(3.0),
            specs,
            reference=changing(2.0),
            modes=["eager"],
        )
        rejects("the rewrite changes `features`", changing(2.0), specs, reference=copying, modes=["eager"])


@pytest.mark.parametrize(
    ("caveat", "named"),
    [
        ("a NaN is skipped, where NumPy gives its position", {Aspect.NAN}),
        ("`empty_rows` is no longer changed in place", {Aspect.ARGUMENTS}),
        ("`n * 1000` is cast to int32, in which a large number wraps around", {Aspect.LARGE, Aspect.POWERS}),
        ("a gradient now flows where host code had cut it", set()),
    ],
)
def test_what_a_caveat_names(caveat, named):
    assert aspects_named_by([caveat]) == named


def test_what_a_graph_does_to_the_original_too_refutes_nothing():
    def pooled(x):
        return tf.reduce_max(x)

    compiled = tf.function(lambda y: tf.reduce_max(y), jit_compile=True)
    accepts(compiled, tf.TensorSpec([3]), reference=pooled, modes=["xla"])


def test_a_result_that_is_all_rounding_may_exceed_the_usual_tolerance():
    def residue(order):
        return lambda x: tf.reduce_sum((x * 7 - tf.reduce_mean(x * 7))[::order])

    accepts(residue(-1), tf.TensorSpec([256]), reference=residue(1))
