"""The nodes that a piece of a file has once its rewrites are applied.

The code around a rewrite is a template too: its text, with a name in the place of each rewritten site. So no
node has to be found by its position, and only a statement that changes is parsed.
"""

from __future__ import annotations

import ast
import re
import string
from collections import defaultdict
from itertools import count

import libcst as cst

from tf_graphlint.analysis.site import Site
from tf_graphlint.fixes.scopes.surroundings import ancestors_of, indent_of, margin_at
from tf_graphlint.fixes.text.add_imports import Preamble, Unrenderable
from tf_graphlint.fixes.text.nodes import parsing
from tf_graphlint.fixes.text.nodes.holes import Filler, Hole
from tf_graphlint.fixes.text.nodes.parsing import Statement, Statements
from tf_graphlint.fixes.text.style import style_of
from tf_graphlint.fixes.text.templates import Code, Part, Rewrite
from tf_graphlint.source import SourceFile

_TEMPLATE_INDENT = "    "
_NEAR = 20
_COMMENT_AFTER = re.compile(r"[ \t,]*(#.*)")


class Rewritten:
    def __init__(self, source: SourceFile, rewrites: list[Rewrite], preamble: Preamble) -> None:
        self._source, self._style, self._preamble = source, style_of(source), preamble
        self._steps: dict[Site, list[Code]] = {}
        self._ends = {rewrite.site: rewrite.until for rewrite in rewrites if rewrite.until}
        for rewrite in sorted(rewrites, key=lambda rewrite: rewrite.wraps):
            if rewrite.site in self._steps and not rewrite.wraps:
                raise Unrenderable(f"two rewrites of {rewrite.site.quoted}")
            self._steps.setdefault(rewrite.site, []).append(rewrite.code)
        self._inside: dict[ast.AST, list[Site]] = defaultdict(list)
        for site in sorted(self._steps, key=lambda site: site.span):
            for ancestor in ancestors_of(site):
                self._inside[ancestor].append(site)
        self._holes: dict[str, Hole] = {}
        self._names = (name for n in count() if (name := f"_hole_{n}_") not in source.text)
        self._replaced = range(0)
        self._moved_comments: set[int] = set()

    def changes_in(self, site: Site) -> list[Site]:
        """The outermost rewritten sites in it, in order."""
        return [site] if site in self._steps else outermost(self._inside[site.node])

    def end_of(self, site: Site) -> int:
        return self._ends.get(site, site.span.end)

    def check_all_placed(self) -> None:
        if self._holes:
            raise Unrenderable("a part has no place in its template")

    def extent(self, site: Site, *, whole: bool = True) -> tuple[int, int]:
        """A statement has the comment after it, and the comments above it if new code may come between."""
        source, (_, start, end) = self._source, site.span
        end = self.end_of(site) if whole else end
        if not isinstance(site.node, ast.stmt):
            return start, end
        if comment := _COMMENT_AFTER.match(source.text, end):
            end = comment.end()
        takes_comments = any(site in step.parts for step in self._steps.get(site, ())) or (
            not whole and site.span.start > self._replaced.start and start in self._replaced
        )
        if takes_comments and indent_of(site) is not None and not hasattr(site.node, "decorator_list"):
            above = re.compile(rf"{margin_of(site)}(#(?!.*(?:'''|\"\"\")))")
            while (line := source.line_span(start).start) > source.cell_start(start) and (
                comment := above.match(source.text, source.line_span(line - 1).start, line - 1)
            ):
                start = comment.start(1)
        return start, end

    def statements(self, site: Site, steps: int | None = None) -> Statements:
        """After all of the site's rewrites, or the first few."""
        codes = self._steps.get(site, [])[:steps]
        if not codes:
            found = parsing.parse_statements(self._own_text(site), margin_of(site), self._style.indent)
        else:
            text = self._new_text(codes[-1], site, len(codes) - 1)
            found = parsing.parse_statements(text, "", _TEMPLATE_INDENT)
        filled = Filler(self._holes, is_template=bool(codes)).statements(_required(found))
        comment = _COMMENT_AFTER.match(self._source.text, self.end_of(site))
        if codes and comment and comment[1] not in parsing.code_of(cst.Module(filled)):
            return [*filled[:-1], _with_comment(filled[-1], comment[0], comment[1])]
        return filled

    def expression(self, site: Site, steps: int | None = None) -> cst.BaseExpression | str:
        """Or its text, where it cannot stand alone, as `*a` and `1:2` cannot."""
        codes = self._steps.get(site, [])[:steps]
        text = self._new_text(codes[-1], site, len(codes) - 1) if codes else self._own_text(site)
        if text.isidentifier() and text not in self._holes:
            return cst.Name(text)
        node = parsing.parse_expression(text, margin_of(site))
        return Filler(self._holes, is_template=bool(codes)).expression(node) if node else text

    def _hole(self, content: cst.BaseExpression | Statements, comment: str = "") -> str:
        name = next(self._names)
        self._holes[name] = Hole(content, comment)
        return name

    def _stand_in(self, site: Site, steps: int | None = None, comment: str = "") -> str:
        if isinstance(site.node, ast.stmt):
            name = self._hole(self.statements(site, steps))
            return f"def {name}(): ..." if isinstance(site.node, ast.FunctionDef) else name
        node = self.expression(site, steps)
        return node if isinstance(node, str) else self._hole(node, comment)

    def _own_text(self, site: Site) -> str:
        """The user's code, with names for the rewritten sites in it."""
        position, end = self.extent(site, whole=False)
        pieces, text = [], self._source.text
        for inner in outermost(self._inside[site.node]):
            _check_position(inner)
            start, stop = self.extent(inner)
            if start < position:
                raise Unrenderable("two rewrites overlap")
            name = self._stand_in(inner)
            before, after = text[max(start - _NEAR, 0) : start], text[stop : stop + _NEAR]
            if name in self._holes and has_word(before.rstrip("(")[-1:] + after.lstrip(")")[:1]):
                self._holes[name] = self._holes[name]._replace(touches_word=True)
            # The brackets of a tuple or a generator are its own, and may be all that keeps it from a word.
            pieces += [text[position:start], f"({name})" if has_word(before[-1:] + after[:1]) else name]
            position = stop
        return "".join([*pieces, text[position:end]])

    def _new_text(self, new: Code, site: Site, steps: int) -> str:
        """A template, with names for its parts. `steps` of the site's rewrites come before it."""
        outer, self._replaced = self._replaced, range(site.span.start, self.end_of(site))
        text = ""
        template = new.template.replace("{keras}.ops.", "{ops}.")
        for literal, field, style, _ in string.Formatter().parse(template):
            text += literal
            if field is not None and not field.isdecimal():
                text += self._preamble.name_for(field, site)
            elif field is not None:
                text += self._part(new.parts[int(field)], site, steps, text, style)
        self._replaced = outer
        return text

    def _part(self, part: Part, site: Site, steps: int, before: str, style: str | None) -> str:
        margin = margin_of(site)
        if isinstance(part, Site):
            if part.source is not self._source:
                raise Unrenderable("code from another file")
            return self._stand_in(part, steps if part == site else None, self._comment_of(part))
        if isinstance(part, str):
            if style == "block":
                return self._hole(
                    _required(parsing.parse_statements(part.lstrip(), margin, self._style.indent))
                )
            node = parsing.parse_expression(part, margin) if style else None
            return self._hole(node) if node else part
        text = self._new_text(part, site, steps)
        if text in self._holes:
            return text
        # Code may also be a piece of its template, such as several arguments, a subscript or a statement.
        is_piece = parsing.breaks_line(text) or re.fullmatch(r"[\w.)\]'\"]", before[-1:])
        node = None if is_piece and not style else parsing.parse_expression(text, margin)
        if node is None or (isinstance(node, cst.Tuple | cst.GeneratorExp) and not node.lpar and not style):
            return text
        commented = [name for name, hole in self._holes.items() if hole.comment and name in text]
        comment = self._holes[commented[-1]].comment if commented else ""
        self._holes |= {name: Hole(self._holes[name].content) for name in commented[-1:]}
        return self._hole(Filler(self._holes, is_template=True).expression(node), comment)

    def _comment_of(self, part: Site) -> str:
        """The one after an argument goes where the argument does."""
        found = _COMMENT_AFTER.match(self._source.text, part.span.end)
        if not found or found.start(1) not in self._replaced or found.start(1) in self._moved_comments:
            return ""
        self._moved_comments.add(found.start(1))
        return found[1]


def margin_of(site: Site) -> str:
    """That of the line on which it starts."""
    before = margin_at(site.source, site.span.start).rpartition("\f")[2]
    return before.removesuffix(before.lstrip())


def has_word(text: str) -> bool:
    return any(character.isalnum() or character == "_" for character in text)


def _required(statements: Statements | None) -> Statements:
    if not statements:
        raise Unrenderable("LibCST cannot read the code, or would respell it")
    return statements


def outermost(sites: list[Site]) -> list[Site]:
    nodes = {site.node for site in sites}
    return [site for site in sites if nodes.isdisjoint(ancestors_of(site))]


def _check_position(site: Site) -> None:
    """Before Python 3.12, the positions in an f-string may be wrong."""
    if not any(isinstance(node, ast.JoinedStr) for node in ancestors_of(site)):
        return
    try:
        is_placed = ast.dump(ast.parse(site.text, mode="eval").body) == ast.dump(site.node)
    except SyntaxError:
        is_placed = False
    literal = site.at([node for node in ancestors_of(site) if isinstance(node, ast.JoinedStr)][-1])
    if not (is_placed and literal.holds(site)) or "\n" in literal.text:
        raise Unrenderable("inside an f-string")


def _with_comment(statement: Statement, spaced: str, comment: str) -> Statement:
    if not isinstance(statement, cst.SimpleStatementLine):
        return statement
    space = cst.SimpleWhitespace(spaced.removesuffix(comment).replace(",", ""))
    return statement.with_changes(trailing_whitespace=cst.TrailingWhitespace(space, cst.Comment(comment)))
