"""Fixing a short program, and comparing it as a graph with what the original computed eagerly."""

from __future__ import annotations

import contextlib
import importlib.util
import re
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from tests.support.running import installed_version
from tf_graphlint.linter import fix
from tf_graphlint.project import Workspace
from tf_graphlint.project.settings import RuleChoice, Settings
from tf_graphlint.project.versions import parse_target

_BRIDGE = re.compile("(?:py|numpy)_function")
_MODULES = {
    "math": "math",
    "os": "os",
    "random": "random",
    "re": "re",
    "sys": "sys",
    "time": "time",
    "np": "numpy as np",
}
# name: (its spec, a value for each of two calls)
_TENSORS: dict[str, tuple[str, tuple[Any, Any]]] = {
    "x": ("[4]", ([1.0, -2.0, 3.0, 4.0], [0.5, 0.25, -8.0, 2.0])),
    "m": ("[3, 2]", (np.arange(6.0).reshape(3, 2), np.ones((3, 2)))),
    "batch": ("[None, 3]", (np.arange(6.0).reshape(2, 3), np.arange(15.0).reshape(5, 3) - 4)),
    "image": ("[None, None, 3]", (np.arange(72.0).reshape(4, 6, 3), np.arange(45.0).reshape(5, 3, 3))),
    "s": ("[]", (1.5, -0.25)),
    "i": ("[], tf.int32", (1, 2)),
    "j": ("[], tf.int64", (-1, 0)),
    "byte": ("[], tf.uint8", (2, 0)),
    "ids": ("[None], tf.int32", ([0, 2], [-1, 1, 0])),
    "path": ("[], tf.string", ("data/Cat/Été 01.v2.png", "dog.jpg")),
    "line": ("[], tf.string", ("  12,a.b*, Größe\t", "7,,x")),
    "word": ("[], tf.string", ("oak", "pine")),
}


@dataclass(frozen=True)
class Fixed:
    before: Path
    after: Path
    remaining: list[str]
    caveats: list[str]
    is_changed: bool

    @property
    def text(self) -> str:
        return self.after.read_text(encoding="utf-8")


def traced(body: str, setup: str = "", options: str = "") -> str:
    """A program whose `tf.function` takes those of the tensors above that the body names."""
    names = [name for name in _TENSORS if re.search(rf"(?<![\w.%\"\\]){name}\b(?!\")", body)] or ["x"]
    specs = ", ".join(f"tf.TensorSpec({_TENSORS[name][0]})" for name in names)
    block = textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")
    decorator = f"@tf.function(input_signature=[{specs}]{', ' * bool(options)}{options})"
    return f"{textwrap.dedent(setup)}\n\n\n{decorator}\ndef f({', '.join(names)}):\n{block}\n"


def unconverted(body: str, setup: str = "") -> str:
    return traced(body, setup, "autograph=False")


def fixed(source: str, folder: Path, target: str | None = None, *, also: tuple[str, ...] = ()) -> Fixed:
    """Applies every fix, `also` of those rules. The source needs no imports, unless it has its own."""
    text = textwrap.dedent(source).lstrip("\n")
    if not text.startswith(("import ", "from ")):
        modules = [module for name, module in _MODULES.items() if re.search(rf"(?<![\w.]){name}\.", text)]
        text = "".join(f"import {module}\n" for module in [*modules, "tensorflow as tf"]) + "\n" + text
    (folder / "pyproject.toml").touch()
    before, after = folder.resolve() / "before.py", folder.resolve() / "after.py"
    before.write_text(text, encoding="utf-8")
    settings = Settings(
        target_tensorflow=parse_target(target or installed_version()),
        unsafe_fixes=True,
        rule_choices=(RuleChoice(extend_select=also),),
    )
    result = fix(Workspace(settings), [str(before)])
    assert not result.remaining.failures, result.remaining.failures
    after.write_text(result.changed[0][1].text if result.changed else text, encoding="utf-8")
    remaining = [diagnostic.finding.message for diagnostic in result.remaining.report.diagnostics]
    caveats = [caveat for diagnostic in result.fixed if diagnostic.fix for caveat in diagnostic.fix.caveats]
    return Fixed(before, after, remaining, caveats, bool(result.changed))


def load(path: Path) -> ModuleType:
    specification = importlib.util.spec_from_file_location(f"{path.parent.name}_{path.stem}", path)
    assert specification and specification.loader
    module = sys.modules[specification.name] = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


@contextlib.contextmanager
def eagerly() -> Iterator[None]:
    import tensorflow as tf

    tf.config.run_functions_eagerly(True)
    try:
        yield
    finally:
        tf.config.run_functions_eagerly(False)


def inputs_of(function: Any, call: int) -> list[Any]:
    import tensorflow as tf

    code = function.python_function.__code__
    names = code.co_varnames[: code.co_argcount]
    return [
        tf.constant(_TENSORS[n][1][call], spec.dtype)
        for n, spec in zip(names, function.input_signature, strict=True)
    ]


def _on_host(tensor: Any) -> Any:
    value = tensor.numpy()
    return value.decode() if isinstance(value, bytes) else value if value.ndim else value.item()


def _results(module: ModuleType, *, may_use_host: bool = False) -> list[Any]:
    if hasattr(module, "run"):
        return [module.run()]
    if not may_use_host:
        return [module.f(*inputs_of(module.f, call)) for call in range(2)]
    try:
        return [module.f.python_function(*inputs_of(module.f, call)) for call in range(2)]
    except (TypeError, AttributeError, IndexError, ValueError):
        # Some code cannot take eager tensors either, and is meant for strings and arrays.
        return [module.f.python_function(*map(_on_host, inputs_of(module.f, call))) for call in range(2)]


def _assert_same(got: Any, meant: Any) -> None:
    if isinstance(got, list | tuple):
        assert len(got) == len(meant)
        for one, other in zip(got, meant, strict=True):
            _assert_same(one, other)
        return
    got, meant = np.asarray(got), np.asarray(meant)
    assert got.shape == meant.shape
    if got.dtype.kind in "OSU":
        texts = [
            [v.decode() if isinstance(v, bytes) else v for v in a.ravel().tolist()] for a in (got, meant)
        ]
        assert texts[0] == texts[1]
    else:
        assert got.dtype.kind.replace("u", "i") == meant.dtype.kind.replace("u", "i")
        np.testing.assert_allclose(got, meant, rtol=1e-5, atol=1e-5)


def repaired(source: str, folder: Path) -> Fixed:
    result = fixed(source, folder)
    print(result.text)
    assert not result.remaining, result.remaining
    assert result.is_changed, "no fault was found"
    assert len(_BRIDGE.findall(result.text)) == len(_BRIDGE.findall(source)), "it was only bridged"
    return result


def assert_repairs(source: str, folder: Path) -> Fixed:
    """The program has a function `f` that `traced` made, or a function `run` of its own."""
    result = repaired(source, folder)
    with eagerly():
        meant = _results(load(result.before), may_use_host=True)
        if not result.caveats:
            _assert_same(_results(load(result.after)), meant)
    _assert_same(_results(load(result.after)), meant)
    return result


def assert_no_native_fix(source: str, folder: Path) -> None:
    """The fault stays reported, or else goes behind a Python bridge."""
    result = fixed(source, folder, "2.22")
    assert result.remaining or _BRIDGE.search(result.text), result.text
