"""The functions of `re` as ops of `tf.strings`."""

from __future__ import annotations

import ast
import re

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Call
from tf_graphlint.fixes.api import FixSite, SiteFix, SiteValues, fixes
from tf_graphlint.fixes.rewriters.host_code import re2
from tf_graphlint.fixes.rewriters.host_code.re2 import raw
from tf_graphlint.fixes.rewriters.host_code.strings import (
    MATCH,
    REPLACE,
    literal_text,
    may_be_text,
    text_fix,
)
from tf_graphlint.fixes.scopes import surroundings
from tf_graphlint.fixes.scopes.node_parts import id_of, owner_of
from tf_graphlint.fixes.text.templates import call_of
from tf_graphlint.source import trees


def _is_plain_replacement(argument: SiteValues) -> bool:
    """RE2 knows no escape there but a numbered group."""
    return isinstance(argument.constant, str) and not re.search(r"\\(?![1-9](?!\d))", argument.constant)


def _pattern(given: dict[str, SiteValues] | None) -> tuple[str, tuple[str, ...]] | None:
    pattern = given["pattern"].constant if given and {"pattern", "string"} <= given.keys() else None
    caveats = re2.differences(pattern) if isinstance(pattern, str) else None
    return (
        None if caveats is None or not given or not may_be_text(given["string"]) else (str(pattern), caveats)
    )


@fixes("re.sub", exact_for="patterns that RE2 and `re` read alike")
def _substitute(fix_site: FixSite[Call]) -> SiteFix | None:
    """`re.sub` becomes `tf.strings.regex_replace`.

    The pattern is a constant that RE2 reads, and does not match the empty string. Unsafe with classes such
    as `\\w`, which match only ASCII, and with `$`.
    """
    given = fix_site.bind("pattern repl string")
    found = _pattern(given)
    if not (given and found and "repl" in given and _is_plain_replacement(given["repl"])):
        return None
    new = call_of(REPLACE, given["string"].site, given["pattern"].site, given["repl"].site)
    return text_fix(fix_site, new, *found[1])


@fixes("re.match", "re.search", "re.fullmatch", exact_for="patterns that RE2 and `re` read alike")
def _search(fix_site: FixSite[Call]) -> SiteFix | None:
    """A match that only an `if` tests becomes `tf.strings.regex_full_match`."""
    given, parent = fix_site.bind("pattern string"), surroundings.parent_of(fix_site.site)
    found = _pattern(given)
    is_test = isinstance(parent, ast.If | ast.IfExp) and parent.test is fix_site.site.node
    if not (given and found and is_test) or not fix_site.fact.context.converted:
        return None
    method, written = fix_site.fact.method, literal_text(given["pattern"])
    if method == "fullmatch":
        return text_fix(fix_site, call_of(MATCH, given["string"].site, given["pattern"].site), *found[1])
    if written is None:
        return None
    pattern = f"{'(?s:.*)' * (method == 'search')}(?:{written})(?s:.*)"
    return text_fix(fix_site, call_of(MATCH, given["string"].site, raw(pattern)), *found[1])


@syntax.cache_on_node
def _stores_in(tree: ast.Module) -> dict[str, list[ast.AST]]:
    """Each assignment, deletion, parameter and keyword of a name, in any scope."""
    stores: dict[str, list[ast.AST]] = {}
    for node in trees.walk(tree):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            stores.setdefault(node.id, []).append(node)
        elif isinstance(node, ast.arg | ast.keyword) and node.arg:
            stores.setdefault(node.arg, []).append(node)
    return stores


@fixes("re.compile().sub", exact_for="patterns that RE2 and `re` read alike")
def _substitute_compiled(fix_site: FixSite[Call]) -> SiteFix | None:
    """`PATTERN.sub` becomes `tf.strings.regex_replace`, for a literal pattern without flags."""
    given, name = (
        fix_site.bind("repl string"),
        id_of(owner_of(fix_site.site.callee.node)),
    )
    stores = _stores_in(fix_site.site.source.tree).get(name, [])
    if not given or len(given) < 2 or len(stores) != 1 or not isinstance(stores[0], ast.Name):
        return None
    match surroundings.parent_of(fix_site.site.at(stores[0])):
        case ast.Assign(value=ast.Call(args=[ast.Constant(value=str(pattern))], keywords=[])):
            caveats = re2.differences(pattern)
        case _:
            return None
    if caveats is None or not (_is_plain_replacement(given["repl"]) and may_be_text(given["string"])):
        return None
    return text_fix(
        fix_site, call_of(REPLACE, given["string"].site, f"{name}.pattern", given["repl"].site), *caveats
    )
