"""The releases that a file's code can run on at all, by the names and arguments that it uses."""

from __future__ import annotations

import ast
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from tf_graphlint.project.evidence.telling_names import ARGUMENTS, NAMES
from tf_graphlint.project.versions import Version
from tf_graphlint.source import trees

_LAST_PARTS = frozenset(name.rpartition(".")[2] for name in NAMES)
_IMPORT = re.compile(r"^(?:import|from) +(?:tensorflow|keras)(?:\([^)]*\)|\\\n|[^\n(#;])*", re.MULTILINE)
_ASKS_VERSION = re.compile(
    r"version|hasattr|keras_?[23]|tf_?[12]|legacy|backend|available|TYPE_CHECKING", re.I
)


class Need(NamedTuple):
    what: str
    first: Version
    last: Version


def telling_rows(text: str) -> list[int]:
    """The lines that may show a need, by the file's own spelling. A file with none need not be parsed."""
    spellings = {f"{keyword}{equals}" for _, keyword in ARGUMENTS for equals in ("=", " =")}
    statements = _IMPORT.findall(text)
    for statement in statements:
        spellings |= _spellings_after(statement)
    offsets = (
        found.start()
        for spelling in spellings
        if statements and spelling in text
        for found in re.finditer(re.escape(spelling), text)
    )
    rows, row, counted_to = [], 1, 0
    for offset in sorted(offsets):
        row, counted_to = row + text.count("\n", counted_to, offset), offset
        rows.append(row)
    return rows


@lru_cache(maxsize=4096)
def _spellings_after(statement: str) -> frozenset[str]:
    """How the telling names are written after this import. It is among them if it is telling itself."""
    try:
        [node] = ast.parse(statement).body
    except (SyntaxError, ValueError):
        return frozenset()
    spellings = set()
    for alias, meaning, name in _imported(node) if isinstance(node, ast.Import | ast.ImportFrom) else ():
        spellings |= {alias + each.removeprefix(meaning) for each in NAMES if each.startswith(f"{meaning}.")}
        if any(_needs_of_name(name)):
            spellings.add(statement)
    return frozenset(spellings)


def needs_of(tree: ast.Module, rows: Sequence[int]) -> frozenset[Need]:
    imports = [each for each in tree.body if isinstance(each, ast.Import | ast.ImportFrom)]
    imported = [pair for statement in imports for pair in _imported(statement)]
    aliases = {alias: meaning for alias, meaning, _ in imported}
    # `tf = tf.compat.v1` gives the name another meaning, as does an import in a `try`.
    for statement in tree.body:
        if not isinstance(statement, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef):
            for name in _bound_in(statement):
                aliases.pop(name, None)
    needs = {need for _, _, name in imported for need in _needs_of_name(name)}
    for node in _unguarded(tree.body, rows):
        if isinstance(node, ast.Attribute) and node.attr in _LAST_PARTS:
            needs.update(_needs_of_name(_meaning(node, aliases)))
        elif isinstance(node, ast.Call) and node.keywords:
            callee = _canonical(_meaning(node.func, aliases))
            needs.update(
                Need(f"`{keyword}=`", *span)
                for (prefix, keyword), span in ARGUMENTS.items()
                if callee.startswith(prefix) and any(given.arg == keyword for given in node.keywords)
            )
    return frozenset(needs)


def _imported(statement: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, str, str]]:
    """The name that is bound, what it then means, and what is imported."""
    for alias in statement.names:
        if isinstance(statement, ast.ImportFrom):
            full = f"{'.' * statement.level}{statement.module}.{alias.name}"
            yield alias.asname or alias.name, full, full
        else:
            top = alias.name.partition(".")[0]
            yield alias.asname or top, alias.name if alias.asname else top, alias.name


def _bound_in(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, ast.Import | ast.ImportFrom):
        yield from (alias for alias, _, _ in _imported(statement))
    elif isinstance(statement, ast.Assign):
        yield from (target.id for target in statement.targets if isinstance(target, ast.Name))
    elif isinstance(statement, ast.If | ast.Try):
        handled = [each for handler in getattr(statement, "handlers", ()) for each in handler.body]
        for inner in (*statement.body, *handled, *statement.orelse):
            yield from _bound_in(inner)


def _unguarded(block: Sequence[ast.stmt], rows: Sequence[int]) -> Iterator[ast.AST]:
    """The nodes on these rows, but for those that may run on some versions only."""
    for statement in block:
        if isinstance(statement, ast.If) and _asks_version(statement.test):
            if any(isinstance(each, ast.Return | ast.Raise) for each in (*statement.body, *statement.orelse)):
                return
            continue
        first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
        after = bisect_left(rows, first)
        if after == len(rows) or rows[after] > (statement.end_lineno or first):
            continue
        if isinstance(statement, ast.Try) and statement.handlers:
            continue
        inner = trees.children(statement)
        pending = [node for node in inner if not isinstance(node, ast.stmt)]
        for node in pending:
            if not (isinstance(node, ast.IfExp) and _asks_version(node.test)):
                yield node
                pending += trees.children(node)
        yield from _unguarded([node for node in inner if isinstance(node, ast.stmt)], rows)


def _asks_version(test: ast.expr) -> bool:
    names = (getattr(node, "id", None) or getattr(node, "attr", "") for node in trees.walk(test))
    return any(map(_ASKS_VERSION.search, names))


def _meaning(node: ast.expr, aliases: dict[str, str]) -> str:
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    is_known = isinstance(node, ast.Name) and node.id in aliases
    return ".".join((aliases[getattr(node, "id", "")], *reversed(parts))) if is_known else ""


def _canonical(name: str) -> str:
    return name.removeprefix("tensorflow.") if name.startswith("tensorflow.keras.") else name


def _needs_of_name(name: str) -> Iterator[Need]:
    while name:
        if name in NAMES:
            yield Need(f"`{name}`", *NAMES[name])
        name = name.rpartition(".")[0]
