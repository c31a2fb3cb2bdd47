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
        traced('return tf.image.resize(image, (4, 4), method=random.choice(["area", "bicubic"]))'),
        traced("for _ in range(3):\n    if np.any(x > 0):\n        break\n    x = x + 1\nreturn x"),
    ],
)
def test_left_alone(source, tmp_path):
    result = fixed(source, tmp_path, "2.22")
    assert result.remaining
    assert not result.is_changed
