"""Branches of a tensor condition that give different dtypes."""

from __future__ import annotations

import ast

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Branches
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import UNKNOWN, Tensor, Value
from tf_graphlint.analysis.values.queries import dtype_of, leaves
from tf_graphlint.fixes.api import FixSite, SiteFix, combined, fixes, replacing
from tf_graphlint.fixes.scopes import surroundings
from tf_graphlint.fixes.scopes.node_parts import attr_of, value_of
from tf_graphlint.fixes.text.templates import Code, code, dtype_code

# Each holds all the values of those before it, but for the last digits of large integers.
_WIDER = ("uint8", "int32", "int64", "float32", "float64")


@fixes("branch-mismatch")
def _one_dtype(fix_site: FixSite[Branches]) -> SiteFix | None:
    """Where two branches give different dtypes, one takes the dtype of the other.

    A number that is written out adopts the dtype of the tensor if that holds it. Otherwise the narrower side
    is cast. Unsafe: that branch now gives another dtype.
    """
    mismatches = (fact for fact in fix_site.facts if len(set(_dtypes(fact)) - {None}) == 2)
    found = {(fact.name, _dtypes(fact)): fact for fact in mismatches}
    if len(found) != len({name for name, _ in found}):
        return None
    return combined(*map(_matched, found.values()))


def _dtypes(branches: Branches) -> tuple[str | None, str | None]:
    if any(len(leaves(side or UNKNOWN)) > 1 for side in (branches.then, branches.otherwise)):
        return None, None
    return dtype_of(branches.then or UNKNOWN), dtype_of(branches.otherwise or UNKNOWN)


def _matched(branches: Branches) -> SiteFix | None:
    places, values, dtypes = _places(branches), (branches.then, branches.otherwise), _dtypes(branches)
    for own, other in ((0, 1), (1, 0)):
        place, wanted = places[own], str(dtypes[other])
        if place and (literal := _literal_as(place, wanted, values[other])):
            return _giving(place, literal, wanted)
    if not set(dtypes) <= set(_WIDER):
        return None
    narrow, wide = sorted((0, 1), key=lambda side: _WIDER.index(str(dtypes[side])))
    place, wanted = places[narrow], str(dtypes[wide])
    return place and _giving(place, code("{tf}.cast({0}, {1})", place, dtype_code(wanted)), wanted)


def _giving(place: Site, new: Code, dtype: str) -> SiteFix:
    return replacing(place, new, "give both branches one dtype", f"{place.quoted} now gives {dtype}")


def _literal_as(place: Site, dtype: str, other: Value | None) -> Code | None:
    try:
        number = ast.literal_eval(place.node)
    except ValueError:
        return None
    if type(number) not in (int, float) or not abs(number) < 2**24:
        return None
    if dtype.startswith(("float", "bfloat")):
        text = repr(float(number))
    elif dtype in ("int32", "int64") and number == int(number) and isinstance(other, Tensor):
        text = str(int(number))
    else:
        return None
    is_default = dtype in ("float32", "int32")
    return code("{0}", text) if is_default else code("{tf}.constant({0}, {1})", text, dtype_code(dtype))


def _places(branches: Branches) -> tuple[Site | None, Site | None]:
    """The expression that gives the value on each side, where one alone does."""
    test, choice = branches.site, surroundings.parent_of(branches.site)
    if isinstance(choice, ast.IfExp):
        return (test.at(choice.body), test.at(choice.orelse)) if branches.name == "if" else (None, None)
    if branches.name == "cond" and isinstance(choice, ast.Call):
        if attr_of(choice.func) != "cond" or len(choice.args) != 3:
            return None, None
        first, second = (test.at(f.body) if isinstance(f, ast.Lambda) else None for f in choice.args[1:])
        return first, second
    if not isinstance(choice, ast.If):
        return None, None
    statement = test.at(choice)
    if branches.name == "return":
        ends = (choice.body[-1], (choice.orelse or surroundings.following(statement) or [choice])[-1])
        then, otherwise = (end.value if isinstance(end, ast.Return) else None for end in ends)
    else:
        then, otherwise = (_last_value(block, branches.name) for block in (choice.body, choice.orelse))
        if not any(branches.name in syntax.names_assigned(part) for part in choice.orelse):
            otherwise = _default(statement, branches.name)
    return test.at(then) if then else None, test.at(otherwise) if otherwise else None


def _last_value(block: list[ast.stmt], name: str) -> ast.expr | None:
    """What a block leaves in a name, if it does not read the name afterwards."""
    for statement in reversed(block):
        if surroundings.name_bound_by(statement) == name:
            return value_of(statement)
        if name in syntax.names_assigned(statement) | syntax.names_read(statement):
            break
    return None


def _default(statement: Site, name: str) -> ast.expr | None:
    """The `0` of `x = 0` before an `if` that may replace it, and does not read it."""
    assert isinstance(statement.node, ast.If)
    block = surroundings.block_of(statement)
    is_read = name in syntax.names_read(statement.node)
    return None if is_read else _last_value(block[: block.index(statement.node)], name)
