"""Files, inputs, devices and the child process."""

import json
import sys
import venv
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from tf_graphlint.cli.verify import verify as verify_command
from tf_graphlint.verify.command import verify
from tf_graphlint.verify.runner import Runner
from tf_graphlint.verify.worker.protocol import Location, Options

pytestmark = pytest.mark.tensorflow

GRAPH = Options(["eager", "graph"], "cpu")
ROWS = ["float32[2,3]"]


def statuses(report):
    return {cell.label: cell.status for cell in report.cells if cell.device == "CPU:0"}


@pytest.fixture
def run(shared_runner):
    return lambda *arguments: CliRunner().invoke(verify_command, arguments, catch_exceptions=False)


class TestOutput:
    @pytest.fixture(autouse=True)
    def files(self, write):
        write("old.py", "def flip(x):\n    print('noise')\n    return np.fliplr(x)")
        write("new.py", "def flip(x): return tf.reverse(x, [1])\ndef text(x): return tf.as_string(x)")

    def test_table(self, run):
        result = run("new.py::flip", "--input", "float32[?,3]", "--against", "old.py", "--device", "cpu")
        assert result.exit_code == 0
        lines = result.stdout.splitlines()
        assert lines[:3] == [
            "new.py::flip against old.py",
            "inputs: (float32[3,3]); (float32[8,3]); (float32[1,3])",
            "tolerance for float32: 1e-05 + 0.0001 * |expected|",
        ]
        assert lines[5:12] == [
            "eager                   same",
            "graph                   same",
            "graph, dynamic shapes   same",
            "xla                     same",
            "xla, dynamic shapes     same",
            "",
            "note: The gradient for `x` flows only in the rewrite",
        ]

    def test_json_has_the_error_at_the_users_line(self, run):
        result = run("old.py::flip", "--input", *ROWS, "--no-xla", "--output-format", "json")
        answer = json.loads(result.stdout)
        assert (result.exit_code, answer["version"], answer["verdict"]) == (1, 1, "wrong")
        eager, graph, xla = answer["cells"][:3]
        assert (eager["status"], eager["detail"]) == ("not-run", "this is the reference")
        assert graph["detail"].startswith("NotImplementedError: Cannot convert a symbolic tf.Tensor")
        assert graph["location"] == {"filename": str(Path("old.py").resolve()), "row": 4, "cell": None}
        assert (xla["status"], xla["detail"]) == ("not-run", "not asked for")

    def test_code_that_is_not_meant_to_compile(self, run):
        result = run("new.py::text", "--input", *ROWS, "--device", "cpu")
        assert result.exit_code == 1
        assert "[xla] fails: new.py:3: not compilable: XLA has no kernel for `AsString`" in result.stdout
        assert run("new.py::text", "--input", *ROWS, "--no-xla").exit_code == 0

    def test_an_error_that_stops_everything_is_json_too(self, run):
        result = run("new.py::flop", "--output-format", "json")
        assert result.exit_code == 2
        assert json.loads(result.stdout)["error"].endswith("defines no `flop`: did you mean `flip`?")

    def test_messages_cannot_steer_the_terminal(self, run, write):
        write(
            "a.py",
            "def f(x):\n    if not tf.executing_eagerly(): raise ValueError('\\x1b]0;t\\x07')\n    return x",
        )
        assert "ValueError: \\x1b]0;t\\x07" in run("a.py::f", "--input", *ROWS, "--no-xla").stdout


@pytest.mark.parametrize(
    ("source", "function", "inputs", "cause"),
    [
        ("def f(x, mask, k=1): return x", "f", ROWS, "no input is known for `mask`"),
        ("def f(x): return x", "f", ROWS * 2, "the inputs do not fit `(x)`: too many"),
        ("def f(x): return x", "f", ["a.npy"], "cannot read the input"),
        ("def f(x: return", "f", ROWS, "a.py:2: "),
        ("f = 3", "f", ROWS, "`f` is not callable"),
        ("import absent\ndef f(x): return absent.g(x)", "f", ROWS, "No module named 'absent'"),
        ("import sys\nN = sys.exit(3)\ndef f(x): return N", "f", ROWS, "cannot load `f`: SystemExit: 3"),
        ("def f(x): return x[9]", "f", ROWS, "the reference fails eagerly with tensors on (float32[2,3])"),
        (
            "class A:\n def __init__(self, n): ...\n def f(self): ...",
            "A.f",
            [],
            "`FILE::A(ARGUMENTS).METHOD`",
        ),
        ("def make(n):\n def f(x): return x * n", "make.f", ROWS, "`f` needs `n`, an argument of `make`"),
        ("h = tf.keras.Sequential().fit(1)\ndef f(x): return h", "f", ROWS, "verifying never trains"),
    ],
)
def test_says_why_it_cannot_run(runner, write, source, function, inputs, cause):
    write("a.py", source)
    write("a.npy", "")
    report = verify(runner, f"a.py::{function}", inputs, options=GRAPH)
    assert report.exit_code == 2
    assert cause in report.error


class TestInputs:
    def test_arrays_text_bytes_and_python_values(self, runner, write):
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

    def test_named_dimensions_and_ranges(self, runner, write):
        write("a.py", "def f(a, b): return tf.matmul(a, b) > 99\ndef g(a, b): return np.ones([2, 4], bool)")
        report = verify(runner, "a.py::f", ["int32[2,k]:10..12", "int32[k,4]:10..12"], "a.py::g", GRAPH)
        assert report.exit_code == 0
        assert report.inputs[2] == "int32[2,8], int32[8,4]"

    def test_the_input_signature(self, runner, write):
        write(
            "a.py",
            "@tf.function(input_signature=[tf.TensorSpec([None, 2], tf.int64)])\ndef f(x): return x + 1",
        )
        report = verify(runner, "a.py::f", options=GRAPH)
        assert (report.exit_code, report.inputs[0]) == (0, "int64[3,2]")

    @pytest.mark.parametrize("text", ["path", "path.decode()"])
    def test_a_reference_that_needs_a_string_or_bytes(self, runner, write, text):
        write("old.py", f"def f(path): return {text}.split('/')[-1]")
        write("new.py", "def f(path): return tf.strings.split(path, '/')[-1]")
        report = verify(runner, "new.py::f", ["text:a/b"], "old.py", GRAPH)
        assert report.exit_code == 0
        assert "The reference cannot take eager tensors, so it got arrays and strings" in report.notes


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


class TestTargets:
    LAYER = """
        class Net(tf.keras.Model):
            def __init__(self, width):
                super().__init__()
                self.dense = tf.keras.layers.Dense(width)
            def call(self, x, gain=1.0):
                return self.dense(x) * gain
        net = Net(4)
        net.compile("sgd", "mse")
        net.fit(open("training started", "w"))
    """

    @pytest.mark.parametrize("function", ["Net.call", "net", "Net(2)"])
    def test_layers_get_the_weights_of_the_reference(self, runner, write, function):
        write("old.py", self.LAYER)
        write("new.py", self.LAYER.replace("Dense(width)", "Dense(width, kernel_initializer='ones')"))
        report = verify(runner, f"new.py::{function}", [*ROWS, "python:2.0"], "old.py", GRAPH)
        assert report.exit_code == 0
        assert report.cells[1].gradients_compared
        assert ("Loading left out `net.fit` (new.py:10)" in report.notes) == (function == "net")
        assert not Path("training started").exists()

    def test_a_training_step_is_judged_by_its_variables(self, runner, write):
        write("old.py", self.LAYER)
        batch = ["python:(tf.TensorSpec([2, 3]), tf.TensorSpec([2, 4]))"]
        assert verify(runner, "old.py::net.train_step", batch, options=GRAPH).exit_code == 0
        step = "w = tf.Variable([1.0, 2.0, 3.0])\ndef step(x): w.assign_sub({} * x[0])"
        write("old.py", step.format(0.1))
        write("new.py", step.format(0.2))
        assert "variable 1" in verify(runner, "new.py::step", ROWS, "old.py", GRAPH).cells[1].detail

    def test_an_assignment_that_is_the_same_in_each_call(self, runner, write):
        write("old.py", "score = tf.Variable(0.0)\ndef f(x): score.assign(x)")
        write("new.py", "score = tf.Variable(0.0)\ndef f(x): score.assign(score)")
        assert verify(runner, "old.py::f", ["python:np.float32(2)"], options=GRAPH).exit_code == 0
        assert verify(runner, "new.py::f", ["python:np.float32(2)"], "old.py", GRAPH).exit_code == 1

    def test_a_nested_function(self, runner, write):
        write(
            "a.py",
            """
            def main(scale=2.0):
                offset = scale + 1
                def f(x): return x + offset
                open("training started", "w")
            """,
        )
        assert verify(runner, "a.py::main.f", ROWS, "a.py::lambda x: x + 3", GRAPH).exit_code == 0
        assert not Path("training started").exists()

    def test_python_state_starts_anew_for_each_run(self, runner, write):
        write("old.py", "calls = 0\ndef f(x):\n    global calls\n    calls += 1\n    return x * calls")
        write("new.py", "calls = tf.Variable(0.0, False)\ndef f(x): return x * calls.assign_add(1)")
        assert verify(runner, "new.py::f", ROWS, "old.py", GRAPH).exit_code == 0
        assert statuses(verify(runner, "old.py::f", ROWS, options=GRAPH))["graph"] == "differs"

    def test_each_version_imports_its_own_package(self, runner, write):
        for version, gain in (("old", 2), ("new", 3)):
            write(f"{version}/pack/__init__.py", "")
            write(f"{version}/pack/gain.py", f"GAIN = {gain}")
            path = write(f"{version}/pack/a.py", "def f(x):\n    from .gain import GAIN\n    return x * GAIN")
        assert verify(runner, "new/pack/a.py::f", ROWS, "old/pack/a.py", GRAPH).exit_code == 1
        Path("a.py.orig").write_text(path.read_text())
        assert verify(runner, "new/pack/a.py::f", ROWS, "a.py.orig", GRAPH).exit_code == 0

    def test_a_notebook(self, runner, write):
        cells = [
            "!pip install x\nimport numpy as np",
            "not python at all",
            "  def f(x):\n    if x[0, 0] > 0: x = -x\n    return np.abs(x)",
        ]
        notebook = {
            "nbformat": 4,
            "metadata": {},
            "cells": [{"cell_type": "code", "source": c} for c in cells],
        }
        Path("a.ipynb").write_text(json.dumps(notebook))
        report = verify(runner, "a.ipynb::f", ROWS, options=GRAPH)
        assert report.cells[1].location == Location(str(Path("a.ipynb").resolve()), 3, 3)

    def test_relative_paths_in_the_code_start_at_the_working_folder(self, runner, write):
        write("src/a.py", "GAIN = float(open('gain.txt').read())\ndef f(x): return x * GAIN")
        Path("gain.txt").write_text("2")
        assert verify(runner, "src/a.py::f", ROWS, options=GRAPH).exit_code == 0


class TestDevices:
    def test_each_device_runs_and_a_result_from_another_does_not_count(self, runner, write):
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

    def test_a_gpu_that_is_demanded_and_absent(self, runner, write):
        write("a.py", "import os\nos.environ['CUDA_VISIBLE_DEVICES'] = ''\ndef f(x): return x")
        report = verify(runner, "a.py::f", ROWS, options=Options(device="gpu"))
        assert report.exit_code == 2
        assert "sees no GPU" in report.error

    @pytest.mark.gpu
    def test_a_layer_on_a_gpu(self, runner, write):
        write("a.py", TestTargets.LAYER)
        report = verify(runner, "a.py::net", ["float32[?,3]"], options=Options(device="gpu"))
        assert {(cell.device[:3], cell.status) for cell in report.cells} == {("GPU", "same")}


class TestTheChildProcess:
    CRASH = """
        import os, signal
        @tf.function(autograph=False)
        def f(x):
            if x.shape[0] is None:
                os.kill(os.getpid(), signal.SIGSEGV)
            return x
    """

    @pytest.mark.parametrize("fork", [True, False])
    def test_a_crash_costs_one_cell(self, runner, write, fork):
        write("a.py", self.CRASH)
        with Runner(fork=False) as unforked:
            options = Options(device="cpu") if fork else Options(["graph"], "cpu")
            report = verify(runner if fork else unforked, "a.py::f", ["float32[?]"], options=options)
        crashed = next(cell for cell in report.cells if cell.label == "graph, dynamic shapes")
        assert (crashed.detail, crashed.location.row) == ("the process died of SIGSEGV", 6)
        assert statuses(report)["graph"] == "same"
        assert statuses(report)["xla"] == ("same" if fork else "not-run")

    def test_a_hang_is_a_verdict(self, runner, write):
        write("a.py", "def f(x):\n    while True: pass")
        report = verify(runner, "a.py::f", ROWS, timeout=2)
        assert report.exit_code == 2
        assert "it did not finish within 2 s" in report.error

    def test_without_tensorflow(self, write, tmp_path):
        write("a.py", "def f(x): return x")
        venv.create(tmp_path / "bare")
        with Runner("bare") as bare:
            assert "`pip install tensorflow`" in verify(bare, "a.py::f", ROWS).error

    def test_without_python(self, write):
        write("a.py", "def f(x): return x")
        with Runner("absent") as absent:
            assert verify(absent, "a.py::f", ROWS).error.startswith("cannot start `absent`")

    def test_another_environment_with_the_files_own_settings(self, write):
        source = "import os\nos.environ['TF_ENABLE_ONEDNN_OPTS'] = '0'\nimport sys\n"
        write(
            "a.py",
            source + "def f(): return 'tf_graphlint' in sys.modules, os.getenv('TF_ENABLE_ONEDNN_OPTS')",
        )
        with Runner(sys.prefix) as other:
            assert verify(other, "a.py::f", [], "a.py::lambda: (False, '0')", GRAPH).exit_code == 0
