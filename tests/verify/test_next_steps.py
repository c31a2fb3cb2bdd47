"""What a function that was not tried says to type next."""

import pytest

from tests.support.command import run
from tests.support.files import write_project
from tests.support.scripted_engine import replacing, use_scripted_engine
from tf_graphlint.project import Workspace
from tf_graphlint.verify import next_steps

MODEL = "import numpy as np\nimport tensorflow as tf\n\ndef score(x):\n    return np.abs(x)\n"
NO_INPUT = "no input is known for `x`: pass, say, `--input 'x=float32[?,3]'`"
SCRIPT = "from model import score\nif __name__ == '__main__':\n    score(load())\n"
TEST = "from model import score\ndef test_score():\n    score(load())\n"
DEMO = MODEL + "def demo(size=3):\n    return score(load(size))\n"


@pytest.mark.parametrize(
    ("files", "cause", "ran", "advice"),
    [
        ({"my train.py": SCRIPT}, NO_INPUT, None, "add `--run \"python 'my train.py'\"`"),
        ({"test_model.py": TEST}, NO_INPUT, None, "add `--run 'python -m pytest test_model.py'`"),
        ({"a.py": "import model\nprint(1)", "long.py": SCRIPT}, NO_INPUT, None, "`--run 'python long.py'`"),
        ({"model.py": DEMO}, NO_INPUT, None, "model.py::score --against UNFIXED.py --called-by 'demo()'`"),
        ({}, NO_INPUT, None, "model.py::score --against UNFIXED.py --input 'x=float32[?,3]'`"),
        ({"a.py": SCRIPT, "b.py": SCRIPT}, "it was never called", "python a.py", "try `--run 'python b.py'`"),
        ({"a.py": SCRIPT}, "a trial may write only there", None, "apply it with `--fix` alone"),
    ],
)
def test_the_advice_fits_the_project(tmp_path, monkeypatch, files, cause, ran, advice):
    monkeypatch.chdir(write_project(tmp_path, {"model.py": MODEL, **files}))
    path = str(tmp_path / "model.py")
    assert next_steps.for_a_fix(Workspace().project_of(path), path, "score", cause, ran).endswith(advice)


@pytest.mark.tensorflow
def test_both_commands_give_it(tmp_path, monkeypatch, shared_runner):
    write_project(tmp_path, {"model.py": MODEL, "train.py": SCRIPT})
    assert "add `--run 'python train.py'`" in run(tmp_path, "verify", "model.py::score").stderr
    use_scripted_engine(monkeypatch, lambda source: list(replacing(source, r"np\.abs", "tf.abs")))
    assert "add `--run 'python train.py'`" in run(tmp_path, "check", "--fix", "--verify").stderr
