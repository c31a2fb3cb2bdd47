"""Running a program on the installed TensorFlow, in a fresh process that has TensorFlow already imported."""

from __future__ import annotations

import importlib.metadata
import importlib.util
import multiprocessing
import os
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

_LIMIT_S = 120
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["tests.support.warm_tensorflow"])


@cache
def installed_version() -> str:
    """Such as `2.22`. Finding the distribution reads the file list of every installed one."""
    distribution = importlib.metadata.packages_distributions()["tensorflow"][0]
    return ".".join(importlib.metadata.version(distribution).split(".")[:2])


@dataclass(frozen=True)
class Outcome:
    values: list[np.ndarray] | None = None
    error: str | None = None

    def agrees_with(self, other: Outcome, atol: float = 1e-5) -> bool:
        if self.values is None or other.values is None or len(self.values) != len(other.values):
            return False
        return all(_same(ours, theirs, atol) for ours, theirs in zip(self.values, other.values, strict=True))


def _same(left: np.ndarray, right: np.ndarray, atol: float) -> bool:
    kinds = {left.dtype.kind, right.dtype.kind}
    if left.shape != right.shape or not (len(kinds) == 1 or kinds <= set("iu") or kinds <= set("OS")):
        return False
    if kinds <= set("fc"):
        return bool(np.allclose(left, right, 1e-4, atol, equal_nan=True))
    return left.tolist() == right.tolist()


def run(program: Path, function: str | None = None, *, eagerly: bool = False) -> Outcome:
    """Runs a file, and then one of its functions if that is named."""
    receiver, sender = PROCESSES.Pipe(duplex=False)
    child = PROCESSES.Process(target=_in_child, args=(program, function, eagerly, sender))
    child.start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(_LIMIT_S) else Outcome(error="it did not end")
    except EOFError:
        return Outcome(error="the process died")
    finally:
        child.kill()
        child.join()


def _in_child(program: Path, function: str | None, eagerly: bool, sender) -> None:
    import tensorflow as tf

    quiet = os.open(os.devnull, os.O_WRONLY)
    os.dup2(quiet, 1)
    os.dup2(quiet, 2)
    sys.path.insert(0, str(program.parent))
    tf.config.run_functions_eagerly(eagerly)
    try:
        specification = importlib.util.spec_from_file_location("program", program)
        module = sys.modules["program"] = importlib.util.module_from_spec(specification)
        specification.loader.exec_module(module)
        result = getattr(module, function)() if function else []
        sender.send(Outcome([np.asarray(leaf) for leaf in tf.nest.flatten(result, expand_composites=True)]))
    except BaseException as error:
        sender.send(Outcome(error=f"{type(error).__name__}: {error}"))
