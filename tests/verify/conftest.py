import contextlib
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from tf_graphlint.verify.runner import Runner


@pytest.fixture(scope="session")
def runner() -> Iterator[Runner]:
    """One import of TensorFlow for all tests."""
    with Runner() as shared:
        yield shared


@pytest.fixture
def shared_runner(runner: Runner, monkeypatch: pytest.MonkeyPatch) -> None:
    """Makes the commands use it too."""
    monkeypatch.setattr("tf_graphlint.verify.runner.Runner", lambda python: contextlib.nullcontext(runner))


@pytest.fixture
def write(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Callable[[str, str], Path]:
    """Writes a module, with NumPy and TensorFlow imported in its first line, into an empty working folder."""
    monkeypatch.chdir(tmp_path)

    def write_module(name: str, text: str) -> Path:
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            "import numpy as np, tensorflow as tf\n" + textwrap.dedent(text).lstrip("\n"), "utf-8"
        )
        return path

    return write_module
