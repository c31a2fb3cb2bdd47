"""Reading the code cells out of a notebook's JSON, and saying what is wrong with a damaged one."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import NamedTuple

from tf_graphlint.source import limits
from tf_graphlint.source.encoding import decode
from tf_graphlint.source.errors import SourceError
from tf_graphlint.source.json_spans import Outline, outline
from tf_graphlint.source.lines import normalise
from tf_graphlint.source.parsing import find_conflict

_RESTORE = "restore the notebook from version control, or exclude it"
# Members of a cell or of the metadata that can be nearly all of the file. They are passed over unread.
_BULKY = ("outputs", "attachments", "widgets")


class SavedSource(NamedTuple):
    number: int
    text: str
    place: Outline


def python_sources(data: bytes) -> list[SavedSource]:
    """The source of each code cell, without the cost of parsing it."""
    try:
        top = outline(data, depth=3).members(data)
        cells = [cell.members(data) for cell in top["cells"].parts] if "cells" in top else []
        holders = [*cells, top["metadata"].members(data)] if "metadata" in top else cells
        bulk = sorted(holder[name] for holder in holders for name in _BULKY if name in holder)
        document = json.loads(b"null".join(around(data, bulk)).decode("utf-8-sig"))
    except RecursionError:
        raise limits.too_deep() from None
    except ValueError as error:
        raise _damage(decode(data), error) from None
    if "worksheets" in top:
        raise SourceError(
            "the notebook is in format 3, and only format 4 is read",
            "convert it with `jupyter nbconvert --to notebook --inplace`",
        )
    if "cells" not in top or not isinstance(document["cells"], list):
        raise SourceError("the file is JSON, but has no list of `cells`", _RESTORE)
    sources = _code_sources(document["cells"]) if _is_python(document.get("metadata")) else {}
    limits.check_size("the notebook's code", sum(map(len, sources.values())), limits.MAX_CODE_SIZE)
    return [SavedSource(number, text, cells[number - 1]["source"]) for number, text in sources.items()]


def around(data: bytes, values: list[Outline]) -> Iterator[bytes]:
    """What lies before, between and after these values."""
    kept_from = 0
    for start, end, _ in values:
        yield data[kept_from:start]
        kept_from = end
    yield data[kept_from:]


def _damage(saved: str, error: ValueError) -> SourceError:
    if not saved.strip():
        return SourceError("the notebook is empty", _RESTORE)
    if conflict := find_conflict(normalise(saved)):
        return SourceError(conflict.message, conflict.advice)
    if saved.startswith("version https://git-lfs"):
        return SourceError("the notebook is a Git LFS pointer", "run `git lfs pull`")
    try:
        json.loads(saved)  # for the line in the whole file
    except RecursionError:
        return limits.too_deep()
    except ValueError as exact:
        error = exact
    return SourceError(f"the notebook is not valid JSON: {error}", _RESTORE)


def _is_python(metadata: object) -> bool:
    """Colab's notebooks name no language."""
    language = _lookup(metadata, "kernelspec", "language") or _lookup(metadata, "language_info", "name")
    return not language or "python" in str(language).lower()


def _code_sources(cells: list[object]) -> dict[int, str]:
    sources = {}
    for number, cell in enumerate(cells, 1):
        if not isinstance(cell, dict) or cell.get("cell_type") not in ("code", "markdown", "raw", "heading"):
            raise SourceError(f"cell {number} has no valid `cell_type`", _RESTORE)
        language = _lookup(cell, "metadata", "vscode", "languageId") or "python"
        source = cell.get("source")
        if cell["cell_type"] != "code" or language != "python" or source is None:
            continue
        lines = source if isinstance(source, list) else [source]
        if not all(isinstance(line, str) for line in lines):
            raise SourceError(f"the `source` of cell {number} is not text", _RESTORE)
        sources[number] = "".join(lines)
    return sources


def _lookup(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
