import ast
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tf_graphlint.findings import Edit, Span
from tf_graphlint.source import Position, SourceError, SourceFile
from tf_graphlint.source.lines import normalise


def edit(source: SourceFile, old: str, new: str) -> Edit:
    start = source.text.index(old)
    return Edit(Span(source.path, start, start + len(old)), new)


def test_columns_count_code_points() -> None:
    source = SourceFile.from_text("a.py", '\f\ns = "é😀\u2028"; name\n')
    node = source.tree.body[1]
    assert source.segment(node) == "name"
    assert source.position(source.span(node).start) == Position(2, 12, None)


def test_the_end_of_the_text_has_a_position() -> None:
    assert SourceFile.from_text("a.py", "").position(0) == Position(1, 1)
    assert SourceFile.from_text("a.py", "x\n").position(2) == Position(2, 1)


def test_an_edit_keeps_bytes_that_the_codec_would_respell() -> None:
    data = b"# coding: cp932\n# \x87\x90\nx = 1  # \xfa\x54\n"
    assert data.decode("cp932").encode("cp932") != data
    source = SourceFile.from_bytes("a.py", data)
    assert source.edited([edit(source, "1", "22")]).to_bytes() == data.replace(b"= 1", b"= 22")


def test_text_that_the_encoding_lacks_is_refused() -> None:
    source = SourceFile.from_bytes("a.py", b"# coding: latin-1\nx = 0\n")
    with pytest.raises(SourceError, match="cannot be written in the file's encoding"):
        source.edited([edit(source, "0", "'😀'")])


def test_insertions_keep_their_order_and_precede_a_replacement() -> None:
    source = SourceFile.from_text("a.py", "x")
    at_start = Span(source.path, 0, 0)
    assert source.edited([edit(source, "x", "y"), Edit(at_start, "b"), Edit(at_start, "a")]).text == "bay"


def test_overlapping_edits_are_refused() -> None:
    source = SourceFile.from_text("a.py", "abc")
    with pytest.raises(SourceError, match="overlap"):
        source.edited([edit(source, "ab", ""), edit(source, "bc", "")])


def test_a_coding_comment_counts_only_on_the_first_two_lines() -> None:
    assert "é" in SourceFile.from_bytes("a.py", b"#!python\r# coding: latin-1-unix\r'\xe9'").text
    assert "é" in SourceFile.from_bytes("a.py", "x = 1\n# coding: latin-1\n'é'".encode()).text


def test_a_buffer_ignores_its_coding_comment() -> None:
    assert ast.literal_eval(SourceFile.from_text("a.py", "# coding: latin-1\n'é😀'").text) == "é😀"


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    body=st.text("ab é\t\f\r\n", max_size=30),
    form=st.sampled_from([("", "utf-8"), ("\ufeff", "utf-8"), ("# coding: latin-1\n", "latin-1")]),
    data=st.data(),
)
def test_edits_change_only_what_they_cover(body: str, form: tuple[str, str], data: st.DataObject) -> None:
    header, encoding = form
    source = SourceFile.from_bytes("a.py", (header + body).encode(encoding))
    skipped = len(header.lstrip("\ufeff"))
    cuts = sorted(data.draw(st.lists(st.integers(skipped, len(source.text)), max_size=6)))
    edits = [
        Edit(Span(source.path, start, end), data.draw(st.text("Xé\n", max_size=3)))
        for start, end in zip(cuts[::2], cuts[1::2], strict=False)
    ]
    # The saved form of each character of the text, and a pattern for all that the result may be.
    saved = re.findall(r"(?s)\r\n|.", header.lstrip("\ufeff") + body)
    expected, pattern = list(source.text), [re.escape(piece) for piece in saved]
    for (_, start, end), content in reversed(edits):
        expected[start:end], pattern[start:end] = content, ["[Xé\r\n]*"]

    result = source.edited(edits)

    assert result.text == "".join(expected)
    written = result.to_bytes().decode(encoding)
    assert written.startswith(header)
    assert re.fullmatch("".join(pattern), written.removeprefix("\ufeff"))
    assert normalise(written.removeprefix("\ufeff")) == result.text
