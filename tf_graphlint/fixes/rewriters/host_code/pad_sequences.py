"""Keras's `pad_sequences`."""

from __future__ import annotations

import ast

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.values.immutable import UNKNOWN, Tensor
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.queries import integer
from tf_graphlint.fixes.api import FixSite, SiteFix, SiteValues, fixes, replacing
from tf_graphlint.fixes.keras3.own_layer import as_layer
from tf_graphlint.fixes.keras3.translate import is_keras_3
from tf_graphlint.fixes.text.templates import Code, Part, call_of, code

_MESSAGE = "pad with `tf.pad`"


@fixes("keras.utils.pad_sequences", exact_for="one dense tensor")
def _pad_sequences(fix_site: FixSite[Call]) -> SiteFix | None:
    """`pad_sequences` becomes `_pad_sequences`, or `_pad_ragged_sequences` for a list or a ragged tensor.

    A Keras tensor gets `keras.ops.pad`, or a layer that calls the helper. The fix is unsafe if the batch is
    not known to be one dense tensor.
    """
    given = fix_site.bind("sequences maxlen dtype padding truncating value")
    if given is None or "sequences" not in given:
        return None
    batch = given.pop("sequences")
    options: dict[str, Part] = {name: argument.site for name, argument in given.items()}
    if batch.kind == "keras":
        if is_keras_3(batch.value) and (new := _in_keras_ops(batch, given)):
            return replacing(fix_site.site, new, "pad with `keras.ops.pad`")
        return as_layer(fix_site.fact, call_of("{_pad_sequences}", batch.site, **options))
    # An eager caller may pass rows of different lengths, which only the ragged helper takes.
    kinds = {
        value.kind if isinstance(value, Tensor | Sequence) else "dense"
        for value in batch.values
        if value is not UNKNOWN
    }
    if kinds <= {"list", "tuple", "ragged"}:
        return replacing(fix_site.site, call_of("{_pad_ragged_sequences}", batch.site, **options), _MESSAGE)
    if not kinds <= {"dense", "nest", "assumed_nest"}:
        return None
    caveats = [] if kinds == {"dense"} else [f"{batch.site.quoted} is taken to be one dense tensor"]
    return replacing(fix_site.site, call_of("{_pad_sequences}", batch.site, **options), _MESSAGE, *caveats)


def _in_keras_ops(batch: SiteValues, given: dict[str, SiteValues]) -> Code | None:
    """Pads by the whole length, and cuts that length from the other end."""
    sides = {given[name].constant if name in given else "pre" for name in ("padding", "truncating")}
    length = given.get("maxlen")
    if batch.rank != 2 or batch.dtype != "int32" or not given.keys() <= {"maxlen", "padding", "truncating"}:
        return None
    if length is None or not (integer(length.value) or 0) > 0 or sides not in ({"pre"}, {"post"}):
        return None
    if not isinstance(length.site.node, ast.Name | ast.Attribute | ast.Constant):
        return None
    padded = (
        "pad({0}, [[0, 0], [{1}, 0]])[:, -{1}:]"
        if sides == {"pre"}
        else "pad({0}, [[0, 0], [0, {1}]])[:, :{1}]"
    )
    return code("{keras}.ops.reshape({keras}.ops." + padded + ", (-1, {1}))", batch.site, length.site.text)
