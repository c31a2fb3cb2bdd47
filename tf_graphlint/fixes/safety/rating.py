"""Asking every question of a fix."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tf_graphlint.analysis.site import Site
from tf_graphlint.fixes.questions import Question
from tf_graphlint.fixes.safety import (
    aliases,
    control_flow,
    datasets,
    edges,
    frozen_state,
    gradients,
    keras_state,
    numbers,
    order,
    platforms,
    uses,
)
from tf_graphlint.fixes.safety.callers import follow_results
from tf_graphlint.fixes.safety.change import Change
from tf_graphlint.fixes.safety.eager_arguments import uses_downstream
from tf_graphlint.fixes.text.templates import Rewrite

_DOUBTS: dict[Question, Callable[[Change], Iterator[str]]] = {
    Question.USES: uses.doubts,
    Question.ALIASES: aliases.doubts,
    Question.RANGE: numbers.doubts,
    Question.EDGES: edges.doubts,
    Question.ORDER: order.doubts,
    Question.PLATFORM: platforms.doubts,
}


class Rating(NamedTuple):
    caveats: tuple[str, ...]
    rewrites: tuple[Rewrite, ...]
    """What eager callers and gradients need in order to stay as they were."""
    names: frozenset[str]
    """The names by which another file could reach the changed code or its results."""
    companions: tuple[Site, ...]
    """The places that have to be fixed along with it, or an eager caller would break there."""


def rate(change: Change) -> Rating:
    """Raises `NoFix` if a caller that is seen would break."""
    control_flow.check_loops(change)
    keras_state.check(change)
    frozen_state.check(change)
    datasets.check(change)
    reach = follow_results(change)
    caveats = [caveat for question in Question for caveat in _DOUBTS[question](change)]
    stops, flowing = gradients.kept_cuts(change)
    return Rating(
        (*caveats, *flowing, *control_flow.doubts(change), *keras_state.doubts(change), *reach.caveats),
        (*stops, *reach.rewrites),
        frozenset(reach.names),
        tuple(uses_downstream(change)),
    )
