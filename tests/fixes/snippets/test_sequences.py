from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pytest
import tensorflow as tf

from tests.fixes.snippets.support import (
    assert_equal,
    assert_equal_when_traced,
    assert_gradient_is_right,
    noise,
)
from tf_graphlint.fixes.snippets.sequences import _pad_ragged_sequences, _pad_sequences

pytestmark = [pytest.mark.tensorflow, pytest.mark.sample(newest=6)]

pad_sequences = tf.keras.utils.pad_sequences
SIDES = [{"padding": p, "truncating": t} for p, t in product(["pre", "post"], repeat=2)]
ROWS = [np.int64([1, 2, 3, 4, 5]), np.int64([]), np.int64([6, 7]), np.int64([8, 9, 10])]


@pytest.mark.parametrize("sides", SIDES)
@pytest.mark.parametrize(("shape", "maxlen"), [((2, 4), 6), ((2, 4, 3), 3), ((1, 4), None)])
def test_dense_batches_match(shape: tuple[int, ...], maxlen: int | None, sides: dict[str, str]) -> None:
    batch = noise(shape) * 20 - 10
    helper = partial(_pad_sequences, maxlen=maxlen, value=-1, **sides)
    assert_equal_when_traced(helper, [batch], pad_sequences(batch, maxlen, value=-1, **sides))


@pytest.mark.parametrize("dtype", ["int32", "uint8", "float32", "float", "int", float, int, np.float64, bool])
def test_dtypes_are_spelled_as_in_numpy(dtype: Any) -> None:
    batch = [[0.1, 2.7], [3.0, 0.0]]
    assert_equal(_pad_sequences(batch, 3, dtype, value=1.1), pad_sequences(batch, 3, dtype, value=1.1))


def test_strings_are_padded() -> None:
    batch = np.array([[b"a", b"b"]], object)
    helper = partial(_pad_sequences, maxlen=3, dtype=object, value=b"?")
    assert_equal_when_traced(helper, [batch], pad_sequences(batch, 3, object, value=b"?"), xla=False)


def test_the_length_may_be_a_tensor() -> None:
    batch = noise((2, 4), "int32")
    assert_equal_when_traced(_pad_sequences, [batch, 6], pad_sequences(batch, 6), static_shape=False)


def test_a_fixed_length_is_static_when_the_input_is_not() -> None:
    pad = tf.function(lambda batch: _pad_sequences(batch, 5))
    assert pad.get_concrete_function(tf.TensorSpec([None, None, 2])).output_shapes.as_list() == [None, 5, 2]


@pytest.mark.parametrize("sides", SIDES)
@pytest.mark.parametrize("maxlen", [None, 3])
def test_ragged_tensors_and_lists_match(maxlen: int | None, sides: dict[str, str]) -> None:
    expected = pad_sequences(ROWS, maxlen, value=-1, **sides)

    def from_list(*rows: tf.Tensor) -> tf.Tensor:
        return _pad_ragged_sequences(rows, maxlen, value=-1, **sides)

    def from_ragged(values: tf.Tensor, splits: tf.Tensor) -> tf.Tensor:
        ragged = tf.RaggedTensor.from_row_splits(values, splits, validate=False)
        return _pad_ragged_sequences(ragged, maxlen, value=-1, **sides)

    parts = [np.concatenate(ROWS), np.cumsum([0, *map(len, ROWS)])]
    assert_equal_when_traced(from_list, ROWS, expected)
    assert_equal_when_traced(from_ragged, parts, expected, static_shape=maxlen is not None)


def test_ragged_rows_may_hold_vectors() -> None:
    rows = [noise((3, 2)), noise((1, 2))]
    expected = pad_sequences(rows, 2, "float32")
    assert_equal(_pad_ragged_sequences(rows, 2, "float32"), expected)
    for ragged_rank in (1, 2):
        ragged = tf.ragged.constant(rows, ragged_rank=ragged_rank)
        assert_equal(_pad_ragged_sequences(ragged, 2, "float32"), expected)


def test_gradients_flow() -> None:
    def ragged(values: tf.Tensor) -> tf.Tensor:
        return _pad_ragged_sequences(tf.RaggedTensor.from_row_lengths(values, [4, 1]), 3, "float64")

    assert_gradient_is_right(lambda batch: _pad_sequences(batch, 5, "float64"), noise((2, 3)))
    assert_gradient_is_right(ragged, noise((5,)))


def test_an_unknown_side_is_refused() -> None:
    with pytest.raises(ValueError, match="'pre' or 'post'"):
        _pad_sequences([[1]], 2, padding="left")
