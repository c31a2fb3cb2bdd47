"""Breaking and joining the lines that a fix has changed. All other lines keep their layout."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from tf_graphlint.fixes.text.nodes.brackets import binding_of
from tf_graphlint.fixes.text.nodes.parsing import breaks_line, code_of
from tf_graphlint.fixes.text.style import Style
from tf_graphlint.source.comments import scan

_Brackets = cst.Call | cst.List | cst.Tuple | cst.Dict
_Item = cst.Arg | cst.BaseElement | cst.BaseDictElement
_Chain = cst.BinaryOperation | cst.BooleanOperation
_NOTHING = cst.SimpleWhitespace("")
# A few characters on a line of their own read worse than a long line.
_WORTH_A_LINE = 16


@dataclass(frozen=True)
class Layout:
    style: Style
    old_lines: Sequence[str]
    """The whole lines of the file that the code was on."""
    before: str
    """What stands on its first line between the margin and the code."""
    after: str

    def lines(self, module: cst.Module) -> list[str]:
        """As printed, after one change of layout at a time."""
        while True:
            page = _Page(self, module)
            changed = page.changed() if page.may_need_change else None
            if changed is None:
                return page.printed
            module = changed


class _Page:
    def __init__(self, layout: Layout, module: cst.Module) -> None:
        self._layout, self._style, self._module = layout, layout.style, module
        self.printed = module.code.split("\n")[1:-1]
        self._old = [line.strip() for line in layout.old_lines]
        lines = list(self.printed)
        lines[0] = _margin(lines[0]) + layout.before + lines[0].lstrip()
        lines[-1] += layout.after
        # The rows count as LibCST does, from 1 and with the module's own line.
        self._lines = dict(enumerate(lines, 2))
        self._new = {row for row, line in self._lines.items() if line.strip() not in self._old}
        # A line that was too long before may stay as long.
        widest = max(map(_length, layout.old_lines))
        self._long = [
            row for row in sorted(self._new) if _length(self._lines[row]) > max(self._style.width, widest)
        ]
        self.may_need_change = bool(self._long) or any(_stays_open(self._lines[row]) for row in self._new)

    def changed(self) -> cst.Module | None:
        wrapper = MetadataWrapper(self._module)
        self._at = wrapper.resolve(PositionProvider)
        self._nodes = list(_walk(wrapper.module))
        found = [node for node in self._nodes if isinstance(node, _Brackets) and _is_unbroken(node)]
        found = [node for node in found if self._row(node) in self._new]
        askew = (
            (node, _joined(node) or self._broken(node, one_per_line=True))
            for node in filter(self._is_askew, found)
        )
        shorter = (
            self._shortened([node for node in found if self._row(node) == row], row) for row in self._long
        )
        change = next(askew, None) or next(filter(None, shorter), None)
        return change and cst.ensure_type(wrapper.module.deep_replace(*change), cst.Module)

    def _row(self, node: _Brackets) -> int:
        return self._at[_opening(node)].start.line

    def _is_askew(self, node: _Brackets) -> bool:
        """Whether its later lines were laid out for a bracket that stood elsewhere."""
        start, items = self._at[_opening(node)].start, _items(node)
        if start.line == self._at[node].end.line:
            return False
        width = start.column + len(self._layout.before) * (start.line == 2)
        if any(line.startswith(self._lines[start.line][:width].lstrip()) for line in self._old):
            return False
        return bool(items[1:]) or breaks_line(items[0])

    def _shortened(self, here: list[_Brackets], row: int) -> tuple[cst.CSTNode, cst.CSTNode] | None:
        """A row breaks in its longest brackets, or at its operators if those brackets are not its end."""
        if shared := next((node for node in self._nodes if self._fills_row(node, row)), None):
            assert isinstance(shared, _Brackets)
            return shared, self._broken(shared, one_per_line=True)
        sizes = {node: sum(len(code_of(item)) for item in _items(node)) for node in here}
        longest = max(
            (node for node in here if sizes[node] >= _WORTH_A_LINE), key=sizes.__getitem__, default=None
        )
        margin, starts_statement = _margin(self._lines[row]), False
        for node in reversed(self._nodes):
            if (
                not isinstance(node, cst.BaseSmallStatement | cst.BaseStatement | _Chain)
                or self._at[node].start.line != row
            ):
                continue
            starts_statement |= not isinstance(node, _Chain)
            chain = node.value if isinstance(node, cst.Assign | cst.AugAssign | cst.Return) else node
            if not isinstance(chain, _Chain) or self._at[chain].end.line != row:
                continue
            start, end = self._at[chain].start.column, self._at[chain].end.column
            fills_row = start == len(margin) and not starts_statement
            if fills_row and not self._lines[row - 1].endswith("\\"):
                return chain, _split(chain, margin)
            if (
                longest
                and self._at[longest].end.column == end
                and self._at[_opening(longest)].start.column < self._style.width
            ):
                break
            if chain is not node:
                opening = cst.LeftParen(_break(_NOTHING, margin + self._style.continuation))
                closing = cst.RightParen(
                    _break(_NOTHING, margin) if self._style.closes_on_own_line else _NOTHING
                )
                return chain, chain.with_changes(lpar=[opening], rpar=[closing])
        return (longest, self._broken(longest)) if longest else None

    def _fills_row(self, node: cst.CSTNode, row: int) -> bool:
        """Whether the row holds all of its several items, and it opens on an earlier one."""
        if not isinstance(node, _Brackets) or not _items(node)[1:] or self._at[node].start.line >= row:
            return False
        is_bare = isinstance(node, cst.Tuple) and not node.lpar
        return (
            not is_bare
            and self._row(node) < row
            and all(
                self._at[item.value].start.line == self._at[item.value].end.line == row
                for item in _items(node)
            )
        )

    def _broken(self, node: _Brackets, *, one_per_line: bool = False) -> _Brackets:
        margin = _margin(self._lines[self._row(node)])
        inner, gaps = margin + self._style.continuation, _gaps(node)
        items = [self._moved(_bare(item), item, inner) for item in _items(node)]
        line = inner + ", ".join(map(code_of, items))
        if not self._style.closes_on_own_line:
            line += self._lines[self._at[node].end.line][self._at[node].end.column - 1 :]
        one_per_line |= "\n" in line or _length(line) > self._style.width or any(map(_has_comment, gaps))
        between = [_break(gap, inner) if one_per_line else cst.SimpleWhitespace(" ") for gap in gaps[:-1]]
        closes_below = self._style.closes_on_own_line or _has_comment(gaps[-1])
        closing = _break(gaps[-1], margin) if closes_below else _NOTHING
        has_last_comma = closes_below and one_per_line and bool(between)
        return _rebuilt(
            node, _break(_NOTHING, inner), items, [*between, closing], has_last_comma=has_last_comma
        )

    def _moved(self, item: _Item, original: _Item, margin: str) -> Any:
        """With its later lines moved as its first one is."""
        breaks = [each for each in _walk(item) if isinstance(each, cst.ParenthesizedWhitespace)]
        margins = {each: _margin(self._lines[self._at[each].end.line]) for each in breaks}
        first = _margin(self._lines[self._at[original].start.line])
        base = min(margins.values(), key=len, default="") if breaks_line(item) else first
        return item.visit(_Rebreak({each: margin + old[len(base) :] for each, old in margins.items()}))


class _Rebreak(cst.CSTTransformer):
    def __init__(self, margins: dict[cst.ParenthesizedWhitespace, str]) -> None:
        self._margins = margins

    def on_leave(self, original_node: Any, updated_node: Any) -> Any:
        margin = self._margins.get(original_node)
        return updated_node if margin is None else _break(updated_node, margin)


def _walk(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    """From the inside out. No line can be broken in an f-string."""
    if not isinstance(node, cst.FormattedString) and type(node).__name__ != "TemplatedString":
        for child in node.children:
            yield from _walk(child)
        yield node


def _is_unbroken(node: _Brackets) -> bool:
    is_bare = isinstance(node, cst.Tuple) and not node.lpar
    return bool(_items(node)) and not is_bare and isinstance(_opening(node), cst.SimpleWhitespace)


def _split(chain: _Chain, margin: str) -> _Chain:
    """Before each of its loosest operators."""
    left = chain.left
    if isinstance(left, _Chain) and not left.lpar and binding_of(left) == binding_of(chain):
        left = _split(left, margin)
    return chain.with_changes(
        left=left, operator=chain.operator.with_changes(whitespace_before=_break(_NOTHING, margin))
    )


def _ends(node: cst.List | cst.Tuple | cst.Dict) -> tuple[Any, Any]:
    if isinstance(node, cst.Tuple):
        return node.lpar[-1], node.rpar[0]
    return (node.lbracket, node.rbracket) if isinstance(node, cst.List) else (node.lbrace, node.rbrace)


def _items(node: _Brackets) -> Sequence[_Item]:
    return node.args if isinstance(node, cst.Call) else node.elements


def _opening(node: _Brackets) -> cst.BaseParenthesizableWhitespace:
    return node.whitespace_before_args if isinstance(node, cst.Call) else _ends(node)[0].whitespace_after


def _gaps(node: _Brackets) -> list[cst.BaseParenthesizableWhitespace]:
    """What follows each item."""
    items = _items(node)
    gaps = [item.comma.whitespace_after if isinstance(item.comma, cst.Comma) else _NOTHING for item in items]
    last = (
        node.args[-1].whitespace_after_arg if isinstance(node, cst.Call) else _ends(node)[1].whitespace_before
    )
    return [*gaps[:-1], gaps[-1] if _has_comment(gaps[-1]) else last]


def _bare(item: _Item) -> _Item:
    spaces = {"whitespace_after_arg": _NOTHING} if isinstance(item, cst.Arg) else {}
    return item.with_changes(comma=cst.MaybeSentinel.DEFAULT, **spaces)


def _joined(node: _Brackets) -> _Brackets | None:
    """None where the lines say something, as with comments or the rows of a matrix."""
    items = list(map(_bare, _items(node)))
    is_matrix = not isinstance(node, cst.Call) and isinstance(items[0].value, cst.List | cst.Tuple)
    if is_matrix or any(map(_has_comment, _gaps(node))) or any("\n" in code_of(item) for item in items):
        return None
    return _rebuilt(node, _NOTHING, items, [*[cst.SimpleWhitespace(" ")] * len(items[1:]), _NOTHING])


def _rebuilt(
    node: _Brackets,
    opening: cst.BaseParenthesizableWhitespace,
    items: Sequence[Any],
    gaps: Sequence[cst.BaseParenthesizableWhitespace],
    *,
    has_last_comma: bool = False,
) -> _Brackets:
    new = [
        item.with_changes(comma=cst.Comma(whitespace_after=gap))
        for item, gap in zip(items, gaps, strict=True)
    ]
    last = items[-1].with_changes(comma=cst.Comma()) if has_last_comma else items[-1]
    if isinstance(node, cst.Call):
        last = last.with_changes(whitespace_after_arg=gaps[-1])
        return node.with_changes(whitespace_before_args=opening, args=[*new[:-1], last])
    left, right = _ends(node)
    left, right = left.with_changes(whitespace_after=opening), right.with_changes(whitespace_before=gaps[-1])
    if isinstance(node, cst.Tuple):
        return node.with_changes(elements=[*new[:-1], last], lpar=[left], rpar=[right])
    return type(node)([*new[:-1], last], left, right, node.lpar, node.rpar)


def _break(gap: cst.BaseParenthesizableWhitespace, margin: str) -> cst.ParenthesizedWhitespace:
    """A line break, with the comments that the gap has."""
    space = cst.SimpleWhitespace(margin)
    if not isinstance(gap, cst.ParenthesizedWhitespace):
        return cst.ParenthesizedWhitespace(last_line=space)
    lines = [
        cst.EmptyLine(False, space if line.comment else _NOTHING, line.comment) for line in gap.empty_lines
    ]
    return cst.ParenthesizedWhitespace(gap.first_line, lines, last_line=space)


def _has_comment(gap: cst.BaseParenthesizableWhitespace) -> bool:
    return "#" in code_of(gap)


def _margin(line: str) -> str:
    return line.removesuffix(line.lstrip(" \t"))


def _stays_open(line: str) -> bool:
    return (
        next(mark for mark in scan(f"{line}\n", 0, len(line) + 1) if mark.kind != "comment").kind == "break"
    )


def _length(line: str) -> int:
    """Without its comment, which no break would shorten."""
    marks = scan(line, 0, len(line))
    return len(line[: next(marks).start].rstrip())
