"""A name has one row in a table."""

import ast
from pathlib import Path

import pytest

from tf_graphlint import knowledge
from tf_graphlint.knowledge.names import table, words


def test_parts_are_joined():
    assert table({"a": 1}, {"b": None}) == {"a": 1, "b": None}


def test_second_row_is_refused():
    with pytest.raises(ValueError, match="`b` has two rows"):
        table({"a": 1, "b": 1}, {"b": 1})


def test_repeated_word_is_refused():
    with pytest.raises(ValueError, match=r"`np\.b` is twice"):
        words("a b c b", "np.")


def test_no_table_is_joined_by_unpacking():
    """`{**a, **b}` would let a second row win silently."""
    unpacking = [
        f"{path.name}:{node.lineno}"
        for path in Path(knowledge.__file__).parent.glob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Dict) and None in node.keys
    ]
    assert unpacking == []
