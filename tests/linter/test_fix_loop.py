from collections.abc import Callable, Iterable
from pathlib import Path

import pytest

from tests.support.files import write_project
from tests.support.scripted_engine import flagged, replacing, spans, use_scripted_engine
from tf_graphlint.findings import Edit, Finding, Span
from tf_graphlint.linter import Candidate, FixResult, Veto, fix
from tf_graphlint.project import Workspace
from tf_graphlint.source import SourceFile

HEADER = "# keras\n"


class Fixer:
    def __init__(self, folder: Path, monkeypatch: pytest.MonkeyPatch) -> None:
        self.folder = folder
        self._monkeypatch = monkeypatch

    def fix(
        self, script: Callable[[SourceFile], Iterable[Finding]], veto: Veto | None = None, **bodies: str
    ) -> FixResult:
        self.analysed = use_scripted_engine(self._monkeypatch, script)
        write_project(self.folder, {f"{name}.py": HEADER + body for name, body in bodies.items()})
        return fix(Workspace(), [str(self.folder / f"{name}.py") for name in bodies], write=True, veto=veto)

    def body(self, name: str = "a") -> str:
        return (self.folder / f"{name}.py").read_text().removeprefix(HEADER)


@pytest.fixture
def fixer(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Fixer:
    return Fixer(tmp_path, monkeypatch)


def at(span: Span, offset: int) -> Span:
    return Span(span.path, offset, offset)


def withheld(result: FixResult) -> list[str]:
    return [diagnostic.withheld for diagnostic in result.remaining.report.diagnostics]


def test_an_overlapping_fix_waits_for_the_next_pass(fixer: Fixer) -> None:
    def script(source: SourceFile) -> list[Finding]:
        return replacing(source, r"outer\(inner\)", "done(inner)") + replacing(source, "inner", "x")

    result = fixer.fix(script, a="outer(inner)", b="nothing")
    assert (fixer.body(), len(result.fixed)) == ("done(x)", 2)
    assert fixer.analysed.count(str(fixer.folder / "b.py")) == 1


def test_equal_lines_are_inserted_once_with_the_imports_first(fixer: Fixer) -> None:
    def script(source: SourceFile) -> Iterable[Finding]:
        for span in spans(source, "json|math"):
            name, top = source.text[span.start : span.end], at(span, len(HEADER))
            if source.text[span.start - 1] == "-":
                yield flagged(
                    span, Edit(top, f"import {name}\n"), Edit(top, "H = 1\n"), Edit(at(span, span.start), "+")
                )

    fixer.fix(script, a="-json\n-math\n")
    assert fixer.body() == "import json\nimport math\nH = 1\n-+json\n-+math\n"


def test_two_fixes_that_close_a_bracket_at_one_place_each_get_theirs(fixer: Fixer) -> None:
    def script(source: SourceFile) -> Iterable[Finding]:
        for name, pattern in (("f", r"a \+ .*"), ("g", "b")):
            if f"{name}(" not in source.text:
                (span,) = spans(source, pattern)
                yield flagged(span, Edit(at(span, span.start), f"{name}("), Edit(at(span, span.end), ")"))

    fixer.fix(script, a="a + b\n")
    assert fixer.body() == "f(a + g(b))\n"


def test_a_fix_that_breaks_the_syntax_is_left_and_the_others_apply(fixer: Fixer) -> None:
    result = fixer.fix(
        lambda source: replacing(source, "old", "new") + replacing(source, "bad", "("), a="old\nbad\n"
    )
    assert fixer.body() == "new\nbad\n"
    assert withheld(result)[0].startswith("the fix would break the file")


def test_fixes_that_never_end_are_undone(fixer: Fixer) -> None:
    result = fixer.fix(lambda source: replacing(source, "x", "(x)"), a="x\n")
    assert (fixer.body(), result.fixed) == ("x\n", [])
    assert "never end" in result.remaining.failures[0].message


def test_a_veto_is_asked_once_and_its_reason_is_reported(fixer: Fixer) -> None:
    asked: list[str] = []

    def veto(candidate: Candidate) -> str | None:
        (after,) = candidate.after.values()
        asked.append(after.text.removeprefix(HEADER))
        return "the results differ" if "wrong" in after.text else None

    result = fixer.fix(
        lambda source: replacing(source, "old", "newer") + replacing(source, "bad", "wrong"),
        veto,
        a="old\nbad\n",
    )
    assert asked == ["newer\nbad\n", "old\nwrong\n"]
    assert (fixer.body(), withheld(result)) == ("newer\nbad\n", ["the results differ"])


def test_a_group_with_a_suppressed_finding_is_not_applied(fixer: Fixer) -> None:
    def script(source: SourceFile) -> list[Finding]:
        places = spans(source, "old")
        return [flagged(span, *(Edit(each, "new") for each in places)) for span in places]

    result = fixer.fix(script, a="old\nold  # noqa\n")
    assert fixer.body() == "old\nold  # noqa\n"
    assert "suppressed" in withheld(result)[0]


def test_files_that_share_a_fix_are_written_together_or_not_at_all(fixer: Fixer) -> None:
    other = fixer.folder / "b.py"

    def script(source: SourceFile) -> list[Finding]:
        other.chmod(0o444)
        in_other = Edit(Span(str(other), len(HEADER), len(HEADER) + 1), "y")
        return [flagged(span, Edit(span, "new"), in_other) for span in spans(source, "old")]

    result = fixer.fix(script, a="old", b="x")
    assert (fixer.body("a"), fixer.body("b"), result.fixed) == ("old", "x", [])
    assert len(result.remaining.report.diagnostics) == 1
