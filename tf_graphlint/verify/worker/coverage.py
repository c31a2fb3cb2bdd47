"""Watch which pieces of the user's functions an eager run executes, and judge the changes that it missed."""

from __future__ import annotations

import ast
import contextlib
import functools
import linecache
import math
import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any
from unittest import mock

import numpy as np
import tensorflow as tf
from tensorflow.python.autograph.impl import api as autograph

from .branches import Function, Piece, callee_name, deciders, pieces_of, state_changed_by
from .errors import is_library
from .inputs import ArgumentSlots
from .names import FUNCTIONS, names_in, parameters

_Span = tuple[tuple[int, float], tuple[int, float]]
_LIMITS = re.compile(r"clip(_by_value)?|(max|min)(imum)?|(greater|less)(_equal)?|(not_)?equal|digitize")
_TENSORS = (tf.Tensor, tf.SparseTensor, tf.RaggedTensor, np.ndarray, np.generic)


@dataclass(eq=False)
class CalledFunction:
    """A function that was called."""

    path: str
    name: str
    """For a lambda, that of the function round it."""
    node: Function
    pieces: list[Piece]
    definitions: dict[str, str]
    """The text of each name that its module binds."""
    tensors: set[str] = field(default_factory=set)
    """The parameters that held tensors or arrays."""
    values: dict[str, Any] = field(default_factory=dict)
    """The plain values behind the names and attributes that it reads."""


@dataclass(frozen=True)
class Missed:
    function: CalledFunction
    piece: Piece

    def __str__(self) -> str:
        text = ast.unparse(self.piece.node)
        return f"`{text if len(text) < 60 else text[:57] + '...'}` in `{self.function.name}`"


class Coverage:
    def __init__(self) -> None:
        self.functions: dict[ast.AST, CalledFunction] = {}
        self.reached: set[ast.AST] = set()

    @contextlib.contextmanager
    def watching(self) -> Iterator[Coverage]:
        offsets: dict[CodeType, set[int]] = {}
        rows: dict[CodeType, set[int]] = {}
        scopes: dict[CodeType, dict[str, Any]] = {}

        def step(frame: FrameType, event: str, _: Any) -> Any:
            if event == "opcode":
                offsets[frame.f_code].add(frame.f_lasti)
            elif event == "line":
                rows[frame.f_code].add(frame.f_lineno)
            return step

        def enter(frame: FrameType, *_: Any) -> Any:
            code = frame.f_code
            if not _is_users(code.co_filename):
                return None
            if code not in scopes:
                offsets[code], rows[code] = set(), set()
                scopes[code] = {
                    **{name: frame.f_globals.get(name) for name in code.co_names},
                    **frame.f_locals,
                }
            # Only positions tell the arms of `a if c else b` apart. Before Python 3.11 there are just rows.
            frame.f_trace_opcodes = hasattr(code, "co_positions")
            return step

        def convert_unwatched(*args: Any, convert: Any = autograph._convert_actual) -> Any:
            # AutoGraph makes millions of calls for a large library, and watching them multiplies its time.
            watcher = sys.gettrace()
            sys.settrace(None)
            try:
                return convert(*args)
            finally:
                sys.settrace(watcher)

        outer = sys.gettrace()
        sys._getframe().f_trace_opcodes = True  # Python 3.12 sends none unless asked before `settrace`.
        sys.settrace(enter)
        try:
            with mock.patch.object(autograph, "_convert_actual", convert_unwatched):
                yield self
        finally:
            sys.settrace(outer)
            for code, scope in scopes.items():
                self._record(code, offsets[code], rows[code], scope)

    def merge(self, other: Coverage) -> None:
        self.functions = {**other.functions, **self.functions}
        self.reached |= other.reached

    def missed(self) -> list[Missed]:
        return [found for found in self._pieces() if found.piece.node not in self.reached]

    def changes(self, other: Coverage, with_definitions: bool = True) -> list[Missed]:
        """The pieces that the other version does not have."""

        def key(found: Missed) -> tuple[str | None, ...]:
            names = sorted(names_in([found.piece.node]).reads) if with_definitions else []
            return (ast.dump(found.piece.node), *map(found.function.definitions.get, names))

        known = set(map(key, other._pieces()))
        return [found for found in self._pieces() if key(found) not in known]

    def constants(self) -> list[Any]:
        return [value for found in self._pieces() for value in _constants(found.piece.node, found.function)]

    def _pieces(self) -> Iterator[Missed]:
        return (Missed(function, piece) for function in self.functions.values() for piece in function.pieces)

    def _record(self, code: CodeType, offsets: set[int], rows: set[int], scope: dict[str, Any]) -> None:
        spans: set[_Span] = set()
        if offsets:
            positions = list(code.co_positions())
            for first, last, start, end in (positions[offset // 2] for offset in offsets):
                if first and last and start is not None and end:
                    spans.add(((first, start), (last, end)))
        source = "".join(linecache.getlines(code.co_filename))
        for name, node, pieces in _functions_by_row(code.co_filename, source).get(code.co_firstlineno, []):
            reached = {piece.node for piece in pieces if _ran(piece.node, spans, rows)}
            if reached and getattr(node, "name", "<lambda>") == code.co_name:
                self.reached |= reached
                entered = CalledFunction(
                    code.co_filename, name, node, pieces, _definitions(code.co_filename, source)
                )
                entered.tensors = {p.arg for p in parameters(node.args) if _holds_tensor(scope.get(p.arg))}
                entered.values = _plain_values(node, scope)
                self.functions.setdefault(node, entered)


def thresholds(changes: Sequence[Missed]) -> list[float]:
    """The numbers that changed code compares values with, or limits them to."""
    found = []
    for change in changes:
        for node in ast.walk(change.piece.node):
            if isinstance(node, ast.Compare):
                operands = [node.left, *node.comparators]
            else:
                operands = (
                    node.args if isinstance(node, ast.Call) and _LIMITS.fullmatch(callee_name(node)) else []
                )
            if not any(word in ast.unparse(part) for part in operands for word in ("shape", "len(")):
                plain = [part for part in operands if not isinstance(part, (ast.BinOp, ast.Call))]
                found += [value for part in plain for value in _constants(part, change.function)]
    return [value for value in dict.fromkeys(found) if not isinstance(value, str)]


def calls_needed(missed: Sequence[Missed]) -> int:
    """How many calls it may take until a counter lets one into these pieces."""
    counted = [found for found in missed if _depends_on_state(found)]
    values = [v for found in counted for g in found.piece.guards for v in _constants(g, found.function)]
    return max((value + 1 for value in values if isinstance(value, int) and value <= 100), default=0)


@dataclass(frozen=True)
class MissedChanges:
    gaps: list[Missed]
    """Changes that other inputs would reach. Without them, the two versions cannot be called the same."""
    ruled_out: list[Missed]
    """Changes that the arguments and settings which the user chose rule out."""


def judge(
    rewrite: Coverage, original: Coverage, arguments: ArgumentSlots, fixed: str | None
) -> MissedChanges:
    """`fixed` names a function whose every change must have run."""
    if fixed:
        own = [c for c in rewrite.changes(original, with_definitions=False) if c.function.name == fixed]
        return MissedChanges([change for change in own if change.piece.node not in rewrite.reached], [])
    ours, theirs = rewrite.changes(original), original.changes(rewrite)
    missed = [c for c in ours if c.piece.node not in rewrite.reached]
    missed += [c for c in theirs if c.piece.node not in original.reached]
    # A statement differs if one of its arms does, and that alone does not make it a change that ran.
    ran = [c for c in [*ours, *theirs] if c not in missed and not _differs_only_in(c, missed, ours, theirs)]
    takers = (
        f
        for f in rewrite.functions.values()
        if arguments.parameters <= {p.arg for p in parameters(f.node.args)}
    )
    tested = next(takers, None) if arguments.parameters else None

    def is_open(found: Missed) -> bool:
        names, values = deciders(found.piece.guards, found.function.node, arguments.dynamic)
        defaults = set()
        if found.function is tested:
            defaults = {parameter.arg for parameter in _with_defaults(found.function.node)} - arguments.given
        drawn = arguments.drawn and values & found.function.tensors
        return bool(not ran or drawn or names & defaults or _depends_on_state(found))

    return MissedChanges([c for c in missed if is_open(c)], [c for c in missed if not is_open(c)])


def _differs_only_in(change: Missed, missed: list[Missed], *sides: list[Missed]) -> bool:
    def outline(found: Missed) -> str:
        text = ast.dump(found.piece.node)
        inside = set(ast.walk(found.piece.node))
        for arm in (other.piece.node for other in missed if other.piece.node in inside):
            text = text.replace(ast.dump(arm), "")
        return text

    others = next(side for side in sides if change not in side) if all(sides) else []
    return outline(change) != ast.dump(change.piece.node) and outline(change) in map(outline, others)


def _with_defaults(node: Function) -> list[ast.arg]:
    positional = [*node.args.posonlyargs, *node.args.args]
    return [*positional[len(positional) - len(node.args.defaults) :], *node.args.kwonlyargs]


def _depends_on_state(found: Missed) -> bool:
    _, values = deciders(found.piece.guards, found.function.node, sizes_vary=True)
    return bool(values & state_changed_by(found.function.node))


@functools.cache
def _is_users(path: str) -> bool:
    generated = path.startswith("<") or os.path.basename(path).startswith("__autograph_generated")
    return not generated and not is_library(path)


@functools.lru_cache(maxsize=64)
def _parsed(path: str, source: str) -> ast.Module:
    try:
        return ast.parse(source, path)
    except (SyntaxError, ValueError):  # The file has changed since it was imported.
        return ast.Module([], [])


@functools.lru_cache(maxsize=64)
def _functions_by_row(path: str, source: str) -> dict[int, list[tuple[str, Function, list[Piece]]]]:
    found: dict[int, list[tuple[str, Function, list[Piece]]]] = {}

    def visit(node: ast.AST, name: str) -> None:
        if isinstance(node, (*FUNCTIONS, ast.Lambda)):
            name = getattr(node, "name", name)
            row = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
            found.setdefault(row, []).append((name, node, pieces_of(node)))
        for child in ast.iter_child_nodes(node):
            visit(child, name)

    visit(_parsed(path, source), "<lambda>")
    return found


@functools.lru_cache(maxsize=64)
def _definitions(path: str, source: str) -> dict[str, str]:
    body = [node for node in _parsed(path, source).body if isinstance(node, (*FUNCTIONS, ast.Assign))]
    texts = {name: node for node in body for name in names_in([node]).binds}
    local = {p.arg for n in body if isinstance(n, FUNCTIONS) for p in parameters(n.args)}
    return {name: ast.dump(node) for name, node in texts.items() if name not in local}


def _ran(node: ast.stmt | ast.expr, spans: set[_Span], rows: set[int]) -> bool:
    last = node.end_lineno or node.lineno
    if not spans:
        return any(node.lineno <= row <= last for row in rows)
    start, end = (node.lineno, node.col_offset), (last, node.end_col_offset or math.inf)
    return any(start <= first and final <= end for first, final in spans)


def _holds_tensor(value: Any) -> bool:
    if isinstance(value, (list, tuple, dict)):
        return any(map(_holds_tensor, value.values() if isinstance(value, dict) else value))
    return isinstance(value, (*_TENSORS, bytes))


def _plain_values(function: Function, scope: dict[str, Any]) -> dict[str, Any]:
    found = dict(scope)
    for node in ast.walk(function):
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            attributes = getattr(scope.get(node.value.id), "__dict__", {})
            found[ast.unparse(node)] = attributes.get(node.attr)
    return {name: value for name, value in found.items() if type(value) in (int, float, str)}


def _constants(node: ast.AST, function: CalledFunction) -> Iterator[Any]:
    value = node.value if isinstance(node, ast.Constant) else None
    if isinstance(node, (ast.Name, ast.Attribute)):
        value = function.values.get(ast.unparse(node))
    if isinstance(value, str) or (type(value) in (int, float) and abs(value) < 1e9):  # type: ignore[arg-type]
        yield value
    negated = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub)
    for child in ast.iter_child_nodes(node):
        yield from (-v if negated and not isinstance(v, str) else v for v in _constants(child, function))
