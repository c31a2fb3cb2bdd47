from pathlib import Path

import pytest

from tests.support.command import findings, places, run
from tests.support.files import write_project
from tests.support.programs import CLEAN, FAULTY

STATEMENT = "    return np.fliplr(image)\n"


def with_body(folder: Path, body: str) -> Path:
    return write_project(
        folder, {"a.py": FAULTY.replace(STATEMENT, body.replace("CALL", "np.fliplr(image)") + "\n")}
    )


@pytest.mark.parametrize(
    "body",
    [
        "    return CALL  # noqa",
        "    return CALL  # NOQA:E501,TFG101 it is never traced",
        "    return CALL  # type: ignore  # noqa: F401 TFG101",
        "    return CALL  # tf-graphlint: ignore",
        "    return CALL  #tf-graphlint:ignore[ numpy-call ] with a reason",
        "    # tf-graphlint: ignore[TFG101]\n    # why\n    return (\n        CALL\n    )",
        "    return CALL\n# tf-graphlint: file-ignore[TFG101]",
        '    return CALL, """\n    """  # noqa: TFG101',
        "    return CALL, \\\n        1  # noqa: TFG101",
    ],
)
def test_a_comment_hides_the_finding(tmp_path: Path, body: str) -> None:
    assert places(with_body(tmp_path, body)) == []
    assert len(places(tmp_path, "--ignore-noqa")) == 1


@pytest.mark.parametrize(
    "body",
    [
        "    return CALL  # noqa: E501",
        '    return CALL, "# noqa"',
        "    # noqa\n    return CALL",
        "    # tf-graphlint: ignore\n    pass\n    return CALL",
        "    return (CALL\n    )  # noqa",
    ],
)
def test_a_comment_about_something_else_does_not(tmp_path: Path, body: str) -> None:
    assert [found["code"] for found in findings(with_body(tmp_path, body))] == ["TFG101"]


@pytest.mark.parametrize(
    ("line", "fixed"),
    [
        ("x = 1  # noqa: TFG101\n", "x = 1\n"),
        ("x = 1  # noqa: E501, TFG101\n", "x = 1  # noqa: E501\n"),
        ("x = 1  # tf-graphlint: ignore[numpy-call] - it is eager\n", "x = 1  # it is eager\n"),
        ("x = 1  # tf-graphlint: ignore[TFG101]  # type: int\n", "x = 1  # type: int\n"),
        ("# tf-graphlint: file-ignore[TFG101]\n", ""),
    ],
)
def test_an_unused_suppression_is_removed_and_the_rest_stays(tmp_path: Path, line: str, fixed: str) -> None:
    assert places(write_project(tmp_path, {"a.py": CLEAN + line})) == ["a.py:4 TFG003"]
    assert places(tmp_path, "--ignore", "TFG101") == []
    assert places(tmp_path, "--fix") == []
    assert (tmp_path / "a.py").read_text() == CLEAN + fixed


def test_a_misspelt_rule_is_reported_with_the_right_one(tmp_path: Path) -> None:
    _, unknown = findings(with_body(tmp_path, "    return CALL  # tf-graphlint: ignore[numpy_call]"))
    assert unknown["message"].endswith("did you mean `numpy-call`?")
    assert unknown["fix"] is None


def test_a_suppression_is_not_judged_while_a_caller_does_not_parse(tmp_path: Path) -> None:
    files = {"helper.py": "x = 1  # noqa: TFG101\n", "main.py": "import tensorflow, helper\n(\n"}
    assert places(write_project(tmp_path, files)) == ["main.py:2 TFG002"]


@pytest.mark.parametrize(
    ("body", "ending"),
    [
        ("    return CALL  ", "(image)  # tf-graphlint: ignore[TFG101]\n"),
        ("    return CALL  # noqa: E501", "# noqa: E501  # tf-graphlint: ignore[TFG101]\n"),
        (
            "    return CALL  # tf-graphlint: ignore[TFG002]",
            "(image)  # tf-graphlint: ignore[TFG002, TFG101]\n",
        ),
        ("    return CALL, \\\n        1", "\\\n        1  # tf-graphlint: ignore[TFG101]\n"),
    ],
)
def test_add_noqa_writes_the_comment_that_ruff_leaves_alone(tmp_path: Path, body: str, ending: str) -> None:
    result = run(with_body(tmp_path, body), "check", "--add-noqa")
    assert (result.exit_code, result.stderr) == (0, "Added 1 suppression comment.\n")
    assert (tmp_path / "a.py").read_text().endswith(ending)
    assert places(tmp_path, "--select", "TFG101") == []
