"""The child process: it imports TensorFlow once, then runs each job from standard input in a fork.

It answers with one JSON object per line. What the user's code prints goes to a log.
"""

from __future__ import annotations

import dataclasses
import faulthandler
import gc
import json
import os
import sys
import traceback
from typing import IO, Any

from .protocol import Job, TableCell, VerifyReport


def serve(stack_path: str, fork: bool) -> None:
    requests = os.fdopen(os.dup(0), encoding="utf-8")
    answers = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A crash would leave `core` in the user's folder.
    try:
        import tensorflow  # noqa: F401
    except ModuleNotFoundError as error:
        _send(answers, missing=error.name)
        return
    from . import jobs  # noqa: F401

    # Keras loads lazily and slowly, so it pays to do that before forking.
    sys.modules["tensorflow"].keras.layers  # noqa: B018
    gc.freeze()  # Else a fork's collector walks, and so copies, the whole heap.
    _send(answers, ready=True)
    for line in requests:
        job = Job.from_json(json.loads(line))
        pid = os.fork() if fork else 0
        if pid == 0:
            _run_and_exit(job, answers, stack_path)
        _send(answers, exit=os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def _run_and_exit(job: Job, answers: IO[str], stack_path: str) -> None:
    from . import jobs

    report = VerifyReport()
    stack = os.open(stack_path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    faulthandler.enable(stack)

    def starting(step: str | TableCell) -> None:
        index = next((i for i, cell in enumerate(report.cells) if cell is step), None)
        _send(answers, step=step if index is None else index, report=dataclasses.asdict(report))
        # This watchdog needs no interpreter lock, and tells the line at which the code hung.
        faulthandler.dump_traceback_later(job.timeout, exit=True, file=stack)

    status = 0
    try:
        os.chdir(job.folder)
        jobs.run(job, report, starting, scratch=os.path.dirname(stack_path))
        _send(answers, step=None, report=dataclasses.asdict(report))
    except BaseException:
        traceback.print_exc()
        status = 1
    sys.stderr.flush()
    os._exit(status)


def _send(answers: IO[str], **message: Any) -> None:
    answers.write(json.dumps(message) + "\n")
    answers.flush()
