"""Image files that Pillow reads only to hand over an array."""

from __future__ import annotations

import ast

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.site import Site
from tf_graphlint.fixes import surroundings
from tf_graphlint.fixes.code import Rewrite, code
from tf_graphlint.fixes.mend import Case, Mend, mends

# This op decodes PNG too, and only its accurate method gives the pixels that Pillow gives.
_DECODE = '{tf}.io.decode_jpeg({tf}.io.read_file({0}), channels=3, dct_method="INTEGER_ACCURATE")'
_FORMATS = "only JPEG and 8-bit PNG are decoded"
_TO_ARRAY = {
    "np.array": "{0}",
    "np.asarray": "{0}",
    "keras.utils.img_to_array": "{tf}.cast({0}, {tf}.float32)",
}


@mends("keras.utils.load_img", "PIL.Image.open")
def _read(case: Case[Call]) -> Mend | None:
    """An array of `load_img(path)` or of `Image.open(path).convert("RGB")` becomes `tf.io.decode_jpeg`.

    The calls have to be written inside one another, with no other argument. It is unsafe, since only JPEG and
    8-bit PNG are decoded, and there is no rewrite under XLA.
    """
    given = case.bind("path")
    if not given or given["path"].dtype not in ("string", None) or case.fact.context.compiled:
        return None
    if getattr(getattr(given["path"].value, "standin", None), "kind", "str") not in ("str", "bytes"):
        return None
    covered = [case.site]
    if case.fact.callee == "PIL.Image.open":
        method = surroundings.parent_of(case.site)
        if not (isinstance(method, ast.Attribute) and method.attr == "convert"):
            return None
        conversion = surroundings.parent_of(case.site.at(method))
        if not isinstance(conversion, ast.Call) or list(map(ast.unparse, conversion.args)) != ["'RGB'"]:
            return None
        covered += [case.site.at(method), case.site.at(conversion)]
    taker = _taker(case, covered[-1])
    if taker is None:
        return None
    new = code(_TO_ARRAY[taker.callee], code(_DECODE, given["path"].site))
    covers = frozenset([*covered[1:], taker.site])
    return Mend((Rewrite(taker.site, new),), "decode it with `tf.io`", (_FORMATS,), covers)


def _taker(case: Case[Call], picture: Site) -> Call | None:
    for use in case.fact.uses:
        if isinstance(use, Call) and use.callee in _TO_ARRAY and [o.site for o in use.operands] == [picture]:
            return use
    return None
