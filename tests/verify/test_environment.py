"""The variables that a file sets for TensorFlow's import."""

import pytest

from tf_graphlint.source import SourceFile
from tf_graphlint.verify.targets import environment_of

ASSIGNMENT = "os.environ['CUDA_VISIBLE_DEVICES'] = 'assigned'\n"
DEFAULT = "os.environ.setdefault('CUDA_VISIBLE_DEVICES', 'default')\n"


@pytest.mark.parametrize(
    ("text", "outside", "expected"),
    [
        (ASSIGNMENT, "outside", "assigned"),
        (DEFAULT, None, "default"),
        (DEFAULT, "outside", "outside"),
        (ASSIGNMENT + DEFAULT, None, "assigned"),
    ],
)
def test_each_gets_the_value_that_python_would_give_it(monkeypatch, tmp_path, text, outside, expected):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if outside:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", outside)
    others = "os.environ['HOME'] = 'x'\nsettings['XLA_FLAGS'] = 'x'\n"
    source = SourceFile.from_text(str(tmp_path / "a.py"), text + others)
    assert environment_of(source) == {"CUDA_VISIBLE_DEVICES": expected}
