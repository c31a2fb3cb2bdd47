"""Breaking new code over lines, by the habits of the file that it goes into."""

from __future__ import annotations

import ast
from itertools import accumulate
from typing import NamedTuple

from tf_graphlint.fixes.scopes.surroundings import margin_at
from tf_graphlint.source import SourceFile
from tf_graphlint.source.comments import scan

_USUAL_WIDTHS = (80, 88, 100, 120)
# The lines of a short file may all be narrow by chance.
_TELLING_LINES = 100


class Style(NamedTuple):
    width: int
    indent: str

    @property
    def continuation(self) -> str:
        """Code that indents blocks by two spaces still continues lines by four."""
        return "    " if self.indent == "  " else self.indent


def style_of(source: SourceFile) -> Style:
    kept = vars(source.tree)
    if "_style" not in kept:
        kept["_style"] = Style(_width(source.text), _indent(source))
    style: Style = kept["_style"]
    return style


def _width(text: str) -> int:
    lengths = sorted(map(len, text.split("\n")))
    longest = lengths[len(lengths) * 99 // 100]
    widths = _USUAL_WIDTHS if len(lengths) >= _TELLING_LINES else _USUAL_WIDTHS[1:]
    return next((width for width in widths if longest <= width), widths[-1])


def _indent(source: SourceFile) -> str:
    blocks = (s for s in source.tree.body if isinstance(s, ast.FunctionDef | ast.ClassDef))
    margins = (margin_at(source, source.span(block.body[0]).start) for block in blocks)
    return next((margin for margin in margins if margin.isspace()), "    ")


def breaks_line(text: str) -> bool:
    """Whether it spans lines, and relied on brackets around it to do so."""
    return "\n" in text and sum(mark.kind == "end" for mark in scan(text, 0, len(text))) > 1


def fitted(text: str, before: str, after: str, style: Style) -> str:
    """An expression between two pieces of a line. If that is too long, the arguments of a call move down."""
    if "\n" in text or len(before) + len(text) + len(after) <= style.width:
        return text
    pieces = _around_arguments(text)
    if pieces is None:
        return text
    head, arguments, tail = pieces
    if len(arguments) == 1 and arguments[0].isidentifier():
        return text  # A lone name on a line of its own reads worse than a long line.
    margin = before.removesuffix(before.lstrip())
    inner = margin + style.continuation
    line = inner + ", ".join(arguments)
    if len(line) > style.width:
        line = "\n".join(f"{inner}{_fitted_argument(argument, inner, style)}," for argument in arguments)
    return f"{head}\n{line}\n{margin}{tail}"


def one_per_line(text: str, before: str, style: Style) -> str:
    """A call with each argument on a line of its own, as the call that it replaces had them."""
    pieces = _around_arguments(text)
    if pieces is None or "\n" in pieces[0] + pieces[2]:
        return text
    head, arguments, tail = pieces
    margin = before.removesuffix(before.lstrip())
    inner = margin + style.continuation
    lines = "".join(f"{inner}{_fitted_argument(argument, inner, style)},\n" for argument in arguments)
    return f"{head}\n{lines}{margin}{tail}"


def _fitted_argument(argument: str, margin: str, style: Style) -> str:
    name, equals, value = argument.partition("=")
    if equals and name.isidentifier() and not value.startswith("="):
        return f"{name}={fitted(value, f'{margin}{name}=', ',', style)}"
    return fitted(argument, margin, ",", style)


def _around_arguments(text: str) -> tuple[str, list[str], str] | None:
    """Splits at the call whose arguments are longest."""
    try:
        tree = ast.parse(text, mode="eval")
    except SyntaxError:
        return None
    data = text.encode()
    line_starts = [0, *accumulate(map(len, data.splitlines(keepends=True)))]

    def end_of(node: ast.expr | ast.keyword) -> int:
        return line_starts[(node.end_lineno or 1) - 1] + (node.end_col_offset or 0)

    quoted = {
        node for outer in ast.walk(tree) if isinstance(outer, ast.JoinedStr) for node in ast.walk(outer)
    }
    calls = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Call)
        and node not in quoted
        and (node.args or node.keywords)
        and not any(isinstance(argument, ast.GeneratorExp) for argument in node.args)
    ]
    if not calls:
        return None
    call = max(calls, key=lambda node: end_of(node) - end_of(node.func))
    start, closing = data.index(b"(", end_of(call.func)) + 1, end_of(call) - 1
    head, arguments = data[:start].decode(), []
    for end in sorted([*map(end_of, call.args), *map(end_of, call.keywords)]):
        comma = data.find(b",", end, closing)
        stop = closing if comma < 0 else comma
        arguments.append(data[start:stop].decode().strip())
        start = stop + 1
    return head, arguments, data[closing:].decode()
