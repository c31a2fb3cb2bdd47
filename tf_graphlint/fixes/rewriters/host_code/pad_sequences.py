"""Keras's `pad_sequences`."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.values.immutable import UNKNOWN, Tensor
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.fixes.api import FixSite, SiteFix, fixes, replacing
from tf_graphlint.fixes.text.templates import Code, Part, call_of

_MESSAGE = "pad with `tf.pad`"


@fixes("keras.utils.pad_sequences", exact_for="one dense tensor")
def _pad_sequences(fix_site: FixSite[Call]) -> SiteFix | None:
    """`pad_sequences` becomes `_pad_sequences`, or `_pad_ragged_sequences` for a list or a ragged tensor.

    On a Keras tensor the helper goes into a `Lambda` layer. The fix is unsafe if the batch is not known to be
    one dense tensor.
    """
    given = fix_site.bind("sequences maxlen dtype padding truncating value")
    if given is None or "sequences" not in given:
        return None
    batch = given.pop("sequences")
    options: dict[str, Part] = {name: argument.site for name, argument in given.items()}
    if batch.kind == "keras":
        return replacing(fix_site.site, _as_layer(batch.site, options), f"{_MESSAGE}, in a layer")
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


def _as_layer(batch: Part, options: dict[str, Part]) -> Code:
    """Keras 3 lets no op near its tensors. Without `dtype`, the layer would claim to return floats."""
    entries = ", ".join(f'"{name}": {{{position}}}' for position, name in enumerate(options))
    arguments = Code(f"{{{{{entries}}}}}", tuple(options.values())) if options else None
    layer = call_of(
        "{keras}.layers.Lambda",
        Code("{_pad_sequences}"),
        arguments=arguments,
        dtype=options.get("dtype", '"int32"'),
    )
    return Code("{0}({1})", (layer, batch))
