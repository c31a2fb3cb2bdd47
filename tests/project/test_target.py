from pathlib import Path

import pytest

from tests.support.files import write_files
from tf_graphlint.project import Project, Settings, Target
from tf_graphlint.project.versions import NEWEST, Version, parse_target


def target(folder: Path, files: dict[str, str | bytes], name: str = "main.py") -> Target:
    return Project(write_files(folder, files)).target(str(folder / name))


@pytest.mark.parametrize(
    ("name", "content", "versions"),
    [
        ("requirements.txt", "numpy\ntensorflow==2.15.1  # tensorflow==2.1", [(2, 15)]),
        ("requirements.txt", "TensorFlow-CPU >= 2.13, < 2.16\r\n".encode("utf-16"), [(2, 13), (2, 15)]),
        ("requirements-dev.txt", "tensorflow[and-cuda]~=2.16.0rc0", [(2, 16)]),
        ("requirements/base.txt", "tensorflow>=2.10", [(2, 10), NEWEST]),
        ("requirements.txt", "tensorflow==2.9.*;os_name=='nt'\ntensorflow_macos==2.12.0", [(2, 9), (2, 12)]),
        ("pyproject.toml", '[project]\ndependencies = ["tensorflow>2.11,<=2.14"]', [(2, 11), (2, 14)]),
        ("pyproject.toml", '[tool.poetry.dependencies]\ntensorflow = "^2.18"', [(2, 18), NEWEST]),
        ("pyproject.toml", 'tensorflow = { optional = true, version = "~2.8.1" }', [(2, 8)]),
        ("setup.py", "setup(install_requires=['tensorflow-gpu==1.15.5'])", [(1, 15)]),
        ("environment.yml", "dependencies:\n  - tensorflow=2.10\n", [(2, 10)]),
    ],
)
def test_pins_give_the_oldest_and_newest_version(
    tmp_path: Path, name: str, content: str | bytes, versions: list[Version]
) -> None:
    assert target(tmp_path, {name: content}) == Target(tuple(versions), f"pinned in {name}")


def test_other_packages_pin_nothing(tmp_path: Path) -> None:
    others = "tensorflow\ntensorflow-addons==0.23\nmesh-tensorflow==0.1\ntensorflow_text==2.9"
    assert target(tmp_path, {"requirements.txt": others}).versions == (NEWEST,)


def test_the_nearest_pins_win(tmp_path: Path) -> None:
    files: dict[str, str | bytes] = {
        "requirements.txt": "tensorflow==2.18",
        "old/requirements.txt": "tensorflow==2.4",
    }
    assert target(tmp_path, files, "old/main.py").versions == ((2, 4),)


def test_a_retired_library_tells_the_version_of_its_importers_only(tmp_path: Path) -> None:
    files: dict[str, str | bytes] = {
        "main.py": "import layers",
        "layers.py": "from tensorflow_addons.image import rotate",
        "optional.py": "try:\n    import tensorflow_addons\nexcept ImportError:\n    pass",
    }
    assert target(tmp_path, files) == Target(((2, 15),), "the last that works with `tensorflow_addons`")
    assert target(tmp_path, files, "optional.py").versions == (NEWEST,)


def test_settings_override_pins(tmp_path: Path) -> None:
    write_files(tmp_path, {"requirements.txt": "tensorflow==2.4"})
    project = Project(tmp_path, Settings(target_tensorflow=((2, 20),), target_keras=2))
    assert project.target(str(tmp_path / "main.py")) == Target(((2, 20),), "set in the settings", 2)


def test_a_target_is_a_version_or_a_range() -> None:
    assert parse_target("2.15.1") == ((2, 15),)
    assert parse_target("2.99") == (NEWEST,)
    assert parse_target(">=2.13,<2.16") == ((2, 13), (2, 15))
    for text in ("", "2", "latest", "215.0", ">=3"):
        with pytest.raises(ValueError, match="names no TensorFlow release"):
            parse_target(text)
