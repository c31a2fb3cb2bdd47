"""The shape methods that Keras 3 lacks become what a tuple has."""

import pytest

from tests.fixes.support import fixed

HEAD = "import keras\n\ninputs = keras.Input((8, 3))\n"


@pytest.mark.parametrize(
    ("before", "after", "is_safe"),
    [
        ("size = inputs.get_shape()[-1]", "size = inputs.shape[-1]", True),
        ("size = (inputs + 1).get_shape().as_list()[-1]", "size = list((inputs + 1).shape)[-1]", True),
        ("sizes = [-1] + inputs.shape[1:].as_list()", "sizes = [-1] + list(inputs.shape[1:])", True),
        ("shape = inputs.get_shape()\nshape.as_list()", "shape = inputs.shape\nlist(shape)", True),
        ("rank = inputs.get_shape().ndims", "rank = len(inputs.shape)", False),
        ("rank = inputs.shape.rank", "rank = len(inputs.shape)", False),
    ],
)
def test_fixed(tmp_path, before, after, is_safe):
    result = fixed(tmp_path, f"{HEAD}{before}\n")
    assert (result.text, not result.caveats, result.remaining) == (f"{HEAD}{after}\n", is_safe, [])


@pytest.mark.parametrize("source", ["list = inputs.shape.as_list()", "inputs.get_shape().num_elements()"])
def test_left(tmp_path, source):
    assert fixed(tmp_path, f"{HEAD}{source}\n") == (f"{HEAD}{source}\n", [], ["TFG117"])
