"""Reduce TensorFlow's long errors to one line, and find the user's line behind them."""

from __future__ import annotations

import linecache
import os
import re
import sysconfig
import traceback
from collections.abc import Iterable

from .protocol import Location

_FRAME = re.compile(r'File "([^"\n]+)", line (\d+)')
_NO_KERNEL = re.compile(r"No registered '(\w+)' OpKernel for XLA_")
_NOISE = re.compile(r"\x1b\[[\d;]*m|\[\[.*?\]\]|\[Op:\w+\]( name: ?\S*)?|\{\{.*?\}\}")
_LIBRARY_FOLDERS = (
    os.path.join(sysconfig.get_path("stdlib"), ""),
    os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), ""),  # The harness itself.
)
_LONGEST = 400


def is_library(path: str) -> bool:
    installed = re.search(r"[\\/](site|dist)-packages([\\/]|$)", path) is not None
    return installed or path.startswith(_LIBRARY_FOLDERS)


def summarize(error: BaseException) -> str:
    text = str(error)
    if missing := _NO_KERNEL.search(text):
        dtype = re.search(r"\bT=DT_(\w+)", text)
        if missing[1] in ("_Arg", "_Retval") and dtype:
            return f"not compilable: XLA has no {dtype[1].lower()} tensors"
        return f"not compilable: XLA has no kernel for `{missing[1]}`"
    name = type(error).__name__
    if "tf2xla conversion failed" in text:
        name, text = "not compilable", re.split(r"\n\n|\n\t|\nThe op is created at", text)[0]
    text = re.split(r"\n\s*(?:Call a|A)rguments received by", text)[0]
    if "in user code:" in text or "Traceback (most recent call last)" in text:
        if causes := list(re.finditer(r"(?m)^\s*(\w*(?:Error|Exception)): ", text)):
            name, text = causes[-1][1], text[causes[-1].end() :].partition("\nTraceback")[0]
    elif frames := list(_FRAME.finditer(text)):
        text = text[frames[-1].end() :].partition("\n")[2].strip() or text
    text = re.sub(r"Exception encountered when calling .*\n", "", text)
    text = " ".join(_NOISE.sub("", text).split())
    if len(text) > _LONGEST:
        text = text[:_LONGEST] + "..."
    return f"{name}: {text}" if text else name


def locate(error: BaseException) -> Location | None:
    """The innermost line of the user's code. Errors of converted code and of graphs hold it in their text."""
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        return Location(error.filename, error.lineno)
    raised = [(frame.f_code.co_filename, row) for frame, row in traceback.walk_tb(error.__traceback__)]
    return first_in_user_code(reversed(raised + frames_in(str(error))))


def describe(error: BaseException) -> str:
    place = locate(error)
    return summarize(error) + (f" ({place.filename}:{place.row})" if place else "")


def frames_in(text: str) -> list[tuple[str, int]]:
    return [(path, int(row)) for path, row in _FRAME.findall(text)]


def first_in_user_code(frames: Iterable[tuple[str, int]]) -> Location | None:
    for path, row in frames:
        if not os.path.isabs(path):
            # XLA's messages drop the folders that all frames have in common.
            known = (name for name in list(linecache.cache) if name.endswith(os.sep + path))
            path = next(known, os.sep + path)
        if os.path.isfile(path) and not is_library(path) and "__autograph_generated" not in path:
            return Location(path, row)
    return None
