"""What one unit saw of one file, as plain data: each statement that ran, how, and on which values."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from typing import NamedTuple

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Entered, Fact, NotFollowed, Snapshot
from tf_graphlint.analysis.run import analyse
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.context import MUTED
from tf_graphlint.analysis.values.immutable import Tensor, Value
from tf_graphlint.analysis.values.queries import definite
from tf_graphlint.engine.explain.value_text import describe, is_code
from tf_graphlint.engine.to_finding import premise_for, span_of
from tf_graphlint.findings import Note, Span
from tf_graphlint.project import Project, Target


class Mode(NamedTuple):
    """How code runs."""

    traced: bool
    converted: bool | None
    """Whether AutoGraph rewrites it. None where that depends on something unknown."""
    why_unconverted: str
    compiled: bool | None
    """None where that depends on the device."""
    differentiated: bool
    exported: bool
    muted: bool
    """It may never run, or is expected to fail, so nothing in it is reported."""
    target: Target


class ValueText(NamedTuple):
    description: str
    origin: Note | None = None


class NameValue(NamedTuple):
    name: str
    span: Span
    is_assigned: bool
    is_code: bool
    known: ValueText


class StatementSnapshot(NamedTuple):
    span: Span
    """A statement without the block under it, or a lambda."""
    is_function: bool
    mode: Mode
    chain: tuple[Note, ...]
    assumption: str
    mentions: tuple[NameValue, ...]
    premises: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class UnitView:
    root: str
    """Its identity."""
    overruled: frozenset[str]
    truncated: tuple[Note, ...] = ()
    snapshots: tuple[StatementSnapshot, ...] = ()
    unfollowed: tuple[Note, ...] = ()
    """The calls in the file that were not followed, each with the reason."""


def view_of(project: Project, root: str, path: str) -> UnitView:
    """Raises `SourceError` if the root cannot be parsed."""
    watched = project.identity(path)
    unit = analyse(project, root, watched)
    snapshots: dict[StatementSnapshot, None] = {}
    for fact in unit.log.facts:
        if isinstance(fact, Snapshot):
            snapshots[_snapshot(fact, fact.site, fact.names, path)] = None
        elif isinstance(fact, Entered) and fact.function.source.identity == watched:
            node = fact.function.node
            # A lambda has no statements, and so no snapshots.
            if isinstance(node, ast.Lambda):
                snapshots[_snapshot(fact, fact.function.site, _in_lambda(node, fact.parameters), path)] = None
    declined = (fact for fact in unit.log.facts if isinstance(fact, NotFollowed))
    unfollowed = tuple(
        Note(
            f"{fact.site.callee.quoted} was not followed: {fact.obstacle.value}",
            fact.site.span._replace(path=path),
        )
        for fact in declined
        if fact.site.source.identity == watched
    )
    truncated = tuple(Note(text, span_of(site)) for site, text in unit.budget.truncated.items())
    return UnitView(
        project.identity(root), frozenset(unit.log.overruled), truncated, tuple(snapshots), unfollowed
    )


def _in_lambda(function: ast.Lambda, parameters: dict[str, Value]) -> dict[ast.AST, Value]:
    nodes = list(syntax.own_nodes(function))
    rebound = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    named = ((node, _name_of(node)) for node in nodes if isinstance(node, ast.arg | ast.Name))
    return {node: parameters[name] for node, name in named if name in parameters and name not in rebound}


def _snapshot(fact: Fact, site: Site, names: dict[ast.AST, Value], path: str) -> StatementSnapshot:
    """The unit may know the file by another name than `path`."""
    context = fact.context
    mode = Mode(
        context.traced,
        context.converted if context.traced else False,
        context.unconverted.text if context.traced and context.unconverted else "",
        None if context.compiled_on_gpu and not context.compiled else context.compiled,
        context.differentiated,
        context.exported,
        MUTED in context.caught,
        fact.platform.target,
    )
    chain = context.chain.from_start() if context.chain else ()
    mentions = (_mention(site, node, value, path) for node, value in names.items())
    return StatementSnapshot(
        _extent(site)._replace(path=path),
        isinstance(site.node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda),
        mode,
        tuple(Note(link.text, span_of(link.site)) for link in chain),
        context.assumption or "",
        tuple(sorted(mentions, key=lambda mention: (mention.is_assigned, mention.span))),
        tuple(dict.fromkeys(premise_for(premise).text for premise in context.premises)),
    )


def _mention(site: Site, node: ast.AST, value: Value, path: str) -> NameValue:
    name, span = _name_of(node), site.source.span(node)._replace(path=path)
    if isinstance(node, ast.arg):
        span = span._replace(end=span.start + len(name))
    origin = tensor.origin if isinstance(tensor := definite(value), Tensor) else None
    known = ValueText(describe(value), Note(origin.text, span_of(origin.site)) if origin else None)
    is_assigned = isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store)
    return NameValue(name, span, is_assigned, is_code(value), known)


def _name_of(node: ast.AST) -> str:
    return node.arg if isinstance(node, ast.arg) else syntax.dotted(node) or ""


def _extent(site: Site) -> Span:
    node = site.node
    if not isinstance(node, ast.stmt) or not (hasattr(node, "body") or isinstance(node, ast.Match)):
        return site.span
    # The parts of a `with` or a signature have no position themselves, but their children do.
    parts = (inner for part in syntax.header(node) for inner in (part, *ast.iter_child_nodes(part)))
    first_line = span_of(site) if hasattr(node, "body") else site.span._replace(end=site.span.start + 1)
    ends = [site.source.span(part).end for part in parts if hasattr(part, "end_lineno")]
    return first_line._replace(end=max([first_line.end, *ends]))
