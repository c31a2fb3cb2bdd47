"""Analyses one unit at a time, and merges the results of units into findings."""

import importlib
from typing import TYPE_CHECKING

from tf_graphlint.engine.merge_units import merge
from tf_graphlint.engine.results import UnitResult

if TYPE_CHECKING:
    from tf_graphlint.engine.parameters import Parameter, traced_parameters
    from tf_graphlint.engine.run_unit import analyse_unit

__all__ = ["Parameter", "UnitResult", "analyse_unit", "merge", "traced_parameters"]

# These import the interpreter, which a run that finds all its results in the cache does without.
_LAZY = {"Parameter": "parameters", "traced_parameters": "parameters", "analyse_unit": "run_unit"}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_LAZY[name]}"), name)
