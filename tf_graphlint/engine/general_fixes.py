"""Where one unit knows less about a value than another, its fix may serve both."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

from tf_graphlint.engine.fix_conflicts import Group
from tf_graphlint.engine.results import UnitFinding
from tf_graphlint.findings import Edit, Fix, Span

# These convert only what needs it, so they leave alone a value for which no conversion was written.
_CONVERSION = re.compile(r"\b(?:_to_float|tf\.convert_to_tensor)\((?=[^,]*\))")
_DEFINITION = re.compile(r"\s*(?:def |import |from |\Z)")


def generalised(groups: list[Group]) -> list[Group]:
    """The same findings, with each fix replaced by that of another unit which only converts more."""
    wider: dict[Fix, Fix] = {}
    for group in groups:
        fixes = list(dict.fromkeys(each.finding.fix for _, each in group if each.finding.fix))
        serving = (each for each in fixes if all(_serves(each, other) for other in fixes))
        if len(fixes) > 1 and (general := next(serving, None)):
            for fix in fixes:
                wider[fix] = replace(general, caveats=tuple(dict.fromkeys(general.caveats + fix.caveats)))

    def widened(each: UnitFinding) -> UnitFinding:
        general = wider.get(each.finding.fix) if each.finding.fix else None
        return each._replace(finding=replace(each.finding, fix=general)) if general else each

    return [[(root, widened(each)) for root, each in group] for group in groups] if wider else groups


def _serves(general: Fix, special: Fix) -> bool:
    ours, theirs = _code(general.edits), _code(special.edits)
    return ours.keys() == theirs.keys() and all(_adds_conversions(ours[span], theirs[span]) for span in ours)


def _code(edits: Iterable[Edit]) -> dict[Span, str]:
    return {edit.span: edit.content for edit in edits if not _is_definition(edit)}


def _is_definition(edit: Edit) -> bool:
    """A helper, an import, or the blank lines before them."""
    return edit.span.start == edit.span.end and _DEFINITION.match(edit.content) is not None


def _adds_conversions(general: str, special: str) -> bool:
    if general == special:
        return True
    return not _CONVERSION.search(special) and _bare(_CONVERSION.sub("", general)) == _bare(special)


def _bare(code: str) -> str:
    return "".join(code.replace(")", "").split())
