"""The code of a bridge: a lambda around an expression, or a nested function around statements."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass
from typing import NamedTuple

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.site import Site
from tf_graphlint.fixes.py_function.inputs import Inputs, unused_name
from tf_graphlint.fixes.py_function.spans import HostSpan
from tf_graphlint.fixes.scopes import def_use
from tf_graphlint.fixes.scopes.surroundings import margin_at
from tf_graphlint.fixes.text.add_imports import Unrenderable
from tf_graphlint.fixes.text.templates import Code, Part, Rewrite, call_of, code, joined, listed


@dataclass(frozen=True, slots=True)
class Output:
    source: str | ast.expr | None
    """A name of the span, one of its parts, or None for what it returns."""
    dtype: Code
    shape: Code | None


def _call(function: str, inputs: Inputs, outputs: list[Output], *, several: bool) -> Code:
    dtype: Part = listed([output.dtype for output in outputs]) if several else outputs[0].dtype
    shape: Part | None = outputs[0].shape if outputs else None
    if several and any(output.shape for output in outputs):
        shape = listed([output.shape or "None" for output in outputs])
    return call_of(
        "{_run_in_python}",
        function,
        f"[{', '.join(site.text for site in inputs.passed.values())}]",
        dtype,
        shape=shape,
        fetch=None if inputs.fetch else "False",
        decode=None if inputs.decode else "False",
    )


def _text(span: HostSpan, inputs: Inputs, start: int, end: int) -> str:
    """The original text, with the callback's parameters in place of what stays in the graph."""
    source, pieces = span.home.source, []
    for (_, first, last), name in sorted(
        (source.span(node), name) for node, name in inputs.substitutes.items()
    ):
        if start <= first and last <= end:
            pieces += [source.text[start:first], name]
            start = last
    return "".join([*pieces, source.text[start:end]])


def _expression(span: HostSpan, inputs: Inputs, node: ast.expr) -> str:
    return _text(span, inputs, *span.home.source.span(node)[1:])


def rewrites_for(span: HostSpan, inputs: Inputs, outputs: list[Output], *, several: bool) -> list[Rewrite]:
    if span.statements:
        return _as_function(span, inputs, outputs, several=several)
    node = span.parts[0]
    body, parameters = _expression(span, inputs, node), ", ".join(inputs.passed)
    callee = syntax.dotted(node.func) if isinstance(node, ast.Call) else None
    if callee and body == f"{callee}({parameters})" and callee.partition(".")[0] not in inputs.passed:
        function = callee
    else:
        # AutoGraph cannot tell two lambdas apart that share a line and their parameters.
        is_twin = isinstance(span.function, ast.Lambda) and tuple(inputs.passed) == syntax.parameter_names(
            span.function
        )
        if is_twin and inputs.passed:
            return rewrites_for(span, _renamed(span, inputs), outputs, several=several)
        function = f"lambda {parameters}: {body}" if parameters else f"lambda: {body}"
    return [Rewrite(span.home.at(node), _call(function, inputs, outputs, several=several))]


def _renamed(span: HostSpan, inputs: Inputs) -> Inputs:
    if any(isinstance(node, ast.JoinedStr | ast.comprehension) for node in span.nodes):
        raise Unrenderable("a parameter cannot be renamed")
    old = next(iter(inputs.passed))
    names = [node for node in span.nodes if isinstance(node, ast.Name)]
    new = unused_name(old, {old, *(node.id for node in names)})
    substitutes: dict[ast.AST, str] = {node: new for node in names if node.id == old}
    for node, name in inputs.substitutes.items():
        substitutes = {inner: text for inner, text in substitutes.items() if inner not in ast.walk(node)}
        substitutes[node] = new if name == old else name
    passed = {new if name == old else name: site for name, site in inputs.passed.items()}
    return Inputs(passed, substitutes, inputs.fetch, inputs.decode)


def _line_mates(span: HostSpan) -> tuple[list[ast.stmt], list[ast.stmt]]:
    """The statements that semicolons join to either end of the span. They get lines of their own."""
    block, first = def_use.places_in(span.function)[span.statements[0]]
    last = end = block.index(span.statements[-1])
    start = first
    while start and block[start - 1].end_lineno == block[start].lineno:
        start -= 1
    while end + 1 < len(block) and block[end].end_lineno == block[end + 1].lineno:
        end += 1
    return block[start:first], block[last + 1 : end + 1]


class _Line(NamedTuple):
    """The text around a statement, once it stands alone."""

    above: str
    """The comments before it, and its margin."""
    comment: str


def _lines_of(home: Site, statements: list[ast.stmt]) -> tuple[dict[ast.stmt, _Line], int]:
    """For a run of statements. The offset is where its last line ends."""
    source, found = home.source, {}
    before = margin_at(source, home.at(statements[0]).span.start)
    margin = before.removesuffix(before.lstrip())
    # After `if c:` on the same line, nothing above the statement is its own.
    position = home.at(statements[0]).span.start - (len(margin) if margin == before else 0)
    for statement, following in zip(statements, [*statements[1:], None], strict=True):
        _, start, end = home.at(statement).span
        above = source.text[position:start] if position <= source.line_span(start).start else margin
        is_joined = following is not None and following.lineno == statement.end_lineno
        position = end if is_joined else source.line_span(end).end + 1
        found[statement] = _Line(above, re.sub(r"^\s*;", "", source.text[end : position - 1]).rstrip())
    return found, position - 1


def _assigned_text(span: HostSpan, inputs: Inputs, statement: ast.stmt) -> tuple[str, str] | None:
    """The two sides of an assignment to one target, without a type hint."""
    match statement:
        case ast.Assign(targets=[target]):
            left = target
        case ast.AnnAssign(target=target, annotation=left, value=ast.expr()):
            pass
        case _:
            return None
    equals = span.home.source.text.index("=", span.home.at(left).span.end)
    return span.home.at(target).text, _text(
        span, inputs, equals + 1, span.home.at(statement).span.end
    ).strip()


def _effect_of(statement: ast.stmt) -> str:
    """The function that a statement calls for its effect."""
    match statement:
        case ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(attr=name))):
            return name
    return ""


def _as_function(span: HostSpan, inputs: Inputs, outputs: list[Output], *, several: bool) -> list[Rewrite]:
    home = span.home
    taken = {*def_use.mentions_in(span.function), *inputs.passed, *syntax.parameter_names(span.function)}
    targets: list[str] = []
    results: list[str] = []
    part_names: dict[ast.AST, str] = {}
    for output in outputs:
        if isinstance(output.source, ast.expr):
            targets.append(part_names.setdefault(output.source, unused_name("result", taken | set(targets))))
            results.append(_expression(span, inputs, output.source))
        elif output.source:
            targets.append(output.source)
            results.append(output.source)
    earlier, later = _line_mates(span)
    run = sorted((*earlier, *span.statements, *span.kept, *later), key=def_use.start_of)
    lines, end = _lines_of(home, run)
    outside = Inputs(substitutes=part_names)

    def written(statement: ast.stmt, names: Inputs, text: str = "") -> str:
        text = text or _text(span, names, *home.at(statement).span[1:])
        return lines[statement].above + text + lines[statement].comment

    ahead = [written(statement, outside) for statement in (*earlier, *span.kept)]
    body: list[str] = []
    returned = [code("return {0}", joined([code("{0:atom}", each) for each in results]))]
    for statement in span.statements:
        target, value = _assigned_text(span, inputs, statement) or (None, "")
        if statement is span.statements[-1] and target == ", ".join(results):
            body, returned = [*body, written(statement, inputs, f"return {value}")], []
        elif target != value:
            body.append(written(statement, inputs))
    subject = targets[0] if len(targets) == 1 and not span.parts else _effect_of(span.statements[-1])
    name = unused_name(f"{subject}_in_python" if subject else "in_python", taken)
    lead = "return " if span.returns else f"{', '.join(targets)} = " if targets else ""
    before, inside, after = (
        [code("{0:block}", "\n".join(texts))] * bool(texts)
        for texts in (ahead, body, [written(statement, outside) for statement in later])
    )
    head = f"def {name}({', '.join(inputs.passed)}):"
    definition = joined([head, *inside, *returned * bool(results)], "\n    ")
    call = joined([code("{0}{1}", lead, _call(name, inputs, outputs, several=several)), *after], "\n")
    parts = (home.at(part) for part in span.parts if part in part_names and not later)
    return [
        Rewrite(home.at(run[0]), joined([*before, definition, call], "\n\n"), until=end),
        *(Rewrite(part, code("{0}", part_names[part.node])) for part in parts),
    ]
