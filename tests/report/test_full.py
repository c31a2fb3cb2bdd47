"""The layout of the full format, on findings made by hand so that no rule's wording matters."""

import re
from pathlib import Path

import pytest

from tests.support.command import run
from tests.support.files import write_project
from tests.support.scripted_engine import flagged, spans, use_scripted_engine
from tf_graphlint.findings import Edit, Finding, Fix, Note, Span
from tf_graphlint.source import SourceFile

PROGRAM = """\
import keras
def flip(画像):
\t画像 = first(画像)
\treturn second(
\t\t画像)
data.map(flip)
"""

EXPECTED = """\
TFG101 `first` cannot read `画像`
 --> a.py:3:7
  |
3 |     画像 = first(画像)
  |            ^^^^^ tracing raises `TypeError`
  |
4 |     return second(
  |            ^^^^^^^
5 |         画像)
  |         ^^^^^ TFG101 `second` cannot either
  |
note: why this code is traced
      a.py:6:1  `map` traces `flip`
note: `画像` is an element (a.py:2:10)
help: use helpers
3 -     画像 = first(画像)
3 +     画像 = _first(画像)
4 -     return second(
4 +     return _second(
  = adds `import math`
  = adds the helpers `_first` and `_second` (4 lines)
unsafe: borders differ

Found 2 errors.
2 fixable with `--fix --unsafe-fixes`, which may change results.
"""


def explained(source: SourceFile) -> list[Finding]:
    first, second, call, entry, parameter = (
        spans(source, pattern)[0] for pattern in ("first", "second", r"second\([^)]*\)", "data", "画像")
    )
    top = Span(source.path, 13, 13)
    helpers = "def _first(x):\n    pass\ndef _second(x):\n    pass\n"
    edits = (Edit(top, "import math\n"), Edit(top, helpers), Edit(first, "_first"), Edit(second, "_second"))
    fix = Fix("use helpers", edits, ("borders differ",))
    chain, notes = (Note("`map` traces `flip`", entry),), (Note("`画像` is an element", parameter),)
    return [
        Finding(
            "TFG101", first, "`first` cannot read `画像`", "tracing raises `TypeError`", chain, notes, fix=fix
        ),
        Finding("TFG101", call, "`second` cannot either", fix=fix),
    ]


def test_a_finding_shows_its_source_chain_and_fix(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    use_scripted_engine(monkeypatch, explained)
    assert run(write_project(tmp_path, {"a.py": PROGRAM}), "check").stdout == EXPECTED


def test_colour_changes_no_text_and_obeys_no_color(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    use_scripted_engine(monkeypatch, explained)
    colored = run(write_project(tmp_path, {"a.py": PROGRAM}), "check", FORCE_COLOR="1").stdout
    assert colored != EXPECTED
    assert re.sub(r"\x1b\[[\d;]*m| +(?=(\x1b\[0m)*\n)", "", colored) == EXPECTED
    assert run(tmp_path, "check", FORCE_COLOR="1", NO_COLOR="1").stdout == EXPECTED


def test_a_long_line_and_a_large_fix_are_shortened(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    def script(source: SourceFile) -> list[Finding]:
        places = spans(source, "old")
        return [flagged(places[0], *(Edit(span, "new") for span in places))]

    use_scripted_engine(monkeypatch, script)
    write_project(tmp_path, {"a.py": f"import keras\n[{'1, ' * 5000}old{', 1' * 5000}]\n" + "old\n" * 100})
    output = run(tmp_path, "check").stdout
    assert len(output) < 2000
    assert "1, new, 1" in output
    assert "and 178 more lines" in output
