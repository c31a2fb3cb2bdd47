"""Bytes to text as Python and Jupyter read them, with the reason where they cannot."""

from __future__ import annotations

import codecs
import json
import tokenize

from tf_graphlint.source.errors import SourceError

_SAVE_AS_UTF8 = "save the file as UTF-8"
_CORRECT_COMMENT = "correct the `coding` comment, or remove it"


def declared_encoding(data: bytes) -> str:
    """The codec in which Python reads this file."""
    # Python lets the comment's own line be in the encoding that it declares, and `tokenize` does not.
    lines = (line.decode(errors="replace").encode() for line in data.splitlines(keepends=True))
    try:
        return tokenize.detect_encoding(lines.__next__)[0]
    except SyntaxError as error:
        has_mark = data.startswith(codecs.BOM_UTF8)
        cause = "contradicts the UTF-8 byte-order mark" if has_mark else f"names an {error.msg}"
        raise SourceError(f"the `coding` comment {cause}", _CORRECT_COMMENT) from None


def decode(data: bytes, encoding: str = "utf-8-sig") -> str:
    if b"\0" in data:
        raise SourceError(
            "the file holds null bytes: it is saved as UTF-16 or UTF-32, or is not text",
            f"{_SAVE_AS_UTF8}, or exclude it",
        )
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        row = len(error.object[: error.start + 1].splitlines())
        byte, name = error.object[error.start], encoding.removesuffix("-sig").upper()
        raise SourceError(f"the byte 0x{byte:02X} on line {row} is not valid {name}", _SAVE_AS_UTF8) from None
    except (LookupError, UnicodeError):
        raise SourceError(f"Python cannot read code in `{encoding}`", _CORRECT_COMMENT) from None


def encode(text: str, encoding: str) -> bytes:
    try:
        return text.encode(encoding)
    except UnicodeEncodeError as error:
        raise SourceError(
            f"{text[error.start]!r} cannot be written in the file's encoding, {encoding.upper()}",
            _SAVE_AS_UTF8,
        ) from None


def decode_settings(data: bytes) -> str:
    """For files that are only read, such as requirements, which PowerShell's `>` writes as UTF-16."""
    return data.decode(json.detect_encoding(data), "replace")
