"""Putting nodes in the place of the names that stand for them in a parsed template."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeVar

import libcst as cst

from tf_graphlint.fixes.text.add_imports import Unrenderable
from tf_graphlint.fixes.text.nodes.brackets import Binding, binding_of, bracketed, placed
from tf_graphlint.fixes.text.nodes.folding import folded
from tf_graphlint.fixes.text.nodes.parsing import Statements, breaks_line, code_of

N = TypeVar("N", bound=cst.CSTNode)
_ITEMS = (cst.Arg, cst.Element, cst.DictElement)


class Hole(NamedTuple):
    content: cst.BaseExpression | Statements
    comment: str = ""
    """What stood after it on its line."""
    touches_word: bool = False
    """Whether only its brackets keep it from a keyword, as in `return(a)`."""


def on_one_line(statements: Statements) -> cst.SimpleStatementLine:
    """For a place after `;` or `if c:`."""
    lines = [line for line in statements if isinstance(line, cst.SimpleStatementLine)]
    if len(lines) < len(statements):
        raise Unrenderable("a block cannot share its line")
    return lines[-1].with_changes(body=[small for line in lines for small in line.body], leading_lines=())


class Filler(cst.CSTTransformer):
    """Takes each hole that it fills out of `holes`. It simplifies templates, but never the user's code."""

    def __init__(self, holes: dict[str, Hole], *, is_template: bool) -> None:
        self._holes, self._is_template = holes, is_template
        self._path: list[cst.CSTNode] = []
        self._changed: set[cst.CSTNode] = set()
        self._comment = ""

    def statements(self, statements: Statements) -> Statements:
        return cst.Module(statements).visit(self).body

    def expression(self, node: cst.BaseExpression) -> cst.BaseExpression:
        filled = node.visit(self)
        assert isinstance(filled, cst.BaseExpression)
        return filled

    def on_visit(self, node: cst.CSTNode) -> bool:
        self._path.append(node)
        return not isinstance(node, cst.Name | cst.BaseParenthesizableWhitespace)

    def on_leave(self, original_node: N, updated_node: N) -> Any:
        self._path.pop()
        parent = self._path[-1] if self._path else None
        match updated_node:
            case cst.Name(value=name) if name in self._holes:
                self._changed.update(self._path)
                content = self._holes[name].content
                if not isinstance(content, cst.BaseExpression) and not isinstance(
                    parent, cst.Expr | cst.FunctionDef
                ):
                    content = _value_of(content)
                if isinstance(content, cst.BaseExpression):
                    hole = self._holes.pop(name)
                    self._comment = hole.comment or self._comment
                    if hole.touches_word and updated_node.lpar:
                        return content.with_changes(lpar=updated_node.lpar, rpar=updated_node.rpar)
                    return self._in_place(content, updated_node, parent, original_node)
            case cst.EmptyLine(comment=None) if self._is_template:
                return cst.EmptyLine(indent=False)
            case _ if original_node not in self._changed:
                pass
            case cst.SimpleStatementLine() | cst.SimpleStatementSuite():
                return self._line(updated_node)
            case cst.FunctionDef() if updated_node.name.value in self._holes:
                return self._function(updated_node)
            case cst.Arg() | cst.Element() if self._comment and self._is_outermost_item():
                line_end = cst.TrailingWhitespace(cst.SimpleWhitespace("  "), cst.Comment(self._comment))
                self._comment = ""
                gap = cst.ParenthesizedWhitespace(line_end)
                return updated_node.with_changes(comma=cst.Comma(whitespace_after=gap))
            case cst.FormattedStringExpression():
                return self._in_f_string(updated_node)
            case cst.BaseExpression() if (
                self._is_template and (short := folded(updated_node)) is not updated_node
            ):
                return placed(short, parent, original_node)
        return updated_node

    def _is_outermost_item(self) -> bool:
        is_nested = any(isinstance(node, (*_ITEMS, cst.FormattedString)) for node in self._path)
        return not is_nested and isinstance(self._path[-1], cst.Call | cst.List)

    def _in_place(
        self, node: cst.BaseExpression, name: cst.Name, parent: cst.CSTNode | None, place: cst.CSTNode
    ) -> cst.BaseExpression:
        is_plain = binding_of(node) == Binding.ATOM and "\n" not in code_of(name) + code_of(node)
        if name.lpar and not node.lpar and not is_plain:
            return node.with_changes(lpar=name.lpar, rpar=name.rpar)
        may_break = any(isinstance(each, _ITEMS) or getattr(each, "lpar", None) for each in self._path)
        is_statement = bool(self._path) and isinstance(self._path[0], cst.Module)
        if is_statement and not may_break and breaks_line(node):
            return bracketed(node)
        is_whole_index = isinstance(parent, cst.Index) and len(getattr(self._path[-3], "slice", ())) == 1
        return placed(node, cst.Expr(node) if is_whole_index else parent, place)

    def _statements(self, name: cst.CSTNode) -> Statements | None:
        hole = self._holes.pop(name.value, None) if isinstance(name, cst.Name) else None
        return None if hole is None or isinstance(hole.content, cst.BaseExpression) else hole.content

    def _line(self, line: cst.SimpleStatementLine | cst.SimpleStatementSuite) -> Any:
        self._comment = ""
        body: list[cst.BaseSmallStatement] = []
        for small in line.body:
            found = self._statements(small.value) if isinstance(small, cst.Expr) else None
            if found and isinstance(line, cst.SimpleStatementLine) and len(line.body) == 1:
                return _led_by(line, found)
            body += on_one_line(found).body if found else [small]
        return line.with_changes(body=body)

    def _function(self, name: cst.FunctionDef) -> cst.FlattenSentinel[cst.BaseStatement]:
        first, *rest = self._statements(name.name) or ()
        if not isinstance(first, cst.FunctionDef):
            raise Unrenderable("only a function can be decorated")
        return _led_by(name, [first.with_changes(decorators=[*name.decorators, *first.decorators]), *rest])

    def _in_f_string(self, field: cst.FormattedStringExpression) -> cst.FormattedStringExpression:
        """Before Python 3.12, its quotes cannot nest, and it can hold no backslash or comment."""
        quotes = {node.end[0] for node in self._path if isinstance(node, cst.FormattedString)}
        new = field.expression.visit(_OtherQuotes(quotes))
        assert isinstance(new, cst.BaseExpression)
        if field.equal or not {*quotes, *"\\#\n{}"}.isdisjoint(code_of(new)):
            raise Unrenderable("inside an f-string")
        return field.with_changes(expression=new)


def _value_of(statements: Statements) -> cst.BaseExpression:
    match on_one_line(statements).body:
        case [cst.Expr(value=value)]:
            return value
    raise Unrenderable("a statement is no expression")


def _led_by(
    old: cst.SimpleStatementLine | cst.FunctionDef, new: Statements
) -> cst.FlattenSentinel[cst.BaseStatement]:
    lines = [*old.leading_lines, *getattr(new[0], "leading_lines", ())]
    return cst.FlattenSentinel([new[0].with_changes(leading_lines=lines), *new[1:]])


class _OtherQuotes(cst.CSTTransformer):
    def __init__(self, taken: set[str]) -> None:
        self._taken = taken

    def leave_SimpleString(
        self, original_node: cst.SimpleString, updated_node: cst.SimpleString
    ) -> cst.SimpleString:
        quote, other = ("'", '"') if updated_node.quote == "'" else ('"', "'")
        if quote not in self._taken or not {quote, other}.isdisjoint(updated_node.raw_value):
            return updated_node
        return cst.SimpleString(f"{updated_node.prefix}{other}{updated_node.raw_value}{other}")
