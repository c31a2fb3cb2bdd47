"""What a person works out at once, where a template has met a literal: `(64, 32)[::-1]` is `(32, 64)`."""

from __future__ import annotations

import ast

import libcst as cst

from tf_graphlint.fixes.text.nodes.parsing import code_of, parse_expression

_ARITHMETIC = (ast.BinOp, ast.UnaryOp, ast.Add, ast.Sub, ast.Mult, ast.USub)
_WITHOUT_EFFECT = (ast.Name, ast.Attribute, ast.Constant, ast.Load, *_ARITHMETIC)


def folded(node: cst.BaseExpression) -> cst.BaseExpression:
    match node:
        case cst.Subscript(value=cst.Tuple() | cst.List()) | cst.BinaryOperation() | cst.UnaryOperation():
            try:
                text = _worked_out(ast.parse(f"({code_of(node)})", mode="eval").body)
            except (SyntaxError, ValueError, IndexError, TypeError):
                return node
            return (text and parse_expression(text, "")) or node
    return node


def _worked_out(node: ast.expr) -> str | None:
    match node:
        case ast.Subscript(value=ast.Tuple(elts=items) | ast.List(elts=items) as whole, slice=index):
            # An item that is dropped or moved must not do anything.
            if not all(isinstance(part, _WITHOUT_EFFECT) for item in items for part in ast.walk(item)):
                return None
            if not isinstance(index, ast.Slice):
                return ast.unparse(items[_integer(index)])
            bounds = [_integer(bound) if bound else None for bound in (index.lower, index.upper, index.step)]
            return ast.unparse(type(whole)(items[slice(*bounds)], ast.Load()))
    return str(_integer(node))


def _integer(node: ast.expr) -> int:
    match node:
        case ast.Constant(value=int(value)) if not isinstance(value, bool):
            return value
        case ast.UnaryOp(op=ast.USub()):
            return -_integer(node.operand)
        case ast.BinOp(op=ast.Add()):
            return _integer(node.left) + _integer(node.right)
        case ast.BinOp(op=ast.Sub()):
            return _integer(node.left) - _integer(node.right)
    raise ValueError


def does_nothing(statement: cst.BaseStatement) -> bool:
    """`path = path`, or a name alone."""
    match statement:
        case cst.SimpleStatementLine(body=[cst.Assign(targets=[only], value=value)]):
            names = [item.value for item in value.elements] if isinstance(value, cst.Tuple) else [value]
            is_same = code_of(only.target).strip("()") == code_of(value).strip("()")
            return is_same and all(isinstance(name, cst.Name) for name in names)
        case cst.SimpleStatementLine(body=[cst.Expr(value=cst.Name())]):
            return True
    return False
