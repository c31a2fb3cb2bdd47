"""No way of starting a check imports the code that it checks."""

import os
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml

from tests.support.files import write_project
from tests.support.programs import FAULTY

CHECKOUT = Path(__file__).parents[2]
PLANTED = "open(__file__ + '.imported', 'w').close()\n"
NEWER_SYNTAX = "import keras\nlazy import os\n"


def plant(folder: Path, *more: str) -> Path:
    names = ("logging", "json", "signal", "pickle", "click", "libcst", "dataclasses", *more)
    return write_project(
        folder, {"a.py": FAULTY, "b.py": NEWER_SYNTAX, **{f"{n}.py": PLANTED for n in names}}
    )


def output_of(folder: Path, *command: str, **variables: str) -> str:
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "PYTHONPATH": str(folder), **variables}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert not list(folder.glob("*.imported"))
    assert not done.stderr
    return done.stdout


def test_the_module_and_its_parser_process(tmp_path: Path) -> None:
    assert "Found 1 error" in output_of(plant(tmp_path), sys.executable, "-m", "tf_graphlint", "check")


@pytest.mark.parametrize(
    "hook", yaml.safe_load((CHECKOUT / ".pre-commit-hooks.yaml").read_text()), ids=["check", "fix"]
)
def test_the_hooks(tmp_path: Path, hook: dict[str, str]) -> None:
    plant(tmp_path, "sitecustomize", "tf_graphlint")
    assert "a.py" in output_of(tmp_path, *shlex.split(hook["entry"]), "a.py", "b.py")


def test_the_action(tmp_path: Path) -> None:
    project = plant(tmp_path / "project", "sitecustomize", "venv", "pip")
    # A wheel with nothing in it stands for the action, so that no index is needed.
    metadata = {"METADATA": "Metadata-Version: 2.1\nName: empty\nVersion: 1\n", "RECORD": ""}
    metadata["WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    wheel = tmp_path / "empty-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, text in metadata.items():
            archive.writestr(f"empty-1.dist-info/{name}", text)
    variables = {
        "PYTHON": sys.executable,
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_ACTION_PATH": str(wheel),
        "PIP_NO_INDEX": "1",
        "CHECKED": ".",
    }
    _, install, check = yaml.safe_load((CHECKOUT / "action.yml").read_text())["runs"]["steps"]
    output_of(project, "bash", "-e", "-c", install["run"], **variables)
    assert list(tmp_path.glob("tf-graphlint/lib/*/site-packages/empty-1.dist-info"))
    assert "TFG101" in output_of(project, "bash", "-e", "-c", check["run"], **variables)
