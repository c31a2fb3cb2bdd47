"""What could have differed and was not compared. While there is any, agreement does not mean "same"."""

from __future__ import annotations

import ast
import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager

import numpy as np

from . import constants, coverage, streams
from .protocol import Options, VerifyReport
from .reference import Reference
from .results import Captured
from .samples import Samples, blank_parts
from .subject import Subject


def find(
    reference: Reference, chosen: Samples, options: Options, report: VerifyReport, two_versions: bool
) -> list[str]:
    """Each says what is needed. What no input could close becomes a note."""
    gaps = [*_blanks(reference), *_long_streams(reference, report)]
    if two_versions:
        reference.coverage.adopt(chosen.coverage)
        missed = coverage.judge(chosen.rewrite_coverage, reference.coverage, chosen.arguments, options.fixed)
        if options.fixed and all(f.name != options.fixed for f in chosen.rewrite_coverage.functions.values()):
            gaps.append(f"no input reached the changed function `{options.fixed}`")
        elif missed.gaps:
            gaps.append(_unreached(missed.gaps[0]))
        if missed.ruled_out:
            report.note(f"These arguments and settings never lead to the changed code {missed.ruled_out[0]}")
    return gaps


def saturated(
    reference: Reference,
    at_edges: Sequence[Captured],
    open_rewrite: Callable[[], AbstractContextManager[Subject]],
) -> list[str]:
    """A result that is computed from the arguments, and still was the same on every input."""
    results = [*reference.results, *(example for draws in reference.draws for example in draws.examples)]
    leaves = [leaf for result in results for leaf in result.leaves]
    drawn = reference.arguments.drawn
    keys = constants.constant_parts(results, inputs_vary=drawn) - blank_parts(results).keys()
    keys &= constants.constant_parts([*results, *at_edges], inputs_vary=drawn)
    whole = not reference.changed and keys >= {leaf.key for leaf in leaves}
    # Gradients show what a constant hides, as in a model whose weights start at zero.
    differentiated = {name for found in reference.gradients for name in found}
    if differentiated if whole else differentiated - set(reference.arguments.labels):
        keys -= {leaf.key for leaf in leaves if leaf.inexact}
    # Given inputs make just one result, so it says something only that all its many values are one.
    if keys and (drawn or (whole and any(leaf.array.size > 1 for leaf in leaves))):
        with contextlib.suppress(Exception), open_rewrite() as rewrite:  # The cells report what fails.
            return [
                f"the reference's {key} was constant on every input, though it is computed from them: "
                "give inputs on which it varies"
                for key in constants.computed_from_arguments(rewrite, reference.samples, keys, whole)[:1]
            ]
    return []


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


def _unreached(missed: coverage.LocatedPiece) -> str:
    guards = missed.piece.guards
    advice = (
        f"give inputs on which `{ast.unparse(guards[-1])}` leads there" if guards else "give inputs that do"
    )
    return f"no input reached the changed code {missed}: {advice}"
