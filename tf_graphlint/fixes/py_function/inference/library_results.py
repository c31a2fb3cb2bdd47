"""Applying the table of host results to one call."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import dataclass

from tf_graphlint.fixes.py_function.inference.outcomes import NOTHING, PYTHON_TYPES, Outcome, Size, of_python
from tf_graphlint.knowledge import host_results
from tf_graphlint.knowledge.host_results import Result
from tf_graphlint.knowledge.names import words

_CHANNELS_OF_MODE = {"RGB": (3,), "HSV": (3,), "RGBA": (4,), "CMYK": (4,), "L": (), "P": ()}
_CHANGE_THE_RESULT = words("output output_shape out return_counts return_index full n as_gray pilmode unpack")


@dataclass(frozen=True)
class HostCall:
    name: str
    arguments: list[Outcome]
    """A method's receiver comes first."""
    written: list[ast.expr]
    """The positional arguments, likewise."""
    keywords: dict[str, ast.expr]
    sizes: Callable[[ast.expr | None], list[Size] | None]
    """The items of a tuple of sizes, as code that is valid outside the bridge."""

    @property
    def first(self) -> Outcome:
        return self.arguments[0] if self.arguments else NOTHING

    def given(self, position: int, *names: str) -> ast.expr | None:
        named = (self.keywords[name] for name in names if name in self.keywords)
        return self.written[position] if position < len(self.written) else next(named, None)


def outcome_of(call: HostCall) -> Outcome:
    result = host_results.result_of(call.name)
    if result is None:
        return Outcome(made_by=call.name)
    if result.dtype == "image":
        return _picture(call)
    if result.second:
        return Outcome(items=(_applied(result, call), _applied(result.second, call)))
    outcome = _applied(result, call)
    is_plain = _CHANGE_THE_RESULT.isdisjoint(call.keywords)
    return outcome if is_plain else NOTHING


def _applied(result: Result, call: HostCall) -> Outcome:
    source = call.arguments[-1] if result.shape == "last" and call.arguments else call.first
    rule = (result.dtype or "").removeprefix("~")
    if rule in PYTHON_TYPES:
        outcome = of_python(rule)
    elif rule == "same":
        outcome = source.but(is_python=False, made_by="", items=None)
    else:
        outcome = source.floating() if rule == "floating" else source.typed(rule or None)
    # Only with further arguments may these give another dtype.
    is_usual = (result.dtype or "").startswith("~") and not (call.name == "cv2.imread" and _reads_bytes(call))
    outcome = outcome.but(assumed=outcome.assumed or is_usual)
    if result.shape in ("same", "last") or (result.shape == "unary" and len(call.arguments) == 1):
        outcome = outcome.but(shape=source.shape, seen=source.seen, shaped_like=source.shaped_like)
        return _without_lone_channel(outcome) if call.name.startswith("cv2.") else outcome
    if isinstance(result.shape, int):
        return outcome.ranked(result.shape)
    outcome = outcome.shaped(_SHAPES[result.shape](call) if result.shape in _SHAPES else None)
    return (
        _without_lone_channel(outcome, source) if call.name.startswith("cv2.") and rule == "same" else outcome
    )


def _without_lone_channel(outcome: Outcome, source: Outcome | None = None) -> Outcome:
    """OpenCV drops a last axis of size 1."""
    source = source or outcome
    channels = (source.seen or source.shape or (None,))[-1]
    if source.rank == 3 and channels == 1 and outcome.rank == 3 and outcome.shape:
        return outcome.shaped(outcome.shape[:2])
    return outcome


def _flag(call: HostCall) -> str:
    flag = call.given(1, "flags", "code")
    return ast.unparse(flag).rpartition(".")[2] if flag else ""


def _reads_bytes(call: HostCall) -> bool:
    return _flag(call) in ("", "0", "1", "IMREAD_COLOR", "IMREAD_GRAYSCALE")


def _colour(call: HostCall) -> tuple[Size, ...] | None:
    if not _reads_bytes(call):
        return None
    return (None, None) if _flag(call) in ("0", "IMREAD_GRAYSCALE") else (None, None, 3)


def _converted(call: HostCall) -> tuple[Size, ...] | None:
    flag, (height, width) = _flag(call), (call.first.shape or (None, None))[:2]
    target = flag.rpartition("2")[2]
    if not flag.startswith("COLOR_") or any(part in flag for part in ("YUV", "Bayer", "5")):
        return None
    return (height, width) if target == "GRAY" else (height, width, 4 if target in ("RGBA", "BGRA") else 3)


def _resized(call: HostCall) -> tuple[Size, ...] | None:
    if call.first.shape is None:
        return None
    sizes = call.sizes(call.given(1, "dsize"))
    is_given = sizes and len(sizes) == 2 and 0 not in sizes and "fx" not in call.keywords
    return (*(sizes[::-1] if sizes and is_given else (None, None)), *call.first.shape[2:])


def _ranked(rank: int | None) -> tuple[Size, ...] | None:
    return None if rank is None or rank < 0 else (None,) * rank


def _reduced(call: HostCall, position: int = 1) -> tuple[Size, ...] | None:
    axis = call.given(2 if call.name == "np.linalg.norm" else position, "axis")
    if "keepdims" in call.keywords:
        return _ranked(call.first.rank) if getattr(call.keywords["keepdims"], "value", None) is True else None
    if axis is None:
        return ()
    count = len(axis.elts) if isinstance(axis, ast.Tuple) else 1 if ast.unparse(axis)[-1].isdigit() else None
    return _ranked(call.first.rank - count) if count and call.first.rank else None


def _quantile(call: HostCall) -> tuple[Size, ...] | None:
    rest, levels = _reduced(call, 2), call.arguments[1].shape if len(call.arguments) > 1 else None
    return None if rest is None or levels is None else (*levels, *rest)


def _score(call: HostCall) -> tuple[Size, ...] | None:
    options = (call.keywords.get(name) for name in ("average", "multioutput"))
    values = [getattr(option, "value", None) for option in options if option]
    return None if None in values or "raw_values" in values else ()


def _reshaped(call: HostCall) -> tuple[Size, ...] | None:
    spread = ast.Tuple(call.written[1:], ast.Load()) if len(call.written) > 2 else None
    sizes = call.sizes(spread or call.given(1, "shape", "newshape"))
    return (
        None
        if sizes is None
        else tuple(size if isinstance(size, int) and size >= 0 else None for size in sizes)
    )


def _expanded(call: HostCall) -> tuple[Size, ...] | None:
    axis, shape = call.given(1, "axis"), call.first.shape
    text = ast.unparse(axis) if axis else ""
    if shape is None or not text.removeprefix("-").isdecimal():
        return None
    position = int(text) % (len(shape) + 1)
    return (*shape[:position], 1, *shape[position:])


_SHAPES: dict[str | None, Callable[[HostCall], tuple[Size, ...] | None]] = {
    "same_rank": lambda call: _ranked(call.first.rank),
    "spectrum": lambda call: (None, None) if call.first.rank == 1 else None,
    "colour": _colour,
    "converted": _converted,
    "resized": _resized,
    "reduced": _reduced,
    "quantile": _quantile,
    "score": _score,
    "reshaped": _reshaped,
    "expanded": _expanded,
}


def _picture(call: HostCall) -> Outcome:
    """A picture of Pillow, described as the array that it gives."""
    method, first = call.name.rpartition(".")[2], call.first
    picture = Outcome("uint8", assumed=True, made_by="PIL.Image.open")
    if method in ("open", "new", "merge", "array_to_img"):
        return picture
    if method == "load_img":
        is_plain = len(call.written) == 1 and "color_mode" not in call.keywords
        size = call.sizes(call.keywords.get("target_size")) or [None, None]
        return picture.but(assumed=False).shaped((*size, 3)) if is_plain else picture
    if method in ("convert", "grayscale"):
        mode = "L" if method == "grayscale" else getattr(call.given(1, "mode"), "value", "")
        size = list((first.shape or (None, None))[:2])
        is_known = mode in _CHANNELS_OF_MODE
        return picture.but(assumed=False).shaped((*size, *_CHANNELS_OF_MODE[mode])) if is_known else NOTHING
    picture = first.but(made_by=picture.made_by, items=None) if first.dtype or first.typed_like else picture
    keeps_size = method in ("fromarray", "filter", "enhance", "copy", "point", "equalize", "autocontrast")
    keeps_size |= "ImageEnhance" in call.name
    if first.shape is None or keeps_size or (method == "rotate" and call.given(3, "expand") is None):
        return picture
    sizes = call.sizes(call.given(1, "size")) if method in ("resize", "fit") else None
    return picture.shaped((*(sizes[::-1] if sizes else (None, None)), *first.shape[2:]))
