from functools import partial
from typing import Any

import numpy as np
import pytest
import tensorflow as tf

from tests.fixes.snippets.support import assert_equal, assert_equal_when_traced
from tf_graphlint.fixes.snippets.labels import _to_categorical

pytestmark = pytest.mark.tensorflow


@pytest.mark.parametrize("labels", [2, [1], [0, 3, -1], [[1], [2]], [[0.0, 2.9], [1.0, 1.0]]])
@pytest.mark.parametrize("num_classes", [None, 5])
def test_labels_match(labels: Any, num_classes: int | None) -> None:
    expected = tf.keras.utils.to_categorical(np.array(labels), num_classes)
    assert_equal(_to_categorical(labels, num_classes, expected.dtype.name), expected)


def test_it_traces() -> None:
    expected = tf.keras.utils.to_categorical([0, 3, -1], 5).astype("float32")
    assert_equal_when_traced(partial(_to_categorical, num_classes=5), [[0, 3, -1]], expected)
