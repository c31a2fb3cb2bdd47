"""Show a report as a table of modes by devices, or as JSON."""

from __future__ import annotations

import dataclasses
from typing import Any

from tf_graphlint.report.text import printable, relative_path
from tf_graphlint.verify.worker.protocol import Location, TableCell, VerifyReport

JSON_VERSION = 1
_VERDICTS = ("same", "wrong", "not-run")


def as_text(report: VerifyReport, target: str, reference: str | None) -> str:
    lines = [target + (f" against {reference}" if reference else " against its own eager run")]
    if report.inputs:
        lines.append("inputs: " + "; ".join(f"({inputs})" for inputs in dict.fromkeys(report.inputs)))
    for dtype, allowed in report.tolerances.items():
        lines.append(f"tolerance for {dtype}: {allowed['atol']:g} + {allowed['rtol']:g} * |expected|")
    if report.cells:
        lines += ["", *_table(report), ""]
    lines += problems(report)
    lines += [f"note: {note}" for note in report.notes]
    if report.exit_code == 0:
        count = sum(cell.status == "same" for cell in report.cells)
        runs = "1 run agrees" if count == 1 else f"{count} runs agree"
        lines.append(f"{runs} with the reference on TensorFlow {report.versions['tensorflow']}")
    return "\n".join(printable(line) for line in lines).rstrip() + "\n"


def problems(report: VerifyReport) -> list[str]:
    """One line for each thing that went wrong, naming all the runs that it went wrong in."""
    runs: dict[str, list[str]] = {}
    for cell in report.cells:
        if cell.wrong:
            place = f"{_place(cell.location)}: " if cell.location else ""
            device = f" on {cell.device}" if len(report.devices) > 1 else ""
            runs.setdefault(f"{cell.status}: {place}{cell.detail}", []).append(cell.label + device)
    return [f"[{'; '.join(labels)}] {problem}" for problem, labels in runs.items()]


def as_json(report: VerifyReport, target: str, reference: str | None) -> dict[str, Any]:
    return {
        "version": JSON_VERSION,
        "target": target,
        "reference": reference,
        "verdict": _VERDICTS[report.exit_code],
        "error": report.error,
        "versions": report.versions,
        "devices": report.devices,
        "inputs": report.inputs,
        "tolerances": report.tolerances,
        "cells": [dataclasses.asdict(cell) for cell in report.cells],
        "notes": report.notes,
    }


def _table(report: VerifyReport) -> list[str]:
    rows: dict[str, list[str]] = {"": [f"{name} ({hardware})" for name, hardware in report.devices.items()]}
    for cell in report.cells:
        rows.setdefault(cell.label, []).append(_verdict(cell))
    grid = [[label, *verdicts] for label, verdicts in rows.items()]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    return ["   ".join(map(str.ljust, row, widths)).rstrip() for row in grid]


def _verdict(cell: TableCell) -> str:
    if cell.status == "not-run":
        return f"not run: {cell.detail}" if cell.detail else "not run"
    if cell.wrong:
        return "fails: not compilable" if cell.detail.startswith("not compilable") else cell.status
    gradients = ", gradients too" if cell.gradients_compared else ""
    return f"same{gradients}" + (f" (largest error {cell.max_error:.1e})" if cell.max_error else "")


def _place(location: Location) -> str:
    cell = f"cell {location.cell}:" if location.cell else ""
    return f"{relative_path(location.filename)}:{cell}{location.row}"
