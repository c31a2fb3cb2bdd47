"""Write down how the fixed fixtures fared under XLA in TensorFlow itself, as a replay would."""

from __future__ import annotations

import platform
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tf_graphlint import __version__
from tf_graphlint.verify.replay import CannotReplay, write_record

if TYPE_CHECKING:
    from tests.verify.fixture_runs import Run

METHOD = "tensorflow-xla"


def record_runs(runs: Sequence[Run], device: str, path: Path, provenance: dict[str, str]) -> bool:
    """Whether they pass. Raises `CannotReplay`, and writes nothing, if none got as far as such a device."""
    hardware = {name for run in runs for name in run.report.devices.values()}
    if not hardware:
        raise CannotReplay(
            f"nothing ran on a {device.upper()}: {runs[0].report.error if runs else 'no fixture'}"
        )
    cases = {run.function: [] for run in runs}
    for run in runs:
        cases[run.function] += _cases(run)
    facts = {
        "method": METHOD,
        "device": {"platform": device, "name": " and ".join(sorted(hardware)), "machine": platform.machine()},
        "versions": {name: version for run in runs for name, version in run.report.versions.items()},
        "exported_with": {"tf-graphlint": __version__, **provenance},
        "manifest_sha256": None,
        "left_out": [
            {"function": function, "reason": "it does not compile, and is not meant to"}
            for function, found in cases.items()
            if not found
        ],
    }
    return write_record(path, facts, [case for found in cases.values() for case in found])


def _cases(run: Run) -> Iterator[dict[str, Any]]:
    def case(call: str, status: str, detail: str, error: float | None = None) -> dict[str, Any]:
        verdict = {"values_compared": True, "status": status, "detail": detail, "max_error": error}
        return {"function": run.function, "call": call, **verdict}

    if run.report.error:
        yield case("", "fails", run.report.error)
        return
    for cell in run.report.cells:
        excused = cell.status == "fails" and not run.must_compile
        if cell.mode == "xla" and not excused and cell.detail != "not asked for":
            call = f"{cell.label} on {cell.device}: {'; '.join(run.report.inputs)}"
            # A cell that did not run was computed on another device.
            yield case(
                call, "fails" if cell.status == "not-run" else cell.status, cell.detail, cell.max_error
            )
