"""The functions in `helpers`, read as text: the linter never imports TensorFlow."""

from __future__ import annotations

import ast
import builtins
from functools import cache
from pathlib import Path

from tf_graphlint.analysis import syntax


@cache
def _definitions() -> dict[str, tuple[ast.FunctionDef, str]]:
    found = {}
    for path in sorted(Path(__file__).with_name("helpers").glob("*.py")):
        text = path.read_text(encoding="utf-8")
        for node in ast.parse(text).body:
            if isinstance(node, ast.FunctionDef):
                found[node.name] = (node, ast.get_source_segment(text, node) or "")
    return found


def source_of(name: str) -> str:
    return _definitions()[name][1]


def builtins_of(name: str) -> frozenset[str]:
    return syntax.names_read(_definitions()[name][0]) & frozenset(dir(builtins))


@cache
def with_dependencies(name: str) -> tuple[str, ...]:
    """A helper after the helpers that it calls."""
    called = sorted(syntax.names_read(_definitions()[name][0]) & _definitions().keys() - {name})
    return tuple(dict.fromkeys([*(needed for other in called for needed in with_dependencies(other)), name]))
