"""A cell's new source, spelled in JSON as the old one was."""

from __future__ import annotations

import json
import re

from tf_graphlint.source.json_spans import STRING

_ESCAPED_NON_ASCII = re.compile(r"(?<!\\)(?:\\\\)*\\u(?!00[0-7])[0-9a-fA-F]{4}")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def respell_source(old: str, source: str) -> str:
    """What replaces a JSON string, or a list of them. Unchanged lines keep their escapes."""
    ascii_only = old.isascii() and _ESCAPED_NON_ASCII.search(old) is not None
    if not old.startswith("["):
        return _respell_string(old, source, ascii_only)
    strings = list(re.finditer(STRING, old))
    spellings = {json.loads(string[0]): string[0] for string in strings}
    lines = [
        spellings.get(line) or json.dumps(line, ensure_ascii=ascii_only) for line in _LINE.findall(source)
    ]
    if not lines:
        return "[]"
    if not strings:
        return f"[{', '.join(lines)}]"
    opening, closing = old[: strings[0].start()], old[strings[-1].end() :]
    separator = old[strings[0].end() : strings[1].start()] if len(strings) > 1 else f",{opening[1:]}"
    return opening + separator.join(lines) + closing


def _respell_string(old: str, source: str, ascii_only: bool) -> str:
    spelled_lines = re.findall(r"(?:[^\\]|\\[^n])*+(?:\\n)?", old[1:-1])
    spellings = {json.loads(f'"{line}"'): line for line in spelled_lines}
    lines = (
        spellings.get(line) or json.dumps(line, ensure_ascii=ascii_only)[1:-1]
        for line in _LINE.findall(source)
    )
    return f'"{"".join(lines)}"'
