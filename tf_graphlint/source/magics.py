"""IPython's syntax in a notebook cell, masked by Python of the same length and lines."""

from __future__ import annotations

import re
from typing import NamedTuple

from tf_graphlint.source.comments import scan
from tf_graphlint.source.lines import Splice, apply_splices, blank

_RUNS_BODY_AS_PYTHON = frozenset(
    {"capture", "debug", "memit", "prun", "pypy", "python", "python3", "time", "timeit"}
)
_CELL_MAGIC = re.compile(r"(?:[ \t]*(?:#.*)?\n)*[ \t]*%%(\w*)")
# IPython runs these without their `%` where the line is not Python.
_BARE_MAGICS = "cat|cd|conda|cp|env|less|load_ext|ls|man|matplotlib|mkdir|mv|pip|rm|rmdir|run|tensorboard|uv"
_CONTINUED = r"(?:.*\\\n)*.*"
_MAGIC = re.compile(
    rf"""[ \t]*(?:
        (?P<timed>%time[ \t]+(?=[^\s!%-]))
      | (?P<line>[!%?/;,]{_CONTINUED}
          | (?:{_BARE_MAGICS})[ \t]+(?!(?:if|in|is|and|or|not)\b|[-/][= ]|//)
            (?:[\w~/$"'-]|\.[./\s]|\.$){_CONTINUED}
          | [\w.*]+\?\??[ \t]*$)
      | [\w.,()\[\] \t]+=[ \t]*(?P<value>(?:!|%[a-zA-Z]){_CONTINUED})
    )""",
    re.VERBOSE | re.MULTILINE,
)
_RUN = re.compile(r"""^[ \t]*%run(?:[ \t]+-[a-zA-Z]\b)*[ \t]+(?:"(.+?)"|'(.+?)'|([^\s-]\S*))""", re.MULTILINE)
_FIRST_INDENT = re.compile(r"(?:[ \t]*(?:#.*)?\n)*+([ \t]*)")


class MaskedCell(NamedTuple):
    text: str
    masks: list[tuple[int, int]]
    """The ranges that differ from the cell's source."""


def mask_magics(source: str) -> MaskedCell:
    cell_magic = _CELL_MAGIC.match(source)
    if cell_magic and cell_magic[1] not in _RUNS_BODY_AS_PYTHON:
        return mask_whole(source)
    splices = []
    offset = 0
    while offset < len(source):
        magic = _MAGIC.match(source, offset)
        if magic is None:
            offset = _end_of_logical_line(source, offset)
            continue
        start, end = magic.span(magic.lastgroup or 0)
        if magic["timed"]:
            # The timed statement binds names that later cells use, so only the prefix goes.
            splices.append(Splice(start, end, "_;".ljust(end - start)))
            offset = _end_of_logical_line(source, end)
        else:
            splices.append(Splice(start, end, _unknown_value(source[start:end])))
            offset = end + 1
    return MaskedCell(apply_splices(source, splices), [(start, end) for start, end, _ in splices])


def files_run(text: str) -> list[str]:
    """The relative paths that `%run` is given. It adds the suffix of a Python file where there is none."""
    paths = ["".join(match) for match in _RUN.findall(text)] if "%run" in text else []
    return [path if path.endswith((".py", ".ipynb")) else f"{path}.py" for path in paths if path[0] != "/"]


def mask_whole(source: str) -> MaskedCell:
    return MaskedCell(blank(source), [(0, len(source))])


def common_indent(text: str) -> str:
    """The indent of the first statement, which IPython removes from every line of the cell."""
    match = _FIRST_INDENT.match(text)
    return match[1] if match and text[match.end() :].strip() else ""


def _unknown_value(magic: str) -> str:
    """An unbound name, valid as a statement and as a value. Comments fill the continued lines."""
    first, *rest = magic.split("\n")
    return "\n".join(["_".ljust(len(first)), *("#" * len(line) for line in rest)])


def _end_of_logical_line(source: str, offset: int) -> int:
    return next(mark.end for mark in scan(source, offset, len(source)) if mark.kind == "end")
