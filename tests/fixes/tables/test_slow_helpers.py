"""A helper that is slower than a bridge is the fix only where it has to be."""

import pytest

from tests.fixes.support import assert_same, fixed, loaded

IMPORTS = "import cv2\nimport numpy as np\nimport tensorflow as tf\nfrom scipy import ndimage\n\n\n"
MAPPED = "data = tf.data.Dataset.from_tensors(tf.random.stateless_uniform({}, [1, 2])).map(f)\n"
IMAGE = [256, 256, 3]


def program(expression, shape, decorator=""):
    return f"{IMPORTS}{decorator}def f(x):\n    return {expression}\n\n\n{MAPPED.format(shape)}"


@pytest.mark.parametrize(
    ("expression", "helper"),
    [
        ("cv2.GaussianBlur(x, (5, 5), 0)", "_opencv_gaussian_blur"),
        ("cv2.resize(x, (9, 9), interpolation=cv2.INTER_AREA)", "_opencv_resize"),
        ("ndimage.rotate(x, 9, reshape=False)", "_ndimage_rotate"),
        ("ndimage.gaussian_filter(x, 2)", "_ndimage_gaussian_filter"),
        ("x / np.percentile(x, 99)", "_percentile_of"),
    ],
)
def test_a_large_input_is_bridged_unless_xla_needs_ops(tmp_path, expression, helper):
    assert "_run_in_python(" in fixed(tmp_path, program(expression, IMAGE)).own_text
    assert f"{helper}(" in fixed(tmp_path, program(expression, [8, 8, 3])).own_text
    compiled = program(expression, IMAGE, "@tf.function(jit_compile=True)\n")
    assert f"{helper}(" in fixed(tmp_path, compiled).own_text


@pytest.mark.parametrize(
    "expression",
    [
        "ndimage.rotate(x, 9, reshape=False, order=1)",
        "cv2.resize(x, (9, 9), interpolation=cv2.INTER_NEAREST)",
    ],
)
def test_a_quick_helper_stays(tmp_path, expression):
    result = fixed(tmp_path, program(expression, IMAGE))
    assert (result.remaining, "_run_in_python" in result.text) == ([], False)


@pytest.mark.tensorflow
@pytest.mark.parametrize("shape", [[12, 14], [12, 14, 1]])
def test_a_float_mask_is_resized_by_one_op(tmp_path, shape):
    import cv2
    import tensorflow as tf

    text = fixed(tmp_path, program("cv2.resize(x, (9, 20))", shape)).text
    assert ("tf.image.resize(" in text, "def _" in text) == (True, False)
    mask = tf.random.stateless_uniform(shape, [1, 2]).numpy()
    assert_same(next(iter(loaded(tmp_path / "after.py", text).data)), cv2.resize(mask, (9, 20)))
