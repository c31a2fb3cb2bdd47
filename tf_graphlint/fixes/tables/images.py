"""OpenCV, SciPy's `ndimage`, scikit-image and the array utilities of Keras."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.values.immutable import Dim
from tf_graphlint.fixes.questions import Question
from tf_graphlint.fixes.tables import limits, loaders
from tf_graphlint.fixes.tables.limits import ALWAYS, Evidence, limit
from tf_graphlint.fixes.tables.row import Given, Row, When, equals, rank, ranked, typed


def _quoted(*names: str) -> dict[object, str]:
    return {name: f'"{name}"' for name in names}


def _opencv(**names: str) -> dict[object, str]:
    return {f"cv2.{constant}": f'"{name}"' for constant, name in names.items()}


def _keeps_channels(given: Given, call: Call) -> bool:
    shape = given["src"].shape if _has_channels(given, call) else None
    return isinstance(shape, tuple) and shape[2:] != (1,)


def _has_channels(given: Given, call: Call) -> bool:
    shape = given["src"].shape if "src" in given else None
    return isinstance(shape, tuple) and (len(shape) == 2 or (len(shape) == 3 and isinstance(shape[2], int)))


def _channels(given: Given) -> Dim:
    shape = given["src"].shape if "src" in given else None
    return (shape[-1] if len(shape) > 2 else 1) if isinstance(shape, tuple) else None


def _is_size(given: Given, call: Call) -> bool:
    """Many pass an interpolation as the third argument, which is `dst`. OpenCV ignores it there."""
    is_new = "dst" not in given or str(given["dst"].constant).startswith("cv2.INTER_")
    return is_new and "dsize" in given and given["dsize"].constant != (0, 0)


def _are_levels(given: Given, call: Call) -> bool:
    """OpenCV rounds and clips other numbers for an image of integers."""
    numbers = [given[name].constant if name in given else None for name in ("thresh", "maxval")]
    dtype = given["src"].element.dtype if "src" in given else None
    if dtype == "uint8":
        return all(type(number) is int and 0 <= number <= 255 for number in numbers)
    return dtype in ("float32", "float64") and all(type(number) in (int, float) for number in numbers)


_A_LEVEL = "an integer pixel may differ by a level or two"
_NOT_SINGLE = When("`src` is known to have several channels, or no axis for them", _keeps_channels)
_CHANNELS = When("the rank and the number of channels are known", _has_channels)
_BORDERS = _opencv(
    BORDER_REPLICATE="edge",
    BORDER_REFLECT="symmetric",
    BORDER_REFLECT_101="reflect",
    BORDER_DEFAULT="reflect",
    BORDER_CONSTANT="constant",
)
_RESIZE = "src:any dsize:any dst interpolation"
_SIZE = When("`dsize` is given, and no array to write to", _is_size)
# A slice with a step takes three times as long as decoding does, and `tf.reverse` does not.
_DECODED = {
    "{tf}.reverse({_read_image}({filename}), [2])": (None, 1, "cv2.IMREAD_COLOR"),
    "{_read_image}({filename}, channels=1)": (0, "cv2.IMREAD_GRAYSCALE"),
}
_LINEAR = equals("interpolation", None, "cv2.INTER_LINEAR")
_THREE_CHANNELS = When(
    "`src` has three channels",
    lambda given, call: (
        "src" in given and isinstance(shape := given["src"].shape, tuple) and shape[2:] == (3,)
    ),
)
_LEVELS = When("`src` holds floats or uint8, and the two numbers are constants that it can hold", _are_levels)
_NOT_GREY = When("`src` is not known to be grey", lambda given, call: _channels(given) != 1)
_IN_COLOUR: Evidence = ("on three or four channels", lambda given, calls: _channels(given) in (3, 4))
_OPENCV = (
    *(
        Row(
            "cv2.imread",
            "filename:any flags",
            template,
            (equals("flags", *flags),),
            xla=False,
            exact=(limit(Question.EDGES, loaders.OPENCV_FORMATS),),
        )
        for template, flags in _DECODED.items()
    ),
    *(
        row
        for flip_code, axes in {0: "[0]", 1: "[1]", -1: "[0, 1]"}.items()
        for row in (
            Row(
                "cv2.flip",
                "src:data flipCode",
                f"{{tf}}.reverse({{src}}, {axes})",
                (equals("flipCode", flip_code), _NOT_SINGLE),
                exact=ALWAYS,
            ),
            Row(
                "cv2.flip",
                "src:data flipCode",
                f"{{_without_single_channel}}({{tf}}.reverse({{src}}, {axes}))",
                (equals("flipCode", flip_code),),
                exact=ALWAYS,
            ),
        )
    ),
    Row(
        "cv2.rotate",
        "src:data rotateCode",
        "{_without_single_channel}({_quarter_turns}({src}, {rotateCode}))",
        (ranked("src"),),
        choices={
            "rotateCode": {
                "cv2.ROTATE_90_COUNTERCLOCKWISE": "1",
                "cv2.ROTATE_180": "2",
                "cv2.ROTATE_90_CLOCKWISE": "3",
            }
        },
        exact=ALWAYS,
    ),
    Row(
        "cv2.cvtColor",
        "src:data code",
        "{tf}.reverse({src}, [2])",
        (equals("code", "cv2.COLOR_BGR2RGB", "cv2.COLOR_RGB2BGR"), _THREE_CHANNELS),
        exact=ALWAYS,
    ),
    Row(
        "cv2.cvtColor",
        "src:data code",
        "{src:atom}[..., 2::-1]",
        (equals("code", "cv2.COLOR_BGR2RGB", "cv2.COLOR_RGB2BGR"), _NOT_GREY),
        exact=(limit(Question.EDGES, "a grey image does not get three channels", _IN_COLOUR),),
    ),
    Row(
        "cv2.cvtColor",
        "src:data code",
        "{_opencv_gray}({src}, {code})",
        choices={"code": _opencv(COLOR_BGR2GRAY="bgr", COLOR_RGB2GRAY="rgb")},
        exact=ALWAYS,
    ),
    Row(
        "cv2.cvtColor",
        "src:data code",
        "{tf}.tile({src:atom}[..., None], [1, 1, 3])",
        (equals("code", "cv2.COLOR_GRAY2RGB", "cv2.COLOR_GRAY2BGR"), rank("src", 2)),
        exact=ALWAYS,
    ),
    Row(
        "cv2.cvtColor",
        "src:data code",
        "{tf}.image.grayscale_to_rgb({src})",
        (equals("code", "cv2.COLOR_GRAY2RGB", "cv2.COLOR_GRAY2BGR"), rank("src", 3)),
        exact=ALWAYS,
    ),
    *(
        Row(
            "cv2.threshold",
            "src:data thresh maxval type",
            f"{{_opencv_threshold}}({{src}}, {{thresh}}, {{maxval}}{option})",
            (equals("type", *flags), _NOT_SINGLE, _LEVELS),
            exact=(limit(Question.EDGES, "a NaN may fall on the other side", limits.ON_INTEGERS),),
        )
        for option, flags in {
            "": (0, "cv2.THRESH_BINARY"),
            ", inverted=True": (1, "cv2.THRESH_BINARY_INV"),
        }.items()
    ),
    Row(
        "cv2.resize",
        _RESIZE,
        '{_opencv_resize}({src}, {dsize}, "nearest")',
        (_CHANNELS, _SIZE, equals("interpolation", "cv2.INTER_NEAREST")),
        exact=ALWAYS,
    ),
    *(
        Row(
            "cv2.resize",
            _RESIZE,
            template,
            (*shaped, _CHANNELS, _SIZE, typed("src", "float32", frozenset({"float32"})), _LINEAR),
            exact=(limits.FINITE_PIXELS,),
        )
        for template, shaped in {
            "{tf}.image.resize({src}, {dsize:atom}[::-1])": (rank("src", 3), _NOT_SINGLE),
            "{tf}.image.resize({src}, {dsize:atom}[::-1])[..., 0]": (rank("src", 3),),
            "{tf}.image.resize({src:atom}[..., None], {dsize:atom}[::-1])[..., 0]": (rank("src", 2),),
        }.items()
    ),
    Row(
        "cv2.resize",
        _RESIZE,
        "{_resize_uint8}({src}, {dsize:atom}[::-1])",
        (_NOT_SINGLE, _SIZE, typed("src", "uint8", frozenset({"uint8"})), _LINEAR),
        exact=(limit(Question.RANGE, loaders.ROUNDED),),
    ),
    Row(
        "cv2.resize",
        _RESIZE,
        "{_opencv_resize}({src}, {dsize}{interpolation:kw})",
        (_CHANNELS, _SIZE),
        choices={"interpolation": _opencv(INTER_LINEAR="linear", INTER_CUBIC="cubic", INTER_AREA="area")},
        inexact=_A_LEVEL,
        exact=(limits.FINITE_PIXELS,),
    ),
    Row(
        "cv2.blur",
        "src:any ksize:any borderType",
        "{_opencv_blur}({src}, {ksize}{borderType:kw border})",
        (_CHANNELS,),
        choices={"borderType": _BORDERS},
        inexact=_A_LEVEL,
        exact=(limits.FINITE_PIXELS,),
    ),
    Row(
        "cv2.GaussianBlur",
        "src:any ksize:any sigmaX:any sigmaY:any borderType",
        "{_opencv_gaussian_blur}({src}, {ksize}, {sigmaX}{sigmaY:kw sigma_y}{borderType:kw border})",
        (_CHANNELS,),
        choices={"borderType": _BORDERS},
        inexact=_A_LEVEL,
        exact=ALWAYS,
    ),
    Row(
        "cv2.getRotationMatrix2D",
        "center:any angle:any scale:any",
        "{_opencv_rotation_matrix}({center}, {angle}, {scale})",
        exact=ALWAYS,
    ),
    Row(
        "cv2.warpAffine",
        "src:any M:any dsize:any flags borderMode borderValue",
        "{_opencv_warp_affine}({src}, {M}, {dsize}{flags:kw interpolation}"
        "{borderMode:kw border}{borderValue:kw border_value})",
        (
            _CHANNELS,
            When(
                "no bridge can run",
                lambda given, call: (
                    call.context.compiled or call.context.exported or call.context.differentiated
                ),
            ),
        ),
        choices={
            "flags": _opencv(INTER_LINEAR="linear", INTER_NEAREST="nearest"),
            "borderMode": _BORDERS | _opencv(BORDER_WRAP="wrap"),
        },
        exact=(limit(Question.RANGE, "OpenCV 4 rounds positions to a 32nd of a pixel, and this does not"),),
    ),
)

_NDIMAGE_MODES = _quoted(
    "reflect", "constant", "nearest", "mirror", "grid-wrap", "grid-constant", "grid-mirror"
)
_ORDERS: dict[object, str] = {0: "0", 1: "1", 3: "3"}
_SPLINE = "order mode cval"
_SPLINE_OPTIONS = "{order:kw}{mode:kw}{cval:kw}"


def _spline(name: str, signature: str, arguments: str, *when: When) -> Row:
    return Row(
        f"scipy.ndimage.{name}",
        f"input:any {signature} {_SPLINE}",
        f"{{_ndimage_{name}}}({{input}}, {arguments}{_SPLINE_OPTIONS})",
        (ranked("input"), *when),
        choices={"order": _ORDERS, "mode": _NDIMAGE_MODES},
        inexact=_A_LEVEL,
        exact=(limits.FINITE_PIXELS,),
    )


_FILTER_MODES = {"mode": _quoted("reflect", "constant", "nearest", "mirror", "wrap")}
_NDIMAGE = (
    _spline("rotate", "angle:any reshape", "{angle}", equals("reshape", False)),
    _spline("shift", "shift:any", "{shift}"),
    _spline("zoom", "zoom:any", "{zoom}"),
    _spline("map_coordinates", "coordinates:any", "{coordinates}"),
    _spline("affine_transform", "matrix:any offset:any", "{matrix}{offset:kw}"),
    Row(
        "scipy.ndimage.gaussian_filter",
        "input:any sigma:any mode cval truncate",
        "{_ndimage_gaussian_filter}({input}, {sigma}{mode:kw}{cval:kw}{truncate:kw})",
        (ranked("input"),),
        choices=_FILTER_MODES,
        inexact=_A_LEVEL,
        exact=(limits.NOT_EMPTY,),
    ),
    Row(
        "scipy.ndimage.uniform_filter",
        "input:any size:any mode cval",
        "{_ndimage_uniform_filter}({input}{size:kw}{mode:kw}{cval:kw})",
        (ranked("input"),),
        choices=_FILTER_MODES,
        inexact=_A_LEVEL,
        exact=(limits.FINITE_PIXELS,),
    ),
)

_SCIKIT_IMAGE = (
    Row(
        "skimage.transform.resize",
        "image:any output_shape:any order mode cval clip preserve_range anti_aliasing",
        "{_skimage_resize}({image}, {output_shape}{order:kw}{mode:kw}{cval:kw}"
        "{clip:kw}{preserve_range:kw}{anti_aliasing:kw})",
        (ranked("image"),),
        choices={"order": _ORDERS, "mode": _quoted("reflect", "constant", "edge", "symmetric", "wrap")},
        exact=(limits.FINITE_PIXELS,),
    ),
    Row(
        "skimage.filters.gaussian",
        "image:any sigma:any mode cval preserve_range truncate channel_axis",
        "{_skimage_gaussian}({image}{sigma:kw}{mode:kw}{cval:kw}{preserve_range:kw}{truncate:kw}{channel_axis:kw})",
        (ranked("image"),),
        choices=_FILTER_MODES,
        exact=(limits.NOT_EMPTY,),
    ),
    Row("skimage.color.rgb2gray", "rgb:any", "{_skimage_rgb2gray}({rgb})", exact=ALWAYS),
    *(
        Row(f"skimage.{name}", "image:any", "{_image_as_float}({image})", exact=ALWAYS)
        for name in ("img_as_float", "util.img_as_float")
    ),
)


def _are_plain_labels(given: Given, call: Call) -> bool:
    shape = given["y"].shape if "y" in given else None
    return isinstance(shape, tuple) and (len(shape) < 2 or (isinstance(shape[-1], int) and shape[-1] > 1))


_IMAGE = "img:data data_format dtype:dtype"
_LAST = equals("data_format", None, "channels_last")
_LABELS = "y:data num_classes:int dtype:dtype"
_KNOWN_LABELS = (limit(Question.EDGES, "too large a label gives zeros, and no error", limits.in_python("y")),)
_KERAS = (
    Row(
        "keras.utils.img_to_array",
        _IMAGE,
        "{tf}.cast({img}, {dtype})[..., None]",
        (_LAST, rank("img", 2)),
        exact=ALWAYS,
    ),
    Row(
        "keras.utils.img_to_array", _IMAGE, "{tf}.cast({img}, {dtype})", (_LAST, rank("img", 3)), exact=ALWAYS
    ),
    Row(
        "keras.utils.img_to_array",
        _IMAGE,
        "{tnp}.atleast_3d({tf}.cast({img}, {dtype}))",
        (_LAST,),
        exact=ALWAYS,
    ),
    Row(
        "keras.utils.to_categorical",
        _LABELS,
        "{tf}.one_hot({y}, {num_classes}{dtype:kw})",
        (
            typed("y", "uint8", frozenset({"uint8"})),
            When("its last axis is not of size 1", _are_plain_labels),
        ),
        exact=_KNOWN_LABELS,
    ),
    Row(
        "keras.utils.to_categorical",
        _LABELS,
        "{_to_categorical}({y}{num_classes:kw}{dtype:kw})",
        (ranked("y"),),
        exact=_KNOWN_LABELS,
    ),
)

_ADDONS = (
    Row(
        "tfa.image.rotate",
        "images:any angles:double interpolation fill_mode fill_value",
        "{_rotate_image}({images}, {angles:atom} * 57.29577951308232, "
        "{fill_mode}{fill_value:kw cval}, clip=False)",
        (
            typed("images", "floating", frozenset({"float32", "float64"})),
            equals("interpolation", "bilinear", "BILINEAR"),
        ),
        choices={"fill_mode": {"constant": '"constant"', "reflect": '"symmetric"', "nearest": '"edge"'}},
        exact=(limits.FINITE_PIXELS,),
    ),
)

ROWS = (*_ADDONS, *_OPENCV, *_NDIMAGE, *_SCIKIT_IMAGE, *_KERAS)
