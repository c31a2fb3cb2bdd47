"""Giving a line of its own to a statement that shares one, after `;` or `if c:`."""

from __future__ import annotations

import re

from tf_graphlint.analysis.site import Site
from tf_graphlint.findings import Edit, Span
from tf_graphlint.fixes.scopes import surroundings
from tf_graphlint.fixes.text.add_imports import Unrenderable

_SEMICOLON = re.compile(r"[ \t]*;[ \t]*")


def moved_apart(statement: Site, end: int, indent: str) -> tuple[str, list[Edit]]:
    """Its new margin, and the edits around it. `end` is that of the last statement that is replaced."""
    source, start = statement.source, statement.span.start
    line = slice(source.line_span(start).start, start)
    if source.shown_text[line] != source.text[line]:
        raise Unrenderable("a magic such as `%time` ends with its line")
    siblings = [statement.at(node).span for node in surroundings.block_of(statement)]
    margin = surroundings.indent_of(statement.at(surroundings.block_of(statement)[0]))
    gaps = []
    if margin is None:
        holder = surroundings.statement_around(statement)
        before = surroundings.margin_at(source, holder.span.start)
        margin = before.removesuffix(before.lstrip()) + indent
        gaps.append((len(source.text[: siblings[0].start].rstrip(" \t")), siblings[0].start))
    earlier = [span.end for span in siblings if span.end <= start]
    if earlier and surroundings.indent_of(statement) is None:
        gaps.append((earlier[-1], start))
    edits = [Edit(Span(source.path, *gap), f"\n{margin}") for gap in gaps]
    if semicolon := _SEMICOLON.match(source.text, end):
        is_followed = any(span.start == semicolon.end() for span in siblings)
        spaces = "  " * source.text.startswith("#", semicolon.end())
        edits.append(Edit(Span(source.path, *semicolon.span()), f"\n{margin}" if is_followed else spaces))
    return margin, edits
