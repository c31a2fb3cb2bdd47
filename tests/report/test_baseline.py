import json
from pathlib import Path

import pytest

from tests.support.command import places, run
from tests.support.files import write_files, write_project
from tests.support.programs import FAULTY, FUNCTION


def accepted(folder: Path, *args: str) -> list[str]:
    assert run(folder, "check", "--write-baseline", *args).exit_code == 0
    return [entry["file"] for entry in json.loads((folder / "baseline.json").read_text())["findings"]]


@pytest.fixture
def project(tmp_path: Path) -> Path:
    write_project(tmp_path, {"a.py": FAULTY, "pkg/b.py": FAULTY}, 'baseline = "baseline.json"')
    assert accepted(tmp_path) == ["a.py", "pkg/b.py"]
    return tmp_path


def test_accepted_findings_survive_moved_and_reformatted_lines(project: Path) -> None:
    write_files(project, {"a.py": "# moved\n\n" + FAULTY.replace("    return", "\treturn 2 *")})
    assert run(project, "check").stdout == "All checks passed (2 in the baseline)!\n"
    assert places(project / "pkg") == []


def test_the_same_fault_in_another_function_is_new(project: Path) -> None:
    write_files(project, {"a.py": FAULTY.replace("\n\n@", f"\n{FUNCTION.replace('def flip', 'def other')}@")})
    assert places(project) == ["a.py:6 TFG101"]


def test_of_two_equal_faults_the_added_one_is_reported(project: Path) -> None:
    write_files(project, {"a.py": FAULTY.replace("    return", "    unused = np.fliplr(image)\n    return")})
    assert places(project) == ["a.py:7 TFG101"]


def test_an_accepted_finding_is_not_fixed(project: Path) -> None:
    run(project, "check", "--fix")
    assert (project / "a.py").read_text() == FAULTY


def test_writing_again_prunes_only_what_the_run_covered(project: Path) -> None:
    write_files(project, {"a.py": "", "pkg/b.py": ""})
    assert accepted(project, "--select", "TFG2") == ["a.py", "pkg/b.py"]
    assert accepted(project, "a.py") == ["pkg/b.py"]
    (project / "pkg/b.py").unlink()
    assert accepted(project, "a.py") == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"name": "somebody else\'s"}', "not a tf-graphlint baseline"),
        ('{"version": 2}', "has version 2"),
        ("{", "not valid JSON"),
        ("{\n<<<<<<< a\n=======\n>>>>>>> b\n}", "conflict markers"),
    ],
)
def test_a_file_that_is_no_baseline_is_neither_used_nor_overwritten(
    tmp_path: Path, content: str, cause: str
) -> None:
    write_project(tmp_path, {"a.py": FAULTY, "b.json": content})
    for flags in ([], ["--write-baseline"]):
        result = run(tmp_path, "check", "--baseline", "b.json", *flags)
        assert result.exit_code == 2
        assert cause in result.stderr
    assert (tmp_path / "b.json").read_text() == content


def test_a_missing_baseline_says_how_to_make_one(tmp_path: Path) -> None:
    write_project(tmp_path, {"a.py": FAULTY})
    assert "create it with `--write-baseline`" in run(tmp_path, "check", "--baseline", "b.json").stderr
    assert "needs `--baseline FILE`" in run(tmp_path, "check", "--write-baseline").stderr
