"""The child process: its crashes, its hangs and its Python."""

import os
import sys
import venv

import pytest

from tests.verify.support import GRAPH, ROWS, statuses
from tf_graphlint.verify.command import verify
from tf_graphlint.verify.runner import Runner
from tf_graphlint.verify.worker.protocol import Options

# These start TensorFlow many times, and 2.15 starts twice as fast.
pytestmark = [pytest.mark.tensorflow, pytest.mark.sample(newest=None, oldest=1)]


CRASH = """
    import os, signal
    @tf.function(autograph=False)
    def f(x):
        if x.shape[0] is None:
            os.kill(os.getpid(), signal.SIGSEGV)
        return x
"""


@pytest.mark.parametrize("fork", [True, False])
def test_a_crash_costs_one_cell(runner, write, fork):
    write("a.py", CRASH)
    with Runner(fork=False) as unforked:
        # Without a fork, each crash costs an import of TensorFlow, so there XLA is left out.
        options = Options(device="cpu") if fork else Options(["graph"], "cpu")
        report = verify(runner if fork else unforked, "a.py::f", ["float32[?]"], options=options)
    crashed = next(cell for cell in report.cells if cell.label == "graph, dynamic shapes")
    assert (crashed.detail, crashed.location.row) == ("the process died of SIGSEGV", 6)
    assert statuses(report)["graph"] == "same"
    assert statuses(report)["xla"] == ("same" if fork else "not-run")


def test_a_hang_is_a_verdict(runner, write):
    write("a.py", "def f(x):\n    while True: pass")
    report = verify(runner, "a.py::f", ROWS, timeout=2)
    assert report.exit_code == 2
    assert "it did not finish within 2 s" in report.error


def test_without_tensorflow(write, tmp_path):
    write("a.py", "def f(x): return x")
    venv.create(tmp_path / "bare")
    with Runner("bare") as bare:
        assert "`pip install tensorflow`" in verify(bare, "a.py::f", ROWS).error


def test_without_python(write):
    write("a.py", "def f(x): return x")
    with Runner("absent") as absent:
        assert verify(absent, "a.py::f", ROWS).error.startswith("cannot start `absent`")


def test_the_projects_modules_do_not_replace_the_standard_library(write, monkeypatch):
    for name in ("logging", "json", "random", "sitecustomize"):
        write(f"{name}.py", "").write_text("open('imported', 'w')")
    write("library/extra.py", "gain = 2")
    write("a.py", "from extra import gain\ndef f(x): return x * gain")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([".", "library"]))
    with Runner() as fresh:
        assert verify(fresh, "a.py::f", ROWS, options=GRAPH).exit_code == 0
    assert not os.path.exists("imported")


def test_another_environment_starts_anew_with_each_files_own_settings(write):
    source = """
        import os, sys
        os.environ["TF_ENABLE_ONEDNN_OPTS"] = "{}"
        def f(): return "tf_graphlint" in sys.modules, os.getenv("TF_ENABLE_ONEDNN_OPTS")
    """
    with Runner(sys.prefix) as other:
        for value in "01":
            write("a.py", source.format(value))
            assert verify(other, "a.py::f", [], f"a.py::lambda: (False, '{value}')", GRAPH).exit_code == 0
