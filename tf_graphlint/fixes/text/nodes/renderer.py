"""One file's rewrites as edits.

The code around a rewrite is a template too: its text, with a name in the place of each rewritten site. So no
node has to be found by its position, and only a statement that changes is parsed.
"""

from __future__ import annotations

import ast
import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import count, pairwise, takewhile
from operator import eq

import libcst as cst

from tf_graphlint.analysis.site import Site
from tf_graphlint.findings import Edit, Span
from tf_graphlint.fixes.scopes.surroundings import ancestors_of, indent_of, margin_at, statement_of
from tf_graphlint.fixes.text.add_imports import Preamble, Unrenderable
from tf_graphlint.fixes.text.nodes import parsing
from tf_graphlint.fixes.text.nodes.brackets import bracketed, placed
from tf_graphlint.fixes.text.nodes.folding import does_nothing
from tf_graphlint.fixes.text.nodes.holes import Filler, Hole, on_one_line
from tf_graphlint.fixes.text.nodes.layout import Layout
from tf_graphlint.fixes.text.nodes.parsing import Statement, Statements
from tf_graphlint.fixes.text.remove_statements import comments_in, without_no_op
from tf_graphlint.fixes.text.style import style_of
from tf_graphlint.fixes.text.templates import Code, Part, Rewrite
from tf_graphlint.source import SourceFile, trees

_TEMPLATE_INDENT = "    "
# A longer table may have a fix on each row, and must not be parsed for each.
_MANY_ITEMS = 16
_COMMENT_AFTER = re.compile(r"[ \t,]*(#.*)")


class Renderer:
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

    def edits(self) -> list[Edit]:
        hosts = _outermost(list(dict.fromkeys(map(_host, self._inside[self._source.tree]))))
        edits = [edit for host in hosts for edit in self._edits_of(host)]
        if self._holes:
            raise Unrenderable("a part has no place in its template")
        if any(first.span.end > second.span.start for first, second in pairwise(sorted(edits))):
            raise Unrenderable("two rewrites overlap")
        return edits

    def _edits_of(self, host: Site) -> list[Edit]:
        source, margin = self._source, self._margin(host)
        start, end = self._extent(host)
        sites = [host] if host in self._steps else _outermost(self._inside[host.node])
        if isinstance(host.node, ast.stmt):
            statements = self._statements(host)
            if does_nothing(statements[0]) and not statements[1:] and (edit := without_no_op(host)):
                return [edit]
            if not _has_own_lines(host, end):
                statements = [on_one_line(statements)]
        else:
            statements = [cst.SimpleStatementLine([cst.Expr(self._whole_expression(host))])]
        first, last = source.line_span(start).start, source.line_span(end).end
        old_lines = source.text[first:last].split("\n")
        layout = Layout(self._style, old_lines, source.text[first:start].lstrip(), source.text[end:last])
        lines = layout.lines(parsing.module_of(statements, margin, self._style.indent))
        old, new = source.text[start:end], "\n".join(lines).removeprefix(margin)
        # Only what lies between the first and the last change is spliced, and a site is never cut in two.
        head = min(_shared(old, new), sites[0].span.start - start)
        tail = _shared(old[head:][::-1], new[head:][::-1])
        tail = min(tail, end - self._ends.get(sites[-1], sites[-1].span.end))
        edit = Edit(Span(source.path, start + head, end - tail), new[head : len(new) - tail])
        return [*_rescued(host, start, Counter(comments_in(old)) - Counter(comments_in(new))), edit]

    def _whole_expression(self, host: Site) -> cst.BaseExpression:
        node = self._expression(host)
        if isinstance(node, str):
            raise Unrenderable(f"{host.quoted} is no expression")
        if parsing.breaks_line(node) and not parsing.breaks_line(host.text):
            return bracketed(node)
        return placed(node, cst.Arg(node), node) if host in self._steps else node

    def _margin(self, site: Site) -> str:
        before = margin_at(self._source, site.span.start).rpartition("\f")[2]
        return before.removesuffix(before.lstrip())

    def _extent(self, site: Site, *, whole: bool = True) -> tuple[int, int]:
        """A statement has the comment after it, and the comments above it if new code may come between."""
        source, (_, start, end) = self._source, site.span
        end = self._ends.get(site, end) if whole else end
        if not isinstance(site.node, ast.stmt):
            return start, end
        if comment := _COMMENT_AFTER.match(source.text, end):
            end = comment.end()
        takes_comments = any(site in step.parts for step in self._steps.get(site, ())) or (
            not whole and site.span.start > self._replaced.start and start in self._replaced
        )
        if takes_comments and indent_of(site) is not None and not hasattr(site.node, "decorator_list"):
            above = re.compile(rf"{self._margin(site)}(#(?!.*(?:'''|\"\"\")))")
            while (line := source.line_span(start).start) > source.cell_start(start) and (
                comment := above.match(source.text, source.line_span(line - 1).start, line - 1)
            ):
                start = comment.start(1)
        return start, end

    def _statements(self, site: Site, steps: int | None = None) -> Statements:
        """After all of the site's rewrites, or the first few."""
        codes = self._steps.get(site, [])[:steps]
        if not codes:
            found = parsing.parse_statements(self._own_text(site), self._margin(site), self._style.indent)
        else:
            text = self._new_text(codes[-1], site, len(codes) - 1)
            found = parsing.parse_statements(text, "", _TEMPLATE_INDENT)
        filled = Filler(self._holes, is_template=bool(codes)).statements(_required(found))
        comment = _COMMENT_AFTER.match(self._source.text, self._ends.get(site, site.span.end))
        if codes and comment and comment[1] not in parsing.code_of(cst.Module(filled)):
            return [*filled[:-1], _with_comment(filled[-1], comment[0], comment[1])]
        return filled

    def _expression(self, site: Site, steps: int | None = None) -> cst.BaseExpression | str:
        """Or its text, where it cannot stand alone, as `*a` and `1:2` cannot."""
        codes = self._steps.get(site, [])[:steps]
        text = self._new_text(codes[-1], site, len(codes) - 1) if codes else self._own_text(site)
        if text.isidentifier() and text not in self._holes:
            return cst.Name(text)
        node = parsing.parse_expression(text, self._margin(site))
        return Filler(self._holes, is_template=bool(codes)).expression(node) if node else text

    def _hole(self, content: cst.BaseExpression | Statements, comment: str = "") -> str:
        name = next(self._names)
        self._holes[name] = Hole(content, comment)
        return name

    def _stand_in(self, site: Site, steps: int | None = None, comment: str = "") -> str:
        if isinstance(site.node, ast.stmt):
            name = self._hole(self._statements(site, steps))
            return f"def {name}(): ..." if isinstance(site.node, ast.FunctionDef) else name
        node = self._expression(site, steps)
        return node if isinstance(node, str) else self._hole(node, comment)

    def _own_text(self, site: Site) -> str:
        """The user's code, with names for the rewritten sites in it."""
        position, end = self._extent(site, whole=False)
        pieces, text = [], self._source.text
        for inner in _outermost(self._inside[site.node]):
            _check_position(inner)
            start, stop = self._extent(inner)
            if start < position:
                raise Unrenderable("two rewrites overlap")
            name = self._stand_in(inner)
            # A name would run into its neighbour in `return(a, b)`, or in a call that takes a generator.
            touches = re.search(r"\w", text[start - 1 : start] + text[stop : stop + 1])
            pieces += [text[position:start], f"({name})" if touches else name]
            position = stop
        return "".join([*pieces, text[position:end]])

    def _new_text(self, new: Code, site: Site, steps: int) -> str:
        """A template, with names for its parts. `steps` of the site's rewrites come before it."""
        outer, self._replaced = self._replaced, range(site.span.start, self._ends.get(site, site.span.end))
        text = ""
        for literal, field, style, _ in string.Formatter().parse(new.template):
            text += literal
            if field is not None and not field.isdecimal():
                text += self._preamble.name_for(field, site)
            elif field is not None:
                text += self._part(new.parts[int(field)], site, steps, text, style)
        self._replaced = outer
        return text

    def _part(self, part: Part, site: Site, steps: int, before: str, style: str | None) -> str:
        margin = self._margin(site)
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


def _shared(first: str, second: str) -> int:
    """The length of the start that they have in common."""
    return len(list(takewhile(bool, map(eq, first, second))))


def _required(statements: Statements | None) -> Statements:
    if not statements:
        raise Unrenderable("LibCST cannot read the code, or would respell it")
    return statements


def _outermost(sites: list[Site]) -> list[Site]:
    nodes = {site.node for site in sites}
    return [site for site in sites if nodes.isdisjoint(ancestors_of(site))]


def _host(site: Site) -> Site:
    """What is parsed for a site: its simple statement, its expression in a block's header, or its row."""
    host = site
    for node in () if isinstance(site.node, ast.stmt) else ancestors_of(site):
        is_table = isinstance(node, ast.List | ast.Tuple | ast.Dict | ast.Set)
        is_block = (not isinstance(node, ast.expr) and hasattr(node, "body")) or isinstance(node, ast.Match)
        if is_block or (
            is_table and len(trees.children(node)) > _MANY_ITEMS and not isinstance(host.node, ast.Starred)
        ):
            break
        if isinstance(node, ast.stmt):
            return site.at(node)
        host = site.at(node) if isinstance(node, ast.expr) else host
    return host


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


def _has_own_lines(statement: Site, end: int) -> bool:
    source = statement.source
    return indent_of(statement) is not None and not source.text[end : source.line_span(end).end].strip()


def _with_comment(statement: Statement, spaced: str, comment: str) -> Statement:
    if not isinstance(statement, cst.SimpleStatementLine):
        return statement
    space = cst.SimpleWhitespace(spaced.removesuffix(comment).replace(",", ""))
    return statement.with_changes(trailing_whitespace=cst.TrailingWhitespace(space, cst.Comment(comment)))


def _rescued(host: Site, start: int, lost: Counter[str]) -> Iterator[Edit]:
    """A comment that the new code has no place for goes above its statement."""
    if lost:
        statement = statement_of(host)
        indent = indent_of(statement)
        if indent is None:
            raise Unrenderable("a comment would be lost")
        line = host.source.line_span(min(start, statement.span.start)).start
        yield Edit(
            Span(host.source.path, line, line), "".join(f"{indent}{text}\n" for text in lost.elements())
        )
