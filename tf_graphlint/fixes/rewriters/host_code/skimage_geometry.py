"""scikit-image's rotations and warps."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call, Fact
from tf_graphlint.analysis.values.immutable import Array, External
from tf_graphlint.analysis.values.queries import pending_of
from tf_graphlint.fixes.api import FixSite, SiteFix, SiteValues, fixes, replacing
from tf_graphlint.fixes.queries import callee_of
from tf_graphlint.fixes.tables.limits import SPREADS
from tf_graphlint.fixes.text.templates import Part, call_of, code
from tf_graphlint.knowledge.dtypes import WHOLE

_OPTIONS = ("mode", "cval", "order", "preserve_range", "clip")
_MODES = ("constant", "edge", "symmetric", "reflect", "wrap")
_TRANSFORMS = {
    "skimage.transform.AffineTransform": ("scale", "rotation", "shear", "translation"),
    "skimage.transform.SimilarityTransform": ("scale", "rotation", "translation"),
    "skimage.transform.EuclideanTransform": ("rotation", "translation"),
}


def _options(given: dict[str, SiteValues]) -> dict[str, Part] | None:
    """The helpers have every mode, and interpolate linearly or take the nearest pixel."""
    if "order" in given and given["order"].constant not in (None, 0, 1):
        return None
    if "mode" in given and given["mode"].constant not in _MODES:
        return None
    # scikit-image reads four axes as a volume, where the helpers see a batch.
    is_image = given["image"].kind != "keras" and given["image"].rank in (None, 2, 3, 4)
    return {name: argument.site for name, argument in given.items() if name in _OPTIONS} if is_image else None


def _caveats(given: dict[str, SiteValues]) -> list[str]:
    dtype, order = given["image"].dtype, given["order"].constant if "order" in given else None
    if order == 0 or (order is None and dtype == "bool"):
        return ["halfway between two pixels, the other one may be taken"]
    return [] if dtype in WHOLE else [SPREADS]


@fixes("skimage.transform.rotate", exact_for="integer pixels at order 1")
def _rotate(fix_site: FixSite[Call]) -> SiteFix | None:
    """`rotate` becomes `_rotate_image`, for orders 0 and 1 in any mode, without `resize` or `center`.

    This and `warp` are unsafe at order 0, where a tie may go to the other pixel, and on floats, where a NaN
    or an infinity spreads differently.
    """
    given = fix_site.bind(
        "image angle resize center order mode cval clip preserve_range", ("image", "angle", *_OPTIONS)
    )
    options = _options(given) if given and {"image", "angle"} <= given.keys() else None
    if given is None or options is None:
        return None
    new = call_of("{_rotate_image}", given["image"].site, given["angle"].site, **options)
    return replacing(
        fix_site.site, new, "rotate with TensorFlow ops, keeping the borders as they are", *_caveats(given)
    )


@fixes("skimage.transform.warp", exact_for="integer pixels at order 1")
def _warp(fix_site: FixSite[Call]) -> SiteFix | None:
    """`warp` becomes `_warp_image`, for orders 0 and 1 and a 3x3 matrix or an affine transform."""
    signature = "image inverse_map map_args output_shape order mode cval clip preserve_range"
    given = fix_site.bind(signature, ("image", "inverse_map", *_OPTIONS))
    options = _options(given) if given and {"image", "inverse_map"} <= given.keys() else None
    if given is None or options is None:
        return None
    transform = given["inverse_map"]
    matrix: Part = transform.site
    if isinstance(transform.value, External) and transform.value.name.endswith("Transform()"):
        if not transform.value.name.endswith(tuple(f"{name}()" for name in _TRANSFORMS)):
            return None
        matrix = code("{0:atom}.params", transform.site)
    elif not (
        pending_of(transform.value) or (isinstance(transform.value, Array) and transform.shape == (3, 3))
    ):
        return None
    new = call_of("{_warp_image}", given["image"].site, matrix, **options)
    return replacing(
        fix_site.site, new, "warp with TensorFlow ops, keeping the borders as they are", *_caveats(given)
    )


@fixes(*_TRANSFORMS, exact_for="any parameters")
def _transform(fix_site: FixSite[Call]) -> SiteFix | None:
    """`AffineTransform`, `SimilarityTransform` and `EuclideanTransform` become `_affine_matrix`.

    The parameters have to be keywords, and only `warp` may take the result.
    """
    given = fix_site.bind("matrix", _TRANSFORMS[fix_site.fact.callee])
    if not given or any(
        callee_of(use) != "skimage.transform.warp" for use in fix_site.fact.uses if _takes_it(fix_site, use)
    ):
        return None
    new = call_of("{_affine_matrix}", **{name: argument.site for name, argument in given.items()})
    return replacing(fix_site.site, new, "build the matrix with TensorFlow ops")


def _takes_it(fix_site: FixSite[Call], use: Fact) -> bool:
    return any(operand.value == fix_site.fact.result for operand in use.operands)
