"""The files of a run: each one as it was first read, in bounded memory, or an overlay in its place."""

from __future__ import annotations

import hashlib
from collections import OrderedDict

from tf_graphlint.source import SourceError, SourceFile
from tf_graphlint.source.file import is_notebook, read_bytes
from tf_graphlint.source.identity import Identities
from tf_graphlint.source.lines import normalise
from tf_graphlint.source.notebook_json import python_sources

# A tree takes some thirty times the memory of its text.
_TREE_FACTOR = 30
_BUDGET_BYTES = 256 * 1024 * 1024
_CHANGED = "the file changed during the run"


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


class SourceStore:
    def __init__(self) -> None:
        self._overlays: dict[str, SourceFile | SourceError] = {}
        # The path of each overlay by its identity, and the overlays as their other names give them.
        self._overlaid: dict[str, str] = {}
        self._borrowed: dict[str, SourceFile | SourceError] = {}
        self.identities = Identities()
        self._recent: OrderedDict[str, SourceFile] = OrderedDict()
        self._weight = 0
        self._budget = _BUDGET_BYTES
        # The digest of each file as it was first read, or why it could not be.
        self._first_seen: dict[str, str] = {}

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_recent": OrderedDict(), "_weight": 0}

    def share_memory(self, processes: int) -> None:
        """Keep to one share, where several processes each have a copy of this store."""
        self._budget = min(_BUDGET_BYTES, _BUDGET_BYTES * 9 // (8 * processes))

    def get(self, path: str) -> SourceFile:
        if overlay := self._overlay_at(path):
            if isinstance(overlay, SourceError):
                raise overlay.with_traceback(None)
            return overlay
        if path in self._recent:
            self._recent.move_to_end(path)
            return self._recent[path]
        source = self._recent[path] = SourceFile.from_bytes(path, self._read(path))
        self._weight += _weight(source)
        while self._weight > self._budget and len(self._recent) > 1:
            self._weight -= _weight(self._recent.popitem(last=False)[1])
        return source

    def digest(self, path: str) -> str:
        """Equal only where `get` gives the same file, or the same error. It decodes nothing."""
        if overlay := self._overlay_at(path):
            # An editor's buffer ignores its `coding` comment, so equal bytes may still be other text.
            content = str(overlay) if isinstance(overlay, SourceError) else digest_of(overlay.to_bytes())
            return f"overlay {content}"
        if path not in self._first_seen:
            try:
                self._read(path)
            except SourceError:
                return self._first_seen[path]
        return self._first_seen[path]

    def text_for_index(self, path: str) -> str:
        """Good enough to find imports in, and empty for a file that cannot be read."""
        try:
            if self._overlay_at(path):
                return self.get(path).shown_text
            # A file that nothing has relied on yet is still free to change.
            data = self._recent[path].to_bytes() if path in self._recent else self._read(path, binding=False)
            if is_notebook(path):
                return normalise("\n".join(source.text for source in python_sources(data)))
            return normalise(data.decode("utf-8-sig", "replace"))
        except SourceError:
            return ""

    def overlay(self, source: SourceFile) -> None:
        self._put(source.path, source)

    def overlay_bytes(self, path: str, data: bytes) -> None:
        try:
            self._put(path, SourceFile.from_bytes(path, data))
        except SourceError as error:
            self._put(path, error)

    def forget(self, path: str) -> None:
        self._overlays.pop(path, None)
        self.identities.forget(path)
        self._overlaid = {self.identities.of(other): other for other in self._overlays}
        self._borrowed.clear()
        self._first_seen.pop(path, None)
        if path in self._recent:
            self._weight -= _weight(self._recent.pop(path))

    def _put(self, path: str, overlay: SourceFile | SourceError) -> None:
        self._overlays[path] = overlay
        self._overlaid[self.identities.of(path)] = path
        self._borrowed.clear()

    def _overlay_at(self, path: str) -> SourceFile | SourceError | None:
        """An overlay stands for its file under every name."""
        if path in self._overlays or not self._overlays:
            return self._overlays.get(path)
        if path not in self._borrowed and (other := self._overlaid.get(self.identities.of(path))):
            overlay = self._overlays[other]
            self._borrowed[path] = overlay.named(path) if isinstance(overlay, SourceFile) else overlay
        return self._borrowed.get(path)

    def _read(self, path: str, *, binding: bool = True) -> bytes:
        if not binding and path not in self._first_seen:
            return read_bytes(path)
        try:
            data = read_bytes(path)
        except SourceError as error:
            self._note_reading(path, error.message)
            raise
        # Spans that were computed from the first reading would be wrong in any other.
        if not self._note_reading(path, digest_of(data)):
            raise SourceError(_CHANGED, "run the command again")
        return data

    def _note_reading(self, path: str, seen: str) -> bool:
        """Whether all readings so far agree."""
        if self._first_seen.setdefault(path, seen) != seen:
            self._first_seen[path] = _CHANGED
        return self._first_seen[path] == seen


def _weight(source: SourceFile) -> int:
    return len(source.to_bytes()) + _TREE_FACTOR * len(source.text)
