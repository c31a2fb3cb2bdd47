"""Python integers that AutoGraph makes tensors of, where they meet floats."""

from __future__ import annotations

import ast

from tf_graphlint.analysis.facts import Operation
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.queries import dtype_of
from tf_graphlint.checks.control_flow.lifted_integer import sides_of
from tf_graphlint.fixes.api import FixSite, SiteFix, fixes, replacing
from tf_graphlint.fixes.scopes import surroundings
from tf_graphlint.fixes.scopes.node_parts import id_of, is_store, literal_of, value_of
from tf_graphlint.fixes.text.templates import code, dtype_code
from tf_graphlint.knowledge import dtypes


@fixes("lifted-integer")
def _cast_to_other_side(fix_site: FixSite[Operation]) -> SiteFix | None:
    """A total that starts as `0` and has floats added starts as `0.0`, and likewise for other dtypes.

    Any other such integer is cast. Unsafe: the number has only the range and the digits of that dtype.
    """
    found = [sides for fact in fix_site.facts if (sides := sides_of(fact))]
    whole = found[0][0]
    wanted = {dtype_of(other.value) for _, other in found}
    if whole.site is None or len(wanted) > 1:
        return None
    dtype, name = str(wanted.pop()), id_of(whole.site.node)
    caveat = f"{whole.quoted} is taken as {dtype}"
    statement = surroundings.statement_of(fix_site.site).node
    updated = (
        id_of(statement.target)
        if isinstance(statement, ast.AugAssign)
        else surroundings.name_bound_by(statement)
    )
    if not name or name != updated:
        new = code("{tf}.cast({0}, {1})", whole.site, dtype_code(dtype))
        return (
            replacing(whole.site, new, "cast the integer", caveat) if not is_store(whole.site.node) else None
        )
    start = _start_of(whole.site, name)
    if start is None:
        return None
    number = start.text if dtype in dtypes.INTEGERS else repr(float(ast.literal_eval(start.node)))
    new = (
        code("{0}", number)
        if dtype == "float32"
        else code("{tf}.constant({0}, {1})", number, dtype_code(dtype))
    )
    return replacing(start, new, f"start it as {dtype}", caveat)


def _start_of(site: Site, name: str) -> Site | None:
    """The integer that is written out in the first assignment of a local name."""
    stores = surroundings.mentions(site, name, ast.Store)
    statement = surroundings.statement_of(stores[0]).node
    value = value_of(statement)
    if surroundings.is_parameter(site, name) or value is None or type(literal_of(value)) is not int:
        return None
    return site.at(value) if surroundings.name_bound_by(statement) == name else None
