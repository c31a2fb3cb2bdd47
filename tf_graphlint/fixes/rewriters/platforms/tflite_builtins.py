"""Ops that TFLite lacks, in ops that it has."""

from __future__ import annotations

import ast

from tf_graphlint.analysis.facts import Call, Fact
from tf_graphlint.analysis.values.queries import integer, leaves
from tf_graphlint.fixes.api import FixSite, SiteFix, fixes, replacing
from tf_graphlint.fixes.text.templates import call_of, code

_MESSAGE = "use ops that are builtins of TFLite"


def _callee(fix_site: FixSite[Fact]) -> str:
    return fix_site.fact.callee if isinstance(fix_site.fact, Call) else ""


@fixes("tflite-unsupported", exact_for="any shift")
def _roll(fix_site: FixSite[Fact]) -> SiteFix | None:
    """`tf.roll` along constant axes becomes a helper on `tf.gather`."""
    given = fix_site.bind("input shift axis") if _callee(fix_site) == "tf.roll" else None
    if not (given and len(given) == 3 and given["input"].kind == "dense"):
        return None
    if any(integer(leaf) is None for value in given["axis"].values for leaf in leaves(value)):
        return None
    new = call_of("{_roll}", *(given[name].site for name in ("input", "shift", "axis")))
    return replacing(fix_site.site, new, _MESSAGE)


@fixes("tflite-unsupported", exact_for="any angle")
def _tangent(fix_site: FixSite[Fact]) -> SiteFix | None:
    """`tf.tan(x)` of a name becomes `tf.sin(x) / tf.cos(x)`."""
    given = fix_site.bind("x") if _callee(fix_site) in ("tf.tan", "tf.math.tan") else None
    if not (given and isinstance(given["x"].site.node, ast.Name)):
        return None
    return replacing(fix_site.site, code("{tf}.sin({0}) / {tf}.cos({0})", given["x"].site), _MESSAGE)
