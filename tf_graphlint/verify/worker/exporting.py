"""Write a compiled function as StableHLO, with its inputs and the reference's results, for `replay.py`."""

from __future__ import annotations

import functools
import gzip
import hashlib
import io
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from . import gradients
from .devices import HOST
from .harness import Harness
from .inputs import describe, unconverted
from .protocol import CannotRun
from .results import Leaf, capture, labelled
from .stablehlo import portable
from .subject import Subject


def export(harness: Harness, folder: str) -> Iterator[dict[str, Any]]:
    """One entry of the manifest for each call, and for each gradient."""
    reference = harness.reference
    if not all(isinstance(tensor, tf.Tensor) for tensor in reference.samples[0]):
        raise CannotRun("a bundle holds only dense inputs")
    if not reference.results[0].leaves:
        raise CannotRun("it returns nothing that a replay could compare")
    with harness.open_rewrite(HOST) as subject:
        values = _Exporter(subject, _results, folder)
        for call, (sample, result) in enumerate(zip(reference.samples, reference.results)):
            leaves = None if reference.draws_in("xla") else result.leaves
            yield values.entry(describe(sample), sample, leaves, reference.tolerance_in(call).of)
        if reference.draws_in("xla"):
            return
        differentiate = gradients.backward(reference.arguments.labels, subject.variables)
        exporters: dict[Any, _Exporter] = {}
        for call, expected in enumerate(reference.gradients):
            if not expected:
                continue
            names = tuple(expected)
            if names not in exporters:
                exporters[names] = _Exporter(subject, _gradients(differentiate, names), folder)
            sample = reference.samples[call]
            bounds = functools.partial(gradients.bounds, tolerance=reference.tolerance_in(call))
            yield exporters[names].entry(
                f"gradient on {describe(sample)}", sample, [*expected.values()], bounds
            )


class _Exporter:
    """`outputs(call, tensors)` gives what the module is to return."""

    def __init__(self, subject: Subject, outputs: Any, folder: str) -> None:
        self._subject = subject
        self._outputs = outputs
        self._folder = folder
        self._compiled = self._compile({})

    def entry(
        self, call: str, tensors: Sequence[Any], expected: list[Leaf] | None, bounds: Any
    ) -> dict[str, Any]:
        """Without `expected`, as for a random function, a replay checks only dtypes and shapes."""
        text, inputs = self._lower(tensors)
        computed = capture(self._compiled(*tensors)[0]).leaves
        arrays = {f"input{index}": leaf.array for index, leaf in enumerate(inputs)}
        outputs = []
        for index, got in enumerate(computed):
            want = got if expected is None else expected[index]
            output = {"name": want.path, "dtype": got.dtype, "shape": list(want.array.shape)}
            if expected is not None:
                arrays[f"output{index}"] = want.array
                output["rtol"], output["atol"] = bounds(Leaf(want.path, got.dtype, want.array, want.series))
            outputs.append(output)
        packed = io.BytesIO()
        np.savez_compressed(packed, **arrays)
        return {
            "call": call,
            "module": self._write(gzip.compress(portable(text).encode(), mtime=0), ".mlir.gz"),
            "arrays": self._write(packed.getvalue(), ".npz"),
            "input_dtypes": [leaf.dtype for leaf in inputs],
            "outputs": outputs,
            "random": expected is None,
        }

    def _compile(self, constants: dict[int, Any]) -> Any:
        outputs = self._outputs

        @unconverted
        def with_constants(tensors: Sequence[Any]) -> list[Any]:
            complete = list(tensors)
            for index in sorted(constants):
                complete.insert(index, tf.constant(constants[index]))
            return complete

        def around(call: Any, tensors: Sequence[Any]) -> Any:
            return _with_shapes(outputs(call, with_constants(tensors)))

        return self._subject.traced("xla", None, around)

    def _lower(self, tensors: Sequence[Any]) -> tuple[str, list[Leaf]]:
        """The module and the values of its parameters."""
        text = _stablehlo(self._compiled, tensors)
        concrete = self._compiled.get_concrete_function(*tensors)
        variables = {id(variable.handle): variable for variable in concrete.variables}
        captured = [variables.get(id(tensor), tensor) for tensor in concrete.captured_inputs]
        inputs = list(tensors)
        if _arity(text) < len(inputs) + len(captured):
            inputs = [t for i, t in enumerate(tensors) if self._arity_without(i, tensors) < _arity(text)]
        if _arity(text) != len(inputs) + len(captured):
            raise CannotRun("the parameters of its StableHLO module cannot be matched to its arguments")
        return text, capture([*inputs, *captured]).leaves

    def _arity_without(self, index: int, tensors: Sequence[Any]) -> int:
        """An argument that decides a shape is folded into the module, so it can go without a trace."""
        compiled = self._compile({index: tensors[index].numpy()})
        return _arity(_stablehlo(compiled, [*tensors[:index], *tensors[index + 1 :]]))

    def _write(self, content: bytes, suffix: str) -> str:
        name = hashlib.sha256(content).hexdigest()[:16] + suffix
        with open(os.path.join(self._folder, name), "wb") as file:
            file.write(content)
        return name


def _results(call: Any, tensors: Sequence[Any]) -> Any:
    return call(tensors)


def _gradients(differentiate: Any, names: Sequence[str]) -> Any:
    def outputs(call: Any, tensors: Sequence[Any]) -> list[Any]:
        found = differentiate(call, tensors)
        return [found[name] for name in names]

    return outputs


@unconverted
def _with_shapes(value: Any) -> tuple[list[Any], list[Any]]:
    """A result whose size depends on the data comes back padded, so its true shape is returned too."""
    leaves = [tf.convert_to_tensor(leaf) for _, leaf in labelled(value) if leaf is not None]
    return leaves, [tf.shape(leaf) for leaf in leaves]


def _stablehlo(compiled: Any, tensors: Sequence[Any]) -> str:
    try:
        return str(compiled.experimental_get_compiler_ir(*tensors)(stage="stablehlo"))
    except ValueError as error:
        if "Invalid stage" not in str(error):
            raise
        raise CannotRun(
            f"TensorFlow {tf.__version__} cannot export StableHLO: point `--python` at one such as 2.22"
        ) from None


def _arity(text: str) -> int:
    main = next(line for line in text.splitlines() if "func.func @main(" in line)
    return len(re.findall(r"%arg\d+:", main))
