"""Adding suppression comments, and finding those that are no longer needed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable

from tf_graphlint.checks.files import UNUSED_SUPPRESSION
from tf_graphlint.checks.registry import all_rules
from tf_graphlint.findings import Edit, Finding, Fix, Span
from tf_graphlint.project.settings import suggestion
from tf_graphlint.report.suppression import Directive, Suppressions
from tf_graphlint.source import SourceFile


def suppressing_edits(source: SourceFile, findings: Iterable[Finding]) -> list[Edit]:
    """One edit for each line with findings. Ruff's fixes would delete a `noqa`, so this writes none."""
    suppressions = Suppressions(source)
    codes_by_line: defaultdict[int, set[str]] = defaultdict(set)
    for finding in findings:
        codes_by_line[suppressions.line_end(finding.span.start)].add(finding.code)
    return [_suppress(suppressions, end, ", ".join(sorted(codes))) for end, codes in codes_by_line.items()]


def _suppress(suppressions: Suppressions, line_end: int, codes: str) -> Edit:
    source = suppressions.source
    line = source.line_span(line_end)
    text = source.text[line.start : line.end]
    for directive in suppressions.directives_at(line_end):
        if directive.listed and not directive.is_noqa and directive.span.start >= line.start:
            return Edit(directive.listed, ", ".join([*directive.names, codes]))
    comment = f"# tf-graphlint: ignore[{codes}]"
    # Colab reads the rest of the line after `#@param` as the form's options.
    if "@param" in text:
        indent = text[: len(text) - len(text.lstrip())]
        return Edit(Span(source.path, line.start, line.start), f"{indent}{comment}\n")
    return Edit(Span(source.path, line.start + len(text.rstrip()), line.end), f"  {comment}")


def unused_suppressions(suppressions: Suppressions, enabled: Collection[str]) -> list[Finding]:
    """To be asked once every finding has been shown to `suppressions`. Other tools' codes are not judged."""
    codes = {spelling: code for code, rule in all_rules().items() for spelling in (code, rule.name)}
    findings = []
    for directive in suppressions.directives:
        ours = [name for name in directive.names if not directive.is_noqa or name.upper().startswith("TFG")]
        code_of = {name: codes.get(name) or codes.get(name.upper()) for name in ours}
        unknown = [name for name in ours if code_of[name] is None]
        judged = [
            name for name in ours if code_of[name] in enabled and code_of[name] != UNUSED_SUPPRESSION.code
        ]
        if unknown:
            message = f"the suppression names `{unknown[0]}`, which is no rule{suggestion(unknown[0], codes)}"
            advice = "run `tf-graphlint rule` for the list of rules"
            findings.append(Finding(UNUSED_SUPPRESSION.code, directive.span, message, advice=advice))
        elif unused := [name for name in judged if name not in directive.used]:
            listed = ", ".join(f"`{name}`" for name in unused)
            fix = Fix(f"remove {listed}", (_without(suppressions.source, directive, unused),))
            message = f"the suppression of {listed} hides no finding"
            findings.append(Finding(UNUSED_SUPPRESSION.code, directive.span, message, fix=fix))
    return findings


def _without(source: SourceFile, directive: Directive, unused: Collection[str]) -> Edit:
    kept = [name for name in directive.names if name not in unused]
    assert directive.listed is not None
    if kept:
        return Edit(directive.listed, ", ".join(kept))
    text, (path, start, end) = source.shown_text, directive.span
    # What follows the list is the author's own comment, and stays.
    if reason := text[directive.listed.end : end].lstrip("] \t-:,"):
        return Edit(directive.span, f"# {reason}")
    line = source.line_span(start)
    if end < line.end:
        return Edit(directive.span, "")
    if before := text[line.start : start].rstrip():
        return Edit(Span(path, line.start + len(before), end), "")
    return Edit(Span(path, line.start, min(end + 1, len(text))), "")
