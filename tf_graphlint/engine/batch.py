"""The fixes that one pass applies together."""

from __future__ import annotations

from collections import defaultdict

from tf_graphlint.findings import Edit, Fix


class Batch:
    def __init__(self) -> None:
        self._edits: list[Edit] = []
        self._inserted_lines: set[Edit] = set()
        # Points count half characters: 2n is the gap before character n, and 2n + 1 is that character.
        self._claimed: defaultdict[str, set[int]] = defaultdict(set)
        self._shared: defaultdict[str, set[int]] = defaultdict(set)

    def fits(self, fix: Fix) -> bool:
        for edit in fix.edits:
            path, points = edit.span.path, _points(edit)
            if not self._claimed[path].isdisjoint(points):
                return False
            if not _inserts_lines(edit) and not self._shared[path].isdisjoint(points):
                return False
        return True

    def add(self, fix: Fix) -> None:
        self._edits += [edit for edit in fix.edits if edit not in self._inserted_lines]
        for edit in fix.edits:
            if _inserts_lines(edit):
                self._inserted_lines.add(edit)
                self._shared[edit.span.path].update(_points(edit))
            else:
                self._claimed[edit.span.path].update(_points(edit))

    def edits(self) -> list[Edit]:
        """Where several fixes insert at one place, imports come first, then helpers, and then layers."""
        return sorted(self._edits, key=_rank)


def _rank(edit: Edit) -> int:
    text = edit.content.lstrip()
    return 0 if text.startswith(("import ", "from ")) else 2 if text.startswith("@") else 1


def _inserts_lines(edit: Edit) -> bool:
    """Only whole lines are shared. Two fixes that each close a bracket at one offset need two brackets."""
    return edit.span.start == edit.span.end and "\n" in (edit.content[:1], edit.content[-1:])


def _points(edit: Edit) -> range:
    _, start, end = edit.span
    return range(2 * start, 2 * start + 1) if start == end else range(2 * start + 1, 2 * end)
