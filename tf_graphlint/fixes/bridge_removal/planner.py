"""One fix for a bridge: every fault that its callback would have as traced code, and the direct call."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from functools import cached_property

from tf_graphlint.analysis.facts import Bridge, Call, Entered
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.pending_uses import producers
from tf_graphlint.analysis.values.queries import dtype_named, is_picture, leaves, replaced_kind
from tf_graphlint.checks.results import CheckResult
from tf_graphlint.findings import Fix
from tf_graphlint.fixes.api import REWRITERS, FixSite, NoFix, SiteFix
from tf_graphlint.fixes.bridge_removal import direct_call
from tf_graphlint.fixes.bridge_removal.callback import Callback
from tf_graphlint.fixes.planner import PlannedFix, Planner
from tf_graphlint.fixes.scopes.surroundings import assigned_values
from tf_graphlint.fixes.tables.slow_helpers import is_slow
from tf_graphlint.fixes.text.templates import Rewrite
from tf_graphlint.knowledge import dtypes

_MESSAGE = "rewrite the callback with TensorFlow ops, and call it directly"
_MOST_NAMED = 5
SHARES_CODE = "it shares code with a bridge that has to stay"
# These say that the bridge is called wrongly. Every other rule on a bridge says that it is in the way.
_MISUSE = ("bridge-argument", "bridge-result")


def asks_for_removal(result: CheckResult) -> bool:
    return isinstance(result.fact, Bridge) and result.fact.context.traced and result.rule.name not in _MISUSE


class RemovalPlanner(Planner):
    """For a unit that was analysed with `unbridged`. It never writes a bridge."""

    @cached_property
    def _callbacks(self) -> dict[Site, Callback]:
        bridges = (fact.site for fact in self._unit.log.facts if isinstance(fact, Bridge))
        chosen = dict.fromkeys(site for site in bridges if site.span in self._unit.unbridged)
        return {site: Callback(self._fact_index, site) for site in chosen}

    def plan_for(self, check_result: CheckResult) -> PlannedFix | None:
        site = check_result.fact.site
        if site not in self._callbacks:
            return super().plan_for(check_result)
        if site not in self._plans:
            self._plans[site] = None
            with self._refusals.of([site]):
                self._plans[site] = self._removal(site)
        return self._plans[site]

    def _group_of(self, bridge: Site) -> list[Site]:
        """Bridges that share code which has to change go together."""
        own = {site: self._sites_of(site) for site in self._callbacks}
        group = set(own.pop(bridge))
        while linked := [site for site, sites in own.items() if not group.isdisjoint(sites)]:
            group = group.union(*(own.pop(site) for site in linked))
        return sorted(group, key=lambda site: (site.span, type(site.node).__name__))

    def _sites_of(self, bridge: Site) -> set[Site]:
        found: set[Site] = set()
        for start in (bridge, *self._callbacks[bridge].faults):
            if start not in found:
                found.update(self._fact_index.group_of(start))
        return found

    def _removal(self, bridge: Site) -> PlannedFix | None:
        # Its own obstacles come first, so that a bridge which could go is not refused for another's.
        self._check_obstacles(bridge)
        group = self._group_of(bridge)
        bridges = [site for site in group if site in self._callbacks]
        for other in bridges:
            try:
                self._check_obstacles(other)
            except NoFix:
                raise NoFix(SHARES_CODE, other.callee) from None
        plan = self._plan(group)
        if plan is None:
            raise NoFix("the rewrites of the callback cannot be written together")
        caveats = [caveat for site in bridges for caveat in self._callbacks[site].caveats(set(group))]
        caveats += [caveat for site in bridges for caveat in self._other_callbacks(site)]
        fix = Fix(_MESSAGE, plan.fix.edits).with_caveats(*plan.fix.caveats, *caveats)
        return PlannedFix(fix, plan.sites, plan.names)

    def _other_callbacks(self, bridge: Site) -> Iterable[str]:
        """A setting may choose among several, of which the analysis ran only the one that it chooses now."""
        function = direct_call.written_parts(bridge)["func"]
        entered = {fact.function.site for fact in self._facts[bridge] if isinstance(fact, Entered)}
        if len(assigned_values(function)) > max(len(entered), 1):
            yield f"{function.quoted} may be another function, which is not rewritten"

    def _check_obstacles(self, bridge: Site) -> None:
        facts, callback = self._traced(bridge), self._callbacks[bridge]
        function = direct_call.written_parts(bridge)["func"]
        if any(result.rule.name in _MISUSE for result in self._check_results[bridge]) or any(
            producers(fact) for fact in facts
        ):
            raise NoFix("another fault at this bridge has to be fixed first")
        if not (callback.functions or self._library_calls(bridge)):
            raise NoFix(f"the analysis cannot follow {function.quoted}", function)
        sites = self._sites_of(bridge)
        fixes = {site: self._site_fix(site) for site in sites - self._callbacks.keys()}
        covered = {site for fix in fixes.values() if fix for site in fix.covers}
        lacking = {site for site, fix in fixes.items() if not (fix or site in covered)}
        obstacles = lacking.union(callback.left_in_python(sites | covered))
        if obstacles:
            raise self._refusal(sorted(obstacles, key=lambda site: site.span))
        self._site_fix(bridge)
        slow = sorted((site for site in sites if is_slow(self._facts[site])), key=lambda site: site.span)
        if slow and not any(fact.context.may_be_compiled or fact.context.exported for fact in facts):
            raise NoFix(_too_slow(slow), slow[0])

    def _refusal(self, obstacles: list[Site]) -> NoFix:
        """What only takes another obstacle's result is left out, since it may be none by itself."""
        causes = [site for site in obstacles if not self._takes_object(site)] or obstacles
        declined = {site: note.text for site in causes if (note := self._refusals.declined(site))}
        if slow := [site for site in causes if site not in declined and is_slow(self._facts[site])]:
            declined |= dict.fromkeys(slow, _too_slow(slow))
        reasons = list(dict.fromkeys(declined.values()))
        if unknown := [site for site in causes if site not in declined]:
            reasons.append(f"no op is known to do what {_named(unknown)} {_verb(unknown)} here")
        return NoFix("; ".join(reasons[:_MOST_NAMED]), causes[0])

    def _takes_object(self, site: Site) -> bool:
        values = (leaf for fact in self._facts[site] for each in fact.operands for leaf in leaves(each.value))
        return any(replaced_kind(value) == "object" and not is_picture(value) for value in values)

    def _traced(self, bridge: Site) -> list[Bridge]:
        return [fact for fact in self._facts[bridge] if isinstance(fact, Bridge) and fact.context.traced]

    def _library_calls(self, bridge: Site) -> list[Call]:
        """Where the callback is a library's function, as in `tf.numpy_function(np.median, ...)`."""
        api = self._traced(bridge)[0].api
        calls = (fact for fact in self._facts[bridge] if isinstance(fact, Call) and fact.context.traced)
        return [call for call in calls if call.callee not in (api, "") and call.direct]

    def _site_fix(self, site: Site) -> SiteFix | None:
        if site not in self._callbacks:
            return super()._site_fix(site)
        facts = self._traced(site)
        caveats = tuple(_gradient_caveats(facts))
        calls = [] if self._callbacks[site].functions else self._library_calls(site)
        if not calls or all(call.callee.startswith("tf.") and not call.gives_pending for call in calls):
            return SiteFix(tuple(direct_call.direct_call(facts)), _MESSAGE, caveats)
        fix_site = FixSite(calls, self._fact_index.facts_at)
        fix = self._refusals.first_fix(REWRITERS[calls[0].callee], fix_site)
        if fix is None:
            function = direct_call.written_parts(site)["func"]
            raise NoFix(f"no op is known to do what {function.quoted} does here", function)
        converted = Rewrite(site, direct_call.as_declared(site, facts))
        return SiteFix((*fix.rewrites, converted), _MESSAGE, (*fix.caveats, *caveats))

    def _later_need(self, group: list[Site]) -> None:
        """What follows a bridge had no static shape from it either."""

    def _bridged(self, site_fixes: dict[Site, SiteFix | None]) -> None:
        return None


def _gradient_caveats(facts: list[Bridge]) -> Iterable[str]:
    for fact in facts:
        results = {dtype_named(leaf) for leaf in leaves(fact.declared.value)} if fact.declared else set()
        may_flow = fact.context.differentiated or (fact.context.trace and fact.context.trace.kind == "keras")
        if (
            fact.api == "tf.numpy_function"
            and may_flow
            and not results <= dtypes.INTEGERS | {"bool", "string"}
        ):
            return ["a gradient now flows where host code had cut it"]
    return []


def _names(sites: list[Site]) -> list[str]:
    inner = {site.callee for site in sites if isinstance(site.node, ast.Call)}
    shown = (site.callee if isinstance(site.node, ast.Call) else site for site in sites if site not in inner)
    return list(dict.fromkeys(site.quoted for site in shown))


def _named(sites: list[Site]) -> str:
    *first, last = names = _names(sites)
    if len(names) > _MOST_NAMED:
        first, last = names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED} more"
    return f"{', '.join(first)} and {last}" if first else last


def _too_slow(sites: list[Site]) -> str:
    return f"the ops for {_named(sites)} take longer than the bridge"


def _verb(sites: list[Site]) -> str:
    return "do" if len(_names(sites)) > 1 else "does"
