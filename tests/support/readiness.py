"""Small programs whose function `step` is put under `tf.function`, by `ready` and by TensorFlow."""

from __future__ import annotations

import contextlib
import io
import random
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

PREAMBLE = """\
import collections, functools, itertools, logging, math, os, random, time
import numpy as np
import tensorflow as tf
keras, layers = tf.keras, tf.keras.layers
x = tf.constant([[1.0, -2.0, 3.0], [4.0, 5.0, -6.0]])
"""
_CALLS = "out = [step(x), step(-2 * x)]\n"
_THEN = "# then\n"


@dataclass(frozen=True)
class Case:
    name: str
    text: str

    def __str__(self) -> str:
        return self.name

    @property
    def parts(self) -> tuple[str, str]:
        """The definitions, and the calls that leave their results in `out`."""
        definitions, _, calls = self.text.partition(_THEN)
        return PREAMBLE + definitions, calls or _CALLS

    @property
    def file(self) -> str:
        return re.sub(r"\W+", "_", self.name) + ".py"

    def is_same_in_a_graph(self, folder: Path, *, compiled: bool = False) -> bool:
        """Whether it gives and prints the same."""
        import tensorflow as tf

        eager, printed = self._run(folder, lambda step: step)
        try:
            graph, also_printed = self._run(folder, tf.function(jit_compile=compiled))
        except Exception:
            return False
        pairs = zip(eager, graph, strict=True)
        return (printed, len(eager)) == (also_printed, len(graph)) and all(_same(*pair) for pair in pairs)

    def _run(self, folder: Path, wrap) -> tuple[list[np.ndarray], str]:
        import tensorflow as tf

        # AutoGraph reads a function's source from its file.
        path, (definitions, calls) = folder / self.file, self.parts
        path.write_text(definitions, encoding="utf-8")
        tf.keras.utils.set_random_seed(0)
        random.seed(0)
        names: dict = {"__name__": "case"}
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile(definitions, path, "exec"), names)
            if "step" in names:
                names["step"] = wrap(names["step"])
            else:
                names["Owner"].step = wrap(names["Owner"].step)
            exec(calls, names)
        return [np.asarray(leaf) for leaf in tf.nest.flatten(names["out"])], printed.getvalue()


def _same(left: np.ndarray, right: np.ndarray) -> bool:
    if left.dtype.kind in "OSU" or right.dtype.kind in "OSU":
        return left.astype(bytes).tolist() == right.astype(bytes).tolist()
    return left.shape == right.shape and np.allclose(left, right, 1e-4, 1e-5, equal_nan=True)


def cases_in(path: Path) -> list[Case]:
    """Each starts with a line `## name`."""
    _, *parts = re.split(r"^## (.+)\n", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
    return [Case(name, text) for name, text in zip(parts[::2], parts[1::2], strict=True)]
