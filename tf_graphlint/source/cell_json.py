"""A cell's new source, spelled in JSON as the old one was."""

from __future__ import annotations

import json
import re

from tf_graphlint.source import json_spans

_ESCAPED_NON_ASCII = re.compile(r"(?<!\\)(?:\\\\)*\\u(?!00[0-7])[0-9a-fA-F]{4}")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def respell_source(saved: str, start: int, end: int, source: str) -> str:
    """What replaces `saved[start:end]`, a string or a list of strings. Unchanged lines keep their escapes."""
    old = saved[start:end]
    ascii_only = old.isascii() and _ESCAPED_NON_ASCII.search(old) is not None
    if not old.startswith("["):
        return _respell_string(old, source, ascii_only)
    extents = list(json_spans.items(old, 0))
    spellings = {json.loads(old[begin:stop]): old[begin:stop] for begin, stop in extents}
    lines = [
        spellings.get(line) or json.dumps(line, ensure_ascii=ascii_only) for line in _LINE.findall(source)
    ]
    if not lines:
        return "[]"
    if not extents:
        return f"[{', '.join(lines)}]"
    opening, closing = old[: extents[0].start], old[extents[-1].end :]
    separator = old[extents[0].end : extents[1].start] if len(extents) > 1 else f",{opening[1:]}"
    return opening + separator.join(lines) + closing


def _respell_string(old: str, source: str, ascii_only: bool) -> str:
    spelled_lines = re.findall(r"(?:[^\\]|\\[^n])*+(?:\\n)?", old[1:-1])
    spellings = {json.loads(f'"{line}"'): line for line in spelled_lines}
    lines = (
        spellings.get(line) or json.dumps(line, ensure_ascii=ascii_only)[1:-1]
        for line in _LINE.findall(source)
    )
    return f'"{"".join(lines)}"'
