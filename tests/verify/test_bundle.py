import gzip
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.verify.replaying import can_export, needs_export, replay
from tf_graphlint.verify.bundle import Bundle
from tf_graphlint.verify.command import verify
from tf_graphlint.verify.worker.protocol import CannotRun, Options

pytestmark = pytest.mark.tensorflow

SOURCE = """
import numpy as np, tensorflow as tf
scale = tf.Variable([1.0, 2.0, 3.0])
calls = tf.Variable(0.0, trainable=False)
offset = tf.constant([4.0, 5.0, 6.0])
def mixed(x, count, shift, half):
    kept = tf.boolean_mask(x, x > 0.5)
    others = (kept, None, tf.zeros([count]), shift + 1, half, x[:, None] @ x[None])
    return {"a": x * scale + offset + calls.assign_add(1), "b": others}
def step(x):
    scale.assign_sub(x)
    return x * scale
def noisy(x): return x + tf.random.uniform([])
"""
INPUTS = ["float32[3]", "python:tf.constant(2)", "int32[]", "bfloat16[2]"]


@pytest.fixture(scope="module")
def exported(runner, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    (folder / "a.py").write_text(SOURCE)
    report = verify(
        runner, f"{folder}/a.py::mixed", INPUTS, options=Options(["xla"]), export=folder / "bundle"
    )
    assert (report.exit_code, report.error) == (0, None)
    return folder / "bundle"


@pytest.fixture
def bundle(exported, tmp_path):
    return Path(shutil.copytree(exported, tmp_path / "bundle"))


def manifest_of(bundle):
    return json.loads((bundle / "manifest.json").read_text())


@needs_export
def test_replays_variables_constants_folded_arguments_and_gradients(bundle):
    status, record = replay(bundle)
    assert (status, record["passed"], record["method"]) == (0, True, "stablehlo-replay")
    assert record["counts"] == {"agree": 8, "only_ran": 0, "fail": 0}
    assert record["device"]["platform"] == "cpu"
    assert {"jax", "jaxlib"} <= set(record["versions"])
    assert "tensorflow" in record["exported_with"]
    assert [case["call"].startswith("gradient") for case in record["cases"]] == [False] * 4 + [True] * 4


@needs_export
def test_a_tampered_reference_and_a_damaged_module_fail(bundle):
    cases = manifest_of(bundle)["cases"]
    path = bundle / "data" / cases[1]["arrays"]
    arrays = dict(np.load(path))
    arrays["output0"][1] += 1
    np.savez(path, **arrays)
    (bundle / "data" / cases[-1]["module"]).write_bytes(b"")
    status, record = replay(bundle)
    assert (status, record["passed"]) == (1, False)
    assert [case["status"] for case in record["cases"]] == ["same", "differs", "same", "same"] + ["fails"] * 4
    assert record["cases"][1]["detail"].startswith("1 of 3 values of result['a'] differ")


@needs_export
def test_modules_ask_for_full_precision_and_hold_no_path_of_this_machine(bundle):
    texts = [gzip.decompress(path.read_bytes()).decode() for path in bundle.rglob("*.gz")]
    assert all("HIGHEST" in text for text in texts)
    assert texts
    assert not any(".py" in text for text in texts)


@needs_export
@pytest.mark.parametrize(
    ("change", "arguments", "cause"),
    [
        ({"version": 2}, [], "has version 2"),
        ({"cases": []}, [], "no cases"),
        ({}, ["--device", "gpu"], "sees no GPU"),
    ],
)
def test_a_replay_that_cannot_run_fails(bundle, change, arguments, cause):
    (bundle / "manifest.json").write_text(json.dumps(manifest_of(bundle) | change))
    command = [sys.executable, bundle / "replay.py", *arguments]
    result = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"JAX_PLATFORMS": "cpu"}
    )
    assert result.returncode == 1
    assert cause in result.stderr


@needs_export
def test_a_new_export_replaces_the_old_and_does_not_pass_on_cases_that_only_ran(runner, exported, bundle):
    (bundle / "notes.txt").write_text("mine")
    verify(runner, f"{exported.parent}/a.py::noisy", ["float32[3]"], options=Options(["xla"]), export=bundle)
    status, record = replay(bundle)
    assert [case["values_compared"] for case in record["cases"]] == [False, False]
    assert (status, record["passed"], record["counts"]) == (1, False, {"agree": 0, "only_ran": 2, "fail": 0})
    assert len(list((bundle / "data").iterdir())) == 3
    assert (bundle / "notes.txt").exists()


@needs_export
def test_a_training_step_is_exported_without_the_copy_that_a_gpu_refuses(runner, exported, tmp_path):
    verify(runner, f"{exported.parent}/a.py::step", ["float32[3]"], options=Options(["xla"]), export=tmp_path)
    (text,) = [gzip.decompress(path.read_bytes()).decode() for path in tmp_path.rglob("*.gz")]
    assert "stablehlo.optimization_barrier" in text
    assert "mhlo.copy" not in text
    assert replay(tmp_path)[0] == 0


def test_a_function_that_fails_is_not_exported(runner, write):
    write("a.py", "def f(x): return np.abs(x)")
    assert verify(runner, "a.py::f", ["float32[3]"], export=Path("bundle")).exit_code == 1
    assert not Path("bundle").exists()


def test_other_folders_are_not_written_into(write, tmp_path):
    write("manifest.json", "")
    with pytest.raises(CannotRun, match="neither an empty folder nor a bundle"):
        Bundle(tmp_path)


@pytest.mark.skipif(can_export, reason="this TensorFlow exports StableHLO")
@pytest.mark.unsampled
def test_an_old_tensorflow_says_that_it_cannot_export(runner, write):
    write("a.py", "def f(x): return x + 1")
    report = verify(runner, "a.py::f", ["float32[3]"], export=Path("bundle"))
    assert report.exit_code == 2
    assert "cannot export StableHLO" in report.error
