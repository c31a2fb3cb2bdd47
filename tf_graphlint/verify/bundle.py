"""Gather exported functions into a folder that replays without TensorFlow."""

from __future__ import annotations

import json
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any, Self

from tf_graphlint import __version__
from tf_graphlint.verify.worker.protocol import CannotRun, VerifyReport

FORMAT = "tf-graphlint-bundle"
VERSION = 1
_DATA_FILE = re.compile(r"[0-9a-f]{16}\.(npz|mlir\.gz)")


class Bundle:
    """The destination stays as it is until `write`."""

    def __init__(self, destination: Path) -> None:
        _check_replaceable(destination)
        self._destination = destination
        self._scratch = tempfile.TemporaryDirectory(prefix="tf-graphlint-")
        self.scratch = self._scratch.name
        """Where jobs export to."""
        self.cases: list[dict[str, Any]] = []
        self.left_out: list[dict[str, str]] = []
        self._versions: dict[str, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    def add(self, function: str, report: VerifyReport) -> None:
        self._versions |= report.versions
        self.cases += [{"function": function, **entry} for entry in report.exported]
        if not report.exported:
            self.left_out.append({"function": function, "reason": str(report.export_error or report.error)})

    def write(self, **provenance: str) -> None:
        manifest = {
            "format": FORMAT,
            "version": VERSION,
            "exported_with": {"tf-graphlint": __version__, **provenance, **self._versions},
            "cases": self.cases,
            "left_out": self.left_out,
        }
        names = {case[key] for case in self.cases for key in ("module", "arrays")}
        data = self._destination / "data"
        try:
            data.mkdir(parents=True, exist_ok=True)
            for name in names:
                shutil.copyfile(Path(self.scratch, name), data / name)
            shutil.copyfile(Path(__file__).with_name("replay.py"), self._destination / "replay.py")
            (self._destination / "manifest.json").write_text(json.dumps(manifest, indent=1) + "\n", "utf-8")
            for stale in data.iterdir():
                if stale.name not in names and _DATA_FILE.fullmatch(stale.name):
                    stale.unlink()
        except OSError as error:
            raise CannotRun(f"cannot write the bundle to {self._destination}: {error.strerror}") from error


def _check_replaceable(destination: Path) -> None:
    try:
        if not destination.exists() or not any(destination.iterdir()):
            return
        if json.loads((destination / "manifest.json").read_bytes())["format"] == FORMAT:
            return
    except (OSError, ValueError, KeyError, TypeError):
        pass
    raise CannotRun(f"{destination} is neither an empty folder nor a bundle: export to another place")
