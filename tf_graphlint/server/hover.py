"""Hover: the rule under the pointer, and what the analysis knows of a name or a function."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lsprotocol import types

from tf_graphlint.checks.registry import all_rules
from tf_graphlint.engine.explain.lines import Name, Situation
from tf_graphlint.findings import Note, Span
from tf_graphlint.report import Diagnostic
from tf_graphlint.report.pages import page_of
from tf_graphlint.report.text import counted, printable
from tf_graphlint.server.places import Places
from tf_graphlint.server.session import Session
from tf_graphlint.source import SourceError, SourceFile

_PATIENCE_SECONDS = 1.0
_MOST_SITUATIONS = 3
_MOST_VALUES = 3
_MARKUP = re.compile(r"[\\`*_\[\]<>&~|$]")
_WORD = re.compile(r"[\w-]+")


@dataclass(frozen=True)
class Hovers:
    session: Session
    places: Places
    takes_markdown: bool

    def at(self, path: str, params: types.HoverParams) -> types.Hover | None:
        if not self.session.is_wanted(path):
            return None
        try:
            source = self.session.source(path)
        except SourceError:
            return None
        offset = self.places.offset(source, params.text_document.uri, params.position)
        if offset is None:
            return None
        found = [
            *_page_named_at(source, offset),
            *self._findings_at(path, offset),
            *self._explanation_at(source, offset),
        ]
        if not found:
            return None
        span = min((span for span, _ in found), key=lambda span: span.end - span.start)
        kind = types.MarkupKind.Markdown if self.takes_markdown else types.MarkupKind.PlainText
        content = types.MarkupContent(kind, "\n\n---\n\n".join(text for _, text in found))
        return types.Hover(content, self.places.location(source, span).range)

    def _findings_at(self, path: str, offset: int) -> Iterator[tuple[Span, str]]:
        for diagnostic in self.session.check(path, completely=False).report.diagnostics:
            span = diagnostic.finding.span
            if span.start <= offset < span.end:
                yield span, "\n\n".join(self._rule(diagnostic))

    def _rule(self, diagnostic: Diagnostic) -> Iterator[str]:
        """The editor shows the message and the located notes itself."""
        rule, finding = diagnostic.rule, diagnostic.finding
        yield f"{self._bold(f'{rule.code} {rule.name}')}: {self._prose(rule.summary)}"
        notes = (note.text for note in finding.notes if note.span is None)
        points = [finding.consequence, *notes, f"help: {finding.advice}" if finding.advice else ""]
        if listed := "\n".join(f"- {self._prose(point)}" for point in points if point):
            yield listed
        yield f"`tf-graphlint rule {rule.code}` says more."

    def _explanation_at(self, source: SourceFile, offset: int) -> Iterator[tuple[Span, str]]:
        explanation, unseen = self.session.explain(source.path, _PATIENCE_SECONDS)
        found = explanation.of_name(offset)
        if found is None:
            signatures = [
                pair for pair in explanation.of_functions().items() if _heads(source, pair[0], offset)
            ]
            found = signatures[-1] if signatures else None
        # Other servers say more about plain Python.
        if found and any(_is_telling(situation) for situation in found[1]):
            yield found[0], "\n\n".join(self._situations(found[1], unseen))

    def _situations(self, situations: Sequence[Situation], unseen: int) -> Iterator[str]:
        for situation in situations[:_MOST_SITUATIONS]:
            yield self._bold(situation.headline)
            points = [
                *(point for name in situation.names for point in self._values(name)),
                *([" → ".join(map(self._step, situation.chain))] if situation.chain else []),
                *map(self._prose, situation.remarks),
            ]
            yield "\n".join(f"- {point}" for point in points)
        if len(situations) > _MOST_SITUATIONS:
            yield f"`tf-graphlint explain` shows {len(situations) - _MOST_SITUATIONS} more."
        if unseen:
            yield f"Not yet analysed: {counted(unseen, 'file')} that may call this code."

    def _values(self, name: Name) -> Iterator[str]:
        lead = f"`{name.text}` {'becomes' if name.is_assigned else 'is'}"
        for description, origin in name.values[:_MOST_VALUES]:
            yield self._prose(f"{lead} {description}") + (f", from {self._step(origin)}" if origin else "")
            lead = "or"
        if len(name.values) > _MOST_VALUES:
            yield f"or {counted(len(name.values) - _MOST_VALUES, 'other value')}"

    def _step(self, note: Note) -> str:
        if note.span is None:
            return self._prose(note.text)
        source = self.session.source(note.span.path)
        label = self._prose(self.places.label(source, note.span))
        if self.takes_markdown:
            at = self.places.location(source, note.span)
            label = f"[{label}](<{at.uri}{'' if '#' in at.uri else f'#L{at.range.start.line + 1}'}>)"
        return f"{self._prose(note.text)} ({label})"

    def _bold(self, text: str) -> str:
        return f"**{text}**" if self.takes_markdown else text

    def _prose(self, text: str) -> str:
        """The user's code is quoted in backticks, and may hold backticks and markup itself."""
        text = printable(text)
        if not self.takes_markdown:
            return text
        parts = text.split("`")
        if len(parts) % 2 == 0 or "``" in text:
            parts = [text]
        return "`".join(
            part if index % 2 else _MARKUP.sub(r"\\\g<0>", part) for index, part in enumerate(parts)
        )


def _is_telling(situation: Situation) -> bool:
    return bool(situation.chain) or any(name.is_known for name in situation.names)


def _heads(source: SourceFile, signature: Span, offset: int) -> bool:
    """Whether an offset is on `def name` or `lambda`."""
    head = re.compile(r"(async\s+)?def\s+\w+|lambda").match(source.text, signature.start)
    return head is not None and head.start() <= offset < head.end()


def _page_named_at(source: SourceFile, offset: int) -> Iterator[tuple[Span, str]]:
    """In a suppression comment."""
    line = source.line_span(offset)
    if re.search(r"(?i)#.*(noqa|tf-graphlint:)", source.text[line.start : offset]):
        for word in _WORD.finditer(source.text, line.start, line.end):
            for rule in all_rules().values() if word.start() <= offset < word.end() else ():
                if word[0] in (rule.code, rule.name):
                    yield Span(source.path, *word.span()), page_of(rule)
