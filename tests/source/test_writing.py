import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.files import write_files
from tf_graphlint.source.writing import Change, WriteError, write_together


def both_changes(folder: Path) -> list[Change]:
    write_files(folder, {"a.py": "old", "b.py": "old"})
    return [Change(str(folder / name), b"new", b"old") for name in ("a.py", "b.py")]


def contents(folder: Path) -> dict[str, str]:
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failure_at_the_second_file_leaves_both(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, failure: BaseException
) -> None:
    outcomes = [failure, None]

    def fsync(descriptor: int) -> None:
        if outcome := outcomes.pop():
            raise outcome

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises((WriteError, KeyboardInterrupt)):
        write_together(both_changes(tmp_path))
    assert contents(tmp_path) == {"a.py": "old", "b.py": "old"}


def test_an_interrupt_between_the_renames_waits_for_the_last(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    replace = os.replace

    def interrupted(source: str, target: str) -> None:
        replace(source, target)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(os, "replace", interrupted)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            write_together(both_changes(tmp_path))
    finally:
        signal.signal(signal.SIGINT, handler)
    assert contents(tmp_path) == {"a.py": "new", "b.py": "new"}


def test_a_file_that_grew_is_not_overwritten(tmp_path: Path) -> None:
    changes = both_changes(tmp_path)
    (tmp_path / "b.py").write_text("older")
    with pytest.raises(WriteError, match="changed during the run"):
        write_together(changes)
    assert contents(tmp_path) == {"a.py": "old", "b.py": "older"}


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_while_staging_leaves_no_trace(tmp_path: Path, ending: signal.Signals) -> None:
    script = (
        "import os, signal; from tf_graphlint.source.writing import *\n"
        f"signal.signal({ending:d}, signal.SIG_DFL)\n"
        f"os.fsync = lambda descriptor: signal.raise_signal({ending:d})\n"
        f"write_together({both_changes(tmp_path)!r})"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == -ending
    assert contents(tmp_path) == {"a.py": "old", "b.py": "old"}
