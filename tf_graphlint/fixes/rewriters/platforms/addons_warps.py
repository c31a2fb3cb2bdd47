"""Leaving TensorFlow Addons."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.fixes.api import FixSite, SiteFix, fixes, replacing
from tf_graphlint.fixes.text.templates import call_of
from tf_graphlint.knowledge import addons

_OPTIONS = ("interpolation", "fill_mode", "fill_value")


@fixes("addons-retired", exact_for="any image")
def _warp(fix_site: FixSite[Call]) -> SiteFix | None:
    """`tfa.image.rotate`, `translate` and `transform` become helpers on the core op that they call.

    Not with `output_shape` or `name`. The results are the same.
    """
    amount = addons.WARPS.get(fix_site.fact.callee)
    given = (
        fix_site.bind(f"images {amount} interpolation fill_mode", ("images", amount, *_OPTIONS))
        if amount
        else None
    )
    if not (amount and given and {"images", amount} <= given.keys()):
        return None
    options = {name: argument.site for name, argument in given.items() if name in _OPTIONS}
    new = call_of(f"{{_addons_{fix_site.fact.method}}}", given["images"].site, given[amount].site, **options)
    return replacing(fix_site.site, new, "use a helper on TensorFlow's own op")
