"""A check's result as a finding: with the chain from the entry point, and where the value came from."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.context import Assumed
from tf_graphlint.analysis.values.immutable import Tensor
from tf_graphlint.analysis.values.queries import symbolic
from tf_graphlint.checks.results import CheckResult
from tf_graphlint.findings import Finding, Fix, Note, Premise, Span
from tf_graphlint.project import Target


def span_of(site: Site) -> Span:
    """A whole function or loop is pointed at by its first line."""
    span = site.span
    if isinstance(site.node, ast.stmt) and hasattr(site.node, "body"):
        return span._replace(end=span.start + len(site.text.partition("\n")[0]))
    return span


def _notes(check_result: CheckResult) -> Iterator[Note]:
    problem, context = check_result.problem, check_result.fact.context
    culprit = problem.culprit
    tensor = culprit and (symbolic(culprit.value, context) or culprit.value)
    origin = tensor.origin if isinstance(tensor, Tensor) else None
    if culprit and origin:
        if substitution := check_result.fact.substitution:
            origin = substitution.origin(origin)
        subject = culprit.quoted if culprit.site else "the tensor"
        yield Note(f"{subject} comes from {origin.text}", span_of(origin.site))
    yield from (Note(text, span_of(site)) for text, site in problem.notes)
    reason = context.unconverted if problem.needs_autograph else None
    if reason:
        yield Note(
            f"AutoGraph would rewrite this, but is off here: {reason.text}",
            reason.site and span_of(reason.site),
        )
    if problem.by_version or (reason and reason.by_version):
        yield Note(versions_assumed(check_result.fact.platform.target))


def versions_assumed(target: Target) -> str:
    keras = f", with Keras {target.keras} by the settings" if target.keras else ""
    return f"this assumes TensorFlow {target.in_words} ({target.reason}){keras}"


def premise_for(assumed: Assumed) -> Premise:
    basis, site, subject, outcome = assumed
    if outcome is not None:
        subject = f"{site.quoted} is {'true' if outcome else 'false'}"
    return Premise(
        basis.kind, basis.text.format(subject or site.quoted), basis.remedy, span_of(site), basis.level
    )


def finding_for(check_result: CheckResult, fix: Fix | None) -> Finding:
    problem, chain = check_result.problem, check_result.fact.context.chain
    return Finding(
        check_result.rule.code,
        span_of(check_result.site),
        problem.message,
        problem.effect,
        tuple(Note(link.text, span_of(link.site)) for link in chain.from_start()) if chain else (),
        tuple(_notes(check_result)),
        problem.advice,
        fix,
        tuple(map(premise_for, check_result.premises)),
        check_result.level,
    )
