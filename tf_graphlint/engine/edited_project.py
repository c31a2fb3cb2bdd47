"""A project as it would be after some edits, with the way back from its text to the original."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from tf_graphlint.findings import Edit, Span
from tf_graphlint.project import Project
from tf_graphlint.source import SourceFile


class EditedProject:
    """Stands in for a `Project`. Raises `SourceError` if an edited file parses less well than before."""

    def __init__(self, before: Project | EditedProject, edits: Iterable[Edit]) -> None:
        self._before = before
        self._edits: defaultdict[str, list[Edit]] = defaultdict(list)
        for edit in sorted(edits, key=lambda edit: edit.span):
            self._edits[edit.span.path].append(edit)
        self._edited = {path: before.source(path).edited(own) for path, own in self._edits.items()}
        for path, source in self._edited.items():
            if len(source.syntax_errors) > len(before.source(path).syntax_errors):
                raise source.syntax_errors[-1]

    def source(self, path: str) -> SourceFile:
        return self._edited.get(path) or self._before.source(path)

    def __getattr__(self, name: str) -> object:
        return getattr(self._before, name)

    def original(self, span: Span) -> Span:
        """What stood there before any edit. An end that lies in new text moves out to that edit's end."""
        edits = self._edits.get(span.path, [])
        earlier = Span(span.path, _before(span.start, edits)[0], _before(span.end - 1, edits)[1])
        return self._before.original(earlier) if isinstance(self._before, EditedProject) else earlier

    def is_inserted(self, span: Span) -> bool:
        _, start, end = self.original(span)
        return start == end


def _before(offset: int, edits: list[Edit]) -> tuple[int, int]:
    """The start and the end of the old text that one character of the new text stands for."""
    for (_, start, end), content in edits:
        if offset < start:
            break
        if offset < start + len(content):
            return start, end
        offset -= len(content) - (end - start)
    return offset, offset + 1
