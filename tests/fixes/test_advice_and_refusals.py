"""Fixes for advice, and faults that must get none."""

import pytest

from tests.support import command
from tests.support.files import write_project
from tests.support.running import installed_version, run
from tests.support.snippets import findings

WITH_ADDONS = """\
import tensorflow as tf
import tensorflow_addons as tfa


@tf.function
def jolt(image):
    turned = tfa.image.rotate(image, 0.4, "bilinear", fill_mode="reflect")
    moved = tfa.image.translate(turned, [1.5, -2.0], fill_value=3.0)
    return tfa.image.transform(moved, [1.0, 0.2, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0])


def result():
    return jolt(tf.reshape(tf.range(90.0), [5, 6, 3]))
"""


def without_addons(folder):
    write_project(folder, {"main.py": WITH_ADDONS})
    flags = ("--no-cache", "--target-tensorflow", "2.22", "--extend-select", "TFG504", "--fix")
    assert command.findings(folder, *flags) == []
    return folder / "main.py"


def test_the_import_of_addons_goes_with_its_last_warp(tmp_path):
    assert "import tensorflow_addons" not in without_addons(tmp_path).read_text()


@pytest.mark.tensorflow
@pytest.mark.unsampled
def test_the_warps_compute_what_addons_did(tmp_path):
    if installed_version() != "2.15":
        pytest.skip("Addons runs only on TensorFlow 2.15")
    original = write_project(tmp_path / "original", {"main.py": WITH_ADDONS}) / "main.py"
    assert run(without_addons(tmp_path / "fixed"), "result").agrees_with(run(original, "result"))


@pytest.mark.parametrize(
    "expression",
    [
        "x.size(1)",
        "tf.sparse.from_dense(x).numpy()",
        "json.dumps([tf.reduce_sum(x)])",
        "tf.make_tensor_proto(x)",
    ],
)
def test_code_that_fails_eagerly_too_gets_no_fix(expression):
    signature = "input_signature=[tf.TensorSpec([2, 3])]"
    (found,) = findings(f"import json\n@tf.function({signature})\ndef f(x):\n    return {expression}")
    assert found.finding.fix is None


def test_a_draw_that_skips_a_pass_of_a_python_loop_gets_no_fix():
    (found,) = findings("""
        @tf.function
        def f(x, layers):
            for layer in layers:
                if random.uniform(0, 1) < 0.1:
                    continue
                x = layer(x)
            return x
    """)
    assert (found.finding.code, found.finding.fix) == ("TFG401", None)


def test_a_comment_that_names_a_caller_does_not_cost_the_fix():
    (found,) = findings("""
        def read(path):
            return len(path.decode())
        def lengths():  # Call lengths() for the dataset.
            paths = tf.data.Dataset.from_tensor_slices(["a"])
            return paths.map(lambda path: tf.py_function(read, [path], tf.int32))
    """)
    assert found.finding.fix is not None
