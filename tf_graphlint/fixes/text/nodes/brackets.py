"""The brackets that an expression needs where it is put. LibCST prints a tree without adding any."""

from __future__ import annotations

from enum import IntEnum, auto

import libcst as cst


class Binding(IntEnum):
    """Python's precedence, from the loosest."""

    BRACKETED_ONLY = auto()
    TUPLE = auto()
    LAMBDA = auto()
    CONDITIONAL = auto()
    OR = auto()
    AND = auto()
    NOT = auto()
    COMPARISON = auto()
    BIT_OR = auto()
    BIT_XOR = auto()
    BIT_AND = auto()
    SHIFT = auto()
    SUM = auto()
    PRODUCT = auto()
    SIGN = auto()
    POWER = auto()
    AWAIT = auto()
    ATOM = auto()


_BINDINGS: dict[type, Binding] = {
    **dict.fromkeys((cst.NamedExpr, cst.Yield, cst.GeneratorExp), Binding.BRACKETED_ONLY),
    cst.Tuple: Binding.TUPLE,
    cst.Lambda: Binding.LAMBDA,
    cst.IfExp: Binding.CONDITIONAL,
    cst.Or: Binding.OR,
    cst.And: Binding.AND,
    cst.Not: Binding.NOT,
    cst.Comparison: Binding.COMPARISON,
    cst.BitOr: Binding.BIT_OR,
    cst.BitXor: Binding.BIT_XOR,
    cst.BitAnd: Binding.BIT_AND,
    **dict.fromkeys((cst.LeftShift, cst.RightShift), Binding.SHIFT),
    **dict.fromkeys((cst.Add, cst.Subtract), Binding.SUM),
    **dict.fromkeys(
        (cst.Multiply, cst.Divide, cst.FloorDivide, cst.Modulo, cst.MatrixMultiply), Binding.PRODUCT
    ),
    **dict.fromkeys((cst.Minus, cst.Plus, cst.BitInvert), Binding.SIGN),
    cst.Power: Binding.POWER,
    cst.Await: Binding.AWAIT,
}


def binding_of(node: cst.CSTNode) -> Binding:
    """Without regard to its brackets."""
    has_operator = isinstance(node, cst.BinaryOperation | cst.BooleanOperation | cst.UnaryOperation)
    return _BINDINGS.get(type(getattr(node, "operator") if has_operator else node), Binding.ATOM)  # noqa: B009


def _needed(parent: cst.CSTNode | None, place: cst.CSTNode) -> Binding:
    match parent:
        case None:
            return Binding.BRACKETED_ONLY
        case cst.Attribute() | cst.Subscript() | cst.Call() | cst.Await():
            return Binding.ATOM
        case cst.BinaryOperation(operator=cst.Power()):
            return Binding.AWAIT if place is parent.left else Binding.SIGN
        case cst.BinaryOperation() | cst.BooleanOperation():
            return Binding(binding_of(parent) + (place is parent.right))
        case cst.UnaryOperation():
            return binding_of(parent)
        case cst.Comparison() | cst.ComparisonTarget() | cst.StarredElement() | cst.StarredDictElement():
            return Binding.BIT_OR
        case cst.IfExp() if place is not parent.orelse:
            return Binding.OR
        case cst.CompFor() | cst.CompIf():
            return Binding.OR
        case cst.FormattedStringExpression():
            return Binding.CONDITIONAL
        case cst.Assign() | cst.AssignTarget() | cst.Return() | cst.Expr() | cst.For():
            return Binding.TUPLE
    return Binding.LAMBDA


def bracketed(node: cst.BaseExpression) -> cst.BaseExpression:
    return node if node.lpar else node.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])


def placed(node: cst.BaseExpression, parent: cst.CSTNode | None, place: cst.CSTNode) -> cst.BaseExpression:
    """`node`, fit to take the place of a child of `parent`."""
    reads_as_float = isinstance(node, cst.Integer) and isinstance(parent, cst.Attribute)
    # Python needs no brackets in `a + b & c` or `a & b == c`, but a reader does.
    mixes_bits = (
        isinstance(node, cst.BinaryOperation)
        and isinstance(parent, cst.BinaryOperation | cst.Comparison | cst.ComparisonTarget)
        and binding_of(node) != binding_of(parent)
        and any(Binding.BIT_OR <= binding_of(each) <= Binding.SHIFT for each in (node, parent))
    )
    is_loose = binding_of(node) < _needed(parent, place)
    return bracketed(node) if is_loose or reads_as_float or mixes_bits else node
