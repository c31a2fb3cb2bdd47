"""Python's strings and regular expressions as those of RE2, which `tf.strings` runs."""

from __future__ import annotations

import json
import re

from tf_graphlint.analysis.values.immutable import Tensor, Value
from tf_graphlint.analysis.values.queries import definite, python_type, replaced_kind

# Look-arounds, back-references, possessive repeats, other flags and the escapes that mean something else.
_NOT_IN_RE2 = re.compile(r"\(\?(?!:|P<|[is]+\))|\\[1-9ZuUN]|[*+?}]\+|\{,|\[\[|\[:")
_ONLY_ASCII = re.compile(r"\\[wWdDsSbB]|\(\?s?i")


def is_text(value: Value) -> bool:
    """Whether it is one string: in Python, in a tensor, or as a pending tensor."""
    value = definite(value)
    if isinstance(value, Tensor):
        kind = replaced_kind(value)
        return kind in ("str", "bytes") or (kind is None and value.dtype == "string" and value.shape == ())
    return python_type(value) in ("str", "bytes")


def quoted(text: str) -> str:
    """As a Python literal in double quotes."""
    return json.dumps(text, ensure_ascii=False) if text.isprintable() or text.isascii() else repr(text)


def raw(pattern: str) -> str:
    is_plain = '"' not in pattern and pattern.isprintable() and not pattern.endswith("\\")
    return f'r"{pattern}"' if "\\" in pattern and is_plain else quoted(pattern)


def escaped(text: str, special: str = r"\.^$*+?{}[]|()") -> str:
    return "".join(f"\\{character}" if character in special else character for character in text)


def any_of(characters: str) -> str:
    return "[" + escaped(characters, r"\^-[]") + "]"


def differences(pattern: str) -> tuple[str, ...] | None:
    """How RE2 reads a pattern differently. None if it cannot read it, or if it matches the empty string."""
    try:
        matches_nothing = re.compile(pattern).fullmatch("") is not None
    except re.error:
        return None
    bare = pattern.replace("\\\\", "")
    if matches_nothing or _NOT_IN_RE2.search(re.sub(r"\\[*+?(\[{}]", "", bare)):
        return None
    return (
        *["classes such as `\\w` match only ASCII characters"] * bool(_ONLY_ASCII.search(bare)),
        *["`$` no longer matches before a final newline"] * bool(re.search(r"(?<!\\)\$(?:$|[|)])", bare)),
    )
