"""A piece of a file as nodes and back. Its lines count from a margin, so that nodes can move to another."""

from __future__ import annotations

import io
import tokenize
from collections.abc import Sequence
from typing import cast

import libcst as cst

from tf_graphlint.fixes.text.add_imports import Unrenderable
from tf_graphlint.source.comments import scan

Statement = cst.SimpleStatementLine | cst.BaseCompoundStatement
Statements = Sequence[Statement]
# LibCST nests what `ast` keeps flat, such as `a or b or c`, and overflows its native stack on a long chain.
_MAX_DEPTH = 1000


def parse_statements(text: str, margin: str, indent: str) -> Statements | None:
    """`indent` is one level of the text's blocks. None if LibCST cannot read it, or would respell it."""
    if len(text) > _MAX_DEPTH and _depth(text) > _MAX_DEPTH:
        raise Unrenderable("the code is nested too deeply")
    # LibCST takes the first block's indentation for the usual one, and keeps only those that differ.
    whole = f"if _:\n{indent}_\n" + ("if _:\n" if margin else "") + f"{margin}{text}\n"
    try:
        module = cst.parse_module(whole)
    except (cst.ParserSyntaxError, cst.CSTValidationError, cst.CSTLogicError):
        return None
    if module.code != whole or (margin and len(module.body) > 2):
        return None
    if not margin:
        return module.body[1:]
    return cast(Statements, cst.ensure_type(module.body[1], cst.If).body.body)


def parse_expression(text: str, margin: str) -> cst.BaseExpression | None:
    """None for what only a bracket or a call can hold, such as `*a`, `1:2` or `axis=0`."""
    match parse_statements(f"({text})", margin, " ") if text.strip() else None:
        case [cst.SimpleStatementLine(body=[cst.Expr(value=value)])] if value.lpar:
            return value.with_changes(lpar=value.lpar[1:], rpar=value.rpar[:-1])
    return None


def module_of(statements: Statements, margin: str, indent: str) -> cst.Module:
    """It prints one line of its own, and then the statements at the margin."""
    if not margin:
        return cst.Module(statements, header=[cst.EmptyLine()], default_indent=indent)
    block = cst.IndentedBlock(statements, indent=margin)
    return cst.Module([cst.If(cst.Name("_"), block)], default_indent=indent)


def code_of(node: cst.CSTNode) -> str:
    return cst.Module([]).code_for_node(node)


def breaks_line(code: cst.CSTNode | str) -> bool:
    """Whether it has a line break that is in none of its own brackets."""
    text = code if isinstance(code, str) else code_of(code)
    return "\n" in text and sum(mark.kind == "end" for mark in scan(text, 0, len(text))) > 1


def _depth(text: str) -> int:
    """An upper bound: each token since the last comma or statement may be a level, in each open bracket."""
    runs, deepest = [0], 0
    try:
        for token in tokenize.generate_tokens(io.StringIO(f"({text}\n)").readline):
            if token.string in ("(", "[", "{"):
                runs.append(0)
            elif token.string in (")", "]", "}") and runs[1:]:
                runs.pop()
            runs[-1] = 0 if token.string in (",", "=") else runs[-1] + 1
            deepest = max(deepest, sum(runs))
    except (tokenize.TokenError, SyntaxError):
        return len(text)
    return deepest
