"""A fix that is right only on a version that was assumed is not safe."""

from pathlib import Path

import pytest

from tests.support.command import findings, run
from tests.support.files import write_project
from tests.support.programs import FAULTY

ON_KERAS_TENSOR = """import tensorflow as tf

inputs = tf.keras.Input((3,))
model = tf.keras.Model(inputs, tf.abs(inputs))
"""


def ratings(folder: Path, files: dict[str, str]) -> list[str]:
    return [found["fix"]["applicability"] for found in findings(write_project(folder, files))]


def test_without_a_pin_code_for_keras_2_is_left_as_it_is(tmp_path: Path) -> None:
    assert ratings(tmp_path, {"main.py": ON_KERAS_TENSOR}) == ["unsafe"]
    assert "may run on TensorFlow 2.15" in run(tmp_path, "check", "--fix").stdout
    assert (tmp_path / "main.py").read_text() == ON_KERAS_TENSOR


@pytest.mark.parametrize("pin", ["tensorflow==2.22.0", "tensorflow>=2.16"])
def test_a_pin_settles_it(pin: str, tmp_path: Path) -> None:
    assert ratings(tmp_path, {"main.py": ON_KERAS_TENSOR, "requirements.txt": pin}) == ["safe"]


def test_a_fix_that_every_version_needs_is_safe_without_a_pin(tmp_path: Path) -> None:
    assert ratings(tmp_path, {"main.py": FAULTY}) == ["safe"]


def test_a_range_needs_the_same_fix_on_its_oldest_version(tmp_path: Path) -> None:
    source = "import numpy as np\n" + ON_KERAS_TENSOR.replace("tf.abs", "np.abs")
    assert ratings(tmp_path, {"main.py": source, "requirements.txt": "tensorflow>=2.10"}) == ["unsafe"]
