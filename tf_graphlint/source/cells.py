"""One code cell of a notebook, parsed alone so that a broken cell costs only itself."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass
from functools import cached_property

from tf_graphlint.source.errors import SourceError
from tf_graphlint.source.lines import normalise
from tf_graphlint.source.magics import common_indent, mask_magics, mask_whole
from tf_graphlint.source.parsing import Parsed, parse

_ASSIGNED = re.compile(r"^(?:(?:def|class)[ \t]+(\w+)|(\w+(?:[ \t]*,[ \t]*\w+)*)[ \t]*=(?!=))", re.MULTILINE)


@dataclass(frozen=True)
class Cell:
    number: int
    """From 1, counting Markdown cells too."""
    source: str
    text: str
    """The source with line feeds as line ends, and whatever is not Python masked."""
    masks: tuple[tuple[int, int], ...]
    error: SourceError | None = None

    @cached_property
    def takes_lines(self) -> bool:
        """Whether an unindented line may be added."""
        return not common_indent(self.text) and (not self.masks or bool(self.text.strip()))

    def parse(self, first_row: int) -> Parsed:
        """The cell's statements, on the rows that they have in the notebook's text."""
        tree, text = _parse_cell(self.text)
        if self.error:
            tree.body = _forget_names(normalise(self.source))
        return Parsed(ast.increment_lineno(tree, first_row - 1), text)


def read_cell(number: int, source: str) -> Cell:
    text, masks = mask_magics(normalise(source))
    try:
        _parse_cell(text)
    except SourceError as error:
        text, masks = mask_whole(text)
        return Cell(number, source, text, tuple(masks), error.with_traceback(None))
    return Cell(number, source, text, tuple(masks))


def _parse_cell(text: str) -> Parsed:
    indent = common_indent(text)
    if not indent:
        return parse(text)
    # IPython accepts a cell that is indented as a whole. As the body of a block, it keeps its columns.
    header = "if 1:\n"
    try:
        tree, parsed = parse(header + text)
    except SourceError as error:
        raise type(error)(error.message, error.advice, max(error.offset - len(header), 0)) from None
    block, *rest = tree.body
    assert isinstance(block, ast.If)
    tree.body = [*block.body, *rest]
    return Parsed(ast.increment_lineno(tree, -1), parsed[len(header) :])


def _forget_names(source: str) -> list[ast.stmt]:
    """Bind what a broken cell seems to assign to an unknown value, since the earlier one may be stale."""
    listed = ",".join(match[1] or match[2] for match in _ASSIGNED.finditer(source))
    names = [name for name in re.findall(r"\w+", listed) if name.isidentifier()]
    if not names:
        return []
    targets: list[ast.expr] = [ast.Name(name, ast.Store()) for name in names]
    assignment = ast.Assign(targets, ast.Name("_", ast.Load()), lineno=1, col_offset=0)
    assignment.end_lineno, assignment.end_col_offset = 1, 0
    return [ast.fix_missing_locations(assignment)]
