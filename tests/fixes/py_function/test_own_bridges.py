"""Bridges and generators that their authors got wrong. `meant()` gives what each was to compute."""

from pathlib import Path
from textwrap import dedent

import pytest

from tests.fixes.support import assert_same, fixed, loaded
from tests.support.running import installed_version

pytestmark = pytest.mark.tensorflow

HEAD = """\
import os
import numpy as np
import tensorflow as tf

ROWS = np.arange(6, dtype=np.float32).reshape(2, 3)


def mapped(step, data=ROWS):
    return list(tf.data.Dataset.from_tensor_slices(data).map(step))
"""

PROGRAMS = {
    "object, function and None": """
        class Gain:
            level = 3

        def scale(gain, row, finish, offset):
            return finish(row * gain.level + (offset or 0))

        def halve(row):
            return row / 2

        GAIN = Gain()

        def graph():
            return mapped(lambda row: tf.numpy_function(scale, [GAIN, row, halve, None], tf.float32))

        def meant():
            return list(ROWS * 1.5)
        """,
    "an object whose name is rebound": """
        class Add:
            def __init__(self, amount):
                self.amount = amount

        def apply(row, op):
            return row + op.amount

        def step(row):
            for op in (Add(1), Add(10)):
                row = tf.py_function(func=apply, inp=[row, op], Tout=tf.float32, name="add")
            return row

        def graph():
            return mapped(step)

        def meant():
            return list(ROWS + 11)
        """,
    "settings in a dictionary": """
        def clip(row, limits):
            return np.clip(row, limits["low"], limits["high"])

        def step(row):
            return tf.numpy_function(clip, [row, {"low": 1, "high": 4}], tf.float32)

        def graph():
            return mapped(step)

        def meant():
            return list(ROWS.clip(1, 4))
        """,
    "a dictionary as result": """
        def summary(row):
            return {"top": row.numpy().max(), "count": len(row)}

        def graph():
            return mapped(lambda row: tf.py_function(summary, [row], {"top": tf.float32, "count": tf.int32}))

        def meant():
            return [{"top": 2.0, "count": 3}, {"top": 5.0, "count": 3}]
        """,
    "a wider dtype among several": """
        def spread(row):
            noise = np.linspace(0, 1, 3)
            return row + noise, 7

        def graph():
            return mapped(lambda row: tf.numpy_function(spread, [row], (tf.float32, tf.int32)))

        def meant():
            return [(row + np.linspace(0, 1, 3), 7) for row in ROWS]
        """,
    "ragged in": """
        def longest(rows):
            return max(map(len, rows.to_list()))

        def step(row):
            rows = tf.ragged.constant([[1], [2, 3]])
            return tf.numpy_function(longest, [rows], tf.int32)

        def graph():
            return mapped(step)

        def meant():
            return [2, 2]
        """,
    "sparse in": """
        def total(counts):
            return counts.values.numpy().sum()

        def graph():
            return mapped(lambda row: tf.numpy_function(total, [tf.sparse.from_dense(row)], tf.float32))

        def meant():
            return list(ROWS.sum(axis=1))
        """,
    "ragged out, beside a number": """
        def groups(row):
            parts = [[[1], [2, 3]] for _ in row]
            return tf.ragged.constant(parts), 5

        def graph():
            return mapped(lambda row: tf.py_function(groups, [row], [tf.int32, tf.int32]))

        def meant():
            return [groups(row) for row in ROWS]
        """,
    "one wrapper for dense and sparse": """
        def double(row):
            return row * 2

        def step(row):
            return tf.py_function(double, [row], row.dtype)

        def graph():
            counts = tf.SparseTensor([[0, 1], [1, 0]], [4, 7], [2, 2])
            sparse = tf.data.Dataset.from_tensor_slices(counts).map(step)
            return mapped(step), [tf.sparse.to_dense(row) for row in sparse]

        def meant():
            return list(ROWS * 2), [np.array([0, 8]), np.array([14, 0])]
        """,
    "a wrapper of any function, for dense and ragged": """
        def in_python(function):
            def step(*parts):
                return tf.py_function(function, parts, tf.float32)

            return step

        def graph():
            nested = tf.data.Dataset.from_tensors(tf.ragged.constant([[1.0], [2.0, 3.0]]))
            ragged = nested.map(in_python(lambda rows: rows))
            return mapped(in_python(lambda row: row + 1)), [rows.to_tensor() for rows in ragged]

        def meant():
            return list(ROWS + 1), [np.array([[1.0, 0], [2, 3]])]
        """,
    "strings in a callback": """
        def label(path):
            folder = os.path.dirname(path)
            return folder.upper() + path.split(".")[-1]

        def graph():
            return mapped(lambda path: tf.py_function(label, [path], tf.string), ["cat/1.png"])

        def meant():
            return ["CATpng"]
        """,
    "arrays in a callback": """
        def rounded(row):
            return row.astype(np.int32) + 1

        def graph():
            return mapped(lambda row: tf.py_function(rounded, [row], tf.int32))

        def meant():
            return list(ROWS.astype(int) + 1)
        """,
    "a generator of pairs": """
        def sequences():
            for length in (1, 3):
                yield np.ones(length, np.float32), length

        def graph():
            pairs = tf.data.Dataset.from_generator(sequences, (tf.float32, tf.int32))
            return list(pairs.padded_batch(2))

        def meant():
            return [(np.array([[1.0, 0, 0], [1, 1, 1]]), np.array([1, 3]))]
        """,
    "a generator of dictionaries": """
        def examples():
            for length in (1, 2):
                yield {"ids": np.arange(length), "label": 1}

        def graph():
            types = {"ids": tf.int64, "label": tf.int32}
            return list(tf.data.Dataset.from_generator(examples, output_types=types).padded_batch(2))

        def meant():
            return [{"ids": np.array([[0, 0], [0, 1]]), "label": np.array([1, 1])}]
        """,
    "several results without shapes": """
        def tile(row):
            return np.ones((4, 4, 1), np.float32), np.int64(1)

        def step(row):
            image, label = tf.numpy_function(tile, [row], [tf.float32, tf.int64])
            return tf.image.resize(image, (2, 2)), label

        def graph():
            return mapped(step)

        def meant():
            return [(np.ones((2, 2, 1)), 1)] * 2
        """,
}


@pytest.mark.parametrize("source", PROGRAMS.values(), ids=PROGRAMS)
def test_a_fixed_bridge_gives_what_was_meant(source: str, tmp_path: Path) -> None:
    text = HEAD + dedent(source)
    result = fixed(tmp_path, text, installed_version())
    assert result.text != text
    assert result.remaining == []
    program = loaded(tmp_path / "after.py", result.text)
    assert_same(program.graph(), program.meant())
