"""The folders that a file adds to `sys.path`, read from its text."""

from __future__ import annotations

import ast
import posixpath
import re
import warnings

_ADDITION = re.compile(r"^[^#\n]*?\b((?:sys\.path\b|site\.addsitedir\())", re.MULTILINE)
_LONGEST_STATEMENT = 6
_DEEPEST = 20
# Stands for the file's folder, which is also taken to be the working one.
_HERE = "/".join(["", *"abcdefghijklmnop"])
_WORKING_FOLDER = ("getcwd", "cwd")
_ABSOLUTE = ("abspath", "realpath", "resolve", "absolute")
_JOINING = ("join", "joinpath", "Path", "str", "fspath", "normpath", "as_posix")


def added_folders(text: str) -> list[str]:
    """Relative to the file's folder. Absolute ones are left out, as they differ between machines."""
    if "sys.path" not in text and "addsitedir" not in text:
        return []
    folders = []
    for match in _ADDITION.finditer(text):
        reader = _Reader(text, match.start())
        for node in _added_by(_statement_at(text, match.start(1))):
            path = reader.path(node, _DEEPEST)
            if path is not None and (not path.startswith("/") or path.startswith(_HERE[:4])):
                folders.append(posixpath.relpath(posixpath.join(_HERE, path), _HERE))
    return list(dict.fromkeys(folders))


def _statement_at(text: str, start: int) -> ast.stmt | None:
    lines = text[start : start + 200 * _LONGEST_STATEMENT].split("\n")[:_LONGEST_STATEMENT]
    for count in range(1, len(lines) + 1):
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse("\n".join(lines[:count])).body[0]
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
    return None


def _added_by(statement: ast.stmt | None) -> list[ast.expr]:
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(_, "append" | "insert" | "extend" | "addsitedir"), [*_, last])):
            return last.elts if isinstance(last, (ast.List, ast.Tuple, ast.Set)) else [last]
        case ast.Assign(value=value) | ast.AugAssign(value=value):
            return [item for part in ast.walk(value) if isinstance(part, ast.List) for item in part.elts]
    return []


class _Reader:
    """Works out the usual ways to spell a path with `os.path` and `pathlib`."""

    def __init__(self, text: str, end: int) -> None:
        self._text, self._end = text, end
        self._names: dict[str, str | None] = {"__file__": f"{_HERE}/file"}

    def path(self, node: ast.expr, depth: int) -> str | None:
        if not depth:
            return None
        match node:
            case ast.Constant(str(text)) if "\0" not in text:
                return text.replace("\\", "/")
            case ast.Name(name):
                return self._named(name, depth)
            case ast.Attribute(_, "pardir"):
                return ".."
            case ast.Attribute(owner, "parent"):
                return self._applied("dirname", [owner], depth)
            case ast.Subscript(ast.Attribute(owner, "parents"), ast.Constant(int(count))) if count < _DEEPEST:
                return self._applied("join", [owner, ast.Constant("../" * (count + 1))], depth)
            case ast.BinOp(left, ast.Div(), right):
                return self._applied("join", [left, right], depth)
            case ast.BinOp(left, ast.Add(), right):
                return self._applied("+", [left, right], depth)
            case ast.JoinedStr(parts):
                return self._applied("+", parts, depth)
            case ast.FormattedValue(value):
                return self.path(value, depth - 1)
            case ast.Call(
                ast.Attribute(owner, "resolve" | "absolute" | "joinpath" | "as_posix" as name), given
            ):
                return self._applied(name, [owner, *given], depth)
            case ast.Call(ast.Attribute(_, name) | ast.Name(name), given):
                return self._applied(name, given, depth)
        return None

    def _named(self, name: str, depth: int) -> str | None:
        if name not in self._names:
            self._names[name] = None
            assignments = re.finditer(rf"^[ \t]*({name})[ \t]*=", self._text[: self._end], re.MULTILINE)
            for match in assignments:
                statement = _statement_at(self._text, match.start(1))
                if isinstance(statement, ast.Assign):
                    self._names[name] = self.path(statement.value, depth - 1)
        return self._names[name]

    def _applied(self, function: str, nodes: list[ast.expr], depth: int) -> str | None:
        parts = [part for node in nodes if (part := self.path(node, depth - 1)) is not None]
        if len(parts) < len(nodes) or sum(map(len, parts)) > 1000:
            return None
        joined = posixpath.join("", *parts)
        absolute = posixpath.normpath(posixpath.join(_HERE, joined))
        if function in _WORKING_FOLDER or function in _ABSOLUTE:
            return absolute
        if function == "dirname":
            return posixpath.dirname(absolute)
        return "".join(parts) if function == "+" else joined if function in _JOINING else None
