"""One process with TensorFlow for many calls. A wrong fix can crash it or hang, and it is then replaced."""

from __future__ import annotations

import os
import traceback
from collections.abc import Callable
from typing import Any

from tests.support.running import PROCESSES

_LIMIT_S = 120


class Worker:
    def __init__(self) -> None:
        self._child = None

    def __enter__(self) -> Worker:
        return self

    def __exit__(self, *_: object) -> None:
        if self._child:
            self._child.kill()
            self._child.join()
            self._child = None

    def call(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Raises `ChildProcessError` if the call ends the process, or does not end."""
        if not self._child:
            self._pipe, theirs = PROCESSES.Pipe()
            self._child = PROCESSES.Process(target=_serve, args=[theirs])
            self._child.start()
            theirs.close()
        self._pipe.send((function, args, kwargs))
        problem = "it does not end"
        try:
            if self._pipe.poll(_LIMIT_S):
                result, error = self._pipe.recv()
                if error:
                    raise RuntimeError(f"{function.__name__}{args} failed:\n{error}")
                return result
        except EOFError:
            problem = "it ends the process"
        self.__exit__()
        raise ChildProcessError(problem)


def _serve(pipe) -> None:
    import tensorflow as tf

    quiet = os.open(os.devnull, os.O_WRONLY)
    os.dup2(quiet, 1)
    os.dup2(quiet, 2)
    # On tensors this small, a pool of threads only spins.
    tf.config.threading.set_inter_op_parallelism_threads(1)
    tf.config.threading.set_intra_op_parallelism_threads(1)
    while True:
        function, args, kwargs = pipe.recv()
        try:
            pipe.send((function(*args, **kwargs), None))
        except Exception:
            pipe.send((None, traceback.format_exc()))
