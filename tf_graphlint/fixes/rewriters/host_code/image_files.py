"""Image files that Keras reads only to hand over an array."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.values.queries import replaced_kind
from tf_graphlint.fixes.api import FixSite, SiteFix, fixes
from tf_graphlint.fixes.text.templates import Rewrite, code

# This op decodes PNG too, and only its accurate method gives the pixels that Pillow gives.
_DECODE = '{tf}.io.decode_jpeg({tf}.io.read_file({0}), channels=3, dct_method="INTEGER_ACCURATE")'
_FORMATS = "only JPEG and 8-bit PNG are decoded"
_TO_ARRAY = {
    "np.array": "{0}",
    "np.asarray": "{0}",
    "keras.utils.img_to_array": "{tf}.cast({0}, {tf}.float32)",
}


@fixes("keras.utils.load_img")
def _read(fix_site: FixSite[Call]) -> SiteFix | None:
    """`img_to_array(load_img(path))` and `np.array(load_img(path))` become `tf.io.decode_jpeg` of the file.

    Neither call may have another argument, or be under XLA. It is unsafe, since only JPEG and 8-bit PNG are
    decoded.
    """
    given = fix_site.bind("path")
    if not given or given["path"].dtype not in ("string", None) or fix_site.fact.context.compiled:
        return None
    if replaced_kind(given["path"].value) not in (None, "str", "bytes"):
        return None
    for use in fix_site.fact.uses:
        if (
            isinstance(use, Call)
            and use.callee in _TO_ARRAY
            and [o.site for o in use.operands] == [fix_site.site]
        ):
            rewrite = Rewrite(use.site, code(_TO_ARRAY[use.callee], code(_DECODE, given["path"].site)))
            return SiteFix((rewrite,), "decode it with `tf.io`", (_FORMATS,), frozenset({use.site}))
    return None
