"""What a program does wrong when its fault raises nothing, seen by running it traced and eagerly."""

from __future__ import annotations

import contextlib
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
import pytest

from tests.support.claims import running_here
from tests.support.running import Outcome

_REPEATS = 4


class Call(NamedTuple):
    """One call of a `tf.function`, or one element of a mapped dataset."""

    values: list[np.ndarray]
    printed: str


@dataclass
class Behaviour:
    """Each call that the program makes is repeated, and so is each pass over a dataset."""

    passes: list[list[Call]] = field(default_factory=list)
    traces: int = 0
    state: dict[str, float] = field(default_factory=dict)
    """The program's global numbers, and the lengths of its global lists."""

    @property
    def calls(self) -> list[Call]:
        return [call for calls in self.passes for call in calls]

    @property
    def values(self) -> list[np.ndarray]:
        return [value for call in self.calls for value in call.values]

    def agrees_with(self, other: Behaviour) -> bool:
        return (
            Outcome(self.values).agrees_with(Outcome(other.values))
            and [call.printed for call in self.calls] == [call.printed for call in other.calls]
            and self.state == other.state
        )


@dataclass(frozen=True)
class Program:
    text: str
    folder: Path
    capture: pytest.CaptureFixture[str]

    def behaviour(self, *, traced: bool) -> Behaviour:
        import tensorflow as tf

        seen, functions = Behaviour(), []
        real_function, real_map = tf.function, tf.data.Dataset.map

        def function(body=None, **options):
            if body is None:
                return lambda body: function(body, **options)
            functions.append(graph := real_function(body, **options))

            def repeated(*arguments):
                for _ in range(_REPEATS):
                    result = (graph if traced else body)(*arguments)
                    seen.passes.append([self._call(result)])
                return result

            return repeated

        def mapped(dataset, body, **options):
            graph = real_map(dataset, body, **options) if traced else None
            for _ in range(_REPEATS):
                results = graph if traced else (body(*element) for element in dataset)
                seen.passes.append([self._call(result) for result in results])
            return dataset

        random.seed(0)
        np.random.seed(0)
        self.capture.readouterr()
        with (
            mock.patch.object(tf, "function", function),
            mock.patch.object(tf.data.Dataset, "map", mapped),
            contextlib.nullcontext() if traced else mock.patch.object(tf, "py_function", _without_bridge),
            running_here(self.text, self.folder) as run,
        ):
            plain = {name: value for name, value in run().items() if isinstance(value, int | float | list)}
        assert seen.calls, "the program calls no traced function"
        seen.traces = sum(graph.experimental_get_tracing_count() for graph in functions)
        seen.state = {name: len(value) if isinstance(value, list) else value for name, value in plain.items()}
        return seen

    def _call(self, result: object) -> Call:
        import tensorflow as tf

        leaves = (leaf.encode() if isinstance(leaf, str) else leaf for leaf in tf.nest.flatten(result))
        return Call([np.asarray(leaf) for leaf in leaves], "".join(self.capture.readouterr()))


def _without_bridge(callback: Callable[..., Any], tensors: list[Any], _dtypes: object) -> Any:
    return callback(*(tensor.numpy() for tensor in tensors))


def _varies(items: list[Any]) -> bool:
    with np.printoptions(floatmode="unique", threshold=10_000):
        return len(set(map(repr, items))) > 1


def _differs_from_eager(program: Program) -> bool:
    import tensorflow as tf

    eager = program.behaviour(traced=False)
    assert eager.agrees_with(program.behaviour(traced=False)), "even two eager runs differ"
    try:
        return not program.behaviour(traced=True).agrees_with(eager)
    except tf.errors.OpError:
        # Code that reads a string tensor as a buffer gets an address, so it raises on some runs only.
        return True


def _is_frozen(program: Program) -> bool:
    return _varies(program.behaviour(traced=False).calls) and not _varies(
        program.behaviour(traced=True).calls
    )


def _traces_on_each_call(program: Program) -> bool:
    seen = program.behaviour(traced=True)
    return seen.traces == len(seen.calls) // _REPEATS > 1


def _returns_no_gradient(program: Program) -> bool:
    return all(value.tolist() is None for value in program.behaviour(traced=True).values)


def _repeats_each_epoch(program: Program) -> bool:
    return not _varies(program.behaviour(traced=True).passes)


def _returns_unequal_pairs(program: Program) -> bool:
    return any(not np.array_equal(*call.values) for call in program.behaviour(traced=True).calls)


# These rules claim more than a difference from the eager run, or something that the eager run cannot show.
_SYMPTOMS = {
    "TFG114": _returns_no_gradient,
    "TFG401": _is_frozen,
    "TFG402": _is_frozen,
    "TFG403": _is_frozen,
    "TFG410": _traces_on_each_call,
    "TFG411": _repeats_each_epoch,
    "TFG412": _returns_unequal_pairs,
}


def shows_symptom(code: str, program: Program) -> bool:
    return _SYMPTOMS.get(code, _differs_from_eager)(program)
