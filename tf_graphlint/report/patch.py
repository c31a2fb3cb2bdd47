"""What `--diff` prints."""

from __future__ import annotations

from collections.abc import Iterator
from io import BytesIO

from tf_graphlint.report.line_diff import hunks
from tf_graphlint.report.styled import Line
from tf_graphlint.report.text import printable, relative_path
from tf_graphlint.source import SourceFile

_STYLES = {b"---": "bold", b"+++": "bold", b"@": "cyan", b"-": "red", b"+": "green"}


def patch(before: SourceFile | None, after: SourceFile) -> bytes:
    """Of a Python file's own bytes, so that `patch -p0` applies it. A notebook is compared cell by cell."""
    name = printable(relative_path(after.path))
    if before is None:
        return _diff(name, None, after.to_bytes())
    if not before.is_notebook:
        return _diff(name, before.to_bytes(), after.to_bytes())
    cells = zip(_cells(before), _cells(after), strict=True)
    return b"".join(_diff(f"{name}:cell {number}", old, new) for (number, old), (_, new) in cells)


def styled_patch(data: bytes) -> Iterator[Line]:
    for line in data.splitlines():
        yield [(line.decode(errors="replace"), _STYLES.get(line[:3]) or _STYLES.get(line[:1], ""))]


def _cells(source: SourceFile) -> Iterator[tuple[int | None, bytes]]:
    for _, start, end in source.cell_spans:
        yield (
            source.position(start).cell,
            source.shown_text[start : end + 1].encode(errors="backslashreplace"),
        )


def _diff(name: str, old: bytes | None, new: bytes) -> bytes:
    if old == new:
        return b""
    # The tab tells `patch` where a name with spaces ends.
    label = name + ("\t" if " " in name else "")
    lines = hunks(BytesIO(old or b"").readlines(), BytesIO(new).readlines())
    ended = (line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)
    return f"--- {'/dev/null' if old is None else label}\n+++ {label}\n".encode() + b"".join(ended)
