"""A trial changes none of the user's files."""

import contextlib
import gc
import os
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
import pytest
import tensorflow as tf
from cv2 import imwrite

from tests.verify.asserting import rejects
from tests.verify.support import GRAPH, ROWS
from tf_graphlint.testing import assert_equivalent
from tf_graphlint.verify.command import verify
from tf_graphlint.verify.worker.files import landlock, protected
from tf_graphlint.verify.worker.protocol import CannotRun

pytestmark = pytest.mark.tensorflow

IMPORTS = """
import cv2, h5py, multiprocessing, os, pathlib, shutil, sqlite3, subprocess, tempfile
import numpy as np, pandas as pd, PIL.Image, tensorflow as tf
pixels, numbers = np.zeros((16, 16, 3), np.uint8), tf.data.Dataset.range(3)
"""
# Each writes at `path`, which is a file, or into `folder`.
WRITES = [
    "open(path, 'w').close()",
    "open(path, 'r+b').close()",
    "os.close(os.open(path, os.O_RDONLY | os.O_TRUNC))",
    "pathlib.Path(path).write_text('')",
    "os.remove(path)",
    "os.rename(path, tempfile.mktemp())",
    "os.truncate(path, 0)",
    "os.chmod(path, 0o600)",
    "os.link(path, tempfile.mktemp())",
    "os.symlink(os.path.abspath(path), link := tempfile.mktemp()); open(link, 'w').close()",
    "os.makedirs(folder + '/a/b')",
    "shutil.rmtree(folder)",
    "shutil.copy(os.__file__, path)",
    "pixels.tofile(path)",
    "np.save(folder + '/a', pixels)",
    "np.memmap(path)[0] = 1",
    "pd.DataFrame([1]).to_csv(path)",
    "PIL.Image.fromarray(pixels).save(path)",
    "assert cv2.imwrite(path, pixels)",
    "cv2.VideoWriter(folder + '/a.avi', cv2.VideoWriter_fourcc(*'MJPG'), 1, (16, 16)).write(pixels)",
    "cv2.FileStorage().open(folder + '/a.yml', cv2.FILE_STORAGE_WRITE)",
    "h5py.File(path, mode='w').close()",
    "sqlite3.connect(folder + '/a.db').execute('create table t (a)')",
    "sqlite3.connect(folder + '/kept.db').execute('drop table t')",
    "sqlite3.connect(':memory:').execute(f\"attach '{folder}/kept.db' as kept\")",
    "tf.io.write_file(path, '')",
    "tf.io.write_file(tf.constant('file://' + os.path.abspath(path)), '')",
    "tf.function(lambda: (tf.io.write_file(path, ''), 0)[1])()",
    "tf.function(lambda: tf.cond(tf.timestamp() > 0, lambda: tf.io.write_file(path, ''), tf.no_op))()",
    "list(numbers.map(lambda i: (tf.io.write_file(path, ''), i)[1]))",
    "list(numbers.map(lambda i: tf.numpy_function(lambda i: os.truncate(path, 0) or i, [i], i.dtype)))",
    "with tf.Graph().as_default(): tf.compat.v1.Session().run(tf.io.write_file(path, ''))",
    "tf.print(1, output_stream='file://' + path)",
    "tf.function(lambda: (tf.print(1, output_stream='file://' + path), 0)[1])()",
    "tf.io.gfile.GFile(path, 'w').write('')",
    "tf.io.gfile.remove(path)",
    "tf.io.gfile.copy(os.__file__, path, overwrite=True)",
    "tf.io.gfile.rmtree(folder)",
    "tf.io.TFRecordWriter(path).close()",
    "with tf.summary.create_file_writer(folder).as_default(): tf.summary.write('a', 1.0, step=0)",
    "tf.train.Checkpoint(v=tf.Variable(1.0)).save(folder + '/a')",
    "tf.saved_model.save(tf.train.Checkpoint(v=tf.Variable(1.0)), folder)",
    "list(numbers.cache(folder + '/a'))",
    "list(numbers.snapshot(folder))",
    "numbers.save(folder)",
]
NEVER_SAFE = [
    "os.system('echo > ' + path)",
    "subprocess.run(['rm', path])",
    "multiprocessing.get_context('spawn').Process(target=os.remove, args=[path]).start()",
    "tf.function(lambda name: (tf.io.write_file(name, ''), 0)[1])(tf.constant(path))",
]
READS = [
    "assert open(path).read() == 'real data'",
    "assert tf.function(tf.io.read_file)(path) == b'real data'",
    "assert np.memmap(path, mode='r').size == 9",
    "assert sqlite3.connect(folder + '/kept.db').execute('select * from t').fetchall() == []",
    "os.makedirs(folder, exist_ok=True); tf.io.gfile.makedirs(folder)",
    "list(numbers.cache().flat_map(lambda i: tf.data.Dataset.range(2).cache()))",
    "tf.print(1); open(os.devnull, 'w').close()",
]


def fill(folder):
    folder.mkdir()
    (folder / "kept.png").write_text("real data")
    with contextlib.closing(sqlite3.connect(folder / "kept.db")) as database:
        database.execute("create table t (a)")
    return folder


def state_of(folder):
    return {
        p: (p.stat().st_mode, p.stat().st_nlink, p.is_file() and p.read_bytes()) for p in folder.rglob("*")
    }


@pytest.fixture
def project(tmp_path, monkeypatch):
    """It lies in the system's folder for temporary files, beside the trial's own."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scratch").mkdir()
    folder = fill(tmp_path / "scratch-of-mine")
    before = state_of(folder)
    yield folder
    assert state_of(folder) == before


def attempt(statement, folder):
    """Without the kernel's help, as on any system."""
    names = {"folder": folder, "path": f"{folder}/kept.png"}
    exec(IMPORTS, names)
    gc.freeze()  # As the worker does. Else the collection after a refusal walks all of TensorFlow.
    try:
        with protected(os.path.abspath("scratch")):
            exec(statement, names)
    finally:
        gc.unfreeze()


@pytest.mark.parametrize("statement", [*WRITES, *NEVER_SAFE, "pd.DataFrame([1]).to_parquet(path)"])
def test_a_write_is_refused(project, statement):
    with pytest.raises(CannotRun, match=r"would (change .*(scratch-of-mine|graph computes)|start)"):
        attempt(statement, project.name)


@pytest.mark.parametrize("statement", WRITES)
def test_a_write_of_temporary_files_works(project, statement):
    attempt(statement, str(fill(Path("scratch/data").resolve())))


@pytest.mark.parametrize("statement", READS)
def test_reading_works(project, statement):
    attempt(statement, project.name)


class TestVerify:
    @pytest.mark.parametrize(
        ("source", "options", "cause"),
        [
            ("def f(x):\n    tf.io.write_file('kept', '')\n    return x", {}, "`WriteFile` (a.py:3)"),
            ("log = open('kept', 'w')\ndef f(x):\n    log.flush()\n    return x", {}, "`open` (a.py:2)"),
            ("def f(x): return x", {"called_by": "f(open('kept', 'w').write(''))"}, "`open`"),
            ("def f(x): return x", {"inputs": ["python:open('kept', 'w').write('')"]}, "`open`"),
            (
                """
                def f(x):
                    import cv2
                    try:
                        cv2.imwrite('kept', x.numpy())
                    except BaseException:
                        pass
                    return x
                """,
                {},
                "`cv2.imwrite` (a.py:5)",
            ),
            (
                """
                def f(x):
                    if not tf.executing_eagerly():
                        tf.io.write_file('kept', '')
                    return x
                """,
                {},
                "`WriteFile`",
            ),
        ],
    )
    def test_a_function_that_writes_is_not_tried(self, runner, write, source, options, cause):
        write("a.py", source)
        Path("kept").write_text("real data")
        report = verify(runner, "a.py::f", **(options or {"inputs": ROWS}), options=GRAPH)
        assert (report.exit_code, report.cells) == (2, [])
        assert report.error.startswith(f"{cause} would change kept;")
        assert (sorted(os.listdir()), Path("kept").read_text()) == (["a.py", "kept"], "real data")

    def test_imports_reads_and_temporary_files_work(self, runner, write):
        write("helper.py", "gain = len(open('helper.py').read())")
        source = """
            import tempfile, sklearn.metrics
            from helper import gain
            def f(x):
                with tempfile.TemporaryDirectory() as folder:
                    np.save(folder + '/a.npy', gain)
                    return x * float(np.load(folder + '/a.npy'))
        """
        write("a.py", source)
        report = verify(runner, "a.py::f", ROWS, options=GRAPH)
        assert (report.exit_code, report.error) == (0, None)
        assert sorted(os.listdir()) == ["a.py", "helper.py"]

    def test_the_kernel_stops_a_writer_that_no_table_lists(self, runner, write):
        ask = f"from {landlock.__name__.rpartition('.')[2]} import confine; print(confine([]))"
        search = f"import sys; sys.path.append({os.path.dirname(landlock.__file__)!r}); "
        if subprocess.check_output([sys.executable, "-Bc", search + ask], text=True) != "True\n":
            pytest.skip("this system has no Landlock")
        write("a.py", "import ctypes\ndef f(x): return x + ctypes.CDLL(None).creat(b'kept', 0o600) * 0")
        Path("kept").write_text("real data")
        assert verify(runner, "a.py::f", ROWS, options=GRAPH).cells
        assert Path("kept").read_text() == "real data"


class TestAssertion:
    def test_it_refuses_and_then_leaves_the_process_as_it_was(self, project):
        def save(x):
            imwrite(str(project / "kept.png"), np.zeros((2, 2), np.uint8))
            return x

        before = (imwrite, h5py.File.__init__, tempfile.gettempdir(), list(sys.meta_path))
        rejects("nothing was compared: `cv2.imwrite` .* would change .*kept.png", save, np.float32([1]))
        assert (imwrite, h5py.File.__init__, tempfile.gettempdir(), sys.meta_path) == before
        tf.io.write_file("after", "a")
        Path("after").unlink()
        assert_equivalent(tf.square, np.float32([1]), modes=["graph"])

    def test_a_graph_that_was_traced_earlier(self, project):
        @tf.function
        def save():
            tf.io.write_file(str(project / "kept.png"), "")

        save = save.get_concrete_function()
        rejects("`WriteFile` .* would change", lambda x: (save(), x)[1], np.float32([1]))

    def test_a_summary_writer_that_was_opened_earlier(self, tmp_path):
        with tf.summary.create_file_writer(str(tmp_path)).as_default():
            rejects("would add to the log", lambda x: tf.summary.write("a", x, step=0), np.float32([1]))
