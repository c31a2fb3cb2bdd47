"""What could have differed and was not compared. While there is any, agreement does not mean "same"."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator

import numpy as np

from . import coverage, streams
from .protocol import Options, VerifyReport
from .reference import Reference
from .samples import Samples, blank_parts


def find(
    reference: Reference, chosen: Samples, options: Options, report: VerifyReport, two_versions: bool
) -> list[str]:
    """Each says what is needed. What no input could close becomes a note."""
    gaps = [*_blanks(reference), *_long_streams(reference, report)]
    if two_versions:
        verdict = coverage.judge(chosen.rewrite_coverage, reference.coverage, chosen.arguments, options.fixed)
        if verdict.gaps:
            gaps.append(_unreached(verdict.gaps[0]))
        if verdict.ruled_out:
            report.note(f"These arguments and settings never lead to the changed code {verdict.ruled_out[0]}")
    return gaps


def _blanks(reference: Reference) -> Iterator[str]:
    draws = [result for draws in reference.draws for result in draws.examples]
    for path, what in list(blank_parts([*reference.results, *draws]).items())[:1]:
        yield f"the reference's {path} was {what} on every input: give inputs on which it holds values"
    for index in sorted(reference.changed):
        leaves = [state[index] for state in reference.states]
        if leaves[0].inexact and not any(np.isfinite(leaf.array).any() for leaf in leaves):
            yield f"the reference makes variable {index + 1} NaN or infinite: give inputs that keep it finite"
            return


def _long_streams(reference: Reference, report: VerifyReport) -> Iterator[str]:
    results = [draws.first for draws in reference.draws] or reference.results
    kept = (streams.PER_DRAW if reference.draws else streams.ONCE).start
    for path, length in {path: length for result in results for path, length in result.cut.items()}.items():
        if length in (None, math.inf):
            report.note(f"The {path} showed no end, so at most its first {kept} elements are compared")
        else:
            yield (
                f"the {path} has {length} elements, too many to compare them all: "
                "give a smaller input, or name an expression that takes a part of it"
            )


def _unreached(missed: coverage.Missed) -> str:
    guards = missed.piece.guards
    advice = (
        f"give inputs on which `{ast.unparse(guards[-1])}` leads there" if guards else "give inputs that do"
    )
    return f"no input reached the changed code {missed}: {advice}"
