"""Paths and the user's text, made fit to show."""

from __future__ import annotations

import os
import re

# Control characters, which terminals obey and XML forbids; line separators; marks that reorder the line;
# and the surrogates that stand for a file name's undecodable bytes.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """One line that a terminal shows and does not obey."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def relative_path(path: str, base: str | None = None) -> str:
    """Relative to a folder, by default the working one. A path outside it stays absolute."""
    return path.removeprefix(os.path.join(base or os.getcwd(), "")).replace(os.sep, "/")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
