"""The calls whose helpers take longer on a CPU than a bridge, by `benchmarks/helpers_against_bridges.py`."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from tf_graphlint.analysis.facts import Call, Fact
from tf_graphlint.analysis.values.immutable import Const, External
from tf_graphlint.analysis.values.queries import dtype_of, shape_of
from tf_graphlint.fixes import devices
from tf_graphlint.project.settings import Device

_MOST_SMALL = 4096
"""Up to this many elements, crossing a bridge takes about as long as a helper's whole work."""


def _shape(call: Call) -> tuple[object, ...] | None:
    shape = shape_of(call.operands[0].value) if call.operands else None
    return shape if isinstance(shape, tuple) else None


def _known_size(call: Call) -> int:
    return math.prod(size for size in _shape(call) or () if isinstance(size, int))


def _is_small(call: Call) -> bool:
    shape = _shape(call)
    is_known = shape is not None and all(isinstance(size, int) for size in shape)
    return is_known and _known_size(call) <= _MOST_SMALL


def _looks_large(call: Call) -> bool:
    """An open vector or matrix is most often a batch of a few numbers."""
    return _known_size(call) > _MOST_SMALL or len(_shape(call) or ()) > 2


def _is_counted(call: Call) -> bool:
    """The median of all of an image's levels needs no sorting."""
    return [dtype_of(operand.value) for operand in call.operands] == ["uint8"]


def _is_cubic(position: int) -> Callable[[Call], bool]:
    return lambda call: call.arguments.get(position, "order") in (None, Const(3))


def _is_cubic_or_area(call: Call) -> bool:
    flag = call.arguments.get(5, "interpolation")
    return isinstance(flag, External) and flag.name in ("cv2.INTER_CUBIC", "cv2.INTER_AREA")


def _blurs_channels_or_a_vector(call: Call) -> bool:
    return len(_shape(call) or ()) not in (0, 2) and "channel_axis" not in call.arguments.keywords


_SLOW: dict[str, Callable[[Call], bool]] = {
    "cv2.resize": _is_cubic_or_area,
    **dict.fromkeys(("cv2.blur", "cv2.GaussianBlur"), lambda call: True),
    "scipy.ndimage.rotate": _is_cubic(5),
    "scipy.ndimage.map_coordinates": _is_cubic(3),
    "scipy.ndimage.affine_transform": _is_cubic(5),
    "scipy.ndimage.gaussian_filter": _blurs_channels_or_a_vector,
    "skimage.filters.gaussian": _blurs_channels_or_a_vector,
    "np.median": lambda call: _looks_large(call) and not _is_counted(call),
    **dict.fromkeys(("np.percentile", "np.quantile", "np.histogram", "np.convolve"), _looks_large),
}


def is_slow(facts: Sequence[Fact]) -> bool:
    """Whether the call at a site is better left in Python. On a GPU, a bridge has to copy its data out."""
    return any(
        isinstance(fact, Call)
        and fact.callee in _SLOW
        and fact.context.traced
        and not (fact.platform.device is Device.GPU and devices.may_be_on_gpu([fact]))
        and not _is_small(fact)
        and _SLOW[fact.callee](fact)
        for fact in facts
    )
