"""Fixes that once left code which failed."""

import pytest

from tests.support.rewriting import assert_repairs, fixed, load, traced, unconverted

REPAIRED = {
    "repeated by len": (traced("return tf.stack([0.5] * len(batch))"), "tf.fill([len(batch)], 0.5)"),
    "repeated by a size": (traced("return tf.constant([1] * batch.shape[0], tf.int64)"), "tf.fill("),
    "repeated without AutoGraph": (unconverted("return tf.convert_to_tensor(len(batch) * [2])"), "tf.fill("),
    "one size for a shape": (traced("return tf.fill(batch.shape[0], 1)"), "tf.fill([tf.shape(batch)[0]], 1)"),
    "a length for a shape": (
        unconverted("return tf.fill(len(batch), 1)"),
        "tf.fill([tf.shape(batch)[0]], 1)",
    ),
    "static rank": (
        unconverted("y = tf.linalg.cholesky(tf.eye(2))\nreturn x if len(tf.shape(y)) == 2 else x[0, 0]"),
        "len(y.shape) == 2",
    ),
    "a test of the rank": (
        unconverted("if tf.rank(x) == 7:\n    return tf.transpose(x, [6, 5, 4, 3, 2, 1, 0])\nreturn x"),
        "if len(x.shape) == 7:",
    ),
    "a test of a named rank": (
        unconverted(
            "rank = tf.rank(x)\nif rank == 7:\n    return x[0, 0, 0, 0, 0, 0]\nreturn x if rank < 7 else -x"
        ),
        "rank = len(x.shape)",
    ),
    "a named test of the rank": (
        unconverted(
            "flat = tf.rank(m) == 1\nif flat:\n    m = m[:, None]\nreturn m[0] if not flat else m[1]"
        ),
        "flat = len(m.shape) == 1",
    ),
    "a size beside an unknown number": (
        traced("n = batch.shape[0] // K\nreturn tf.ones((n, 1))", 'K = eval("2")'),
        "tf.ones((n, 1))",
    ),
    "a draw that has its dtype": (
        traced("return np.random.uniform(size=2).astype(np.float32) * 0"),
        "return tf.random.uniform([2]) * 0",
    ),
    "a printed f-string": (traced('print(f"sum: {s}!")\nreturn s'), 'tf.print("sum: ", s, "!", sep="")'),
    "lost rank": (
        unconverted("y = tf.numpy_function(np.copy, [x], tf.float32)\nreturn len(tf.shape(y))"),
        "return tf.rank(y)",
    ),
    "beside a private name": (
        traced("if np.any(x > 0):\n    x = x * Held.__k\nreturn x", "class Held: pass\nHeld.__k = 2"),
        "tf.cond(",
    ),
    "a message that fails": (
        traced(
            'if s > 9:\n    raise ValueError(f"{Held.label} {[][0]} got {s}")\nreturn s', "class Held: pass"
        ),
        "tf.debugging.Assert(",
    ),
}


@pytest.mark.tensorflow
@pytest.mark.parametrize("name", REPAIRED)
def test_repaired(name, tmp_path):
    source, written = REPAIRED[name]
    assert written in assert_repairs(source, tmp_path).text


@pytest.mark.tensorflow
def test_a_draw_that_is_returned_keeps_its_dtype(tmp_path):
    result = fixed(traced("return np.random.beta(0.4, 0.4)"), tmp_path)
    assert result.is_changed
    before, after = (load(path).f.get_concrete_function() for path in (result.before, result.after))
    assert after.output_dtypes == before.output_dtypes


@pytest.mark.parametrize(
    "source",
    [
        traced("return [0.5] * batch.shape[0]"),
        traced("return tf.stack([x] * len(batch))"),
        "@tf.function\ndef f(a, b):\n    assert tf.shape(a) == tf.shape(b)\n    return a + b",
        traced('return tf.image.resize(image, (4, 4), method=random.choice(["area", "bicubic"]))'),
        traced("for _ in range(3):\n    if np.any(x > 0):\n        break\n    x = x + 1\nreturn x"),
    ],
)
def test_left_alone(source, tmp_path):
    result = fixed(source, tmp_path, "2.22")
    assert result.remaining
    assert not result.is_changed


SCHEDULE = """
class Counting:
    def {}(self):
        self.step += 1

class Floor(tf.keras.optimizers.schedules.LearningRateSchedule, Counting):
    def __init__(self):
        self.step = 0

    def __call__(self, step):
        return max(1e-4, tf.exp(-1.0 * self.step))
"""


@pytest.mark.parametrize(("method", "is_fixed"), [("on_episode", False), ("build", True)])
def test_no_fix_freezes_a_counter(method, is_fixed, tmp_path):
    assert fixed(SCHEDULE.format(method), tmp_path, "2.22").is_changed == is_fixed


def test_a_draw_that_runs_today_indexes_nothing_unknown_as_a_tensor(tmp_path):
    body = "if TABLE:\n    k = np.random.randint(0, 9, 3)\nelse:\n    k = TABLE.first\nreturn x + TABLE[k]"
    result = fixed(traced(body, 'TABLE = eval("np.arange(9)")'), tmp_path, "2.22")
    assert "tf.random" not in result.text


def test_the_parts_of_a_loss_s_argument_are_not_unstacked(tmp_path):
    source = """
        def loss(y_true, y_pred):
            mels, gates = y_pred
            before, after = mels
            return tf.reduce_mean(before + after - y_true)

        model = tf.keras.Sequential([tf.keras.layers.Dense(2)])
        model.compile("sgd", loss)
        model.fit(tf.ones((4, 2)), tf.ones((4, 2)))
        """
    assert not fixed(source, tmp_path, "2.22").is_changed


def test_no_bridge_assigns_to_a_variable(tmp_path):
    body = """
        low, high = tuple(np.histogram(x.numpy(), 2))
        first = A.assign_add(low)
        second = B.assign_add(high)
        return [first, second]
        """
    setup = "A = tf.Variable(tf.zeros(2, tf.int64))\nB = tf.Variable(tf.zeros(3))"
    assert "        first = " not in fixed(traced(body, setup), tmp_path, "2.22").text
