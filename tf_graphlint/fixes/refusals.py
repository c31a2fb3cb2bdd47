"""Why a finding has no fix."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.site import Site
from tf_graphlint.checks.results import CheckResult
from tf_graphlint.findings import Note
from tf_graphlint.fixes.api import REWRITERS, FixSite, NoFix, Rewriter, SiteFix
from tf_graphlint.fixes.queries import callee_of


class Refusals:
    def __init__(self) -> None:
        self._of_group: dict[Site, Note] = {}
        self._of_site: dict[Site, Note] = {}
        self._unfixed: dict[Site, Sequence[Site]] = {}

    @contextmanager
    def of(self, group: Iterable[Site]) -> Iterator[None]:
        """Takes a `NoFix` from the block as the reason for all these sites."""
        try:
            yield
        except NoFix as refusal:
            self._of_group |= dict.fromkeys(group, refusal.note)

    def first_fix(self, rewriters: Iterable[Rewriter], fix_site: FixSite[Any]) -> SiteFix | None:
        for rewriter in rewriters:
            try:
                if site_fix := rewriter(fix_site):
                    return site_fix
            except NoFix as refusal:
                self.decline(fix_site.site, refusal)
        return None

    def decline(self, site: Site, refusal: NoFix) -> None:
        """One site has no rewrite. A bridge may still take it along."""
        self._of_site.setdefault(site, refusal.note)

    def lack_rewrites(self, group: Iterable[Site], unfixed: Sequence[Site]) -> None:
        self._unfixed |= dict.fromkeys(group, unfixed)

    def reason_for(self, result: CheckResult) -> Note:
        site = result.fact.site
        unfixed = self._unfixed.get(site, [site])
        if site in self._of_group:
            return self._of_group[site]
        if site in unfixed:
            return self._of_site.get(site) or Note(_lacks_rewrite(result))
        other = unfixed[0]
        if other in self._of_site:
            return Note(f"{other.quoted} has to change with it, and {self._of_site[other].text}", other.span)
        return Note(f"{other.quoted} has to change with it, and has no rewrite for a tensor", other.span)


def _lacks_rewrite(result: CheckResult) -> str:
    site = result.fact.site
    is_known_call = bool(REWRITERS.get(callee_of(result.fact)))
    if not (is_known_call or REWRITERS.get(result.rule.name)):
        return "no rewrite can tell what this code should do instead"
    if not isinstance(result.fact, Call):
        return f"no rewrite is known to keep what {site.quoted} does here"
    if is_known_call:
        return (
            f"the rewrite of {site.callee.quoted} does not cover these arguments, or this use of its result"
        )
    return f"there is no rewrite for this call of {site.callee.quoted}"
