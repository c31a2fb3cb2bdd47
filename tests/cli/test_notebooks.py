import json
from pathlib import Path

import nbformat

from tests.support.command import places, run
from tests.support.files import notebook, write_project
from tests.support.programs import CALLER_AND_CALLEE, FUNCTION, IMPORTS

FORM = '  #@param {type:"raw"}'
COLAB = notebook(
    "markdown: # Flipping",
    f"!pip install -q tensorflow\n{IMPORTS}%matplotlib inline\nONE = np.ones(1)",
    "%%bash\nls -l | wc",
    f"%%time\n{FUNCTION.rstrip()}{FORM}\nawait task",
    indent=2,
    colab={"provenance": []},
    kernelspec={"display_name": "Python 3", "name": "python3"},
)


def test_a_notebook_is_one_program_and_findings_give_the_cell(tmp_path: Path) -> None:
    assert places(write_project(tmp_path, {"a.ipynb": COLAB})) == ["a.ipynb:4:4 TFG101"]
    assert " --> a.ipynb:cell 4:4:12\n" in run(tmp_path, "check").stdout


def test_a_fix_changes_only_the_line_that_it_must(tmp_path: Path) -> None:
    write_project(tmp_path, {"a.ipynb": COLAB})
    assert "--- a.ipynb:cell 4" in run(tmp_path, "check", "--diff").stdout
    assert run(tmp_path, "check", "--fix").exit_code == 0
    fixed = (tmp_path / "a.ipynb").read_text()
    nbformat.validate(json.loads(fixed))
    ((old, new),) = [
        pair for pair in zip(COLAB.split("\n"), fixed.split("\n"), strict=True) if len(set(pair)) > 1
    ]
    assert "np.fliplr" in old
    assert json.loads(new.rstrip(",")).endswith(f"{FORM}\n")


def test_a_broken_cell_hides_no_other(tmp_path: Path) -> None:
    write_project(tmp_path, {"a.ipynb": notebook(IMPORTS, "x = 1\ny = # to do", FUNCTION)})
    assert places(tmp_path) == ["a.ipynb:2:2 TFG002", "a.ipynb:3:3 TFG101"]
    assert places(tmp_path, "--fix") == ["a.ipynb:2:2 TFG002"]


def test_a_notebook_traces_the_modules_beside_it(tmp_path: Path) -> None:
    files = {
        "train.ipynb": notebook(CALLER_AND_CALLEE["train.py"]),
        "augment.py": CALLER_AND_CALLEE["augment.py"],
    }
    assert places(write_project(tmp_path, files), "augment.py") == ["augment.py:5 TFG101"]


def test_a_suppression_stays_off_the_line_of_a_form(tmp_path: Path) -> None:
    run(write_project(tmp_path, {"a.ipynb": COLAB}), "check", "--add-noqa")
    lines = json.loads((tmp_path / "a.ipynb").read_text())["cells"][3]["source"]
    assert lines[3:5] == ["    # tf-graphlint: ignore[TFG101]\n", f"    return np.fliplr(image){FORM}\n"]
    assert places(tmp_path) == []


def test_outputs_do_not_count_towards_the_limit_on_code(tmp_path: Path) -> None:
    large = COLAB.replace("é", "x" * 4_000_000)
    assert places(write_project(tmp_path, {"a.ipynb": large})) == ["a.ipynb:4:4 TFG101"]
