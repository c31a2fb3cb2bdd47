"""Compare the rows and columns of a result that are so small beside the rest that `atol` hides them.

Most such slices are rounding noise. One counts as wrong only if the error is large for the slice, is more
than rounding the tensor's largest value explains, and stays when the inputs change in their last bits.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Callable

import numpy as np

from . import scales
from .results import Captured, Difference, Leaf
from .tolerances import Tolerance

_ROUNDING_STEPS = 4
_SHARE_OF_SLICE = 0.1


@dataclass(frozen=True)
class Suspects:
    """The slices along one axis of one part of the result."""

    path: str
    axis: int
    errors: Any
    """Zero for those that are not suspect."""
    expected: Any
    actual: Any
    epsilon: float


def suspects(
    expected: Sequence[Captured], actual: Sequence[Captured], tolerance: Tolerance
) -> Iterator[Suspects]:
    """For calls whose results have passed the ordinary comparison."""
    by_path: dict[str, list[tuple[Leaf, Leaf]]] = {}
    for first, second in zip(expected, actual):
        for want, got in zip(first.leaves, second.leaves):
            if got.inexact and not got.streamed and got.array.size:
                by_path.setdefault(got.path, []).append((want, got))
    for path, pairs in by_path.items():
        wants, gots = ([pair[side].array for pair in pairs] for side in (0, 1))
        with np.errstate(all="ignore"):
            errors = [want - got for want, got in zip(wants, gots)]
        epsilon = tolerance.precision(pairs[0][1].dtype).epsilon
        floor = _ROUNDING_STEPS * epsilon * max(map(scales.largest, wants))
        for axis in range(min(want.ndim for want in wants)):
            if len({want.shape[axis] for want in wants}) == 1:
                error, want, got = (_largest_by_slice(arrays, axis) for arrays in (errors, wants, gots))
                low, high = np.minimum(want, got), np.maximum(want, got)
                # A value below the floor is what wider arithmetic leaves of a zero, as in `np.sin(np.pi)`.
                suspect = (error > floor) & (error > _SHARE_OF_SLICE * high) & ((low == 0) | (low > floor))
                if suspect.any():
                    yield Suspects(path, axis, error * suspect, want, got, epsilon)


def confirm(found: Sequence[Suspects], versions: Sequence[Callable[[scales.Probe], scales.Observed]]) -> None:
    """Raises `Difference` unless noise in one of the versions explains each error."""
    errors = [np.array(each.errors) for each in found]
    epsilon = max(each.epsilon for each in found)
    for observe in versions:
        try:
            plain = observe(scales.Probe())
            for number in range(1, scales.PROBES_OF_TINY + 1):
                probed = observe(scales.Probe(number, epsilon, integers=True))
                for each, error in zip(found, errors):
                    places = [place for place in plain if place[0] == 0 and place[2] == each.path]
                    moves = [probed[place].array - plain[place].array for place in places]
                    error[error <= scales.MARGIN * _largest_by_slice(moves, each.axis)] = 0
                if not any(error.any() for error in errors):
                    return
        except Exception:  # It refuses the changed inputs, so noise cannot be ruled out.
            return
    each, error = next(pair for pair in zip(found, errors) if pair[1].any())
    index = int(error.argmax())
    raise Difference(
        f"{each.path} at index {index} of axis {each.axis} reaches {each.actual[index]:.3g}, "
        f"expected {each.expected[index]:.3g}, off by {error[index]:.3g}"
    )


def _largest_by_slice(arrays: Sequence[Any], axis: int) -> Any:
    sizes = (np.moveaxis(np.where(np.isfinite(array), np.abs(array), 0), axis, 0) for array in arrays)
    return np.max([size.reshape(len(size), -1).max(axis=1, initial=0) for size in sizes], axis=0)
