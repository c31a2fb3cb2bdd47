"""A code lens on each traced function: what traces it, and whether AutoGraph and XLA apply."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from lsprotocol import types

from tf_graphlint.engine.explain.lines import Situation
from tf_graphlint.report.text import counted, printable
from tf_graphlint.server.documents import Document
from tf_graphlint.server.places import Places
from tf_graphlint.server.session import Session
from tf_graphlint.source import SourceError
from tf_graphlint.source.lines import split_lines

SHOW_ENTRY_POINT = "tf-graphlint.showEntryPoint"


class _Lens(NamedTuple):
    uri: str
    row: int
    line: str
    command: types.Command


class Lenses:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._last: dict[str, list[_Lens]] = {}

    def of(self, document: Document, uri: str, places: Places) -> list[types.CodeLens]:
        path = document.path
        self._last = {known: lenses for known, lenses in self._last.items() if known in places.documents}
        if not self._session.is_wanted(path):
            return []
        try:
            self._last[path] = lenses = list(self._current(path, places))
        except SourceError:
            # Lenses take up rows, so the text would jump whenever a line is half typed.
            lenses = list(_moved(self._last.get(path, []), document))
        starts = ((types.Position(lens.row, 0), lens.command) for lens in lenses if lens.uri == uri)
        return [types.CodeLens(types.Range(start, start), command) for start, command in starts]

    def _current(self, path: str, places: Places) -> Iterator[_Lens]:
        source = self._session.source(path)
        source.tree  # noqa: B018
        for signature, situations in self._session.explain(path)[0].of_functions().items():
            traced = [each for each in situations if each.mode.traced and each.chain]
            if not traced or traced[0].chain[0].span is None:
                continue
            text, span = traced[0].chain[0].text, traced[0].chain[0].span
            origin = self._session.source(span.path)
            entry = places.location(origin, span)
            title = _title(f"{text.replace('`', '')} ({places.label(origin, span)})", traced)
            start = entry.range.start
            command = types.Command(
                title, SHOW_ENTRY_POINT, arguments=[entry.uri, start.line, start.character]
            )
            at, line = places.location(source, signature), source.line_span(signature.start)
            yield _Lens(at.uri, at.range.start.line, source.shown_text[line.start : line.end], command)


def _title(entry_point: str, traced: Sequence[Situation]) -> str:
    others = len({each.chain[0] for each in traced}) - 1
    more = f", and {counted(others, 'other entry point')}" if others else ""
    autograph = _state(each.mode.converted for each in traced)
    xla = _state(each.mode.compiled for each in traced)
    return printable(f"{entry_point}{more} · AutoGraph {autograph} · XLA {xla}")


def _state(switches: Iterable[bool | None]) -> str:
    found = set(switches)
    return "varies" if len(found) > 1 else {True: "on", False: "off", None: "unknown"}[found.pop()]


def _moved(lenses: Iterable[_Lens], document: Document) -> Iterator[_Lens]:
    """Each on the nearest row that still reads as its own did."""
    lines = {buffer.uri: split_lines(buffer.text) for buffer in document.buffers}
    for lens in lenses:
        rows = [row for row, line in enumerate(lines.get(lens.uri, ())) if line.rstrip("\r\n") == lens.line]
        if rows:
            yield lens._replace(row=min((abs(row - lens.row), row) for row in rows)[1])
