import multiprocessing
import os
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable
from pathlib import Path

import pytest

from tests.support.command import places, run
from tests.support.files import notebook, write_project
from tests.support.programs import FAULTY, IMPORTS
from tests.support.scripted_engine import replacing, use_scripted_engine
from tf_graphlint.findings import Finding
from tf_graphlint.linter.run import pool, scheduler
from tf_graphlint.source import SourceFile

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="scripted workers need a fork"),
    pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning"),
]

CALLER = f"""{IMPORTS}import helper

@tf.function(input_signature=[tf.TensorSpec([4, 4, 3], tf.float32)])
def step(image):
    return helper.flip(image)
"""
PROJECT = {
    "helper.py": f"{IMPORTS}\ndef flip(image):\n    return np.fliplr(image)\n",
    "broken.py": "import keras\ndef (",
    "book.ipynb": notebook(FAULTY, "def ("),
    **{f"caller_{number}.py": CALLER for number in range(5)},
    **{f"faulty_{number}.py": FAULTY for number in range(3)},
}
SCRIPTED = {f"m{number}.py": "import keras\nold\n" for number in range(8)}


@pytest.fixture(autouse=True)
def small_forked_pools(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(scheduler, "_UNITS_PER_WORKER", 3)
    monkeypatch.setattr(pool, "start_method", lambda: "fork")


def outcome(folder: Path, jobs: int, *args: str, stdin: str | None = None) -> tuple[int, str, str]:
    result = run(folder, "check", "--no-cache", f"--jobs={jobs}", *args, stdin=stdin)
    return result.exit_code, result.stdout, result.stderr


@pytest.mark.parametrize("args", [["--verbose"], ["--output-format=json"], ["--diff", "--unsafe-fixes"]])
def test_the_output_is_the_same_for_any_number_of_jobs(tmp_path: Path, args: list[str]) -> None:
    alone = outcome(write_project(tmp_path, PROJECT), 1, *args)
    assert alone[0] == 1
    assert alone == outcome(tmp_path, 2, *args) == outcome(tmp_path, 64, *args)


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_see_standard_input_and_import_nothing_of_the_project(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, method: str
) -> None:
    write_project(
        tmp_path, {**PROJECT, "helper.py": "", "pickle.py": "open('imported', 'w')"}, "exclude = ['x']"
    )
    args, buffer = ("--stdin-filename", "helper.py"), PROJECT["helper.py"]
    alone = outcome(tmp_path, 1, *args, stdin=buffer)
    monkeypatch.setattr(pool, "start_method", lambda: method)
    # The parent would quietly redo what its workers got wrong.
    parent, analyse = os.getpid(), scheduler.UnitRunner.analyse
    monkeypatch.setattr(scheduler.UnitRunner, "analyse", lambda *job: os.getpid() != parent and analyse(*job))
    assert outcome(tmp_path, 2, *args, stdin=buffer) == alone
    assert "TFG101" in alone[1] and not (tmp_path / "imported").exists()


@pytest.mark.parametrize(("count", "in_parent"), [(5, 5), (8, 0)])
def test_a_few_units_need_no_workers(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, count: int, in_parent: int
) -> None:
    analysed = use_scripted_engine(monkeypatch, lambda source: replacing(source, "old", "new"))
    assert len(places(write_project(tmp_path, dict(list(SCRIPTED.items())[:count])), "--jobs=2")) == count
    assert len(analysed) == in_parent


def test_a_worker_that_dies_costs_only_its_file(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    def script(source: SourceFile) -> list[Finding]:
        if multiprocessing.parent_process() and source.path.endswith("m1.py"):
            os.kill(os.getpid(), signal.SIGKILL)
        if multiprocessing.parent_process() and source.path.endswith("m6.py"):
            os._exit(3)
        return replacing(source, "old", "new")

    use_scripted_engine(monkeypatch, script)
    result = run(write_project(tmp_path, SCRIPTED), "check", "--jobs=2", "--output-format=concise")
    assert (result.exit_code, result.stdout.count("TFG101")) == (2, 6)
    assert result.stderr.splitlines() == [
        "error: m1.py: the process that was analysing it was ended by signal 9 (Killed),"
        " perhaps for lack of memory",
        "error: m6.py: the process that was analysing it exited with status 3",
    ]
    assert len(places(tmp_path, "--jobs=1")) == 8


def test_the_parent_does_the_work_if_no_worker_starts(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    analysed = use_scripted_engine(monkeypatch, lambda source: replacing(source, "old", "new"))
    monkeypatch.setattr(pool, "_serve", lambda *arguments: os._exit(1))
    assert len(places(write_project(tmp_path, SCRIPTED), "--jobs=2")) == len(analysed) == 8


def test_an_idle_worker_takes_the_far_half_of_the_longest_stretch() -> None:
    worker = pool._Worker.__new__(pool._Worker)
    worker.connection, far_end = multiprocessing.Pipe()
    worker.chunk, worker.in_flight = deque(), deque()
    chunks = [deque([0, 1]), worker.chunk, deque(range(10, 18))]
    worker.supply(chunks)
    assert [far_end.recv(), far_end.recv()] == [14, 15]
    assert list(map(list, chunks)) == [[0, 1], [16, 17], [10, 11, 12, 13]]


STALLING = """\
import os, sys
from tf_graphlint import engine
from tf_graphlint.cli import main

def stall(project, root):
    os.write(1, b"started\\n")
    os.read(int(sys.argv[1]), 1)

engine.analyse_unit = stall
main(["check", "--jobs=2", "--no-cache"])
"""


@pytest.mark.parametrize(("send", "number", "status"), [(os.killpg, signal.SIGINT, 130), (os.kill, 9, -9)])
def test_no_worker_outlives_the_run(
    tmp_path: Path, send: Callable[[int, int], None], number: int, status: int
) -> None:
    write_project(tmp_path, {f"m{count}.py": "import keras\n" for count in range(16)})
    stalled, release = os.pipe()
    process = subprocess.Popen(
        [sys.executable, "-c", STALLING, str(stalled)],
        cwd=tmp_path,
        pass_fds=[stalled],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    assert process.stdout and process.stdout.readline() == process.stdout.readline() == b"started\n"
    send(process.pid, number)
    assert process.wait(timeout=60) == status
    os.close(release)
    os.close(stalled)
    # The pipes end only once every worker has gone.
    assert process.communicate(timeout=60)[1] == b""
