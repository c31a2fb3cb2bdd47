import ast

import pytest

from tf_graphlint.source import InvalidSyntax, PastLimit, SourceFile, limits
from tf_graphlint.source.limits import MAX_NESTING

NEWEST_SYNTAX = """\
\flazy import json
lazy from os import path
type Pair[T = int] = tuple[
    T,  # the first
    T,
]
class Box[
    T: (int, str),
](Base):
    def get[*Ts, **P](self, names):
        try:
            return f"{names["é😀"]}" "!", marker(1)
        except KeyError, ValueError :
            return t"{names}" t"!", f"{
                names
            }", marker(2)
flat = [*row for row in rows], {**part for part in parts}, f"{marker(3)}"
"""


def test_the_newest_syntax_parses_with_true_positions() -> None:
    source = SourceFile.from_text("a.py", NEWEST_SYNTAX)
    calls = [node for node in ast.walk(source.tree) if ast.unparse(node).startswith("marker(")]
    assert sorted(map(source.segment, calls)) == ["marker(1)", "marker(2)", "marker(3)"]
    assert source.text == NEWEST_SYNTAX


def test_an_error_after_newer_syntax_is_placed_at_the_error() -> None:
    source = SourceFile.from_text("a.py", "type A = int\n\n\nx = = 1\n")
    (error,) = source.syntax_errors
    assert isinstance(error, InvalidSyntax)
    assert source.position(error.offset).row == 4


@pytest.mark.parametrize(
    "text",
    [
        "x = 1" + " + 1" * 20_000,
        "type A = int\nx = 1" + " + 1" * 20_000,
        "x = f" + "()" * 20_000,
        "if a: pass\n" + "elif a: pass\n" * 20_000,
        "x = " + "[" * 300 + "]" * 300,
        "x = " + "-" * (MAX_NESTING + 1) + "1",
        "if a: pass\n" + "elif a: pass\n" * (MAX_NESTING + 1),
    ],
    ids=["sum", "sum for LibCST", "calls", "elifs", "brackets", "signs just past", "elifs just past"],
)
def test_deep_nesting_is_refused(text: str) -> None:
    assert [type(error) for error in SourceFile.from_text("a.py", text).syntax_errors] == [PastLimit]


def test_long_but_flat_code_is_accepted() -> None:
    text = f"x = [{'1, ' * 20_000}]\ny = 1{' + 1' * (MAX_NESTING - 10)}\n"
    assert len(SourceFile.from_text("a.py", text).tree.body) == 2


def test_the_users_syntax_warnings_stay_quiet(recwarn: pytest.WarningsRecorder) -> None:
    assert SourceFile.from_text("a.py", r'x = "\d"').tree.body
    assert not recwarn


def test_running_out_of_time_is_not_blamed_on_nesting(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(limits, "MAX_LIBCST_SECONDS", 0)
    (error,) = SourceFile.from_text("a.py", "type Slow = = int\n").syntax_errors
    assert isinstance(error, PastLimit)
    assert "newer than this Python" in error.message
