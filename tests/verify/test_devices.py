"""Which devices a function runs on."""

import pytest

from tests.verify.support import GRAPH, LAYER, ROWS
from tf_graphlint.verify.command import verify
from tf_graphlint.verify.worker.protocol import Options

pytestmark = pytest.mark.tensorflow


def test_each_device_runs_and_a_result_from_another_does_not_count(runner, write):
    write(
        "a.py",
        """
        two = [tf.config.LogicalDeviceConfiguration()] * 2
        tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], two)
        def free(x): return x + 1
        def pinned(x):
            with tf.device("CPU:0"):
                return x + 1
        """,
    )
    report = verify(runner, "a.py::free", ROWS, options=Options(device="cpu"))
    assert [cell.status for cell in report.cells if cell.device == "CPU:1"] == ["same"] * 3
    report = verify(runner, "a.py::pinned", ROWS, options=GRAPH)
    assert [(cell.status, cell.detail) for cell in report.cells if cell.device == "CPU:1"][:2] == [
        ("not-run", "TensorFlow computed the result on CPU:0")
    ] * 2


def test_a_gpu_that_is_demanded_and_absent(runner, write):
    # `CUDA_VISIBLE_DEVICES` would cost the shared runner two more imports of TensorFlow.
    write("a.py", "hidden = tf.config.set_visible_devices([], 'GPU')\ndef f(x): return x, hidden")
    report = verify(runner, "a.py::f", ROWS, options=Options(device="gpu"))
    assert report.exit_code == 2
    assert "sees no GPU" in report.error


@pytest.mark.gpu
def test_a_layer_on_a_gpu(runner, write):
    write("a.py", LAYER)
    report = verify(runner, "a.py::net", ["float32[?,3]"], options=Options(device="gpu"))
    assert {(cell.device[:3], cell.status) for cell in report.cells} == {("GPU", "same")}
