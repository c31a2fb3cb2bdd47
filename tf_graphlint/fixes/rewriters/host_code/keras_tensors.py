"""TensorFlow's ops on the symbolic tensors of Keras 3."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.values.queries import dtype_of
from tf_graphlint.fixes.api import FixSite, SiteFix, fixes, replacing
from tf_graphlint.fixes.keras3 import translate
from tf_graphlint.fixes.text.templates import Part, call_of
from tf_graphlint.knowledge import dtypes, keras_ops

# A layer's result has a batch axis, and a shape has none.
_NO_LAYER = ("tf.shape", "tf.size", "tf.rank")


@fixes("op-on-keras-tensor", exact_for="an op that has an equal in `keras.ops`")
def _op(fix_site: FixSite[Call]) -> SiteFix | None:
    """An op on a Keras 3 tensor becomes its equal in `keras.ops`, or else goes into a `Lambda` layer.

    The layer is unsafe, since a model that has one loads only with `safe_mode=False`. `tf.shape` has no
    rewrite.
    """
    call = fix_site.fact
    keywords = list(call.arguments.keywords)
    given = fix_site.bind(" ".join([*map(str, range(len(call.arguments.positional))), *keywords]))
    if not given or call.callee in _NO_LAYER:
        return None
    positional: list[Part] = [argument.site for name, argument in given.items() if name not in keywords]
    if equal := _equal_of(call):
        renamed = {keras_ops.KEYWORDS[name]: given[name].site for name in keywords if name != "name"}
        new = call_of(f"{{keras}}.ops.{equal}", *positional, **renamed)
        return replacing(fix_site.site, new, f"use `keras.ops.{equal}`")
    function = fix_site.site.callee.text.replace("{", "{{").replace("}", "}}")
    layer = translate.as_layer(
        call, call_of(function, *positional, **{name: given[name].site for name in keywords})
    )
    if layer is None:
        return None
    return replacing(fix_site.site, layer, "wrap the op in a `Lambda` layer", translate.UNSAFE_TO_LOAD)


def _equal_of(call: Call) -> str | None:
    count = len(call.arguments.positional)
    equal = "where" if call.callee == "tf.where" and count == 3 else keras_ops.EQUAL.get(call.callee)
    if not call.arguments.keywords.keys() <= {*keras_ops.KEYWORDS, "name"} or not count:
        return None
    # Beyond these, positions mean other things.
    if count > (3 if equal in ("where", "clip", "tensordot", "einsum") else 2):
        return None
    is_whole = dtype_of(call.arguments.first) in dtypes.INTEGERS
    return None if is_whole and equal in keras_ops.DIFFER_ON_INTEGERS else equal
