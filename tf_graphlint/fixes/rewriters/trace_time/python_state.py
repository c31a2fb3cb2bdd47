"""Counters and totals that a traced function adds to, as variables."""

from __future__ import annotations

import ast

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Entered, Mutation
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import Value
from tf_graphlint.analysis.values.lattice import join_all
from tf_graphlint.analysis.values.queries import dtype_of, python_type, shape_of, tensor_kind
from tf_graphlint.fixes import api
from tf_graphlint.fixes.api import FixSite, NoFix, SiteFix, fixes
from tf_graphlint.fixes.rewriters.trace_time.number_uses import dtype_for
from tf_graphlint.fixes.scopes import surroundings
from tf_graphlint.fixes.scopes.aliases import bound_in
from tf_graphlint.fixes.scopes.node_parts import attr_of, id_of, is_store, value_of
from tf_graphlint.fixes.text.templates import Rewrite, call_of, code, dtype_code
from tf_graphlint.source import trees

_METHODS: dict[type[ast.AST], str] = {ast.Add: "assign_add", ast.Sub: "assign_sub"}
_OF_PYTHON = {"int": "int64", "float": "float32"}
_NUMBERS = {"int32", "int64", "float32", "float64"}
_SIGNS: dict[type[ast.AST], str] = {ast.Mult: "*", ast.Div: "/"}


@fixes("python-side-effect")
def _assign_to_variable(fix_site: FixSite[Mutation]) -> SiteFix | None:
    """`self.total = self.total + x` on a variable becomes `self.total.assign_add(x)`.

    Unsafe: whatever else holds that variable now sees it change.
    """
    target = fix_site.fact.target
    if tensor_kind(_initial(fix_site)) != "variable":
        return None
    update = _update(fix_site.site, target)
    for store in filter(lambda place: is_store(place.node), _mentions(target)):
        if store != target and not isinstance(value_of(surroundings.parent_of(store)), ast.Call):
            raise NoFix("this gives the name something other than a variable", store)
    caveat = f"{target.quoted} stays one variable, and whatever holds it sees it change"
    return SiteFix((update,), "assign to the variable", (caveat,)) if update else None


@fixes("python-side-effect")
def _number_as_variable(fix_site: FixSite[Mutation]) -> SiteFix | None:
    """A Python counter or total becomes a `tf.Variable`, and `+=` becomes `assign_add`.

    It is a global or an attribute that starts as a number, and one statement adds a scalar to it. Traced code
    only passes it to ops, and eager code reads it with `.numpy()`. Unsafe: other files get the variable, and
    a layer or a checkpoint tracks it.
    """
    target = fix_site.fact.target
    update, dtype = _update(fix_site.site, target), _dtype_of_total(fix_site)
    if update is None or dtype is None or python_type(_initial(fix_site)) not in ("int", "float"):
        return None
    places = [place for place in _mentions(target) if not _is_in_target(place, fix_site.site, target)]
    stores = [place for place in places if is_store(place.node)]
    starts = [store for store in stores if _is_set_once(store)]
    if len(starts) != 1:
        raise NoFix("it is not set in one place, at the top of the module or in `__init__`")
    rewrites = [update, *(_stored(fix_site, store, dtype, is_start=store in starts) for store in stores)]
    for read in (place for place in places if place not in stores):
        if not _is_traced(fix_site, read):
            rewrites.append(Rewrite(read, code("{0}.numpy()", read)))
        elif not _takes_variable(fix_site, read, dtype):
            raise NoFix("this use needs a Python number", read)
    caveat = f"{target.quoted} is a variable of {dtype}, for other files, layers and checkpoints too"
    return SiteFix(tuple(rewrites), "keep it in a `tf.Variable`", (caveat,))


def _initial(fix_site: FixSite[Mutation]) -> Value:
    """What the target is set up as. A later trace finds the tensor that an earlier one left there."""
    found = (value for fact in fix_site.facts for value in fact.held[:1])
    return join_all(value for value in found if tensor_kind(value) != "dense")


def _update(statement: Site, target: Site) -> Rewrite | None:
    if not syntax.dotted(target.node):
        return None
    match statement.node:
        case ast.AugAssign(op=operator, value=change):
            pass
        case ast.Assign([_], ast.BinOp(left, operator, change)) if statement.at(left).text == target.text:
            pass
        case ast.Assign([_], value):
            return Rewrite(statement, code("{0}.assign({1})", target.text, statement.at(value)))
        case _:
            return None
    if method := _METHODS.get(type(operator)):
        return Rewrite(statement, code(f"{{0}}.{method}({{1}})", target.text, statement.at(change)))
    if sign := _SIGNS.get(type(operator)):
        return Rewrite(
            statement, code(f"{{0}}.assign({{0}} {sign} {{1:atom}})", target.text, statement.at(change))
        )
    return None


def _dtype_of_total(fix_site: FixSite[Mutation]) -> str | None:
    """What adding to the number makes of it. None for any other update, or where that is no scalar."""
    node = fix_site.site.node
    operation = node if isinstance(node, ast.AugAssign) else value_of(node)
    if not isinstance(operation, ast.AugAssign | ast.BinOp) or type(operation.op) not in _METHODS:
        return None
    firsts = (fact for fact in fix_site.facts if fact.held and python_type(fact.held[0]))
    totals = [value for fact in firsts for value in fact.held[1:]]
    found = {dtype_of(value, _OF_PYTHON) if shape_of(value) == () else None for value in totals}
    return found.pop() if len(found) == 1 and found <= _NUMBERS else None


def _mentions(target: Site) -> list[Site]:
    """Each place in the file that may be this global or this attribute."""
    tree = target.source.tree
    if name := attr_of(target.node):
        return [target.at(n) for n in trees.walk(tree) if isinstance(n, ast.Attribute) and n.attr == name]
    name = id_of(target.node)
    places = [target.at(node) for node in trees.walk(tree) if isinstance(node, ast.Name) and node.id == name]
    found = [place for place in places if _is_global(place, name)]
    if target not in found:
        raise NoFix("it belongs to an enclosing function")
    return found


def _is_global(place: Site, name: str) -> bool:
    for function in surroundings.ancestors_of(place):
        if isinstance(function, surroundings.FUNCTIONS):
            if any(isinstance(n, ast.Global) and name in n.names for n in syntax.own_nodes(function)):
                return True
            if name in bound_in(function):
                return False
    return True


def _is_in_target(place: Site, statement: Site, target: Site) -> bool:
    """Whether it is what the statement assigns, or the left side of the sum that it assigns."""
    value = value_of(statement.node)
    return place == target or (isinstance(value, ast.BinOp) and value.left is place.node)


def _is_set_once(store: Site) -> bool:
    owner = surroundings.parent_of(surroundings.statement_of(store))
    if isinstance(store.node, ast.Name):
        return isinstance(owner, ast.Module)
    return isinstance(owner, ast.FunctionDef) and owner.name == "__init__"


def _stored(fix_site: FixSite[Mutation], store: Site, dtype: str, *, is_start: bool) -> Rewrite:
    statement = surroundings.statement_of(store)
    match statement.node:
        case ast.Assign([only], ast.Constant(int() | float()) as value) if only is store.node:
            number = store.at(value)
        case _:
            raise NoFix("this gives it something other than a number that is written out", store)
    if not is_start:
        return Rewrite(statement, code("{0}.assign({1})", store.text, number))
    if _is_traced(fix_site, store):
        raise NoFix("the variable would be made while tracing", store)
    return Rewrite(number, call_of("{tf}.Variable", number, trainable="False", dtype=dtype_code(dtype)))


def _entries(fix_site: FixSite[Mutation], place: Site) -> list[Entered]:
    function = surroundings.function_of(place)
    return api.seen(fix_site, place.at(function), Entered) if function else []


def _is_traced(fix_site: FixSite[Mutation], place: Site) -> bool:
    return any(entry.context.traced for entry in _entries(fix_site, place))


def _takes_variable(fix_site: FixSite[Mutation], read: Site, dtype: str) -> bool:
    if isinstance(surroundings.parent_of(read), ast.Return):
        return True
    is_converted = all(fact.context.converted for fact in fix_site.facts)
    kind = "float" if dtype.startswith("float") else "int"
    return dtype_for(fix_site, read, kind, is_converted=is_converted) in ("", dtype)
