"""The time and memory that a command takes, with all the processes that it starts."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

_SECONDS_PER_SAMPLE = 0.05


class Measurement(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak of the resident sizes' sum, which counts shared pages once for each process."""
    output: str


def installed(program: str) -> str:
    """The one beside this Python, so that all the linters run on the same."""
    path = Path(sys.executable).with_name(program)
    if not path.exists():
        sys.exit(f"error: {path} is missing; install this package and requirements/test.txt")
    return str(path)


def measure(command: Sequence[str], folder: Path, bytecode: Path) -> Measurement:
    """An installed tool has its bytecode compiled, so the command may keep its own under `bytecode`."""
    environment = os.environ | {"PYTHONPYCACHEPREFIX": str(bytecode), "PYTHONDONTWRITEBYTECODE": ""}
    sizes, ended = [0], threading.Event()

    def sample(process: psutil.Process) -> None:
        while not ended.wait(_SECONDS_PER_SAMPLE):
            with contextlib.suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                sizes.append(sum(member.memory_info().rss for member in family))

    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=errors)
        threading.Thread(target=sample, args=[psutil.Process(child.pid)], daemon=True).start()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        ended.set()
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if child.returncode not in (0, 1):
            sys.exit(f"error: `{' '.join(command)}` exited with {child.returncode}\n{errors.read()}")
        # A short run may end between two samples.
        largest = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Measurement(
            seconds, usage.ru_utime + usage.ru_stime, max(*sizes, largest) / 1e6, output.read()
        )
