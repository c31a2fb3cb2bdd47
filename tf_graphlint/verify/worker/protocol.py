"""What the parent asks and the worker answers, as data that survives a trip through JSON."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal

Status = Literal["same", "differs", "fails", "not-run"]
MODES = ("eager", "graph", "xla")


class Aspect(Enum):
    """What is compared beyond ordinary inputs and results. All but the last are edges."""

    ZEROS = "zeros"
    NEGATIVE = "negative"
    TIES = "ties"
    POWERS = "powers"
    LARGE = "large"
    SMALL = "small"
    NAN = "nan"
    INFINITY = "infinity"
    TEXT = "text"
    EMPTY = "empty"
    SIZES = "sizes"
    ARGUMENTS = "arguments"


ASPECTS = tuple(aspect.value for aspect in Aspect)
EDGES_STEP = "choosing the edges"
"""After it, each edge is a step under its own name."""


class CannotRun(Exception):
    """There is nothing to compare. The message names the cause."""


@dataclass(frozen=True)
class FileFunction:
    path: str
    expression: str
    """A name such as `Model.call`, or any expression that gives a callable in that file."""
    module: str
    """The dotted name under which the file is imported."""
    roots: list[str]
    """The folders from which the project's own imports resolve."""
    sources: dict[str, str] = field(default_factory=dict)
    """Text to run in place of what the files at these paths hold."""


@dataclass(frozen=True)
class InputSpec:
    """One argument."""

    kind: Literal["random", "npy", "text", "file", "python"]
    value: str
    """The dtype, path, text or expression."""
    name: str | None = None
    shape: list[int | str] = field(default_factory=list)
    """A string is a dynamic dimension: `?` or a name."""
    bounds: list[float] | None = None
    may_be_empty: bool = True


@dataclass(frozen=True)
class Options:
    modes: list[str] = field(default_factory=lambda: list(MODES))
    device: str | None = None
    rtol: float | None = None
    atol: float | None = None
    gradients: bool = True
    drives_graphs: bool = False
    """For eager code that calls traced code. Its graph run is a plain call, with `tf.function` left on."""
    fixed: str | None = None
    """The name of a function whose fixes are on trial. Every change in it must run, whatever rules it out."""
    ignored: list[str] = field(default_factory=list)
    """Values of `Aspect`."""


@dataclass(frozen=True)
class Location:
    filename: str
    row: int
    cell: int | None = None


@dataclass
class TableCell:
    """One way of running the function, and how that went."""

    mode: str
    shapes: Literal["static", "dynamic"]
    device: str
    status: Status = "not-run"
    detail: str = ""
    location: Location | None = None
    max_error: float | None = None
    gradients_compared: bool = False

    @property
    def label(self) -> str:
        return self.mode if self.shapes == "static" else f"{self.mode}, dynamic shapes"

    @property
    def wrong(self) -> bool:
        return self.status in ("differs", "fails")

    @property
    def pending(self) -> bool:
        return self.status == "not-run" and not self.detail

    @staticmethod
    def from_json(data: dict[str, Any]) -> TableCell:
        return TableCell(**{**data, "location": data["location"] and Location(**data["location"])})


@dataclass
class VerifyReport:
    versions: dict[str, str] = field(default_factory=dict)
    devices: dict[str, str] = field(default_factory=dict)
    """The hardware behind each of TensorFlow's device names."""
    inputs: list[str] = field(default_factory=list)
    """The arguments of each call."""
    tolerances: dict[str, dict[str, float]] = field(default_factory=dict)
    cells: list[TableCell] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    error: str | None = None
    """Why the comparison could not be made, or not as it was asked for."""
    exported: list[dict[str, Any]] = field(default_factory=list)
    """Entries for a bundle's manifest."""
    export_error: str | None = None

    @property
    def exit_code(self) -> int:
        if any(cell.wrong for cell in self.cells):
            return 1
        compared = any(cell.status == "same" for cell in self.cells)
        return 0 if compared and self.error is None else 2

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    @staticmethod
    def from_json(data: dict[str, Any]) -> VerifyReport:
        return VerifyReport(**{**data, "cells": [TableCell.from_json(cell) for cell in data["cells"]]})


@dataclass(frozen=True)
class Job:
    target: FileFunction
    reference: FileFunction | None = None
    inputs: list[InputSpec] = field(default_factory=list)
    inferred: list[InputSpec] = field(default_factory=list)
    """Named arguments, for the parameters that neither `inputs` nor an `input_signature` covers."""
    called_by: str | None = None
    """An expression whose first call of the function gives the arguments, in place of all specs."""
    options: Options = field(default_factory=Options)
    timeout: float = 120
    """Seconds for each step: loading, the reference, one cell, the export."""
    export: str | None = None
    """The folder that takes the files of a bundle."""
    folder: str = field(default_factory=os.getcwd)
    """Where the user's code runs."""
    settled: list[TableCell] = field(default_factory=list)
    """Cells that an earlier process finished, or died in."""

    @staticmethod
    def from_json(data: dict[str, Any]) -> Job:
        return Job(
            target=FileFunction(**data["target"]),
            reference=data["reference"] and FileFunction(**data["reference"]),
            inputs=[InputSpec(**spec) for spec in data["inputs"]],
            inferred=[InputSpec(**spec) for spec in data["inferred"]],
            called_by=data["called_by"],
            options=Options(**data["options"]),
            timeout=data["timeout"],
            export=data["export"],
            folder=data["folder"],
            settled=[TableCell.from_json(cell) for cell in data["settled"]],
        )
