import json
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support.command import findings, run
from tests.support.files import notebook, write_files
from tests.support.programs import CALLER_AND_CALLEE, FAULTY
from tests.support.scripted_engine import replacing, use_scripted_engine
from tf_graphlint.report.formats import FOR_PEOPLE, FOR_PROGRAMS


@pytest.fixture
def repository(tmp_path: Path) -> Path:
    files = {f"my src/{name}": text for name, text in CALLER_AND_CALLEE.items()}
    return write_files(tmp_path, {".git/HEAD": "", **files, "my src/z.ipynb": notebook("markdown:", FAULTY)})


def output(repository: Path, name: str) -> str:
    """From a folder below the root, as CI systems want paths from the root."""
    return run(repository / "my src", "check", "--output-format", name).stdout


def notebook_row(repository: Path) -> int:
    lines = (repository / "my src/z.ipynb").read_text().split("\n")
    return next(row for row, line in enumerate(lines, 1) if "fliplr" in line)


def test_json_has_ruffs_fields_and_the_related_places(repository: Path) -> None:
    found, in_notebook = findings(repository)
    place = {"filename", "cell", "location", "end_location"}
    assert found.keys() == place | {
        "code",
        "name",
        "severity",
        "message",
        "url",
        "noqa_row",
        "fix",
        "related",
        "premises",
    }
    assert (found["location"], found["noqa_row"], found["cell"]) == ({"row": 5, "column": 12}, 5, None)
    assert found["related"][0].keys() == place | {"message"}
    assert found["related"][0]["filename"] == str(repository / "my src/train.py")
    assert found["fix"]["applicability"] == "safe"
    assert all(edit.keys() == place | {"content"} for edit in found["fix"]["edits"])
    assert (in_notebook["cell"], in_notebook["location"]["row"]) == (2, 7)


def test_concise_is_one_line_a_finding(repository: Path) -> None:
    starts = [line.partition(" `")[0] for line in output(repository, "concise").splitlines()[:3]]
    assert starts == ["augment.py:5:12: TFG101 [*]", "z.ipynb:cell 2:7:12: TFG101 [*]", "Found 2 errors."]


def test_github_annotates_the_line_of_the_file(repository: Path) -> None:
    in_script, in_notebook = output(repository, "github").splitlines()
    assert in_script.startswith(
        "::error title=tf-graphlint TFG101 (numpy-call),file=my src/augment.py,line=5,"
    )
    assert "%0Atraced: " in in_script
    assert f"file=my src/z.ipynb,line={notebook_row(repository)}," in in_notebook
    assert "::my src/z.ipynb:cell 2:7:12: TFG101" in in_notebook


def test_gitlab_fingerprints_differ_and_survive_moved_lines(repository: Path) -> None:
    before = json.loads(output(repository, "gitlab"))
    write_files(repository, {"my src/augment.py": "\n\n" + CALLER_AND_CALLEE["augment.py"]})
    after = json.loads(output(repository, "gitlab"))
    assert after[0]["location"] == {"path": "my src/augment.py", "lines": {"begin": 7, "end": 7}}
    assert after[1]["description"].startswith("TFG101: cell 2, line 7: ")
    assert before[0]["fingerprint"] == after[0]["fingerprint"] != after[1]["fingerprint"]


def test_sarif_carries_the_chain_and_the_fix(repository: Path) -> None:
    (sarif_run,) = json.loads(output(repository, "sarif"))["runs"]
    in_script, in_notebook = sarif_run["results"]
    steps = [
        step["location"]["physicalLocation"]
        for step in in_script["codeFlows"][0]["threadFlows"][0]["locations"]
    ]
    assert [step["artifactLocation"]["uri"] for step in (steps[0], steps[-1])] == [
        "my%20src/train.py",
        "my%20src/augment.py",
    ]
    assert in_script["fixes"][0]["artifactChanges"][0]["replacements"]
    assert sarif_run["tool"]["driver"]["rules"][in_script["ruleIndex"]]["id"] == "TFG101"
    assert in_notebook["locations"][0]["physicalLocation"]["region"]["startLine"] == notebook_row(repository)
    assert "fixes" not in in_notebook


def test_junit_has_a_case_for_each_finding_and_one_for_none(repository: Path) -> None:
    root = ElementTree.fromstring(output(repository, "junit"))
    assert root.get("failures") == "2"
    assert root.findall("*/testcase[failure]")[0].get("name") == "TFG101 my src/augment.py:5:12"
    clean = run(repository, "check", "--output-format", "junit", "--ignore", "ALL").stdout
    assert ElementTree.fromstring(clean).get("tests") == "1"


@pytest.mark.parametrize("name", FOR_PEOPLE + FOR_PROGRAMS)
def test_the_users_text_stays_text(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, name: str) -> None:
    awkward = "[bold]<&>%0A,\x1b[2J\u202e"
    use_scripted_engine(
        monkeypatch,
        lambda source: [
            replace(each, message=f"{awkward}\n::notice::x") for each in replacing(source, "old", "new")
        ],
    )
    write_files(tmp_path, {f"{awkward}\n::notice::.py": f"import keras\nold  # {awkward}\n"})
    printed = run(tmp_path, "check", "--output-format", name).stdout
    assert "bold]" in printed
    assert not re.search("[\x1b\u202e]|^::notice", printed, re.MULTILINE)
    if name == "junit":
        assert "[bold]<&>" in ElementTree.fromstring(printed).findall("*/*/failure")[0].attrib["message"]
    if name == "github":
        assert "file=[bold]<&>%250A%2C" in printed


def test_sarif_reads_as_its_standard_says(tmp_path: Path) -> None:
    code = FAULTY.replace("fliplr(image)", "fliplr(image + len({0})+[abs][[0][0]](1))").replace("\n", "\r")
    write_files(tmp_path, {".git/HEAD": "", "real/a.py": code})
    (tmp_path / "link.py").symlink_to("real/a.py")
    (sarif_run,) = json.loads(run(tmp_path, "check", "link.py", "--output-format", "sarif").stdout)["runs"]
    (result,) = sarif_run["results"]
    assert r"len({{0}})+\[abs\]\[\[0\]\[0\]\](1)" in result["message"]["text"]
    place = result["locations"][0]["physicalLocation"]
    assert place["region"]["startLine"] == 7
    assert "\r" in sarif_run["newlineSequences"]
    base = sarif_run["originalUriBaseIds"][place["artifactLocation"]["uriBaseId"]]["uri"]
    assert base + place["artifactLocation"]["uri"] == (tmp_path / "real/a.py").as_uri()
    assert result["partialFingerprints"]["primaryLocationLineHash"]
