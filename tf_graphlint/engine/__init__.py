"""Analyses one unit at a time, and merges the results of units into findings."""

from tf_graphlint.engine.merging import merge
from tf_graphlint.engine.parameters import Parameter, traced_parameters
from tf_graphlint.engine.results import UnitResult
from tf_graphlint.engine.units import analyse_unit

__all__ = ["Parameter", "UnitResult", "analyse_unit", "merge", "traced_parameters"]
