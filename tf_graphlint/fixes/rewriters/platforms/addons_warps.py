"""Leaving TensorFlow Addons."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.fixes.api import Case, Mend, mends, replacing
from tf_graphlint.fixes.text.templates import call_of
from tf_graphlint.knowledge import addons

_OPTIONS = ("interpolation", "fill_mode", "fill_value")


@mends("addons-retired")
def _warp(case: Case[Call]) -> Mend | None:
    """`tfa.image.rotate`, `translate` and `transform` become helpers on the core op that they call.

    Not with `output_shape` or `name`. The results are the same.
    """
    amount = addons.WARPS.get(case.fact.callee)
    given = (
        case.bind(f"images {amount} interpolation fill_mode", ("images", amount, *_OPTIONS))
        if amount
        else None
    )
    if not (amount and given and {"images", amount} <= given.keys()):
        return None
    options = {name: known.site for name, known in given.items() if name in _OPTIONS}
    new = call_of(f"{{_addons_{case.fact.method}}}", given["images"].site, given[amount].site, **options)
    return replacing(case.site, new, "use a helper on TensorFlow's own op")
