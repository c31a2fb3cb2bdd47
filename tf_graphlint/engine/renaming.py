"""Giving each file one name in the results of units, which may have reached it through different links."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cache

from tf_graphlint.engine.results import UnitResult
from tf_graphlint.findings import Edit, Fix, Note, Span
from tf_graphlint.source.identity import Identities


def under_one_name(
    results: Collection[UnitResult], named: Iterable[str], identities: Identities
) -> dict[str, UnitResult]:
    """By root. A file that is among the named ones keeps that name."""
    paths = {path for result in results for path in (result.root, *result.files_read)}
    names = identities.best_names(paths) | identities.best_names(named)
    changes = {path: name for path in paths if (name := names[identities.of(path)]) != path}
    by_root: dict[str, UnitResult] = {}
    for result in results:
        is_changed = result.root in changes or not changes.keys().isdisjoint(result.files_read)
        renamed = _renamed(result, changes) if is_changed else result
        twin = by_root.get(renamed.root)
        by_root[renamed.root] = _combined(twin, renamed) if twin else renamed
    return by_root


def _renamed(result: UnitResult, names: Mapping[str, str]) -> UnitResult:
    def span(old: Span) -> Span:
        return old._replace(path=names.get(old.path, old.path))

    def notes(old: tuple[Note, ...]) -> tuple[Note, ...]:
        return tuple(Note(text, place and span(place)) for text, place in old)

    @cache
    def fix(old: Fix | None) -> Fix | None:
        # Edits that were planned for two copies of a file may not fit together in one.
        if old is None or len({names.get(path, path) for path in old.paths}) < len(old.paths):
            return None
        return Fix(old.message, tuple(Edit(span(edit.span), edit.content) for edit in old.edits), old.caveats)

    unit_findings = []
    for unit_finding in result.unit_findings:
        old = unit_finding.finding
        premises = tuple(each._replace(span=each.span and span(each.span)) for each in old.premises)
        new = replace(old, span=span(old.span), chain=notes(old.chain), notes=notes(old.notes))
        why_no_fix = notes((old.why_no_fix,))[0] if old.why_no_fix else None
        if old.fix and not fix(old.fix):
            why_no_fix = Note("it would change one file under two of its names")
        new = replace(new, fix=fix(old.fix), premises=premises, why_no_fix=why_no_fix)
        unit_findings.append(unit_finding._replace(finding=new))
    return replace(
        result,
        root=names.get(result.root, result.root),
        unit_findings=tuple(unit_findings),
        truncated=notes(result.truncated),
        cut_short=notes(result.cut_short),
        function_runs=tuple(
            run._replace(span=span(run.span), body=span(run.body), gaps=notes(run.gaps))
            for run in result.function_runs
        ),
        files_read=(*result.files_read, *(names[path] for path in result.files_read if path in names)),
    )


def _combined(first: UnitResult, second: UnitResult) -> UnitResult:
    """As two units, each would overrule the other's assumptions."""
    return UnitResult(
        first.root,
        first.unit_findings + second.unit_findings,
        first.overruled | second.overruled,
        first.host_calls | second.host_calls,
        first.truncated + second.truncated,
        first.files_read + second.files_read,
        first.cut_short + second.cut_short,
        first.function_runs + second.function_runs,
    )
