"""What can follow `FILE::`, and the state that it runs with."""

import json
from pathlib import Path

import pytest

from tests.verify.support import GRAPH, LAYER, ROWS, statuses
from tf_graphlint.verify.command import verify
from tf_graphlint.verify.worker.protocol import Location

pytestmark = pytest.mark.tensorflow


@pytest.mark.parametrize("function", ["Net.call", "net", "Net(2)"])
def test_layers_get_the_weights_of_the_reference(runner, write, function):
    write("old.py", LAYER)
    write("new.py", LAYER.replace("Dense(width)", "Dense(width, kernel_initializer='ones')"))
    report = verify(runner, f"new.py::{function}", [*ROWS, "python:2.0"], "old.py", GRAPH)
    assert report.exit_code == 0
    assert report.cells[1].gradients_compared
    assert ("Loading left out `net.fit` (new.py:10)" in report.notes) == (function == "net")
    assert not Path("training started").exists()


def test_a_training_step_is_judged_by_its_variables(runner, write):
    write("old.py", LAYER)
    batch = ["python:(tf.TensorSpec([2, 3]), tf.TensorSpec([2, 4]))"]
    assert verify(runner, "old.py::net.train_step", batch, options=GRAPH).exit_code == 0
    step = "w = tf.Variable([1.0, 2.0, 3.0])\ndef step(x): w.assign_sub({} * x[0])"
    write("old.py", step.format(0.1))
    write("new.py", step.format(0.2))
    assert "variable 1" in verify(runner, "new.py::step", ROWS, "old.py", GRAPH).cells[1].detail


def test_a_method_that_its_instance_wraps_keeps_its_parameters(runner, write):
    write(
        "a.py",
        """
        class Total(tf.keras.metrics.Metric):
            def __init__(self):
                super().__init__()
                self.total = self.add_weight(name="total", shape=(), initializer="zeros")
            def update_state(self, y_true, y_pred, sample_weight=None):
                self.total.assign_add(tf.reduce_sum(y_true - y_pred))
            def result(self): return self.total

        class Timed:
            def __init__(self):
                inner = self.step
                self.step = (lambda _, *args, **kwargs: inner(*args, **kwargs)).__get__(self)
            def step(self, x, mask): return x * mask

        class Replaced:
            def __init__(self): self.step = self.unmasked
            def unmasked(self, x): return x
            def step(self, x, mask): return x * mask
        """,
    )
    metric = "a.py::Total.update_state"
    assert "no input is known for `y_true`, `y_pred`" in verify(runner, metric, [], options=GRAPH).error
    assert verify(runner, metric, ROWS * 2, options=GRAPH).exit_code == 0
    assert "no input is known for `mask`" in verify(runner, "a.py::Timed.step", ROWS, options=GRAPH).error
    assert verify(runner, "a.py::Replaced.step", ROWS, options=GRAPH).exit_code == 0


def test_an_assignment_that_is_the_same_in_each_call(runner, write):
    write("old.py", "score = tf.Variable(0.0)\ndef f(x): score.assign(x)")
    write("new.py", "score = tf.Variable(0.0)\ndef f(x): score.assign(score)")
    assert verify(runner, "old.py::f", ["python:np.float32(2)"], options=GRAPH).exit_code == 0
    assert verify(runner, "new.py::f", ["python:np.float32(2)"], "old.py", GRAPH).exit_code == 1


def test_a_nested_function(runner, write):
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


def test_python_state_starts_anew_for_each_run(runner, write):
    write("old.py", "calls = 0\ndef f(x):\n    global calls\n    calls += 1\n    return x * calls")
    write("new.py", "calls = tf.Variable(0.0, False)\ndef f(x): return x * calls.assign_add(1)")
    assert verify(runner, "new.py::f", ROWS, "old.py", GRAPH).exit_code == 0
    assert statuses(verify(runner, "old.py::f", ROWS, options=GRAPH))["graph"] == "differs"


def test_each_version_imports_its_own_package(runner, write):
    for version, gain in (("old", 2), ("new", 3)):
        write(f"{version}/pack/__init__.py", "")
        write(f"{version}/pack/gain.py", f"GAIN = {gain}")
        path = write(f"{version}/pack/a.py", "def f(x):\n    from .gain import GAIN\n    return x * GAIN")
    assert verify(runner, "new/pack/a.py::f", ROWS, "old/pack/a.py", GRAPH).exit_code == 1
    Path("a.py.orig").write_text(path.read_text())
    assert verify(runner, "new/pack/a.py::f", ROWS, "a.py.orig", GRAPH).exit_code == 0


def test_a_notebook(runner, write):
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


def test_relative_paths_in_the_code_start_at_the_working_folder(runner, write):
    write("src/a.py", "GAIN = float(open('gain.txt').read())\ndef f(x): return x * GAIN")
    Path("gain.txt").write_text("2")
    assert verify(runner, "src/a.py::f", ROWS, options=GRAPH).exit_code == 0
