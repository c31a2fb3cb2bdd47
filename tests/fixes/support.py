"""Fixing whole files in place, in the test's own process, and running them."""

from __future__ import annotations

import re
import textwrap
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import numpy as np

from tests.support.files import write_files
from tests.support.rewriting import load
from tests.support.running import Outcome
from tf_graphlint.findings import Finding
from tf_graphlint.linter import lint
from tf_graphlint.linter.fix_loop import fix
from tf_graphlint.project import Workspace
from tf_graphlint.project.settings import Settings
from tf_graphlint.project.versions import parse_target


class Fixed(NamedTuple):
    text: str
    caveats: list[str]
    remaining: list[str]

    @property
    def own_text(self) -> str:
        """Without the helpers that were inserted."""
        return re.sub(r"(?ms)^def _\w+\(.*?\n\n\n", "", self.text)


def _workspace(target: str) -> Workspace:
    return Workspace(Settings(target_tensorflow=parse_target(target), unsafe_fixes=True))


def _laid_out(folder: Path, files: dict[str, str]) -> list[str]:
    texts = {name: textwrap.dedent(text).lstrip("\n") for name, text in files.items()}
    write_files(folder, {"pyproject.toml": "", **texts})
    return [str(folder / name) for name in files]


def found_in(folder: Path, files: dict[str, str], target: str = "2.22") -> list[Finding]:
    result = lint(_workspace(target), _laid_out(folder, files))
    assert not result.failures, result.failures
    return [diagnostic.finding for diagnostic in result.report.diagnostics]


def fixed(folder: Path, source: str, target: str = "2.22", name: str = "main.py") -> Fixed:
    result = fix(_workspace(target), _laid_out(folder, {name: source}), write=True)
    assert not result.remaining.failures, result.remaining.failures
    caveats = [caveat for each in result.fixed for caveat in each.finding.fix.caveats]
    remaining = [diagnostic.finding.code for diagnostic in result.remaining.report.diagnostics]
    return Fixed((folder / name).read_text(), list(dict.fromkeys(caveats)), remaining)


def loaded(path: Path, text: str) -> ModuleType:
    """AutoGraph needs the source in a file."""
    path.write_text(textwrap.dedent(text).lstrip("\n"))
    return load(path)


def assert_same(got: object, meant: object, atol: float = 1e-5) -> None:
    import tensorflow as tf

    def flat(value: object) -> Outcome:
        leaves = tf.nest.flatten(value, expand_composites=True)
        return Outcome([np.asarray(tf.constant(x) if isinstance(x, str) else x) for x in leaves])

    assert flat(got).agrees_with(flat(meant), atol), f"{got} is not {meant}"
