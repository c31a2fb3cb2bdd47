"""Where the arguments come from."""

from pathlib import Path

import numpy as np
import pytest

from tests.verify.support import GRAPH, statuses
from tf_graphlint.verify.command import verify
from tf_graphlint.verify.worker.protocol import Options

pytestmark = pytest.mark.tensorflow


def test_arrays_text_bytes_and_python_values(runner, write):
    write(
        "a.py",
        """
        def f(array, text, blob, *, times, plus=0):
            assert isinstance(times, int)
            return array * times + plus, tf.strings.length(text), tf.strings.length(blob)
        def expected(array, text, blob, times): return np.int16([2, 4]), 2, 3
        """,
    )
    np.save("x.npy", np.array([1, 2], ">i2"))
    Path("blob").write_bytes(b"\xff\0\0")
    inputs = ["x.npy", "text:é", "times=python:1 + 1", "file:blob"]
    assert verify(runner, "a.py::f", inputs, "a.py::expected", GRAPH).exit_code == 0


def test_named_dimensions_and_ranges(runner, write):
    write(
        "a.py",
        "def f(a, b): return tf.maximum(a, 10) @ tf.minimum(b, 12)\ndef g(a, b): return np.matmul(a, b)",
    )
    report = verify(runner, "a.py::f", ["int32[2,k]:10..12", "int32[k,4]:10..12"], "a.py::g", GRAPH)
    assert report.exit_code == 0
    assert report.inputs[2] == "int32[2,8], int32[8,4]"


def test_the_input_signature(runner, write):
    write(
        "a.py",
        "@tf.function(input_signature=[tf.TensorSpec([None, 2], tf.int64)])\ndef f(x): return x + 1",
    )
    report = verify(runner, "a.py::f", options=GRAPH)
    assert (report.exit_code, report.inputs[0]) == (0, "int64[3,2]")


@pytest.mark.parametrize("text", ["path", "path.decode()"])
def test_a_reference_that_needs_a_string_or_bytes(runner, write, text):
    write("old.py", f"def f(path): return {text}.split('/')[-1]")
    write("new.py", "def f(path): return tf.strings.split(path, '/')[-1]")
    report = verify(runner, "new.py::f", ["text:a/b"], "old.py", GRAPH)
    assert report.exit_code == 0
    assert "The reference cannot take eager tensors, so it got arrays and strings" in report.notes


def test_inputs_come_from_the_callers(runner, write):
    write(
        "a.py",
        """
        def total(rows, axis): return tf.reduce_sum(rows, axis)
        tf.data.Dataset.from_tensor_slices(tf.zeros([9, 2], tf.int64)).batch(4).map(lambda r: total(r, 1))
        """,
    )
    report = verify(runner, "a.py::total", options=Options(["graph"]))
    assert (report.exit_code, report.inputs[0]) == (0, "int64[3,2]")


class TestCalledBy:
    SCRIPT = """
        class Net(tf.keras.Model):
            def call(self, x): return x * self.gain
            def train_step(self, data):
                return {"loss": tf.reduce_mean(self(data[0])) * self.optimizer.learning_rate}
        def main(gain):
            def scale(features): return features["x"] * gain
            if gain > 2:
                tf.data.Dataset.from_tensor_slices({"x": [1.0, 2.0]}).batch(2).map(scale)
            net = Net()
            net.gain = gain
            net.compile("sgd")
            net.fit(np.ones([4, 3], "float32"), np.ones(4, "float32"), batch_size=2)
            open("training ended", "w")
    """

    @pytest.mark.parametrize(
        ("function", "caller", "inputs"),
        [
            ("Net.train_step", "main(2)", "float32[2,3], float32[2]"),
            ("Net.call", "main(2)", "float32[2,3]"),
            ("main.scale", "main(3)", "float32[3]"),
        ],
    )
    def test_takes_the_first_call(self, runner, write, function, caller, inputs):
        write("old.py", self.SCRIPT)
        write("new.py", self.SCRIPT.replace("* self.gain", "/ self.gain").replace("* gain", "/ gain"))
        report = verify(runner, f"old.py::{function}", options=GRAPH, called_by=caller)
        assert (report.error, report.exit_code, report.inputs[:1]) == (None, 0, [inputs])
        report = verify(runner, f"new.py::{function}", [], "old.py", GRAPH, called_by=caller)
        assert statuses(report)["graph"] == "differs"
        assert not Path("training ended").exists()

    def test_a_caller_that_never_calls(self, runner, write):
        write("a.py", self.SCRIPT)
        assert verify(runner, "a.py::Net.call", called_by="Net()").error == "`Net()` never called `call`"
