"""Parts of a syntax node whose type is not known. Each function gives an empty result for other types."""

from __future__ import annotations

import ast


def id_of(node: ast.AST | None) -> str:
    """The `x` of a plain name `x`."""
    return node.id if isinstance(node, ast.Name) else ""


def attr_of(node: ast.AST | None) -> str:
    """The `name` of `x.name`."""
    return node.attr if isinstance(node, ast.Attribute) else ""


def owner_of(node: ast.AST | None) -> ast.expr | None:
    """The `x` of `x.name` or of `x[key]`."""
    return node.value if isinstance(node, ast.Attribute | ast.Subscript) else None


def slice_of(node: ast.AST | None) -> ast.expr | None:
    """The `key` of `x[key]`."""
    return node.slice if isinstance(node, ast.Subscript) else None


def method_called(node: ast.AST | None) -> str:
    """The `name` of `x.name(...)`."""
    return attr_of(node.func) if isinstance(node, ast.Call) else ""


def arguments_of(node: ast.AST | None) -> list[ast.expr]:
    """The positional arguments of a call."""
    return node.args if isinstance(node, ast.Call) else []


def literal_of(node: ast.AST | None) -> object:
    """The Python value of a constant, or None."""
    return node.value if isinstance(node, ast.Constant) else None


def elements_of(node: ast.AST | None) -> list[ast.expr]:
    """The items of a tuple, list or set that is written out."""
    return node.elts if isinstance(node, ast.Tuple | ast.List | ast.Set) else []


def elements_or_self(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.Tuple | ast.List | ast.Set) else [node]


def value_of(node: ast.AST | None) -> ast.expr | None:
    """The expression that an assignment, a `return` or an expression statement evaluates."""
    if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.NamedExpr | ast.Return | ast.Expr):
        return node.value
    return None


def condition_of(node: ast.AST | None) -> ast.expr | None:
    return node.test if isinstance(node, ast.If | ast.IfExp | ast.While | ast.Assert) else None


def is_store(node: ast.AST) -> bool:
    """Whether an expression is the target of an assignment."""
    if isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Starred | ast.Tuple | ast.List):
        return isinstance(node.ctx, ast.Store)
    return False


def blocks_of(node: ast.AST | None) -> list[list[ast.stmt]]:
    """The `body`, `else` and `finally` blocks of a node, without the empty ones."""
    fields = (value for _, value in ast.iter_fields(node)) if node else ()
    return [value for value in fields if isinstance(value, list) and value and isinstance(value[0], ast.stmt)]


def body_of(node: ast.AST | None) -> list[ast.stmt]:
    """The first block of a module, a definition or a compound statement."""
    return next(iter(blocks_of(node)), [])


def decorators_of(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return node.decorator_list
    return []
