import ast
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.files import notebook
from tf_graphlint.findings import Edit, Span
from tf_graphlint.source import Position, SourceError, SourceFile


def read(*cells: str, **metadata: object) -> SourceFile:
    return SourceFile.from_text("a.ipynb", notebook(*cells, indent=1, **metadata))


def sources(source: SourceFile) -> list[str]:
    return ["".join(cell["source"]) for cell in json.loads(source.to_bytes())["cells"]]


@pytest.mark.parametrize(
    ("cell", "python"),
    [
        ("!pip install x \\\n  y\na = 1", "_\na = 1"),
        ("if a:\n    !echo it's (open\nb = 1", "if a:\n    _\nb = 1"),
        ("files = !ls\nn, m = %timeit -o f()", "files = _\nn, m = _"),
        ("%time model = build(\n  1)", "_\nmodel = build(1)"),
        ("tf.function?\n??tf.cond", "_\n_"),
        ("pip install tensorflow\ncd ..", "_\n_"),
        ("run = 1\nrun if a else b\ncat - 1\nls (1)", "run = 1\nrun if a else b\ncat - 1\nls(1)"),
        ("a = (1\n% 2\n!= 3)", "a = 1 % 2 != 3"),
        ("a = '''\n!kept\n'''", "a = '\\n!kept\\n'"),
        ("a = b %c", "a = b % c"),
        ("%%time\na = 1", "_\na = 1"),
        ("#@title Set up\n%%capture\n!ls\na = 1 #@param {type:'integer'}", "_\n_\na = 1"),
        ("%%bash\nfor x in *; do echo $x; done", ""),
        ("%%writefile a.py\nimport os", ""),
        ("  a = 1\n  if a:\n    b = 2", "a = 1\nif a:\n    b = 2"),
        ("await task", "await task"),
    ],
)
def test_a_cell_reads_as_ipython_runs_it(cell: str, python: str) -> None:
    source = read(cell)
    assert source.syntax_errors == []
    assert ast.unparse(source.tree) == python
    assert source.shown_text == f"{cell}\n"


def test_a_broken_cell_costs_only_itself_and_leaves_its_names_unknown() -> None:
    source = read("a = 1", "a = '''\ndef f(:", "b = a")
    assert ast.unparse(ast.fix_missing_locations(source.tree)) == "a = 1\na = f = _\nb = a"
    assert [source.position(error.offset) for error in source.syntax_errors] == [Position(1, 5, 2)]


def test_cells_are_numbered_with_markdown_and_rows_within_the_cell() -> None:
    source = read("a = 1\n", "markdown: text", "  'é'\n  'é'; name")
    start = source.span(source.tree.body[-1]).start
    assert source.position(start) == Position(2, 8, 3)
    assert source.cell_start(start) == len("a = 1\n\n")
    assert "name" in source.to_bytes().decode().split("\n")[source.saved_row(start) - 1]


def test_only_another_language_turns_a_notebook_off() -> None:
    assert read("a = 1", kernelspec={"name": "python3"}).text == "a = 1\n"
    assert read("a <- 1", kernelspec={"language": "R"}).text == ""


@pytest.mark.parametrize(
    ("old", "cause"), [("a\nb", "crosses"), ("ls", "magic"), ("c", "indented")], ids=lambda value: value[:8]
)
def test_an_edit_that_would_damage_a_cell_is_refused(old: str, cause: str) -> None:
    source = read("a", "b\n!ls", "  c")
    start = source.shown_text.index(old)
    with pytest.raises(SourceError, match=cause):
        source.edited([Edit(Span(source.path, start, start + len(old)), "x\ny")])


def test_an_edit_may_take_the_line_feed_that_ends_a_cell() -> None:
    source = read("import a\nimport b", "import c", "d")
    removed = [Edit(Span(source.path, start, start + 9), "") for start in (9, 18)]
    assert sources(source.edited(removed)) == ["import a", "", "d"]
    assert sources(source.edited([Edit(Span(source.path, 29, 29), "e\n")]))[2] == "d\ne"


def test_unchanged_lines_keep_their_escapes() -> None:
    saved = r'{"cells":[{"source":["a = 1 \u003c 2\n","b = \"\u00e9\""],"cell_type":"code"}]}'
    source = SourceFile.from_text("a.ipynb", saved)
    result = source.edited([Edit(Span(source.path, 10, 11), "c")])
    assert result.to_bytes().decode() == saved.replace("b = ", "c = ")


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.text("ab=!%?#'\"\\()é \t\r\n:", max_size=25), max_size=3))
def test_any_cells_read_with_their_length_and_lines(cells: list[str]) -> None:
    source = read(*cells)
    assert list(map(len, source.text.split("\n"))) == list(map(len, source.shown_text.split("\n")))
    for node in ast.walk(source.tree):
        if isinstance(node, ast.Name) and source.segment(node):
            assert source.segment(node) == node.id


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    cells=st.lists(
        st.lists(st.sampled_from(["a = 1", "'é\\\\n'", '"😀"', "", "# ]"]), max_size=3),
        min_size=1,
        max_size=3,
    ),
    layout=st.fixed_dictionaries({"indent": st.sampled_from([None, 1, 2, "\t"]), "sort_keys": st.booleans()}),
    form=st.tuples(st.booleans(), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["\n", "\r\n"])),
    data=st.data(),
)
def test_an_edit_changes_one_source_and_no_other_byte(
    cells: list[list[str]], layout: dict[str, object], form: tuple[bool, str, str], data: st.DataObject
) -> None:
    as_lists, cell_line_end, file_line_end = form

    def saved(texts: list[str]) -> bytes:
        texts = [text.replace("\n", cell_line_end) for text in texts]
        listed = [
            {
                "outputs": [{"source": "]"}],
                "source": text.splitlines(True) if as_lists else text,
                "cell_type": "code",
            }
            for text in texts
        ]
        dumped = json.dumps({"nbformat": 4, "cells": listed}, ensure_ascii=False, **layout)  # type: ignore[arg-type]
        return dumped.replace("\n", file_line_end).encode()

    texts = ["\n".join(["import x", *lines, "old"]) for lines in cells]
    source = SourceFile.from_bytes("a.ipynb", saved(texts))
    index = data.draw(st.integers(0, len(texts) - 1))
    new = data.draw(st.sampled_from(["new", 'f("é\\\\")', "one\ntwo\n", ""]))
    end = source.cell_spans[index].end

    result = source.edited([Edit(Span(source.path, end - 3, end), new)])

    texts[index] = texts[index].removesuffix("old") + new
    assert result.to_bytes() == saved(texts)
    assert result.text == SourceFile.from_bytes("a.ipynb", result.to_bytes()).text
