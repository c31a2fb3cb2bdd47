"""Suppression comments: reading them, and deciding which finding each one hides."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from tf_graphlint.checks.registry import Rule
from tf_graphlint.findings import Span
from tf_graphlint.source import SourceFile
from tf_graphlint.source.comments import Mark, scan

_ANY_DIRECTIVE = re.compile(r"#[ \t]*(?:[nN][oO][qQ][aA]|tf-graphlint)")
_DIRECTIVE = re.compile(
    r"""\#[ \t]*(?:
        (?i:noqa)\b(?:[ \t]*:[ \t]*(?P<codes>(?:[A-Za-z]+\d+(?:[, \t]+(?=[A-Za-z]+\d+\b))?)*))?
      | tf-graphlint[ \t]*:[ \t]*(?P<file>file-)?ignore(?![\w-])(?:[ \t]*\[(?P<rules>[^\]]*)\]?)?
    )""",
    re.VERBOSE,
)


@dataclass(eq=False)
class Directive:
    span: Span
    """From its `#` to the next `#` or the end of the line, so with any reason that follows."""
    listed: Span | None
    """Its list of rules. A directive without one hides everything."""
    names: list[str]
    is_noqa: bool
    is_for_file: bool
    used: set[str] = field(default_factory=set)
    """The names that have hidden a finding."""

    def hides(self, rule: Rule) -> bool:
        matching = [name for name in self.names if name.upper() == rule.code or name == rule.name]
        self.used.update(matching)
        return self.listed is None or bool(matching)


def may_name_our_rules(source: SourceFile) -> bool:
    """A quick test that spares most files without findings the search for comments."""
    return any(word in source.shown_text for word in ("TFG", "tfg", "tf-graphlint"))


class Suppressions:
    def __init__(self, source: SourceFile) -> None:
        self.source = source
        self.directives: list[Directive] = []
        self._for_file: list[Directive] = []
        self._by_line_end: defaultdict[int, list[Directive]] = defaultdict(list)
        if _ANY_DIRECTIVE.search(source.shown_text):
            self._collect()

    def hides(self, span: Span, rule: Rule) -> bool:
        if not self.directives:
            return False
        # No short cut: each directive that applies must learn that it is used.
        verdicts = [directive.hides(rule) for directive in self._for_file + self.directives_at(span.start)]
        return any(verdicts)

    def directives_at(self, offset: int) -> list[Directive]:
        return self._by_line_end.get(self.line_end(offset), [])

    def line_end(self, offset: int) -> int:
        """Where a comment about this offset goes: after its line, or the string or backslash that goes on."""
        index = bisect_left(self._line_ends, offset)
        return self._line_ends[index] if index < len(self._line_ends) else offset

    @cached_property
    def _marks(self) -> list[Mark]:
        text = self.source.shown_text
        return [mark for _, start, end in self.source.cell_spans for mark in scan(text, start, end)]

    @cached_property
    def _line_ends(self) -> list[int]:
        return [mark.start for mark in self._marks if mark.kind != "comment"]

    def _collect(self) -> None:
        text = self.source.shown_text
        from_above: list[Directive] = []
        for mark in self._marks:
            line_start = self.source.line_span(mark.start).start
            has_code = text[line_start : mark.start].strip()[:1] not in ("", "#")
            if mark.kind == "comment":
                for directive in self._read(text, mark):
                    self.directives.append(directive)
                    if directive.is_for_file:
                        self._for_file.append(directive)
                    elif has_code or directive.is_noqa:
                        self._by_line_end[mark.end].append(directive)
                    else:
                        from_above.append(directive)
            elif has_code:
                self._by_line_end[mark.start] += from_above
                if mark.kind == "end":
                    from_above = []

    def _read(self, text: str, comment: Mark) -> list[Directive]:
        directives = []
        for match in _DIRECTIVE.finditer(text, comment.start, comment.end):
            is_noqa = "tf-graphlint" not in match[0]
            group = "codes" if is_noqa else "rules"
            following = text.find("#", match.end(), comment.end)
            span = Span(self.source.path, match.start(), comment.end if following < 0 else following)
            listed = None if match[group] is None else Span(self.source.path, *match.span(group))
            names = re.findall(r"[^,\s]+", match[group] or "")
            directives.append(Directive(span, listed, names, is_noqa, is_for_file=bool(match["file"])))
        return directives
