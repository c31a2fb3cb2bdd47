"""Watch which pieces of the user's functions an eager run executes, and judge the changes that it missed."""

from __future__ import annotations

import ast
import contextlib
import functools
import linecache
import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from types import CodeType
from typing import Any

import numpy as np
import tensorflow as tf

from .branches import Function, Piece, Side, assigned_to, callee_name, deciders, pieces_of, state_changed_by
from .inputs import ArgumentSlots
from .names import FUNCTIONS, names_in, parameters
from .subject import functions_run_eagerly
from .watching import Execution, Watched, watch

_Span = tuple[tuple[int, float], tuple[int, float]]
_LIMITS = re.compile(r"relu|clip(_by_value)?|(max|min)(imum)?|(greater|less)(_equal)?|(not_)?equal|digitize")
_ROUNDS = ("round", "around", "rint")
_HEEDS_SIGN = ("abs", "absolute", "sign", "trunc", "fix", "fmod")
CONSTRUCTORS = ("__init__", "__post_init__")
_MOST_MAPPED = 64
_TENSORS = (tf.Tensor, tf.SparseTensor, tf.RaggedTensor, np.ndarray, np.generic)


@dataclass(eq=False)
class CalledFunction:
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
    defaulted: set[str] = field(default_factory=set)
    """The parameters that held the constant which is their default."""


@dataclass(frozen=True)
class LocatedPiece:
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
    def watching(self, only: Collection[str] = (), maps: bool = False) -> Iterator[Coverage]:
        """`maps` also calls what was given to `Dataset.map` on its elements, which may change its state."""
        watched = Watched()
        try:
            with watch(watched, only):
                yield self
        finally:
            for code, execution in watched.executions.items():
                self._record(code, execution)
        for dataset, function in watched.mapped if maps else ():
            self._map_eagerly(dataset, function)

    def _map_eagerly(self, dataset: Any, function: Any) -> None:
        seen = Coverage()
        try:
            with functions_run_eagerly(True):
                for element in dataset.take(_MOST_MAPPED):
                    with seen.watching():
                        function(*element) if type(element) is tuple else function(element)
                    if all(found.piece.node in self.reached for found in seen.missed()):
                        break
        except Exception:  # It works only in a graph, so where it stopped says nothing.
            return
        self.merge(seen)

    def adopt(self, other: Coverage) -> None:
        """Take over the functions that only the other one saw called."""
        new = {node: function for node, function in other.functions.items() if node not in self.functions}
        self.functions.update(new)
        self.reached |= other.reached & {piece.node for function in new.values() for piece in function.pieces}

    def merge(self, other: Coverage) -> None:
        self.functions = {**other.functions, **self.functions}
        self.reached |= other.reached

    def missed(self) -> list[LocatedPiece]:
        return [found for found in self._pieces() if found.piece.node not in self.reached]

    def changes(self, other: Coverage, with_definitions: bool = True) -> list[LocatedPiece]:
        """The pieces that the other version does not have."""

        def key(found: LocatedPiece) -> tuple[str | None, ...]:
            names = sorted(names_in([found.piece.node]).reads) if with_definitions else []
            # The side of a `where` may be just the name of what an earlier, changed statement computes.
            earlier = assigned_to(found.piece.node, found.function.node) if found.piece.side else []
            texts = map(ast.dump, [found.piece.node, *earlier])
            return (*texts, *map(found.function.definitions.get, names))

        known = set(map(key, other._pieces()))
        return [found for found in self._pieces() if key(found) not in known]

    def constants(self) -> list[Any]:
        return [value for found in self._pieces() for value in _constants(found.piece.node, found.function)]

    def _pieces(self) -> Iterator[LocatedPiece]:
        return (
            LocatedPiece(function, piece) for function in self.functions.values() for piece in function.pieces
        )

    def _record(self, code: CodeType, execution: Execution) -> None:
        scope = execution.scope
        spans = set(_spans(code, execution.offsets).values())
        source = "".join(linecache.getlines(code.co_filename))
        for name, node, pieces in _functions_by_row(code.co_filename, source).get(code.co_firstlineno, []):
            reached = {
                piece.node
                for piece in pieces
                if _ran(piece.node, spans, execution.rows)
                and (not piece.side or _was_chosen(piece.side, code, execution))
            }
            if reached and code.co_name == ("<lambda>" if isinstance(node, ast.Lambda) else node.name):
                self.reached |= reached
                if node not in self.functions:
                    tensors = {p.arg for p in parameters(node.args) if _holds_tensor(scope.get(p.arg))}
                    definitions = _definitions(code.co_filename, source)
                    self.functions[node] = CalledFunction(
                        name, node, pieces, definitions, tensors, _plain_values(node, scope)
                    )
                    self.functions[node].defaulted = _defaulted(node, scope)


def thresholds(changes: Sequence[LocatedPiece]) -> list[float]:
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
                found += [value for part in operands for value in _zero_of(part, change.function)]
    return [value for value in dict.fromkeys(found) if not isinstance(value, str)]


def _zero_of(node: ast.expr, function: CalledFunction) -> list[float]:
    """Where `x - 200` or `x + 200` changes its sign."""
    if not isinstance(node, ast.BinOp) or not isinstance(node.op, (ast.Add, ast.Sub)):
        return []
    terms = [part for part in (node.left, node.right) if not isinstance(part, (ast.BinOp, ast.Call))]
    numbers = [value for part in terms for value in _constants(part, function) if not isinstance(value, str)]
    return numbers if isinstance(node.op, ast.Sub) else [-number for number in numbers]


def edges(ours: Sequence[LocatedPiece], theirs: Sequence[LocatedPiece]) -> list[tuple[float, float]]:
    """Ranges that random values miss, and on which two versions of this code may well part."""
    called = {callee_name(node) for change in [*ours, *theirs] for node in ast.walk(change.piece.node)}
    found = [(0.5, 0.5)] if called.intersection(_ROUNDS) else []
    found += [(-9, -1)] if called.intersection(_HEEDS_SIGN) else []
    first, second = set(_boundaries(ours)), set(_boundaries(theirs))
    return found + sorted((at, at) for at, above in first - second if (at, not above) in second)


def _boundaries(changes: Sequence[LocatedPiece]) -> Iterator[tuple[float, bool]]:
    """Each number on the right of a comparison, and whether it counts with the values above it."""
    for change in changes:
        for node in ast.walk(change.piece.node):
            if isinstance(node, ast.Compare) and isinstance(node.ops[0], (ast.Lt, ast.LtE, ast.Gt, ast.GtE)):
                for value in _constants(node.comparators[0], change.function):
                    if not isinstance(value, str):
                        yield value, isinstance(node.ops[0], (ast.Lt, ast.GtE))


def calls_needed(missed: Sequence[LocatedPiece]) -> int:
    """How many calls it may take until a counter lets one into these pieces."""
    counted = [found for found in missed if _depends_on_state(found)]
    values = [v for found in counted for g in found.piece.guards for v in _constants(g, found.function)]
    return max((value + 1 for value in values if isinstance(value, int) and value <= 100), default=0)


@dataclass(frozen=True)
class MissedChanges:
    gaps: list[LocatedPiece]
    """Changes that other inputs would reach. Without them, the two versions cannot be called the same."""
    ruled_out: list[LocatedPiece]
    """Changes that the arguments and settings which the user chose rule out."""


def judge(
    rewrite: Coverage, original: Coverage, arguments: ArgumentSlots, fixed: str | None
) -> MissedChanges:
    """`fixed` names a function whose every change must have run."""
    if fixed:
        # A constructor has no result, so its fixes are on trial with each method.
        names = (fixed, "build", *CONSTRUCTORS)
        own = [c for c in rewrite.changes(original, with_definitions=False) if c.function.name in names]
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

    old_names = {function.name for function in original.functions.values()}

    def is_open(found: LocatedPiece) -> bool:
        # A private helper that a fix inserts also covers cases which this caller may never bring about.
        if found.function.name.startswith("_") and found.function.name not in old_names and ran:
            _, values = deciders(found.piece.guards[-1:], found.function.node, sizes_vary=False)
            return not found.piece.side and arguments.drawn and bool(values & found.function.tensors)
        names, values = deciders(found.piece.guards, found.function.node, arguments.dynamic)
        defaults = found.function.defaulted if found.function.name in CONSTRUCTORS else set()
        if found.function is tested:
            defaults = {parameter.arg for parameter in _with_defaults(found.function.node)} - arguments.given
        drawn = arguments.drawn and values & found.function.tensors
        return bool(not ran or drawn or names & defaults or _depends_on_state(found))

    return MissedChanges([c for c in missed if is_open(c)], [c for c in missed if not is_open(c)])


def _differs_only_in(change: LocatedPiece, missed: list[LocatedPiece], *sides: list[LocatedPiece]) -> bool:
    def outline(found: LocatedPiece) -> str:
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


def _defaulted(node: Function, scope: dict[str, Any]) -> set[str]:
    return {
        parameter.arg
        for parameter, default in zip(_with_defaults(node), [*node.args.defaults, *node.args.kw_defaults])
        if isinstance(default, ast.Constant)
        and type(scope.get(parameter.arg)) is type(default.value)
        and scope.get(parameter.arg) == default.value
    }


def _depends_on_state(found: LocatedPiece) -> bool:
    _, values = deciders(found.piece.guards, found.function.node, sizes_vary=True)
    return bool(values & state_changed_by(found.function.node))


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
            row = node.lineno
            if not isinstance(node, ast.Lambda):
                name, row = node.name, min([row, *(decorator.lineno for decorator in node.decorator_list)])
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


def _spans(code: CodeType, offsets: Collection[int]) -> dict[int, _Span]:
    """Where the instructions at these offsets are in the source. Empty before Python 3.11."""
    positions = list(code.co_positions()) if hasattr(code, "co_positions") else []
    found: dict[int, _Span] = {}
    for offset in offsets if positions else ():
        first, last, start, end = positions[offset // 2]
        if first and last and start is not None and end:
            found[offset] = (first, start), (last, end)
    return found


def _was_chosen(side: Side, code: CodeType, execution: Execution) -> bool:
    """True also of a `where` whose condition was not seen, as it belongs to some other library."""
    call, end = side.call, (side.call.end_lineno or 0, side.call.end_col_offset)
    spans = _spans(code, [offset for offset, _ in execution.conditions])
    held = [
        truths
        for (offset, row), truths in execution.conditions.items()
        if (spans[offset][1] == end if offset in spans else call.lineno <= row <= end[0])
    ]
    return not held or any(side.chosen_if in truths for truths in held)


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
