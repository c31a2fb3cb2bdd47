"""Run jobs in a child process, and turn its hangs and crashes into verdicts."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import os
import queue
import re
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

from tf_graphlint.verify.worker.errors import first_in_user_code, frames_in
from tf_graphlint.verify.worker.protocol import (
    ASPECTS,
    EDGES_STEP,
    Aspect,
    CannotRun,
    Job,
    Location,
    VerifyReport,
)

_LAUNCHER = Path(__file__).parent / "worker" / "launch.py"
_START_SECONDS = 600
_GRACE_SECONDS = 10
# Only Linux can fork safely once TensorFlow is imported. Elsewhere each job starts its own process.
_CAN_FORK = sys.platform == "linux"
_EDGES = set(ASPECTS) - {Aspect.ARGUMENTS.value}
_DEFAULT_ENVIRONMENT = {"TF_CPP_MIN_LOG_LEVEL": "2", "TF_FORCE_GPU_ALLOW_GROWTH": "true"}


class _Death(NamedTuple):
    step: str | int
    """What the process was doing, or the index of the cell that it was running."""
    cause: str
    location: Location | None


class Runner:
    """Keeps TensorFlow imported between jobs, each of which still gets a process of its own."""

    def __init__(self, python: str | None = None, fork: bool = _CAN_FORK) -> None:
        self._python = _interpreter(python)
        self._fork = fork
        self._server: _WorkerProcess | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._server:
            self._server.stop()
        self._server = None

    def run(self, job: Job, environment: dict[str, str] | None = None) -> VerifyReport:
        """If the process dies in a cell, a new one does the rest. Raises `CannotRun` if none can start."""
        notes: list[str] = []
        while True:
            server = self._started(environment or {})
            report, death = server.run(job)
            if server.ended:
                self.close()
            report.notes = notes = list(dict.fromkeys([*notes, *report.notes]))
            if death is None:
                return report
            step, cause, location = death
            if deadly := (_EDGES if step == EDGES_STEP else _EDGES & {step}) - set(job.options.ignored):
                notes.append(f"Edges left out, since in the reference {cause}: {', '.join(sorted(deadly))}")
                ignored = sorted({*job.options.ignored, *deadly})
                job = dataclasses.replace(job, options=dataclasses.replace(job.options, ignored=ignored))
                continue
            if not isinstance(step, int):
                place = f" ({location.filename}:{location.row})" if location else ""
                if step == "exporting":
                    report.export_error = cause
                else:
                    report.error = f"while {step}, {cause}{place}"
                return report
            report.cells[step] = dataclasses.replace(
                report.cells[step], status="fails", detail=cause, location=location
            )
            job = dataclasses.replace(job, settled=report.cells[: step + 1])

    def _started(self, environment: dict[str, str]) -> _WorkerProcess:
        if self._server and self._server.environment != environment:
            self.close()
        self._server = self._server or _WorkerProcess(self._python, self._fork, environment)
        return self._server


def _interpreter(given: str | None) -> str:
    if given is None:
        return sys.executable
    inside = (Path(given, name) for name in ("bin/python", "Scripts/python.exe", "python.exe"))
    return next((str(path) for path in inside if os.path.isfile(path)), given)


class _WorkerProcess:
    """This end of `worker/server.py`."""

    def __init__(self, python: str, fork: bool, environment: dict[str, str]) -> None:
        self.environment = environment
        self.ended = False
        self._folder = tempfile.TemporaryDirectory(prefix="tf-graphlint-", ignore_cleanup_errors=True)
        self._log = Path(self._folder.name, "log")
        self._stack = Path(self._folder.name, "stack")
        self._messages: queue.Queue[dict[str, Any] | None] = queue.Queue()
        # AutoGraph leaves a temporary file for each function when its process exits abruptly.
        variables = {**_DEFAULT_ENVIRONMENT, **os.environ, **environment, "TMPDIR": self._folder.name}
        # Importing librosa fails if Numba can write its cache nowhere.
        variables["NUMBA_CACHE_DIR"] = self._folder.name
        arguments = [str(self._stack), "fork" if fork else "once", variables.pop("PYTHONPATH", "")]
        try:
            with self._log.open("ab") as log:
                self._process = subprocess.Popen(
                    [python, str(_LAUNCHER), *arguments],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    env=variables,
                    start_new_session=True,
                )
        except OSError as error:
            self._folder.cleanup()
            raise CannotRun(f"cannot start `{python}`: {error.strerror}") from error
        threading.Thread(target=self._listen, args=(self._process.stdout,), daemon=True).start()
        try:
            self._await_ready(python)
        except BaseException:
            self.stop()
            raise

    def run(self, job: Job) -> tuple[VerifyReport, _Death | None]:
        """The last report that the job sent, and how its process died if it did not finish."""
        assert self._process.stdin
        self._log.write_bytes(b"")
        with contextlib.suppress(OSError):  # A dead server shows below.
            self._process.stdin.write(json.dumps(dataclasses.asdict(job)).encode() + b"\n")
            self._process.stdin.flush()
        report = VerifyReport()
        step: str | int | None = "starting"
        timed_out = False
        try:
            while (message := self._messages.get(timeout=job.timeout + _GRACE_SECONDS)) and "step" in message:
                report, step = VerifyReport.from_json(message["report"]), message["step"]
        except queue.Empty:
            message, timed_out = None, True
        self.ended = message is None
        if step is None:
            return report, None
        stack = self._stack.read_text(errors="replace") if self._stack.exists() else ""
        location = first_in_user_code(frames_in(stack))
        if timed_out or stack.startswith("Timeout"):
            cause = f"it did not finish within {job.timeout:g} s"
        else:
            cause = self._describe_exit(message["exit"] if message else self._process.wait())
        return report, _Death(step, cause, location)

    def stop(self) -> None:
        if self._process.returncode is None:
            if sys.platform == "win32":
                self._process.kill()
            else:
                # The group is the server's own, and holds whatever the user's code started.
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        with contextlib.suppress(OSError):
            assert self._process.stdin
            self._process.stdin.close()
        self._folder.cleanup()

    def _await_ready(self, python: str) -> None:
        try:
            message = self._messages.get(timeout=_START_SECONDS)
        except queue.Empty:
            raise CannotRun(f"`{python}` did not import TensorFlow within {_START_SECONDS} s") from None
        if message is None:
            cause = self._last_output() or "it is not a Python interpreter"
            raise CannotRun(f"`{python}` cannot run TensorFlow: {cause}")
        if missing := message.get("missing"):
            raise CannotRun(
                f"`{python}` has no module `{missing}`: install TensorFlow there with "
                "`pip install tensorflow`, or name an environment that has it with `--python`"
            )

    def _listen(self, answers: IO[bytes]) -> None:
        with answers:
            for line in answers:
                # Start-up scripts may print before the server takes standard output over.
                with contextlib.suppress(ValueError):
                    if isinstance(message := json.loads(line), dict):
                        self._messages.put(message)
        self._messages.put(None)

    def _describe_exit(self, status: int) -> str:
        if status < 0:
            return f"the process died of {signal.Signals(-status).name}"
        output = self._last_output()
        return f"the process exited with status {status}" + (f": {output}" if output else "")

    def _last_output(self) -> str:
        lines = re.findall(r"\S.*", self._log.read_bytes()[-4000:].decode(errors="replace"))
        return lines[-1].strip() if lines else ""
