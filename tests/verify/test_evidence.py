"""Agreement needs evidence: small values, state, whole datasets, real values and changed code that ran."""

import collections
import itertools

import numpy as np
import pytest
import tensorflow as tf

from tests.verify.asserting import IMAGE, rejects
from tests.verify.support import GRAPH, statuses
from tf_graphlint.testing import assert_equivalent
from tf_graphlint.verify.command import verify
from tf_graphlint.verify.worker.protocol import Options

pytestmark = [pytest.mark.tensorflow, pytest.mark.sample(newest=3, oldest=6)]

VECTOR = tf.TensorSpec([None])
STEP = tf.TensorSpec([], tf.int32)


def accepts(function, *inputs, **options):
    assert_equivalent(function, *inputs, **{"modes": ["graph"], **options})


def lacks(message, function, *inputs, **options):
    """Nothing differs, and yet it does not pass."""
    rejects(f"^(?!.*does not match).*{message}", function, *inputs, **options)


class TestScale:
    @pytest.mark.parametrize("scale", [1e-5, 1e-9])
    def test_a_small_rate(self, scale):
        def rate(step):
            return np.float32(scale * 0.5 ** np.float32(step))

        def zero(step):
            return 0 * tf.cast(step, tf.float32)

        accepts(lambda step: scale * 0.5 ** tf.cast(step, tf.float32), STEP, reference=rate)
        rejects("differs", zero, STEP, reference=rate)
        rejects("differs", lambda step: scale * 0.5 ** tf.cast(step, tf.float32), STEP, reference=zero)
        accepts(zero, STEP, reference=rate, atol=1e-4)

    def test_half_precision(self):
        half = tf.TensorSpec([8], tf.float16)
        accepts(lambda x: x / 1000, half, reference=lambda x: x * 0.001)
        rejects("differs", lambda x: x * 0.002, half, reference=lambda x: x * 0.001)

    def test_a_small_gradient(self):
        def weak(x):
            return tf.add(1.0, 1e-6 * x)

        rejects("gradient for `x` is cut", lambda x: weak(tf.stop_gradient(x)), IMAGE, reference=weak)

    def test_a_small_update_of_a_large_variable(self):
        w = tf.Variable([1.0, 2.0, 3.0])

        def step(rate):
            return lambda x: [w.assign_sub(rate * x), None][1]

        accepts(step(1 / 50_000), tf.TensorSpec([3]), reference=step(2e-5))
        rejects("the change in variable 1", step(0.0), tf.TensorSpec([3]), reference=step(2e-5))

    def test_small_random_values(self):
        def noise(scale):
            return lambda: scale * tf.random.normal([4])

        rejects("over 400 calls", noise(3e-7), reference=noise(1e-7))

    @pytest.mark.parametrize("inputs", [tf.TensorSpec([7, 3]), IMAGE[0], tf.TensorSpec([7, 3], tf.uint8)])
    @pytest.mark.parametrize("width", [np.float32, np.float64])
    def test_rounding_noise_has_no_scale(self, inputs, width):
        def original(x):
            x = np.asarray(x, width) / 7
            return np.float32(np.mean(x - np.mean(x)) / 50)

        def rewrite(x):
            x = tf.reverse(tf.cast(x, tf.float32), [0]) / 7
            return tf.reduce_mean(x - tf.reduce_mean(x)) / 50

        accepts(rewrite, inputs, reference=original)

    def test_a_gradient_that_is_only_noise(self):
        def original(x):
            return tf.reduce_sum(x - tf.reduce_mean(x))

        accepts(lambda x: tf.reduce_sum(x) - 7 * tf.reduce_mean(x), tf.TensorSpec([7]), reference=original)


class TestRandomState:
    def test_updates_are_compared(self):
        w = tf.Variable([1.0, 2.0, 3.0])

        def step(update, rate):
            return lambda x: [update(rate * tf.nn.dropout(x, 0.5)), tf.reduce_sum(x)][1]

        x, original = np.float32([1, 2, 3]), step(lambda d: w.assign_add(d), -0.1)
        accepts(step(lambda d: w.assign_sub(d), 0.1), x, reference=original, modes=["xla"])
        rejects("the change in variable 1", step(lambda d: w.assign_add(d), 1000), x, reference=original)

    def test_a_counter_and_no_result(self):
        count = tf.Variable(0)

        def step(by):
            return lambda: [tf.random.uniform([]), count.assign_add(by), None][2]

        rejects("the change in variable 1", step(2), reference=step(1))

    def test_gradients_are_compared(self):
        def noisy(x):
            return x + tf.random.normal([])

        x = np.float32([1, 2])
        rejects("of the gradient", lambda x: noisy(2 * x - tf.stop_gradient(x)), x, reference=noisy)

    def test_a_gradient_that_numpy_had_cut_in_part(self):
        def original(x):
            return tf.multiply(x, np.mean(x)) + tf.random.normal([])

        accepts(
            lambda x: x * tf.reduce_mean(x) + tf.random.normal([]), tf.constant([1.0, 2]), reference=original
        )


class TestBlankResults:
    def test_inputs_are_found_that_give_values(self):
        accepts(lambda x: x[x > 200] / 255, VECTOR, reference=lambda x: x[x > 200] * (1 / 255))
        rejects("differs", lambda x: (x, x[x > 200] * 7), VECTOR, reference=lambda x: (x, x[x > 200] / 255))
        rejects("differs", lambda x: tf.sqrt(x - 100), VECTOR, reference=lambda x: tf.math.log(x - 100))
        rejects("differs", lambda x: tf.nn.relu(x - 50), VECTOR, reference=lambda x: tf.nn.relu(x - 60))

    def test_there_are_none(self):
        lacks("result was empty on every input", lambda x: x[x > 200], IMAGE)
        lacks(r"result\[1\] was NaN or infinite", lambda x: (x, tf.sqrt(-1 - x * x)), VECTOR)
        lacks("result was empty", lambda x: tf.data.Dataset.from_tensors(x).take(0), IMAGE)


class TestDatasets:
    @staticmethod
    def dataset(count, change=lambda data: data):
        return lambda: change(tf.data.Dataset.range(count))

    def test_they_are_read_to_the_end(self):
        hundred = self.dataset(100)
        accepts(self.dataset(200, lambda data: data.filter(lambda i: i < 100)), reference=hundred)
        rejects(r"dataset\(16 x tensor\), expected dataset\(100 x", self.dataset(16), reference=hundred)
        rejects(r"result\[99\] is 0", self.dataset(100, lambda d: d.map(lambda i: i % 99)), reference=hundred)

    def test_endless_ones(self):
        endless = self.dataset(3, lambda data: data.repeat())
        accepts(endless)
        rejects("and more", self.dataset(3, lambda data: data.repeat(400)), reference=endless)
        rejects("has length 30000", self.dataset(3, lambda data: data.repeat(10_000)), reference=endless)

    def test_one_that_is_too_long(self):
        lacks("has 1000000 elements", self.dataset(10**6))

    def test_generators(self):
        accepts(lambda: (i for i in range(50)), reference=lambda: iter(range(50)), modes=["eager"])
        rejects("differs", lambda: iter(range(50)), reference=lambda: itertools.count(), modes=["eager"])


def test_a_named_tuple_keeps_its_names():
    pair = collections.namedtuple("Pair", "low high")
    rejects("the structure", lambda x: (x, x + 1), IMAGE, reference=lambda x: pair(x, x + 1))


class TestChangedCode:
    def test_inputs_are_found_that_reach_it(self):
        def original(x):
            return x / 255 if tf.reduce_max(x) > 100 else x

        def wrong(x):
            return tf.cond(tf.reduce_max(x) > 100, lambda: x * 255, lambda: x)

        def long_only(x):
            return x * 2 if len(x) > 40 else x

        accepts(lambda x: x * (1 / 255) if tf.reduce_max(x) > 100 else x, VECTOR, reference=original)
        rejects("differs", wrong, VECTOR, reference=original)
        rejects("differs", long_only, VECTOR, reference=tf.identity, modes=["eager"])

    def test_a_changed_limit(self):
        rejects(
            "differs", lambda x: tf.clip_by_value(x, 0, 25), VECTOR, reference=lambda x: np.clip(x, 0, 255)
        )

    @pytest.mark.parametrize(
        ("original", "rewrite", "spec"),
        [
            (lambda x: x + np.maximum(x - 200, 0), lambda x: x + 7 * tf.maximum(x - 200, 0), VECTOR),
            (lambda x: np.round(x), lambda x: tf.floor(x + 0.5), VECTOR),
            (lambda x: x >= 0.5, lambda x: x > 0.5, VECTOR),
            (lambda x: np.abs(x), lambda x: x + 0, STEP),
        ],
    )
    def test_values_that_chance_misses(self, original, rewrite, spec):
        rejects("differs", rewrite, spec, reference=original, modes=["eager"])

    def test_no_input_reaches_it(self):
        def rewrite(x):
            if tf.reduce_sum(tf.sin(x)) == 0.12345:
                return x * 7
            return x + 0

        lacks("no input reached the changed code `return x \\* 7`", rewrite, VECTOR, reference=lambda x: x)

    def test_a_default_rules_it_out_and_an_argument_need_not(self):
        def original(x, training=False):
            return np.negative(x) if training else np.abs(x)

        def rewrite(x, training=False):
            return -x if training else tf.abs(x)

        lacks("`training` leads there", rewrite, VECTOR, reference=original)
        accepts(rewrite, VECTOR, False, reference=original)

    def test_a_counter_leads_there(self):
        step = tf.Variable(0)

        def every_eighth(factor):
            def function(x):
                step.assign_add(1)
                return x * factor if step % 8 == 0 else x

            return function

        rejects("call 8", every_eighth(2.0), IMAGE, reference=every_eighth(3.0))


SCALING = """
OPTIONS = {{}}
def configure(): OPTIONS["scale"] = True
def f(x): return x {} 255 if OPTIONS.get("scale") else x
{}
"""


@pytest.mark.parametrize(
    ("operator", "script", "status", "cause"),
    [
        ("*", "configure()", 1, ""),
        ("* 1 /", "configure()", 0, ""),
        ("*", "", 2, "no input reached the changed code `x * 255`"),
        ("/", "def main(): configure(), f(1)\nmain()", 2, "`main()` (new.py:6) may change `OPTIONS`"),
        ("/", "OPTIONS.update(a=1)\ndef on(): OPTIONS['b'] = 1 / 0\non()", 2, "ZeroDivisionError"),
    ],
)
def test_set_up_that_switches_a_branch(runner, write, operator, script, status, cause):
    write("old.py", SCALING.format("/", script))
    write("new.py", SCALING.format(operator, script))
    report = verify(runner, "new.py::f", ["float32[3]"], "old.py", GRAPH)
    assert (report.exit_code, cause in (report.error or "")) == (status, True), report.error
    assert ("same" in statuses(report).values()) == (status == 0)


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("w = tf.Variable({})\ndef f(x): return w * x", "result at"),
        ("SEEN = []\ndef f(x):\n SEEN.append({} * x)\n return x", "`SEEN`[0]"),
        ("N = 0\ndef f(x):\n global N\n N += {} + np.random.rand()\n return 1", "the change in `N`"),
    ],
)
def test_state_that_a_file_sets(runner, write, template, cause):
    write("old.py", template.format(1.0))
    write("new.py", template.format(2.0))
    eager = Options(["eager"], "cpu")
    assert cause in verify(runner, "new.py::f", ["float32[3]"], "old.py", eager).cells[0].detail
    assert verify(runner, "old.py::f", ["float32[3]"], "old.py", eager).exit_code == 0


class TestConstantResults:
    def test_no_input_varies_it(self):
        narrow = IMAGE[0]
        lacks(
            "constant", lambda x: tf.nn.relu(x - 200) * 7, narrow, reference=lambda x: np.maximum(x - 200, 0)
        )
        lacks(r"result\[1\] was constant", lambda x: (x, tf.sin(x) > 1), VECTOR)

    def test_one_that_is_meant(self):
        accepts(lambda x: (tf.zeros_like(x), tf.shape(x)[1], 0), tf.TensorSpec([None, 3]))
        w = tf.Variable(0.0)
        accepts(lambda x: w * x, VECTOR)

    def test_the_side_of_a_where(self):
        def original(x):
            return np.where(x * x > np.square(500), x / 2, x)

        def rewrite(factor):
            def function(x):
                high = x * factor
                return tf.where(x * x > 500.0**2, high, x)

            return function

        accepts(rewrite(0.5), VECTOR, reference=original)
        rejects("differs", rewrite(7.0), VECTOR, reference=original)
        never = lambda x: tf.where(tf.sin(x) > 1, x * 7, x)  # noqa: E731
        lacks("changed code `x \\* 7`", never, VECTOR, reference=tf.identity)


class TestSmallSlices:
    @staticmethod
    def beside(scale):
        return lambda x: tf.stack([x, scale * x], axis=1)

    @pytest.mark.parametrize(("actual", "expected"), [(0.0, 1e-6), (1e-6, 0.0), (2e-6, 1e-6)])
    def test_they_have_their_own_scale(self, actual, expected):
        rejects("index 1 of axis 1", self.beside(actual), VECTOR, reference=self.beside(expected))

    def test_noise_has_none(self):
        accepts(self.beside(float(np.cos(np.float32(np.pi / 2)))), VECTOR, reference=self.beside(0.0))

        def cancelling(x):
            return tf.stack([x, (x + 40) - 40 - x], axis=1)

        accepts(
            self.beside(0.0),
            VECTOR,
            reference=cancelling,
            gradients=False,
            ignore=["nan", "infinity", "large"],
        )


def test_a_branch_in_a_mapped_function():
    def pipeline(function):
        return lambda x: tf.data.Dataset.from_tensors(x).map(function)

    def rarely(x):
        return x * 7 if x > 500 else x

    original = pipeline(lambda x: x)
    rejects("differs", pipeline(rarely), tf.TensorSpec([]), reference=original, modes=["eager"])


CONSTRUCTOR = """
class Scale:
    def __init__(self, wide=False): self.by = {} if wide else 2.0
    def __call__(self, x): return {}
"""


def test_a_branch_in_a_constructor(runner, write):
    write("old.py", CONSTRUCTOR.format(255.0, "np.multiply(x, self.by)"))
    write("new.py", CONSTRUCTOR.format(25.0, "x * self.by"))
    assert "`25.0` in `__init__`" in verify(runner, "new.py::Scale", ["float32[3]"], "old.py", GRAPH).error
    assert verify(runner, "new.py::Scale(True)", ["float32[3]"], "old.py", GRAPH).exit_code == 1


@pytest.mark.parametrize(
    ("statement", "status"),
    [("S['n'] += 1", "differs"), ("SEEN.append(x)", "differs"), ("S['n'] = x.shape[0]", "same")],
)
def test_python_state_in_a_graph(runner, write, statement, status):
    write("new.py", f"S, SEEN = {{'n': 0}}, []\ndef f(x):\n {statement}\n return x")
    assert statuses(verify(runner, "new.py::f", ["float32[3]"], None, GRAPH))["graph"] == status


def test_adam_makes_steps_of_a_gradient_that_is_only_rounding():
    kernel, bias = tf.Variable([1.0, 2.0, 3.0]), tf.Variable([0.5, 0.1, 0.2])

    def step(rate, arranged):
        def train(x):
            with tf.GradientTape() as tape:
                hidden = arranged(x) * kernel + bias
                loss = tf.reduce_sum(tf.exp((hidden - tf.reduce_mean(hidden, 0)) / 4))
            for variable, gradient in zip([kernel, bias], tape.gradient(loss, [kernel, bias]), strict=True):
                variable.assign_sub(rate * gradient / (tf.abs(gradient) + 1e-7))

        return train

    rows, original = tf.TensorSpec([8, 3]), step(1e-3, tf.identity)
    accepts(step(1e-3, lambda x: x[::-1]), rows, reference=original)
    rejects("variable", step(1.2e-3, lambda x: x[::-1]), rows, reference=original)
