"""What each function of a file requires of a caller that traces it."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from tf_graphlint.analysis.facts import Fact, NotFollowed
from tf_graphlint.analysis.roots import schedule
from tf_graphlint.analysis.roots.requirements import key_of
from tf_graphlint.analysis.run import analyse
from tf_graphlint.checks.results import run_checks
from tf_graphlint.engine.release_runs import surest_ways
from tf_graphlint.engine.to_finding import finding_for, span_of
from tf_graphlint.findings import Finding, Note, Span
from tf_graphlint.project import Project


@dataclass(frozen=True, slots=True)
class Requirements:
    name: str
    span: Span
    faults: tuple[Finding, ...]
    """What it meets when traced on assumed arguments, each with its premises."""
    not_followed: tuple[Note, ...]
    """The calls of which nothing is known, with the reason. Any of them may hide more faults."""


def requirements_of(project: Project, path: str) -> list[Requirements]:
    """For each function and method that computes with tensors. Raises `SourceError` as `analyse` does."""
    unit = analyse(project, path)
    start = len(unit.log.facts)
    functions = schedule.trace_each_function(unit)
    unit.log.finish()
    facts: defaultdict[str | None, list[Fact]] = defaultdict(list)
    for fact in unit.log.facts[start:]:
        facts[fact.context.assumption].append(fact)
    return [_of(function.name, span_of(function.site), facts[key_of(function)]) for function in functions]


def _of(name: str, span: Span, facts: list[Fact]) -> Requirements:
    traced = [fact for fact in facts if fact.context.traced]
    results = surest_ways(
        [result for result in run_checks(traced) if result.reported and result.rule.default]
    )
    gaps = (Note(fact.obstacle.value, span_of(fact.site)) for fact in traced if isinstance(fact, NotFollowed))
    return Requirements(
        name, span, tuple(finding_for(result, None) for result in results), tuple(dict.fromkeys(gaps))
    )
