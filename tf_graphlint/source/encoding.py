"""Bytes to text as Python and Jupyter read them, with the reason where they cannot."""

from __future__ import annotations

import codecs
import re

from tf_graphlint.source.errors import SourceError
from tf_graphlint.source.lines import normalise

# PEP 263. `tokenize.detect_encoding` knows no lone CR, and refuses Latin-1 on the first line.
_DECLARATION = re.compile(
    rb"(?:[ \t\f]*(?:#[^\r\n]*)?(?:\r\n|\r|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)"
)
_SAVE_AS_UTF8 = "save the file as UTF-8"


def split_bom(data: bytes) -> tuple[bytes, bytes]:
    bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    return bom, data[len(bom) :]


def declared_encoding(data: bytes) -> str:
    """The codec that the `coding` comment of a Python file names, or else UTF-8."""
    bom, body = split_bom(data)
    declaration = _DECLARATION.match(body)
    if declaration is None:
        return "utf-8"
    name = declaration[1].decode("ascii")
    # Python accepts Emacs's suffixes, as in `utf-8-unix`.
    stem = re.match(r"(utf-8|latin-1|iso-8859-1|iso-latin-1)(?:-|$)", name.lower().replace("_", "-"))
    try:
        codec = codecs.lookup(stem[1].replace("iso-latin", "latin") if stem else name).name
        usable = b"# coding\n".decode(codec) == "# coding\n"
    except (LookupError, UnicodeError):
        usable = False
    if not usable:
        raise SourceError(
            f"the file declares the encoding `{name}`, which Python cannot read code in",
            "correct the `coding` comment",
        )
    if bom and codec != "utf-8":
        raise SourceError(
            f"the file declares the encoding `{name}`, but starts with a UTF-8 byte-order mark",
            "remove the `coding` comment",
        )
    return codec


def decode(body: bytes, encoding: str = "utf-8") -> str:
    if body.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        raise SourceError("the file is saved as UTF-32", _SAVE_AS_UTF8)
    # Without a mark, UTF-16 shows in the zero half of each ASCII character.
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or re.match(
        rb"(?:[^\0]\0){2}|(?:\0[^\0]){2}", body
    ):
        raise SourceError("the file is saved as UTF-16", _SAVE_AS_UTF8)
    if b"\0" in body:
        raise SourceError("the file holds null bytes, so it is not text", "restore the file, or exclude it")
    try:
        return body.decode(encoding)
    except UnicodeDecodeError as error:
        row = normalise(body[: error.start].decode("latin-1")).count("\n") + 1
        raise SourceError(
            f"the byte 0x{body[error.start]:02X} on line {row} is not valid {encoding.upper()}", _SAVE_AS_UTF8
        ) from None


def encode(text: str, encoding: str) -> bytes:
    try:
        return text.encode(encoding)
    except UnicodeEncodeError as error:
        raise SourceError(
            f"{text[error.start]!r} cannot be written in the file's encoding, {encoding.upper()}",
            _SAVE_AS_UTF8,
        ) from None


def decode_leniently(data: bytes) -> str:
    """For settings and requirements, which are only read. PowerShell's `>` writes them as UTF-16."""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")
