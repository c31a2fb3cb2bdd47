"""Image files, as OpenCV, Pillow and Keras read them."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf_graphlint.analysis.facts import Call, Operation
from tf_graphlint.analysis.shapes.algebra import declared_shape
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import NONE, Const, External
from tf_graphlint.analysis.values.queries import dtype_of, is_picture, items_of, replaced_kind, shape_of
from tf_graphlint.fixes import api, devices
from tf_graphlint.fixes.api import FixSite, NoFix, SiteFix, SiteValues, fixes, replacing, unfaulted
from tf_graphlint.fixes.scopes import surroundings
from tf_graphlint.fixes.scopes.node_parts import elements_of, slice_of
from tf_graphlint.fixes.scopes.readers import only_reader
from tf_graphlint.fixes.tables import loaders
from tf_graphlint.fixes.text.templates import Code, Part, Rewrite, code
from tf_graphlint.knowledge import dtypes, numerics

_MESSAGE = "decode it with `tf.io`"
_RGB = "{_read_image}({0})"
_GREY = "{_read_grey}({0})"
_SWAPS = (External("cv2.COLOR_BGR2RGB"), External("cv2.COLOR_RGB2BGR"))
_AS_STORED = (Const(-1), External("cv2.IMREAD_UNCHANGED"), External("cv2.IMREAD_ANYDEPTH"))
# By the axes after the height and the width.
_RESIZED: dict[tuple[object, ...], str] = {
    (3,): "{tf}.image.resize({0}, {1:atom}[::-1])",
    (): "{tf}.image.resize({0:atom}[..., None], {1:atom}[::-1])[..., 0]",
}
_FULL_SCALES = tuple(map(Const, (255, 255.0, 256, 256.0, 127.5, 128, 128.0)))
# By name, and by Pillow's number.
_FILTERS: dict[object, str] = {0: "nearest", 2: "bilinear", 3: "bicubic"}
_FILTERS |= {name: name for name in _FILTERS.values()}


def is_path(path: SiteValues | None, fix_site: FixSite[Call]) -> bool:
    if path is None or path.dtype not in ("string", None) or api.is_compiled(fix_site):
        return False
    return replaced_kind(path.value) in (None, "str", "bytes", "array")


def _updated_next(value: Site) -> Site | None:
    """The target of a next statement such as `x /= 255`, after which nothing sees the old pixels."""
    name = surroundings.assigned_name(value)
    match surroundings.following(surroundings.statement_of(value))[:1] if name else []:
        case [ast.AugAssign(ast.Name() as target, _, ast.Constant())] if target.id == name:
            return value.at(target)
    return None


def steps_after(fix_site: FixSite[Call]) -> Iterator[tuple[Site, Site, Call | None]]:
    """While the image has just one use: the expression that holds it, that use, and its call if it is one."""
    value = fix_site.site
    while (held := only_reader(value) or _updated_next(value)) and (use := surroundings.parent_site(held)):
        value = surroundings.call_of_callee(use) or use
        calls = api.seen(fix_site, value, Call)
        yield held, value, calls[0] if calls else None


def cast_to(call: Call) -> str | None:
    """The dtype that a call gives, if it is a cast."""
    is_cast = call.method in numerics.CASTS or call.callee in dtypes.BY_NAME
    return dtype_of(call.result) if is_cast else None


def _swaps_channels(use: Site, call: Call | None) -> bool:
    if call:
        return call.callee == "cv2.cvtColor" and call.arguments.get(1, "code") in _SWAPS
    indices = [ast.unparse(index) for index in elements_of(slice_of(use.node))]
    return indices in (["...", "::-1"], [":", ":", "::-1"])


@fixes("cv2.imread")
def _read_as_rgb(fix_site: FixSite[Call]) -> SiteFix | None:
    """`cv2.imread(path)` that is only turned into RGB becomes `tf.io.decode_jpeg`, and the swap is dropped.

    The swap is `cv2.cvtColor` or `[..., ::-1]`, and `cv2.resize` may come before it. An image that is only
    resized is turned into BGR afterwards, when it is smaller. It is unsafe as the rows of `cv2.imread` are.
    """
    given, shape = fix_site.bind("filename flags"), shape_of(fix_site.fact.result)
    if fix_site.fact.arguments.get(1, "flags") in _AS_STORED:
        reason = f"the file decides the dtype and the channels of {fix_site.site.quoted}"
        raise NoFix(f"{reason}, and a graph needs them before", fix_site.site)
    if not (given and is_path(given.get("filename"), fix_site) and isinstance(shape, tuple) and shape[2:]):
        return None
    read, resized = Rewrite(fix_site.site, code(_RGB, given["filename"].site)), None
    caveats = loaders.OPENCV_FORMATS, *devices.without_xla(fix_site.facts)
    for held, use, call in steps_after(fix_site):
        if _swaps_channels(use, call):
            return SiteFix((read, Rewrite(use, code("{0}", held))), _MESSAGE, caveats, frozenset({use}))
        if not (call and call.callee == "cv2.resize"):
            break
        resized = use
    if resized is None:
        return None
    return SiteFix((read, Rewrite(resized, code("{tf}.reverse({0}, [2])", resized))), _MESSAGE, caveats)


def _is_scaled_down(fix_site: FixSite[Call]) -> bool:
    """Whether the pixels are next divided as intensities are. A mask of classes has to stay whole."""
    for held, use, call in steps_after(fix_site):
        keeps_levels = call and (call.callee == "np.expand_dims" or cast_to(call) in ("float32", "float64"))
        if not (keeps_levels or _swaps_channels(use, call)):
            divisions = [fact for fact in api.seen(fix_site, use, Operation) if fact.operator is ast.Div]
            # NumPy refuses to divide integers in place.
            if isinstance(use.node, ast.AugAssign):
                divisions = [fact for fact in divisions if dtype_of(fact.left.value) in dtypes.FLOATS]
            return bool(divisions) and all(
                fact.left.site == held and fact.right and fact.right.value in _FULL_SCALES
                for fact in divisions
            )
    return False


@fixes("cv2.resize")
def _resize_to_floats(fix_site: FixSite[Call]) -> SiteFix | None:
    """A linear `cv2.resize` of uint8 that is next divided by 255 or 127.5 is `tf.image.resize`, not rounded.

    It is unsafe, since a pixel may differ by 1 level of 255.
    """
    given = fix_site.bind("src dsize dst fx fy interpolation", ("src", "dsize", "interpolation")) or {}
    image, size, method = (given.get(name) for name in ("src", "dsize", "interpolation"))
    if not (image and size and image.dtype == "uint8" and isinstance(image.shape, tuple)):
        return None
    is_linear = method is None or set(method.values) == {External("cv2.INTER_LINEAR")}
    sizes = items_of(size.value)
    template = _RESIZED.get(image.shape[2:]) if len(image.shape) > 1 else None
    if not (template and is_linear and sizes and Const(0) not in sizes and _is_scaled_down(fix_site)):
        return None
    new = code(template, image.site, size.site)
    return replacing(fix_site.site, new, "use `tf.image.resize`", loaders.RESIZED)


@fixes("PIL.Image.open")
def _open(fix_site: FixSite[Call]) -> SiteFix | None:
    """`Image.open(path)` becomes `tf.io.decode_jpeg` of the file, as RGB, or as grey with `convert("L")`.

    It is unsafe, since only JPEG and 8-bit PNG are decoded. Unless `convert` comes next, the file is also
    taken to be RGB, and something in the program has to show three channels, such as a `set_shape`.
    """
    given = fix_site.bind("fp")
    if not (given and is_path(given["fp"], fix_site)):
        return None
    if isinstance(surroundings.parent_of(fix_site.site), ast.withitem):
        return None
    caveats = [loaders.PILLOW_FORMATS, *devices.without_xla(fix_site.facts)]
    steps = list(steps_after(fix_site))
    match steps[:1]:
        case [(held, use, Call(callee="tensor.convert") as call)] if _is_to_grey(call):
            read = Rewrite(fix_site.site, code(_GREY, given["fp"].site))
            return SiteFix(
                (read, Rewrite(use, code("{0}", held))), _MESSAGE, tuple(caveats), frozenset({use})
            )
    methods = [call.callee if call else "" for _, _, call in steps]
    if methods[:1] != ["tensor.convert"]:
        if methods[:2] != ["tensor.resize", "tensor.convert"] and not _is_declared_rgb(fix_site):
            reason = f'nothing shows the mode of {fix_site.site.quoted}; `.convert("RGB")` or `"L"` would'
            raise NoFix(reason, fix_site.site)
        caveats.append("the file is taken to be RGB, with no palette and no transparency")
    return replacing(fix_site.site, code(_RGB, given["fp"].site), _MESSAGE, *caveats)


def _is_to_grey(convert: Call) -> bool:
    return [operand.value for operand in convert.arguments] == [Const("L")]


def _is_declared_rgb(fix_site: FixSite[Call]) -> bool:
    """Whether the function that maps the loader, or one on the way, gives a tensor three channels."""
    chain = fix_site.fact.context.chain
    for place in (fix_site.site, *(link.site for link in (chain.from_start() if chain else ()))):
        scope = surroundings.scope_of(place)
        declared = [
            declared_shape(call.arguments.get(0 if call.receiver else 1, "shape"), call.site)
            for node in ast.walk(scope)
            if isinstance(node, ast.Call)
            for call in api.seen(fix_site, place.at(node), Call)
            if call.callee in ("tensor.set_shape", "tf.ensure_shape")
        ]
        if images := [shape for shape in declared if isinstance(shape, tuple) and len(shape) > 1]:
            return all(shape[2:] == (3,) for shape in images)
    return False


def _picture(fix_site: FixSite[Call]) -> SiteValues | None:
    picture = fix_site.values_of(fix_site.fact.receiver)
    return picture if picture and all(map(is_picture, picture.values)) and picture.rank else None


@fixes(unfaulted("tensor.convert"))
def _convert(fix_site: FixSite[Call]) -> SiteFix | None:
    """`convert("RGB")` of a picture that was read is dropped, and `convert("L")` weighs its channels.

    The pixels are those of Pillow. It is unsafe as the reading is.
    """
    picture, given = _picture(fix_site), fix_site.bind("mode")
    mode = given["mode"].constant if given else None
    if picture and (mode, picture.rank) in (("RGB", 3), ("L", 2)):
        return replacing(fix_site.site, code("{0}", picture.site), _MESSAGE, loaders.PILLOW_FORMATS)
    if picture and mode == "L":
        return replacing(
            fix_site.site, code("{_pillow_grey}({0})", picture.site), _MESSAGE, loaders.PILLOW_FORMATS
        )
    return None


def _filter(given: SiteValues | None, default: str) -> str | None:
    if given is None or given.value == NONE:
        return default
    is_named = isinstance(given.value, External) and len(set(given.values)) == 1
    name = given.value.name if isinstance(given.value, External) and is_named else ""
    return _FILTERS.get(name.rpartition(".")[2].lower() or given.constant)


def _resized(image: Part, size: Code, method: str) -> tuple[Code, tuple[str, ...]]:
    if method == "nearest":
        return code("{_pillow_nearest}({0}, {1})", image, size), (loaders.PILLOW_FORMATS,)
    caveat = loaders.RESIZED_BICUBIC if method == "bicubic" else loaders.RESIZED
    return code(f'{{_pillow_resize}}({{0}}, {{1}}, "{method}")', image, size), (caveat,)


@fixes(unfaulted("tensor.resize"))
def _resize(fix_site: FixSite[Call]) -> SiteFix | None:
    """`resize` of a picture that was read becomes `tf.image.resize` with Pillow's antialiasing.

    The nearest filter gives Pillow's pixels. It is unsafe, since a bilinear pixel may differ by 1 level of
    255. A bicubic one may differ by 2, and at a sharp edge by about 30 if the height shrinks more than the
    width.
    """
    picture, given = _picture(fix_site), fix_site.bind("size resample")
    method = _filter(given.get("resample"), "bicubic") if given else None
    if not (picture and given and method and "size" in given):
        return None
    size = code("{0:atom}[::-1]", given["size"].site)
    new, caveats = _resized(picture.site, size, method)
    return replacing(fix_site.site, new, "use `tf.image.resize`", *caveats)


@fixes("keras.utils.load_img")
def _load(fix_site: FixSite[Call]) -> SiteFix | None:
    """`load_img(path)` becomes `tf.io.decode_jpeg` of the file, as RGB or grey and in its `target_size`.

    It is unsafe, since only JPEG and 8-bit PNG are decoded. It differs further as Pillow's `resize` does.
    """
    call, given = fix_site.fact, fix_site.bind("path color_mode target_size interpolation")
    if not (given and is_path(given.get("path"), fix_site)) or len(call.arguments.positional) > 1:
        return None
    mode = given["color_mode"].constant if "color_mode" in given else "rgb"
    method = _filter(given.get("interpolation"), "nearest")
    if mode not in ("rgb", "grayscale") or method is None:
        return None
    new = code(_RGB if mode == "rgb" else _GREY, given["path"].site)
    caveats = [loaders.PILLOW_FORMATS, *devices.without_xla([call])]
    if (size := given.get("target_size")) and size.constant is not None:
        is_pair = len(elements_of(size.site.node)) == 2
        new, more = _resized(new, code("{0}" if is_pair else "{0:atom}[:2]", size.site), method)
        caveats += more
    return replacing(fix_site.site, new, _MESSAGE, *caveats)
