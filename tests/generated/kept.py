"""The programs whose safe fix was once wrong. They are kept as text, since a seed holds for one grammar."""

from __future__ import annotations

import json
import tomllib
from pathlib import Path

from tests.generated.inputs import Domain, Parameter
from tests.generated.programs import Program

KEPT = Path(__file__).with_name("once_wrong.toml")


def kept() -> list[Program]:
    def parameter(index: int, dtype: str, shape: list[int], open_axes: int, domain: str) -> Parameter:
        return Parameter(f"p{index}", dtype, tuple(shape), open_axes, Domain[domain])

    return [
        Program(
            each["seed"],
            each["source"],
            tuple(parameter(index, *fields) for index, fields in enumerate(each["parameters"])),
            each["takes_arrays"],
        )
        for each in tomllib.loads(KEPT.read_text(encoding="utf-8"))["program"]
    ]


def keep(program: Program) -> None:
    if any(each.source == program.source for each in kept()):
        return
    parameters = [[p.dtype, p.shape, p.open_axes, p.domain.name] for p in program.parameters]
    with KEPT.open("a", encoding="utf-8") as file:
        file.write(
            f"\n[[program]]\nseed = {program.seed}\nparameters = {json.dumps(parameters)}\n"
            f"takes_arrays = {json.dumps(program.takes_arrays)}\nsource = '''\n{program.source}'''\n"
        )
