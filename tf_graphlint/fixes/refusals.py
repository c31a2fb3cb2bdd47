"""Why a finding has no fix."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tf_graphlint.analysis.facts import Call, Draw
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.context import Context
from tf_graphlint.checks.results import CheckResult
from tf_graphlint.findings import Note
from tf_graphlint.fixes.api import REWRITERS, FixSite, NoFix, Rewriter, SiteFix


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

    def declined(self, site: Site) -> Note | None:
        return self._of_site.get(site)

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
    fact = result.fact
    if not isinstance(fact, Call | Draw):
        if REWRITERS.get(result.rule.name):
            return f"no rewrite is known to keep what {fact.site.quoted} does here"
        return "the cure depends on what the code is meant to do"
    callee = fact.quoted if isinstance(fact, Call) else fact.site.callee.quoted
    if REWRITERS.get(fact.callee):
        lack = f"the rewrite of {callee} does not cover these arguments, or this use of its result"
    else:
        lack = f"there is no rewrite for this call of {callee}"
    return (
        f"{lack}, and {_lacks_bridge(fact.context)}"
        if isinstance(fact, Call) and fact.gives_pending
        else lack
    )


def _lacks_bridge(context: Context) -> str:
    if context.compiled:
        return "XLA cannot compile `tf.py_function`"
    if context.exported:
        return "a saved model cannot hold `tf.py_function`"
    return "`tf.py_function` is not known to work here"
