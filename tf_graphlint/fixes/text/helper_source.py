"""The helper functions in `snippets`, read as text: the linter never imports TensorFlow."""

from __future__ import annotations

import ast
import builtins
import re
from functools import cache
from pathlib import Path

from tf_graphlint.analysis import syntax


def files_by_function(folder: Path) -> dict[str, Path]:
    """The file of each top-level function. It runs at import, so it searches the text and parses nothing."""
    found: dict[str, Path] = {}
    for path in sorted(folder.glob("*.py")):
        for name in re.findall(r"(?m)^def (\w+)", path.read_text(encoding="utf-8")):
            if name in found:
                raise ValueError(f"the helper `{name}` is defined in {found[name].name} and in {path.name}")
            found[name] = path
    return found


FILES = files_by_function(Path(__file__).parents[1] / "snippets")


@cache
def _definition(name: str) -> tuple[ast.FunctionDef, str]:
    text = FILES[name].read_text(encoding="utf-8")
    node = next(n for n in ast.parse(text).body if isinstance(n, ast.FunctionDef) and n.name == name)
    return node, ast.get_source_segment(text, node) or ""


def source_of(name: str, alias: str = "tf") -> str:
    return re.sub(r"(?<![\w.])tf\.", f"{alias}.", _definition(name)[1])


def self_contained(name: str) -> str:
    """A helper that imports TensorFlow when it is called, and whose annotations do not need it."""
    text = _definition(name)[1]
    header, body = re.split(r'(?m)^(?=    """)', text, maxsplit=1)
    header = re.sub(r'"[^"]*"|tf\.[\w.]+(?=[,):]| =|$)', _quoted_annotation, header, flags=re.MULTILINE)
    docstring, end, rest = body.partition('"""\n')
    return header + docstring + end + "    import tensorflow as tf\n\n" * ("tf." in rest) + rest


def _quoted_annotation(match: re.Match[str]) -> str:
    is_annotation = match.string[: match.start()].endswith((": ", "-> ")) and match[0].startswith("tf.")
    return f'"{match[0]}"' if is_annotation else match[0]


def builtins_of(name: str) -> frozenset[str]:
    return syntax.names_read(_definition(name)[0]) & frozenset(dir(builtins))


@cache
def with_dependencies(name: str) -> tuple[str, ...]:
    """A helper after the helpers that it calls."""
    called = sorted(syntax.names_read(_definition(name)[0]) & FILES.keys() - {name})
    return tuple(dict.fromkeys([*(needed for other in called for needed in with_dependencies(other)), name]))
