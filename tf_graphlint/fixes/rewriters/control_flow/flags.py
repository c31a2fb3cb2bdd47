"""Tests of a flag by identity."""

from __future__ import annotations

import ast

from tf_graphlint.analysis.facts import FlagIdentity
from tf_graphlint.fixes.api import FixSite, SiteFix, fixes, replacing
from tf_graphlint.fixes.text.templates import code


@fixes("flag-identity")
def _truth_of_flag(fix_site: FixSite[FlagIdentity]) -> SiteFix | None:
    """`flag is False` becomes `not flag`, and `flag is True` becomes `flag`.

    Unsafe: the two differ where the flag is not a bool.
    """
    test, node = fix_site.fact, fix_site.site.node
    if test.flag.site is None or not isinstance(node, ast.Compare) or len(node.ops) > 1:
        return None
    if not all(fact.context.converted for fact in fix_site.facts):
        return None
    new = code("{0}" if test.compared_with != test.is_negated else "not {0:atom}", test.flag.site)
    return replacing(test.site, new, "test the flag itself", f"{test.flag.quoted} is taken to be a bool")
