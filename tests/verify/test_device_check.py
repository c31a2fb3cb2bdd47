"""`scripts/dev.py gpu`. Its methods are tried on the CPU."""

import json
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from tests.verify.fixture_runs import Run, export
from tests.verify.recording import record_runs
from tests.verify.replaying import needs_export
from tf_graphlint.verify.replay import CannotReplay, count
from tf_graphlint.verify.worker.protocol import TableCell, VerifyReport

ROOT = Path(__file__).parents[2]
FIXTURE = "models/train_step_len_batch"
check = runpy.run_path(str(ROOT / "scripts" / "device_check.py"))["check"]


def nothing_may_be_installed():
    pytest.fail("it set up an environment")


def hide(monkeypatch, folder, *modules):
    """From the Pythons that are started from now on."""
    folder.mkdir()
    for name in modules:
        (folder / f"{name}.py").write_text("raise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(folder))


@pytest.mark.tensorflow
@needs_export  # One TensorFlow is enough for a script of the project's own.
def test_with_tensorflow(tmp_path):
    assert check("cpu", tmp_path / "record.json", None, nothing_may_be_installed, [FIXTURE]) == 0
    record = json.loads((tmp_path / "record.json").read_text())
    assert (record["method"], record["device"]["platform"], record["passed"]) == (
        "tensorflow-xla",
        "cpu",
        True,
    )
    assert {case["function"] for case in record["cases"]} == {f"{FIXTURE}::Critic.train_step"}
    committed = json.loads((ROOT / "docs" / "record-gpu-ed90df8.json").read_text())
    assert record.keys() >= committed.keys()
    assert record["cases"][0].keys() == committed["cases"][0].keys()


@pytest.mark.tensorflow
@needs_export
def test_with_a_given_bundle_and_only_jax(runner, tmp_path, monkeypatch):
    assert export(runner, tmp_path / "bundle", [FIXTURE])
    hide(monkeypatch, tmp_path / "hidden", "tensorflow", "tf_graphlint")
    assert check("cpu", tmp_path / "record.json", tmp_path / "bundle", nothing_may_be_installed) == 0
    record = json.loads((tmp_path / "record.json").read_text())
    assert (record["method"], record["device"]["platform"], record["passed"]) == (
        "stablehlo-replay",
        "cpu",
        True,
    )


def test_without_a_gpu_it_fails_and_writes_no_record(tmp_path, monkeypatch):
    def records():
        return {path: path.stat().st_mtime_ns for path in (ROOT / "docs").glob("record-*")}

    before = records()
    hide(monkeypatch, tmp_path / "hidden", "tensorflow")
    command = [sys.executable, ROOT / "scripts" / "dev.py", "gpu"]
    result = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"JAX_PLATFORMS": "cpu"}
    )
    assert result.returncode == 1
    assert "neither TensorFlow nor JAX sees a GPU" in result.stderr
    assert records() == before


@pytest.mark.parametrize(
    ("status", "must_compile", "passed"),
    [("not-run", True, False), ("fails", True, False), ("differs", False, False), ("fails", False, True)],
)
def test_only_a_function_that_need_not_compile_is_excused(tmp_path, status, must_compile, passed):
    def run(name, status):
        cells = [TableCell("xla", "static", "CPU:0", status, "why")]
        return Run(name, VerifyReport(devices={"CPU:0": "x86_64"}, cells=cells), must_compile)

    assert record_runs([run("f", "same"), run("g", status)], "cpu", tmp_path / "record", {}) == passed


def test_runs_that_reached_no_device_leave_no_record(tmp_path):
    with pytest.raises(CannotReplay, match="sees no GPU"):
        record_runs([Run("f", VerifyReport(error="it sees no GPU"), True)], "gpu", tmp_path / "record", {})
    assert not (tmp_path / "record").exists()


def test_the_readme_says_what_its_record_shows():
    bullet = re.search(r"\*\*Devices\.\*\*.*", (ROOT / "README.md").read_text())[0]
    record = json.loads((ROOT / re.search(r"docs/record-[\w-]+\.json", bullet)[0]).read_text())
    assert "{agree} agree, {only_ran} only ran and {fail} fail".format(**count(record["cases"])) in bullet
