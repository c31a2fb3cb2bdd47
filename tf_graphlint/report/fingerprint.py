"""The identity of a finding, which survives moved lines, reformatting and reworded messages."""

from __future__ import annotations

import ast
import contextlib
import hashlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tf_graphlint.findings import Finding
from tf_graphlint.report.diagnostic import Report
from tf_graphlint.report.text import relative_path
from tf_graphlint.source import SourceError, SourceFile


class Identity(NamedTuple):
    code: str
    scope: str
    """The qualified name of the enclosing function or class."""
    flagged: str
    """A hash of the flagged code."""
    line: str
    """A hash of its line, which only tells equal findings of one scope apart."""


class Identifier:
    def __init__(self, sources: Mapping[str, SourceFile]) -> None:
        self._sources = sources
        self._scopes: dict[str, list[tuple[int, str]]] = {}

    def identify(self, finding: Finding) -> Identity:
        path, start, end = finding.span
        source = self._sources[path]
        if path not in self._scopes:
            self._scopes[path] = _scope_changes(source)
        scopes = self._scopes[path]
        scope = scopes[bisect_right(scopes, start, key=lambda change: change[0]) - 1][1]
        _, line_start, line_end = source.line_span(start)
        text = source.shown_text
        return Identity(finding.code, scope, _digest(text[start:end]), _digest(text[line_start:line_end]))


def fingerprints(report: Report, base: str) -> Iterator[str]:
    """A distinct one for each diagnostic, by which CI systems tell new findings from old."""
    identifier = Identifier(report.sources)
    seen: Counter[str] = Counter()
    for diagnostic in report.diagnostics:
        identity = identifier.identify(diagnostic.finding)
        key = "|".join((relative_path(diagnostic.finding.span.path, base), *identity[:3]))
        seen[key] += 1
        yield _digest(f"{key}|{seen[key]}", length=32)


def _digest(text: str, length: int = 12) -> str:
    # Formatters change whitespace, quotes and trailing commas.
    essence = "".join(text.split()).replace("'", '"').replace(",", "")
    return hashlib.sha256(essence.encode(errors="surrogatepass")).hexdigest()[:length]


def _scope_changes(source: SourceFile) -> list[tuple[int, str]]:
    """The offsets at which the enclosing scope changes, in order, each with the new scope."""
    changes = [(0, "")]

    def visit(node: ast.AST, scope: str) -> None:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                _, start, end = source.span(child)
                inner = f"{scope}.{child.name}".lstrip(".")
                changes.append((start, inner))
                visit(child, inner)
                changes.append((end, scope))
            elif not isinstance(child, ast.expr):
                visit(child, scope)

    with contextlib.suppress(SourceError):
        visit(source.tree, "")
    return changes
