"""The faults of a move to another Keras that lie in none of the functions that were run for it.

A model is often built at the top of a script, or in a constructor.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.site import Site
from tf_graphlint.engine.readiness.answers import Answer, key_of, surest
from tf_graphlint.engine.to_finding import span_of
from tf_graphlint.findings import TOP_LEVEL, Finding, Level, Span
from tf_graphlint.source import SourceFile


def with_leftovers(
    found: Iterable[Answer], findings: Iterable[Finding], source_of: Callable[[str], SourceFile]
) -> list[Answer]:
    answered = {answer.span: answer for answer in found}
    claimed = {key_of(finding) for answer in answered.values() for finding in answer.findings}
    by_place: defaultdict[tuple[str, Span], list[Finding]] = defaultdict(list)
    for finding in findings:
        if key_of(finding) not in claimed and finding.level < Level.UNSURE:
            by_place[_function_around(finding.span, source_of(finding.span.path))].append(finding)
    for (name, span), own in by_place.items():
        answer = answered.get(span) or Answer(name, span, "builder", (), ())
        answered[span] = answer._replace(findings=surest([*answer.findings, *own]))
    return list(answered.values())


def _function_around(span: Span, source: SourceFile) -> tuple[str, Span]:
    for node, name in reversed(syntax.qualified_names(source.tree).items()):
        if (
            isinstance(node, ast.FunctionDef)
            and source.span(node).start <= span.start < source.span(node).end
        ):
            return name, span_of(Site(source, node))
    return TOP_LEVEL, Span(span.path, 0, 0)
