import re
from pathlib import Path

import pytest

from tests.support.command import findings, places, run
from tests.support.files import write_files, write_project
from tests.support.programs import CALLER_AND_CALLEE, FAULTY, FROZEN_RANDOM, IMPORTS


@pytest.mark.parametrize(
    ("settings", "flags", "is_reported"),
    [
        ('select = ["TFG2"]', "", False),
        ('ignore = ["numpy-call"]', "", False),
        ('select = ["TFG101"]\nignore = ["TFG1"]', "", True),
        ('select = ["ALL"]\nignore = ["tfg1"]', "", False),
        ('select = []\nextend-select = ["TFG1"]', "", True),
        ('ignore = ["TFG101"]', "--select TFG1", True),
        ('ignore = ["TFG101"]', "--isolated", True),
        ("", "--ignore TFG003,TFG101", False),
        ('per-file-ignores = { "pkg/*.py" = ["TFG1"] }', "", False),
        ('per-file-ignores = { "pkg" = ["TFG1"] }', "", False),
        ('per-file-ignores = { "!pkg/**" = ["TFG1"] }', "", True),
        ('per-file-ignores = { "!src/**" = ["TFG1"] }', "", False),
    ],
)
def test_rules_are_chosen_as_in_ruff(tmp_path: Path, settings: str, flags: str, is_reported: bool) -> None:
    write_project(tmp_path, {"pkg/a.py": FAULTY}, settings)
    assert bool(findings(tmp_path / "pkg", *flags.split())) == is_reported


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("extend_select = []", "unknown key `extend_select`; did you mean `extend-select`?"),
        ('ignore = ["TGF101"]', "unknown rule `TGF101`; did you mean `TFG101`?"),
        ('warn = "TFG101"', '`warn`: expected a list of strings, such as ["TFG101"]'),
        ("target-tensorflow = 2.10", "in quotes"),
        ("target-keras = 4", "expected 2 or 3"),
        ("target-device = 'tpu'", 'expected "gpu" or "cpu"'),
        ('unsafe-fixes = "yes"', "expected true or false"),
        ('exclude = ["!"]', "`exclude`: `!` is not a valid pattern"),
        ('src = ["lib"]', "there is no folder `lib`"),
        ('traced-entry-points = ["@compiled"]', "not a dotted name"),
        ("per-file-ignores = { a.py = [] }", "expected quoted patterns"),
        ("settings-version = 2", "this release reads only 1"),
        ("[tool.tf-graphlint.lint]", "unlike ruff's"),
        ("[tool.tf_graphlint]", "did you mean `[tool.tf-graphlint]`?"),
        ("select = [", "not valid TOML"),
    ],
)
def test_a_faulty_setting_stops_the_run_and_names_the_remedy(
    tmp_path: Path, settings: str, message: str
) -> None:
    result = run(write_project(tmp_path, {"a.py": FAULTY}, settings), "check")
    assert result.exit_code == 2
    assert result.stderr.startswith("error: pyproject.toml: ")
    assert message in result.stderr


@pytest.mark.parametrize(
    "content",
    [
        'ignore = ["TFG101"]\r\n'.encode("utf-8-sig"),
        'ignore = ["TFG101"]\r\n'.encode("utf-16"),
        '# café\rignore = ["TFG101"]'.encode("cp1252"),
        b'[tool.tf-graphlint]\nsettings-version = 1\nignore = ["TFG101"]',
    ],
)
def test_a_file_of_its_own_wins_however_it_is_saved(tmp_path: Path, content: bytes) -> None:
    assert places(write_project(tmp_path, {"a.py": FAULTY, "tf-graphlint.toml": content})) == []


def test_each_file_takes_the_nearest_settings(tmp_path: Path) -> None:
    files = {
        "inherits/pyproject.toml": "not {{ TOML }}",
        "inherits/a.py": FAULTY,
        "own/tf-graphlint.toml": "",
        "own/a.py": FAULTY,
    }
    write_project(tmp_path, files, 'ignore = ["TFG101"]')
    assert places(tmp_path) == ["own/a.py:7 TFG101"]
    assert places(tmp_path, "--config", "pyproject.toml") == []


def test_a_warning_is_shown_and_does_not_fail(tmp_path: Path) -> None:
    result = run(write_project(tmp_path, {"a.py": FAULTY}, 'warn = ["TFG1"]'), "check")
    assert result.exit_code == 0
    assert "Found 1 warning." in result.stdout
    assert findings(tmp_path)[0]["severity"] == "warning"


def test_settings_decide_which_fixes_apply(tmp_path: Path) -> None:
    write_project(
        tmp_path, {"a.py": FAULTY, "b.py": FROZEN_RANDOM}, 'unsafe-fixes = true\nunfixable = ["TFG101"]'
    )
    assert len(places(tmp_path, "--fix", "--no-unsafe-fixes")) == 2
    assert places(tmp_path, "--fix") == ["a.py:7 TFG101"]


def test_source_roots_let_imports_resolve(tmp_path: Path) -> None:
    files = {
        "train.py": CALLER_AND_CALLEE["train.py"],
        "libs/one/augment.py": CALLER_AND_CALLEE["augment.py"],
    }
    assert places(write_project(tmp_path, files)) == []
    write_files(tmp_path, {"tf-graphlint.toml": 'src = ["libs/*"]'})
    assert places(tmp_path) == ["libs/one/augment.py:5 TFG101"]


def test_a_projects_own_decorator_can_be_declared_to_trace(tmp_path: Path) -> None:
    program = (
        f"{IMPORTS}import graphs\n\n@graphs.compiled\ndef flip(image):\n    return np.fliplr(tf.abs(image))\n"
    )
    assert places(write_project(tmp_path, {"a.py": program})) == []
    write_files(tmp_path, {"tf-graphlint.toml": 'traced-entry-points = ["graphs.compiled"]'})
    assert places(tmp_path) == ["a.py:7 TFG101"]


def test_a_projects_own_function_can_be_declared_to_run_eagerly(tmp_path: Path) -> None:
    wrapper = "def on_host(function):\n    return function\n"
    program = FAULTY.replace("\n\n@", "from host import on_host\n@").replace("def flip", "@on_host\ndef flip")
    assert places(write_project(tmp_path, {"a.py": program, "host.py": wrapper})) == ["a.py:7 TFG101"]
    write_files(tmp_path, {"tf-graphlint.toml": 'eager-entry-points = ["host.on_host"]'})
    assert places(tmp_path) == []


def test_a_library_can_be_assumed_to_be_traced(tmp_path: Path) -> None:
    write_project(tmp_path, {"a.py": f"{IMPORTS}def flip(image):\n    return np.fliplr(tf.abs(image))\n"})
    assert places(tmp_path) == []
    assert places(tmp_path, "--assume-traced") == ["a.py:4 TFG101"]
    write_files(tmp_path, {"tf-graphlint.toml": "assume-traced = true"})
    assert places(tmp_path) == ["a.py:4 TFG101"]


def test_every_documented_default_can_be_written_down(tmp_path: Path) -> None:
    page = (Path(__file__).parents[2] / "docs" / "settings.md").read_text()
    rows = re.findall(
        r"^\| (`[^|]*`) \| `([^`]*)` \|", page.split("## Keys")[1].split("\n## ")[0], re.MULTILINE
    )
    defaults = [f"{key} = {value}" for keys, value in rows for key in re.findall("`(.*?)`", keys)]
    assert 'src = [".", "src"]' in defaults
    assert places(write_project(tmp_path, {"a.py": FAULTY}, "\n".join(defaults))) == ["a.py:7 TFG101"]
