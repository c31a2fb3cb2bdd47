"""Read the `--input` specs and the `FILE::FUNCTION` targets of the command line."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Sequence
from pathlib import Path

from tf_graphlint.verify.worker.protocol import CannotRun, InputSpec

DTYPES = (
    *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)),
    *("float16", "bfloat16", "float32", "float64", "complex64", "complex128", "bool", "string"),
)
_NAMED = re.compile(r"([^\W\d]\w*)=(.*)", re.DOTALL)
_RANDOM = re.compile(r"(\w+)\s*\[([^\]]*)\](?::(.*))?")
_FORMS = "`float32[?,16,3]`, `ARRAY.npy`, `text:STRING`, `file:PATH` or `python:EXPRESSION`"


def parse_spec(text: str) -> InputSpec:
    named = None if _is_file(text) else _NAMED.fullmatch(text)
    name, body = (named[1], named[2]) if named else (None, text)
    prefix, colon, rest = body.partition(":")
    if colon and prefix == "text":
        return InputSpec("text", rest, name)
    if colon and prefix == "file":
        return InputSpec("file", _existing_file(rest), name)
    if colon and prefix == "python":
        return InputSpec("python", checked_expression(rest), name)
    if body.lower().endswith(".npy"):
        return InputSpec("npy", _existing_file(body), name)
    if random := _RANDOM.fullmatch(body.strip()):
        dtype, dimensions, bounds = random.groups()
        if dtype not in DTYPES:
            raise CannotRun(f"`{dtype}` is not a dtype: use one of {', '.join(DTYPES)}")
        sizes = dimensions.strip().removesuffix(",").split(",") if dimensions.strip() else []
        shape = [_dimension(size.strip(), body) for size in sizes]
        return InputSpec("random", dtype, name, shape, None if bounds is None else _bounds(bounds, dtype))
    if _is_file(body):
        raise CannotRun(f"write `file:{body}` for the bytes of that file, or `text:{body}` for its name")
    raise CannotRun(f"`{text}` is not an input: write {_FORMS}")


def parse_specs(texts: Sequence[str]) -> list[InputSpec]:
    specs = [parse_spec(text) for text in texts]
    names = [spec.name for spec in specs if spec.name]
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise CannotRun(f"`{twice[0]}` has more than one input")
    return specs


def split_target(text: str, default: str | None = None) -> tuple[str, str]:
    """The absolute path and the expression of `FILE::FUNCTION`."""
    path, _, expression = text.partition("::")
    if not (expression := expression.strip() or default or ""):
        raise CannotRun(f"name the function to run, as in `{path}::FUNCTION`")
    # pytest's `Class::method` comes to the fingers of many.
    if re.fullmatch(r"\w+(::\w+)+", expression):
        expression = expression.replace("::", ".")
    return _existing_file(path), checked_expression(expression.replace(".<locals>", ""))


def checked_expression(text: str) -> str:
    try:
        ast.parse(text.strip(), mode="eval")
    except (SyntaxError, ValueError):
        raise CannotRun(f"`{text}` is not a Python expression") from None
    return text.strip()


def _existing_file(path: str) -> str:
    if not _is_file(path):
        raise CannotRun(f"`{path}` is not a file")
    return str(Path(path).resolve())


def _is_file(path: str) -> bool:
    try:
        return Path(path).is_file()
    except OSError:  # A long expression is too long for a file name.
        return False


def _dimension(size: str, spec: str) -> int | str:
    if size in ("?", "None", "-1"):
        return "?"
    if size.isascii() and size.isdigit():
        return int(size)
    if not size.isidentifier():
        raise CannotRun(f"`{size}` in `{spec}` is not a dimension: write a number, `?` or a name")
    return size


def _bounds(text: str, dtype: str) -> list[float]:
    if dtype in ("bool", "string"):
        raise CannotRun(f"a {dtype} input takes no range")
    integers = re.fullmatch(r"(u?)int(\d+)", dtype)
    try:
        low, high = (int(end) if integers else float(end) for end in text.split(".."))
    except ValueError:
        raise CannotRun(f"`{text}` is not a range of {dtype}: write LOW..HIGH, such as `0..9`") from None
    least, most = -math.inf, math.inf
    if integers:
        least = 0 if integers[1] else -(2 ** (int(integers[2]) - 1))
        most = least + 2 ** int(integers[2]) - 1
    if not (least <= low <= high <= most and math.isfinite(high - low)):
        raise CannotRun(f"the range `{text}` is empty, or does not fit {dtype}")
    return [low, high]
