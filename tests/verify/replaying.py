"""Run a bundle's script as on a machine that has neither TensorFlow nor tf-graphlint."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest

from tests.support.running import installed_version

can_export = installed_version() != "2.15"
needs_export = pytest.mark.skipif(not can_export, reason="TensorFlow 2.15 cannot export StableHLO")

_WITHOUT_EITHER = (
    "import runpy, sys; sys.modules.update(tensorflow=None, tf_graphlint=None); "
    "del sys.argv[0]; runpy.run_path(sys.argv[0], run_name='__main__')"
)


def replay(bundle: Path, device: str = "cpu") -> tuple[int, dict[str, Any]]:
    command = [sys.executable, "-c", _WITHOUT_EITHER, str(bundle / "replay.py"), "--device", device]
    result = subprocess.run(command, capture_output=True, text=True)
    record = bundle / f"record-{device}.json"
    assert record.exists(), result.stderr
    return result.returncode, json.loads(record.read_text())
