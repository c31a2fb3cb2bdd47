"""The TensorFlow versions that a folder's dependency files allow."""

from __future__ import annotations

import os
import re
from glob import escape, glob

from tf_graphlint.project.versions import Version, allowed_by, extremes
from tf_graphlint.source import SourceError
from tf_graphlint.source.encoding import decode_leniently
from tf_graphlint.source.file import read_bytes
from tf_graphlint.source.lines import normalise

PIN_FILES = (
    "pyproject.toml",
    "requirements.txt",
    "setup.cfg",
    "setup.py",
    "Pipfile",
    "*requirements*.txt",
    "requirements*.in",
    "requirements/*.txt",
    "environment.y*ml",
)
_NAME = r"(?<![\w./-])tensorflow(?:[-_](?:cpu|gpu|macos|intel|rocm|aarch64))?(?:\[[\w, -]*\])?"
_BOUND = r"(?:[<>=!~]=|[<>=])[ \t]*\d[\w.*+]*"
# All these files spell a requirement alike, and setup.py cannot be run, so they are read as text.
_REQUIREMENT = re.compile(rf"{_NAME}[ \t]*\(?({_BOUND}(?:[ \t]*,[ \t]*{_BOUND})*)", re.IGNORECASE)
_POETRY_OR_PIPFILE = re.compile(
    rf"""^[ \t]*["']?{_NAME}["']?[ \t]*=[ \t]*(?:\{{.*?version[ \t]*=[ \t]*)?["']([^"'\n]+)["']""",
    re.IGNORECASE | re.MULTILINE,
)


def pins_in(folder: str) -> tuple[tuple[Version, ...], str] | None:
    """The oldest and newest allowed release, and the name of the first file that pins TensorFlow."""
    for pattern in PIN_FILES:
        for path in sorted(glob(os.path.join(escape(folder), pattern))):
            if allowed := _allowed_in(path):
                return extremes(allowed), os.path.relpath(path, folder).replace(os.sep, "/")
    return None


def _allowed_in(path: str) -> list[Version]:
    try:
        text = re.sub(r"#.*", "", normalise(decode_leniently(read_bytes(path))))
    except SourceError:
        return []
    # Several pins in one file are alternatives: for platforms, or for extras.
    pins = _REQUIREMENT.findall(text) + _POETRY_OR_PIPFILE.findall(text)
    return [version for pin in pins for version in allowed_by(_as_specifier(pin))]


def _as_specifier(pin: str) -> str:
    """Poetry's `^2.10`, `~2.10` and `2.10`, and conda's `=2.10`, in pip's spelling."""
    match = re.fullmatch(r"([\^~=]?)[ \t]*(\d+)(\.\d+)?[\w.*]*", pin.strip())
    if match is None:
        return pin
    operator, major, minor = match[1], match[2], match[3] or ""
    return f">={major}{minor},=={major}.*" if operator == "^" else f"=={major}{minor}.*"
