"""The files of a run: each one as it was first read, in bounded memory, or an overlay in its place."""

from __future__ import annotations

from collections import OrderedDict

from tf_graphlint.source import SourceError, SourceFile
from tf_graphlint.source.file import is_notebook, read_bytes
from tf_graphlint.source.lines import normalise
from tf_graphlint.source.notebook import python_sources

# A tree takes some thirty times the memory of its text.
_TREE_FACTOR = 30
_BUDGET_BYTES = 256 * 1024 * 1024


class SourceStore:
    def __init__(self) -> None:
        self._overlays: dict[str, SourceFile | SourceError] = {}
        self._recent: OrderedDict[str, SourceFile] = OrderedDict()
        self._weight = 0
        self._first_seen: dict[str, int] = {}

    def get(self, path: str) -> SourceFile:
        if overlay := self._overlays.get(path):
            if isinstance(overlay, SourceError):
                raise overlay.with_traceback(None)
            return overlay
        if path in self._recent:
            self._recent.move_to_end(path)
            return self._recent[path]
        data = read_bytes(path)
        # Spans that were computed from the first reading would be wrong in any other.
        if self._first_seen.setdefault(path, hash(data)) != hash(data):
            raise SourceError("the file changed during the run", "run the command again")
        source = self._recent[path] = SourceFile.from_bytes(path, data)
        self._weight += _weight(source)
        while self._weight > _BUDGET_BYTES and len(self._recent) > 1:
            self._weight -= _weight(self._recent.popitem(last=False)[1])
        return source

    def text_for_index(self, path: str) -> str:
        """Good enough to find imports in, and empty for a file that cannot be read."""
        try:
            if path in self._overlays or path in self._recent:
                return self.get(path).shown_text
            if is_notebook(path):
                return normalise("\n".join(python_sources(read_bytes(path)).values()))
            return normalise(read_bytes(path).decode("utf-8-sig", "replace"))
        except SourceError:
            return ""

    def overlay(self, source: SourceFile) -> None:
        self._overlays[source.path] = source

    def overlay_bytes(self, path: str, data: bytes) -> None:
        try:
            self._overlays[path] = SourceFile.from_bytes(path, data)
        except SourceError as error:
            self._overlays[path] = error

    def forget(self, path: str) -> None:
        self._overlays.pop(path, None)
        self._first_seen.pop(path, None)
        if path in self._recent:
            self._weight -= _weight(self._recent.pop(path))


def _weight(source: SourceFile) -> int:
    return len(source.to_bytes()) + _TREE_FACTOR * len(source.text)
