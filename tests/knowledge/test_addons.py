import inspect
from operator import attrgetter
from typing import Any

import numpy as np
import pytest

from tf_graphlint.knowledge.addons import PYTHON_PARAMETERS

tf = pytest.importorskip("tensorflow")
tfa = pytest.importorskip("tensorflow_addons")

pytestmark = [pytest.mark.tensorflow, pytest.mark.unsampled]

IMAGES, MATRIX, LABELS = tf.ones([2, 8, 8, 3]), tf.eye(4), tf.constant([0, 0, 1, 1])

# Positional arguments that work, with a Python value for each listed parameter.
WORKING_CALLS: dict[str, list[Any]] = {
    "tfa.activations.gelu": [MATRIX, True],
    "tfa.activations.hardshrink": [MATRIX, -0.5, 0.5],
    "tfa.activations.rrelu": [MATRIX, 0.1, 0.3, True, 1],
    "tfa.activations.softshrink": [MATRIX, -0.5, 0.5],
    "tfa.image.gaussian_filter2d": [IMAGES, (3, 3), (1.0, 2.0), "REFLECT"],
    "tfa.image.interpolate_bilinear": [IMAGES, tf.ones([2, 4, 2]), "ij"],
    "tfa.image.mean_filter2d": [IMAGES, (3, 3), "REFLECT"],
    "tfa.image.median_filter2d": [IMAGES, (3, 3), "REFLECT"],
    "tfa.image.random_cutout": [IMAGES, (2, 2), 0.0, 1],
    "tfa.image.random_hsv_in_yiq": [IMAGES, 0.1, 0.5, 1.0, 0.5, 1.0, 1],
    "tfa.image.rotate": [IMAGES, 0.1, "nearest", "constant"],
    "tfa.image.transform": [IMAGES, tf.ones([8]), "nearest", "constant"],
    "tfa.image.translate": [IMAGES, [1.0, 1.0], "nearest", "constant"],
    "tfa.losses.giou_loss": [MATRIX, MATRIX, "giou"],
    "tfa.losses.sigmoid_focal_crossentropy": [MATRIX, MATRIX, 0.25, 2.0, True],
    "tfa.losses.triplet_hard_loss": [LABELS, MATRIX, 1.0, True, "L2"],
    "tfa.losses.triplet_semihard_loss": [LABELS, MATRIX, 1.0, "L2"],
    "tfa.seq2seq.monotonic_attention": [MATRIX, MATRIX, "parallel"],
    "tfa.text.parse_time": [tf.constant("2019"), "%Y", "SECOND"],
    "tfa.text.skip_gram_sample": [LABELS, 1, 2, 0, -1, False, None, None, None, None, 1],
    "tfa.text.viterbi_decode": [np.eye(4), np.eye(4)],
}


def trace(function: Any, arguments: list[Any], symbolic: int | None, autograph: bool) -> None:
    """Trace the call with the argument at `symbolic` made of symbolic tensors."""

    def hide(value: Any) -> Any:
        value = tf.convert_to_tensor(value)
        return tf.compat.v1.placeholder(value.dtype, [None] * value.shape.rank)

    def call() -> None:
        values = list(arguments)
        if symbolic is not None:
            values[symbolic] = tf.nest.map_structure(hide, values[symbolic])
        function(*values)

    tf.function(call, autograph=autograph).get_concrete_function()


@pytest.mark.parametrize("name", PYTHON_PARAMETERS)
def test_listed_parameters_refuse_a_symbolic_tensor(name: str) -> None:
    function, arguments = attrgetter(name.removeprefix("tfa."))(tfa), WORKING_CALLS[name]
    trace(function, arguments, None, autograph=False)
    for parameter, position in PYTHON_PARAMETERS[name].items():
        assert list(inspect.signature(function).parameters)[position] == parameter
        for autograph in (True, False):
            with pytest.raises((TypeError, ValueError, AttributeError, NotImplementedError)):
                trace(function, arguments, position, autograph)
