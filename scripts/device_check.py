"""Run every fixed fixture under XLA on a device, by the best method that the running Python offers.

`dev.py gpu` calls this. It needs only Python, since a machine that is given a bundle may have no network.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
_FIXTURE_RUNS = "tests.verify.fixture_runs"


def check(
    device: str, record: Path, bundle: Path | None, set_up: Callable[[], str], only: Sequence[str] = ()
) -> int:
    """`set_up` installs the project's environment, and gives its Python. `only` names some fixtures."""
    if bundle:
        return replay(bundle, device, record)
    chosen = [f"--only={name}" for name in only]
    if version := tensorflow_on(device):
        # The project's own environment has a TensorFlow for CPUs, so it only makes the fixes.
        python = sys.executable if answer(f"import {_FIXTURE_RUNS}; print('yes')") else set_up()
        options = [f"--record={record}", f"--device={device}", f"--python={sys.executable}"]
        return run(python, "-m", _FIXTURE_RUNS, *options, f"--tensorflow={version}", *chosen)
    if not answer(f"import jax; print(jax.devices({device!r})[0])"):
        print(
            f"error: neither TensorFlow nor JAX sees a {device.upper()} in {sys.executable}", file=sys.stderr
        )
        return 1
    with tempfile.TemporaryDirectory() as folder:
        return run(set_up(), "-m", _FIXTURE_RUNS, folder, *chosen) or replay(Path(folder), device, record)


def replay(bundle: Path, device: str, record: Path) -> int:
    """With this checkout's script, since an older bundle's counts the cases that only ran as agreeing."""
    script = ROOT / "tf_graphlint" / "verify" / "replay.py"
    return run(
        sys.executable, "-P", str(script), str(bundle.resolve()), f"--device={device}", f"--record={record}"
    )


def tensorflow_on(device: str) -> str | None:
    """The version of the running Python's TensorFlow, if that sees such a device."""
    devices = f"tf.config.list_physical_devices({device.upper()!r})"
    return answer(
        f"import tensorflow as tf; assert {devices}; print(*tf.__version__.split('.')[:2], sep='.')"
    )


def answer(code: str) -> str | None:
    """The last line that the code prints, if it succeeds. It gets its own process, which frees the device."""
    result = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    return result.stdout.splitlines()[-1] if result.returncode == 0 and result.stdout else None


def run(*command: str) -> int:
    return subprocess.call(command, cwd=ROOT)
