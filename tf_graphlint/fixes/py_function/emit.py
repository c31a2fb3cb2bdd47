"""The code of a bridge: a lambda around an expression, or a nested function around statements."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass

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


def _lines_of(site: Site) -> tuple[int, int]:
    """A statement with its margin and the comment after it."""
    _, start, end = site.span
    text = site.source.text
    line_end = len(text) if (found := text.find("\n", end)) < 0 else found
    if margin_at(site.source, start).strip() or text[end:line_end].strip()[:1] not in ("", "#"):
        raise Unrenderable("a statement shares its line")
    return text.rfind("\n", 0, start) + 1, line_end


def _as_function(span: HostSpan, inputs: Inputs, outputs: list[Output], *, several: bool) -> list[Rewrite]:
    home, source = span.home, span.home.source
    first = home.at(span.statements[0])
    margin = margin_at(source, first.span.start)
    ahead, body, end = [], [], _lines_of(first)[0] - 1
    for statement in sorted((*span.statements, *span.kept), key=def_use.start_of):
        start, end = end + 1, _lines_of(home.at(statement))[1]
        text = _text(span, inputs, start, end)
        if statement in span.kept:
            ahead.append(text)
        elif not re.fullmatch(r"\s*(\w+) = \1", text):
            body.append(text)
    taken = {*def_use.mentions_in(span.function), *inputs.passed, *syntax.parameter_names(span.function)}
    targets: list[str] = []
    results, rewrites = [], []
    for output in outputs:
        if isinstance(output.source, ast.expr):
            targets.append(unused_name("result", taken | set(targets)))
            results.append(_expression(span, inputs, output.source))
            rewrites.append(Rewrite(home.at(output.source), code("{0}", targets[-1])))
        elif output.source:
            targets.append(output.source)
            results.append(output.source)
    returned = [code("return {0}", joined([code("{0:atom}", result) for result in results]))] * bool(results)
    if results:
        last = span.statements[-1]
        is_last_result = (
            isinstance(last, ast.Assign)
            and len(last.targets) == 1
            and body[-1:] == [_text(span, inputs, *_lines_of(home.at(last)))]
        )
        prefix = f"{margin}{', '.join(results)} = "
        if is_last_result and body[-1].startswith(prefix):
            body[-1] = f"{margin}return {body[-1].removeprefix(prefix)}"
            returned = []
    name = unused_name(
        f"{targets[0]}_in_python" if len(targets) == 1 and not span.parts else "in_python", taken
    )
    lead = "return " if span.returns else f"{', '.join(targets)} = " if targets else ""
    before, inside = ([code("{0:block}", "\n".join(lines))] * bool(lines) for lines in (ahead, body))
    definition = joined([f"def {name}({', '.join(inputs.passed)}):", *inside, *returned], "\n    ")
    call = code("{0}{1}", lead, _call(name, inputs, outputs, several=several))
    new = joined([*before, definition, call], "\n\n")
    return [Rewrite(first, new, until=end), *rewrites]
