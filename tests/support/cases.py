"""Short programs for the tests of the checks, built around a few lines that use well-known tensors."""

from __future__ import annotations

import re
import textwrap

# name: (its spec, its value)
_TENSORS = {
    "x": ("tf.TensorSpec([4])", "tf.constant([1.0, 2.0, 3.0, 4.0])"),
    "batch": ("tf.TensorSpec([None, 3])", "tf.ones([2, 3])"),
    "image": ("tf.TensorSpec([8, 8, 3])", "tf.ones([8, 8, 3])"),
    "s": ("tf.TensorSpec([])", "tf.constant(1.5)"),
    "i": ("tf.TensorSpec([], tf.int32)", "tf.constant(1)"),
    "ids": ("tf.TensorSpec([2], tf.int32)", "tf.constant([0, 1])"),
    "text": ("tf.TensorSpec([], tf.string)", "tf.constant('a/b.png')"),
    "png": ("tf.TensorSpec([], tf.string)", "tf.io.encode_png(tf.ones([8, 8, 3], tf.uint8))"),
}


MODEL = """
model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(3)])
model.compile("sgd", "mse")
"""
DENSE = """
layer = keras.layers.Dense(2)
layer.build((None, 2))
"""


def script(*parts: str) -> str:
    return "".join(textwrap.dedent(part).strip("\n") + "\n" for part in parts)


def _function(body: str) -> tuple[list[str], str]:
    names = [name for name in _TENSORS if re.search(rf"(?<![\w.]){name}\b", body)] or ["x"]
    return names, f"def f({', '.join(names)}):\n{textwrap.indent(script(body), '    ')}"


def traced(body: str, setup: str = "", options: str = "") -> str:
    """A `tf.function` of those of the tensors above that the body names, and a call of it."""
    names, function = _function(body)
    specs, values = (", ".join(_TENSORS[name][part] for name in names) for part in (0, 1))
    return f"{script(setup)}@tf.function(input_signature=[{specs}], {options})\n{function}f({values})\n"


def unconverted(body: str, setup: str = "") -> str:
    return traced(body, setup, "autograph=False")


def compiled(body: str, setup: str = "") -> str:
    return traced(body, setup, "jit_compile=True")


def mapped(body: str, setup: str = "", options: str = "") -> str:
    """The same as the function of `Dataset.map`, over three elements."""
    names, function = _function(body)
    values = "".join(f"{_TENSORS[name][1]}, " for name in names)
    dataset = f"tf.data.Dataset.from_tensors(({values})).repeat(3)"
    return f"{script(setup)}{function}list({dataset}.map(f, {options}))\n"


def functional(body: str) -> str:
    """Code that builds a functional model on `inputs`."""
    return f"inputs = keras.Input((3,))\n{script(body)}"
