"""Bridges that the user wrote, whose inputs cannot pass or are misread by the callback."""

from __future__ import annotations

import ast
from typing import Literal

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Bridge, Call, Entered, Fact
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.syntax import is_spread
from tf_graphlint.analysis.values.immutable import NONE, Bound, Tensor, Value
from tf_graphlint.analysis.values.objects import Class, Function, Instance, Mapping
from tf_graphlint.analysis.values.queries import definite
from tf_graphlint.fixes.api import FixSite, SiteFix, fixes, in_callback, replacing
from tf_graphlint.fixes.py_function.inputs import unused_name
from tf_graphlint.fixes.scopes import def_use
from tf_graphlint.fixes.scopes.aliases import bound_in
from tf_graphlint.fixes.scopes.node_parts import id_of, literal_of
from tf_graphlint.fixes.scopes.surroundings import FUNCTIONS, ancestors_of, function_of
from tf_graphlint.fixes.text.templates import Code, Part, Rewrite, call_of, code, joined, listed
from tf_graphlint.knowledge import host_libraries, tensor_methods

_OF_COMPOSITES = {"values", "indices", "dense_shape", "to_list", "to_tensor", "numpy", "flat_values", "nrows"}
_OF_COMPOSITES |= {"row_lengths", "row_splits"}


def bridge_arguments(site: Site) -> dict[str, Site] | None:
    """The arguments of a bridge by name. None if it is used as a decorator."""
    node = site.node
    if not isinstance(node, ast.Call) or not ast.unparse(node.func).endswith("_function"):
        return None
    if is_spread(node):
        return None
    given = dict(zip(("func", "inp", "Tout", "*"), node.args, strict=False))
    given |= {keyword.arg: keyword.value for keyword in node.keywords if keyword.arg}
    is_whole = {"func", "inp", "Tout"} <= given.keys() and "*" not in given
    return {name: site.at(part) for name, part in given.items()} if is_whole else None


def through_nests(fix_site: FixSite[Bridge]) -> SiteFix | None:
    given = bridge_arguments(fix_site.site)
    if given is None:
        return None
    main = [given.pop(name) for name in ("func", "inp", "Tout")]
    new = call_of("{_bridge_nests}", fix_site.site.callee, *main, **given)
    return replacing(fix_site.site, new, "pass only the tensors through the graph")


def has_faulty_input(bridge: Bridge) -> bool:
    passing = ("tensor",) if bridge.api == "tf.numpy_function" else ("tensor", "sparse", "ragged")
    return any(_role(operand.value) not in passing for operand in bridge.inputs)


_Role = Literal["tensor", "sparse", "ragged", "object", "dictionary"]


def _role(value: Value) -> _Role:
    value = definite(value)
    if isinstance(value, Tensor) and value.kind in ("sparse", "ragged"):
        return "sparse" if value.kind == "sparse" else "ragged"
    is_object = isinstance(value, Instance) and (isinstance(value.type, Class) or value.role is not None)
    if is_object or isinstance(value, Function | Bound) or value == NONE:
        return "object"
    return "dictionary" if isinstance(value, Mapping) else "tensor"


@fixes("bridge-argument", exact_for="dense tensors and Python objects")
def input_of_bridge(fix_site: FixSite[Bridge]) -> SiteFix | None:
    """A Python object in `inp` is bound to the callback with a lambda.

    Dictionaries, and objects whose names may be rebound, go through a helper that passes only their
    tensors. A ragged tensor turns `tf.numpy_function` into `tf.py_function`, and the callback gets its rows
    as arrays; so does a sparse or ragged one that the callback reads as such. That is unsafe.
    """
    given = bridge_arguments(fix_site.site)
    found = {tuple(_role(operand.value) for operand in fact.inputs) for fact in fix_site.facts}
    if given is None:
        return None
    roles = {role for each in found for role in each}
    sites = [operand.site for operand in fix_site.fact.inputs if operand.site]
    is_plain = len(found) == 1 and len(sites) == len(fix_site.fact.inputs)
    if fix_site.fact.api == "tf.numpy_function" and not roles.isdisjoint({"sparse", "ragged"}):
        is_simple = is_plain and roles.isdisjoint({"object", "dictionary"})
        return _as_py_function(fix_site, given, sites, found.pop()) if is_simple else None
    declared = fix_site.fact.declared
    if not is_plain or "dictionary" in roles or (declared and isinstance(declared.value, Mapping)):
        return through_nests(fix_site)
    is_object = [role == "object" for role in found.pop()]
    bound = [given["func"], *(site for site, flag in zip(sites, is_object, strict=True) if flag)]
    if isinstance(given["func"].node, ast.Lambda) or not all(map(_is_stable, bound)):
        return through_nests(fix_site)
    passed = [site for site, flag in zip(sites, is_object, strict=True) if not flag]
    names = iter(parameters := _parameters(fix_site.site, passed, bound))
    arguments: list[Part] = [
        site if flag else next(names) for site, flag in zip(sites, is_object, strict=True)
    ]
    rewrites = (
        Rewrite(given["func"], _lambda(parameters, given["func"], arguments)),
        Rewrite(given["inp"], listed(passed)),
    )
    return SiteFix(rewrites, "bind it to the callback with a lambda")


def _lambda(parameters: list[str], function: Site, arguments: list[Part]) -> Code:
    head = f"lambda {', '.join(parameters)}" if parameters else "lambda"
    return code("{0}: {1:atom}({2})", head, function, joined(arguments))


def _parameters(call: Site, passed: list[Site], bound: list[Site]) -> list[str]:
    taken = {name for site in bound for name in syntax.names_read(site.node)}
    outer = function_of(call)
    # AutoGraph cannot tell two lambdas apart that share a line and their parameters.
    taken |= set(syntax.parameter_names(outer)) if isinstance(outer, ast.Lambda) else set()
    names: list[str] = []
    for site in passed:
        names.append(unused_name(id_of(site.node) or "value", taken | set(names)))
    return names


def _is_stable(site: Site) -> bool:
    """Whether it gives the same object when the graph runs. A call is made anew then, as it was eagerly."""
    scopes = [node for node in ancestors_of(site) if isinstance(node, FUNCTIONS)]
    for name in syntax.names_read(site.node):
        bindings = [binding for scope in scopes for binding in bound_in(scope).get(name, ())]
        is_in_loop = any(
            isinstance(node, (ast.For, ast.While, *def_use.COMPREHENSIONS)) for node in ancestors_of(site)
        )
        if bindings and (len(bindings) > 1 or is_in_loop or isinstance(site.node, ast.Call)):
            return False
    return True


def _as_py_function(
    fix_site: FixSite[Bridge], given: dict[str, Site], sites: list[Site], roles: tuple[_Role, ...]
) -> SiteFix | None:
    entered = [fact.function for fact in fix_site.facts_at(fix_site.site) if isinstance(fact, Entered)]
    callee = fix_site.site.callee.node
    if not entered or "stateful" in given or not isinstance(callee, ast.Attribute):
        return None
    function = entered[0]
    own = syntax.parameter_names(function.node)[function.is_method :]
    if len(own) < len(roles) or not _is_stable(given["func"]):
        return None
    parameters = _parameters(fix_site.site, sites, [given["func"]])
    arguments: list[Part] = []
    for name, parameter, role in zip(parameters, own, roles, strict=False):
        is_kept = role != "tensor" and _reads_as_composite(function, parameter)
        if role == "sparse" and not is_kept:
            return None
        arguments.append(name if is_kept else f"{name}.numpy()")
    rewrites = [Rewrite(fix_site.site.callee, code("{0}.py_function", fix_site.site.at(callee.value)))]
    if arguments != parameters:
        rewrites.append(Rewrite(given["func"], _lambda(parameters, given["func"], arguments)))
    caveat = "the callback is taken to expect the rows of a ragged tensor as arrays"
    return SiteFix(tuple(rewrites), "use `tf.py_function`", (caveat,) if arguments != parameters else ())


def _reads_as_composite(function: Function, parameter: str) -> bool:
    for node in ast.walk(function.node):
        owner = node.value if isinstance(node, ast.Attribute) and node.attr in _OF_COMPOSITES else None
        passed = node.args if isinstance(node, ast.Call) and ".sparse." in ast.unparse(node.func) else []
        if parameter in map(syntax.dotted, filter(None, [owner, *passed])):
            return True
    return False


@fixes(in_callback("array-method"), in_callback("host-library"), exact_for="any eager tensor")
def _eager_tensor_in_callback(fix_site: FixSite[Fact]) -> SiteFix | None:
    """In a callback of `tf.py_function`, `path.split(...)` becomes `path.numpy().decode().split(...)`.

    Likewise for the methods of arrays, and for a string that goes to a host library. Every caller that is
    seen must be such a bridge.
    """
    call = fix_site.fact
    function = function_of(fix_site.site)
    if not isinstance(call, Call) or function is None or call.context.traced:
        return None
    entries = [fact for fact in fix_site.facts_at(fix_site.site.at(function)) if isinstance(fact, Entered)]
    if any(
        fact.context.bridge != "tf.py_function" or fact.context.traced for fact in (*entries, *fix_site.facts)
    ):
        return None
    is_method = call.callee.startswith("tensor.")
    operands = call.operands[:1] if is_method else call.operands
    tensors = [(site, value) for value, site in operands if isinstance(value, Tensor)]
    has_bytes = isinstance(fix_site.site.node, ast.Call) and any(
        isinstance(literal_of(part), bytes) for part in fix_site.site.node.args
    )
    rewrites = []
    for site, tensor in tensors:
        is_text = call.method in tensor_methods.OF_STRINGS if is_method else tensor.dtype == "string"
        decodes = is_text and not has_bytes and not host_libraries.takes_bytes(call.callee)
        if site is None or (is_text and tensor.rank):
            return None
        rewrites.append(Rewrite(site, code("{0:atom}.numpy()" + ".decode()" * decodes, site)))
    return SiteFix(tuple(rewrites), "fetch its value with `.numpy()`") if rewrites else None
