"""The user's command as a group of processes, with the pipes to the watcher inside it."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import json
import os
import re
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tf_graphlint.report.text import printable
from tf_graphlint.verify import keeper
from tf_graphlint.verify.worker.errors import first_in_user_code, frames_in
from tf_graphlint.verify.worker.protocol import CannotRun, Location
from tf_graphlint.verify.worker.run.messages import EVENTS, REQUESTS, SCRATCH, STACK, STARTED, Wanted

_HERE = Path(__file__).parent
_LINES_SHOWN = 12
_LONGEST_LINE = 200
_DEFAULT_ENVIRONMENT = {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1", "TF_CPP_MIN_LOG_LEVEL": "2"}


class CommandProcess:
    def __init__(self, words: Sequence[str], wanted: Sequence[Wanted]) -> None:
        if os.name != "posix":
            raise CannotRun("`--run` needs Linux or macOS. On Windows, use it inside WSL")
        self.pid: int | None = None
        """Of the process that is watched. It need not be the one that was started."""
        self._output: collections.deque[bytes] = collections.deque(maxlen=200)
        self._unread = b""
        self._cleanup = contextlib.ExitStack()
        try:
            self._start(words, wanted)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._cleanup.close()

    @property
    def ran_python(self) -> bool:
        return (self._folder / STARTED).exists()

    def send(self, **request: Any) -> None:
        self._requests.write(json.dumps(request).encode() + b"\n")
        self._requests.flush()

    def receive(self, seconds: float) -> dict[str, Any] | None:
        while b"\n" not in self._unread:
            if not select.select([self._events], [], [], seconds)[0]:
                return None
            self._unread += os.read(self._events, 2**16)
        line, _, self._unread = self._unread.partition(b"\n")
        message: dict[str, Any] = json.loads(line)
        self.pid = message.get("pid", self.pid)
        return message

    def how_it_ended(self) -> str | None:
        """None while the watched process lives, or before there is one, the command."""
        status = self._process.poll()
        if self.pid and self.pid != self._process.pid and keeper.is_alive(self.pid):
            return None
        if status is None:
            return None if self.pid in (None, self._process.pid) else "lost its Python process"
        self._reader.join(1)
        if status < 0:
            return f"died of {signal.Signals(-status).name}"
        return f"exited with status {status}" if status else "ended"

    def where_it_died(self) -> Location | None:
        stack = self._folder / STACK
        text = stack.read_text(errors="replace") if stack.exists() else ""
        return first_in_user_code(frames_in(text.partition("Current thread")[2].partition("\n\n")[0]))

    def freeze_the_others(self) -> None:
        """They never go on: neither a loader's workers, nor the shell script that would run the next step."""
        keeper.signal_command(self._process.pid, signal.SIGSTOP)
        if self.pid:
            os.kill(self.pid, signal.SIGCONT)

    def last_output(self) -> list[str]:
        text = re.sub(r"\x1b\[[\d;]*[A-Za-z]|\x08", "", b"".join(list(self._output)).decode(errors="replace"))
        lines = [line.rstrip("\r").rpartition("\r")[2].rstrip() for line in text.split("\n")]
        return [printable(line[:_LONGEST_LINE]) for line in lines if line][-_LINES_SHOWN:]

    def _start(self, words: Sequence[str], wanted: Sequence[Wanted]) -> None:
        self._folder = folder = Path(tempfile.mkdtemp(prefix="tf-graphlint-"))
        guard = subprocess.Popen(
            [sys.executable, "-I", "-S", keeper.__file__, str(folder)],
            bufsize=0,
            stdin=subprocess.PIPE,
            start_new_session=True,
        )
        self._cleanup.enter_context(guard)
        self._cleanup.callback(guard.kill)
        self._cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        (folder / SCRATCH).mkdir()
        (folder / "site").mkdir()
        shutil.copy(_HERE / "worker" / "run" / "sitecustomize.py", folder / "site")
        plan = {"worker": str(_HERE / "worker" / "__init__.py"), "wanted": [*map(dataclasses.asdict, wanted)]}
        (folder / "plan.json").write_text(json.dumps(plan), "utf-8")
        self._events = self._pipe(EVENTS)
        self._requests = os.fdopen(self._pipe(REQUESTS), "wb", closefd=False)
        path = os.pathsep.join(filter(None, [str(folder / "site"), os.environ.get("PYTHONPATH")]))
        try:
            self._process = subprocess.Popen(
                words,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env={**_DEFAULT_ENVIRONMENT, **os.environ, "PYTHONPATH": path},
                start_new_session=True,
            )
        except OSError as error:
            raise CannotRun(_cannot_start(words, error)) from error
        self._cleanup.callback(self._kill)
        assert guard.stdin
        guard.stdin.write(b"%d" % self._process.pid)
        self._reader = threading.Thread(target=self._read_output, daemon=True)
        self._reader.start()

    def _pipe(self, name: str) -> int:
        os.mkfifo(self._folder / name)
        # With both ends open, opening does not wait for the other side.
        descriptor = os.open(self._folder / name, os.O_RDWR)
        self._cleanup.callback(os.close, descriptor)
        return descriptor

    def _read_output(self) -> None:
        assert self._process.stdout
        with self._process.stdout as output:
            while chunk := os.read(output.fileno(), 4096):
                self._output.append(chunk)

    def _kill(self) -> None:
        keeper.signal_command(self._process.pid, signal.SIGKILL)
        self._process.wait()


def _cannot_start(words: Sequence[str], error: OSError) -> str:
    program = words[0]
    cause = "there is no such program" if isinstance(error, FileNotFoundError) else str(error.strerror)
    if program.endswith(".py") and os.path.isfile(program):
        cause += f"; write `python {program}`"
    elif "=" in program:
        cause += f"; no shell reads the command, so write `env {program} ...`"
    return f"cannot start `{program}`: {cause}"
