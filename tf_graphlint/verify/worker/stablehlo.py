"""Make TensorFlow's text of a module fit to travel. JAX takes other dialects on a CPU, but not on a GPU."""

from __future__ import annotations

import re

from .protocol import CannotRun

_PORTABLE = ("stablehlo", "func", "builtin")
_OP = re.compile(r'(?m)(?:^\s*(?:%[^=\n]*= )?"?|\bapplies )([a-z_]\w*\.[\w.]+)')
_ATTRIBUTE_OR_TYPE = re.compile(r"[#!]([a-z_]\w*(?:\.[\w.]+|(?=<)))")
_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"')


def portable(text: str) -> str:
    """Only StableHLO, and without the paths of this machine. Raises `CannotRun` if that cannot be had."""
    text = re.sub(r"(?m)^(#loc\d*) = .*", r"\1 = loc(unknown)", text)
    # StableHLO has no copy. A barrier gives the same value, and XLA adds the copies that it needs.
    text = re.sub(r'(= "?)mhlo\.copy\b', r"\1stablehlo.optimization_barrier", text)
    # A key such as `mhlo.frontend_attributes` may stay: it is only a name, and its value is built in.
    names = {*_OP.findall(text), *_ATTRIBUTE_OR_TYPE.findall(_STRING.sub("", text))}
    if foreign := sorted(name for name in names if name.partition(".")[0] not in _PORTABLE):
        raise CannotRun(f"its module holds `{foreign[0]}`, which is not StableHLO")
    return text
