"""Whatever goes wrong, `--fix` leaves no damaged or overwritten file."""

import os
import resource
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.support.command import COMMAND, run
from tests.support.files import write_project
from tests.support.programs import FAULTY
from tests.support.scripted_engine import replacing, use_scripted_engine
from tf_graphlint.findings import Finding
from tf_graphlint.source import SourceFile


def test_a_fix_keeps_the_mode_and_goes_through_a_link(tmp_path: Path) -> None:
    target = write_project(tmp_path, {"real.py": FAULTY}) / "real.py"
    target.chmod(0o751)
    (tmp_path / "link.py").symlink_to("real.py")
    assert run(tmp_path, "check", "--fix", "link.py").exit_code == 0
    assert (tmp_path / "link.py").is_symlink()
    assert target.read_text() != FAULTY
    assert target.stat().st_mode & 0o777 == 0o751


def test_a_file_with_two_names_is_fixed_once(tmp_path: Path) -> None:
    (write_project(tmp_path, {"real.py": FAULTY}) / "link.py").symlink_to("real.py")
    assert "Fixed 1 finding in 1 file:\n  real.py" in run(tmp_path, "check", "--fix").stdout


def test_a_read_only_file_keeps_its_finding_and_the_others_are_fixed(tmp_path: Path) -> None:
    (write_project(tmp_path, {"a.py": FAULTY, "b.py": FAULTY}) / "a.py").chmod(0o444)
    result = run(tmp_path, "check", "--fix", "--output-format", "concise")
    assert (result.exit_code, result.stderr) == (2, "error: a.py: not fixed: it is read-only\n")
    assert result.stdout.startswith("a.py:7:12: TFG101")
    assert (tmp_path / "a.py").read_text() == FAULTY != (tmp_path / "b.py").read_text()


def test_a_write_that_runs_out_of_room_leaves_the_file(tmp_path: Path) -> None:
    write_project(tmp_path, {"a.py": FAULTY})
    done = subprocess.run(
        [*COMMAND, "check", "--fix", "--no-cache"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (2, "error: a.py: not fixed: file too large\n")
    assert (tmp_path / "a.py").read_text() == FAULTY
    assert sorted(os.listdir(tmp_path)) == ["a.py", "pyproject.toml"]


def test_an_edit_during_the_run_is_not_overwritten(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    def script(source: SourceFile) -> list[Finding]:
        Path(source.path).write_text("saved meanwhile")
        return replacing(source, "old", "new")

    use_scripted_engine(monkeypatch, script)
    result = run(write_project(tmp_path, {"a.py": "import keras\nold\n"}), "check", "--fix")
    assert (result.exit_code, result.stderr) == (2, "error: a.py: not fixed: it changed during the run\n")
    assert (tmp_path / "a.py").read_text() == "saved meanwhile"


def test_an_interrupt_between_passes_writes_nothing(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    def script(source: SourceFile) -> Iterator[Finding]:
        if "new" in source.text:
            raise KeyboardInterrupt
        yield from replacing(source, "old", "new")

    use_scripted_engine(monkeypatch, script)
    result = run(write_project(tmp_path, {"a.py": "import keras\nold\n"}), "check", "--fix")
    assert (result.exit_code, result.output) == (130, "")
    assert (tmp_path / "a.py").read_text() == "import keras\nold\n"


def test_a_crash_names_the_file_and_spares_the_rest(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    def script(source: SourceFile) -> list[Finding]:
        if "crash" in source.text:
            raise KeyError("x")
        return replacing(source, "old", "new")

    use_scripted_engine(monkeypatch, script)
    crashing = "import keras\ncrash  # noqa: TFG101\n"
    write_project(tmp_path, {"a.py": crashing, "b.py": "import keras\nold\n"})
    result = run(tmp_path, "check", "--fix", "--exit-zero")
    assert result.exit_code == 2
    assert result.stderr.startswith("error: a.py: a bug in tf-graphlint stopped the analysis: KeyError")
    assert (tmp_path / "a.py").read_text() == crashing
    assert "new" in (tmp_path / "b.py").read_text()
    assert "Traceback" in run(tmp_path, "check", "--verbose").stderr
    assert run(tmp_path, "check", "--baseline", "b.json", "--write-baseline").exit_code == 2
    assert not (tmp_path / "b.json").exists()
