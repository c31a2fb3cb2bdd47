"""The call that takes a bridge's place. It gives the dtypes and the structure that `Tout` promised."""

from __future__ import annotations

import ast

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.facts import Bridge
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.immutable import DType, Tensor, Value
from tf_graphlint.analysis.values.queries import definite, dtype_named, items_of, python_type
from tf_graphlint.fixes.api import NoFix
from tf_graphlint.fixes.rewriters.host_code.py_function_inputs import bridge_arguments
from tf_graphlint.fixes.scopes import def_use, surroundings
from tf_graphlint.fixes.scopes.node_parts import elements_of, id_of
from tf_graphlint.fixes.text.templates import Code, Part, Rewrite, code, joined


def written_parts(bridge: Site) -> dict[str, Site]:
    given = bridge_arguments(bridge)
    if given is None:
        raise NoFix("the bridge is not a call with `func`, `inp` and `Tout` written out")
    return given


def direct_call(facts: list[Bridge]) -> list[Rewrite]:
    """Raises `NoFix`."""
    site = facts[0].site
    given = written_parts(site)
    inputs = _inputs(given["inp"], facts)
    renames = _inlined(given["func"], inputs)
    if renames is None:
        call: Part = code("{0}({1})", given["func"], joined(inputs))
    else:
        assert isinstance(given["func"].node, ast.Lambda)
        call = site.at(given["func"].node.body)
    return [*(renames or ()), Rewrite(site, as_declared(call, facts))]


def _inputs(listed: Site, facts: list[Bridge]) -> list[Part]:
    """A bridge makes a tensor of each."""
    is_tensor = [
        all(isinstance(definite(operand.value), Tensor) for operand in column)
        for column in zip(*(fact.inputs for fact in facts), strict=False)
    ]
    nodes = elements_of(listed.node)
    if isinstance(listed.node, ast.List | ast.Tuple) and not any(isinstance(n, ast.Starred) for n in nodes):
        return [
            listed.at(node) if stays else code("{tf}.convert_to_tensor({0})", listed.at(node))
            for node, stays in zip(nodes, is_tensor, strict=True)
        ]
    if not (is_tensor and all(is_tensor)):
        raise NoFix(f"{listed.quoted} is not known to be a list of tensors", listed)
    return [code("*{0}", listed)]


def _inlined(function: Site, inputs: list[Part]) -> list[Rewrite] | None:
    """The renames that let a lambda's body stand by itself. None if it has to be called."""
    node = function.node
    if not isinstance(node, ast.Lambda) or ast.unparse(node.args) != ", ".join(syntax.parameter_names(node)):
        return None
    given = [id_of(each.node) if isinstance(each, Site) else "" for each in inputs]
    inner = list(ast.walk(node.body))
    has_scopes = any(isinstance(each, (ast.Lambda, ast.NamedExpr, *def_use.COMPREHENSIONS)) for each in inner)
    if has_scopes or not all(given) or len(given) != len(node.args.args):
        return None
    new = dict(zip(syntax.parameter_names(node), given, strict=True))
    names = (each for each in inner if isinstance(each, ast.Name))
    return [Rewrite(function.at(n), code("{0}", new[n.id])) for n in names if new.get(n.id, n.id) != n.id]


def as_declared(call: Part, facts: list[Bridge]) -> Code:
    site, declared = facts[0].site, written_parts(facts[0].site)["Tout"]
    descriptions = [fact.declared.value for fact in facts if fact.declared]
    counts = {None if (items := items_of(each)) is None else len(items) for each in descriptions}
    if counts == {None}:
        return _converted(call, declared, list(zip((f.returned for f in facts), descriptions, strict=True)))
    columns = [_columns(fact) for fact in facts]
    if None in columns and counts == {1} and len(written := elements_of(declared.node)) == 1:
        pairs = [
            (fact.returned, (items_of(each) or [])[0]) for fact, each in zip(facts, descriptions, strict=True)
        ]
        return code("[{0}]", _converted(call, declared.at(written[0]), pairs))
    if None in columns:
        raise NoFix("the callback is not known to return one value for each dtype of `Tout`", declared)
    pairs = [pair for column in columns for pair in column or ()]
    if not _all_fit(pairs):
        # `tf.cast` takes a Python float as float32 first.
        if any(python_type(result) and dtype_named(wanted) == "float64" for result, wanted in pairs):
            raise NoFix("the callback returns a Python number beside its tensors", declared)
        call = code("map({tf}.cast, {0}, {1})", call, declared)
        return call if _is_unpacked(site) else code("list({0})", call)
    return code("{0}" if _is_unpacked(site) or _goes_to_dataset(facts) else "list({0})", call)


def _columns(fact: Bridge) -> list[tuple[Value, Value]] | None:
    results, wanted = items_of(fact.returned), items_of(fact.declared and fact.declared.value)
    return (
        list(zip(results, wanted, strict=True))
        if results and wanted and len(results) == len(wanted)
        else None
    )


def _converted(call: Part, dtype: Site, pairs: list[tuple[Value, Value]]) -> Code:
    if _all_fit(pairs):
        return code("{0}", call)
    is_tensor = all(isinstance(definite(result), Tensor) for result, _ in pairs)
    return code("{tf}.cast({0}, {1})" if is_tensor else "{tf}.convert_to_tensor({0}, {1})", call, dtype)


def _all_fit(pairs: list[tuple[Value, Value]]) -> bool:
    """It asks of every pair, since any may raise."""
    return False not in [_fits(*pair) for pair in pairs]


def _fits(result: Value, wanted: Value) -> bool:
    """Whether the result needs no cast. Raises `NoFix` where a cast may not do."""
    result, dtype = definite(result), dtype_named(wanted)
    if not (dtype or isinstance(wanted, DType)):
        raise NoFix("`Tout` is not known to consist of dtypes")
    if not (isinstance(result, Tensor) or python_type(result)):
        raise NoFix("it is not known what the callback returns")
    return isinstance(result, Tensor) and dtype is not None and dtype in (result.dtype, "string")


def _is_unpacked(site: Site) -> bool:
    parent = surroundings.parent_of(site)
    return isinstance(parent, ast.Assign) and all(map(elements_of, parent.targets))


def _goes_to_dataset(facts: list[Bridge]) -> bool:
    """`Dataset.map` makes a tuple of the list that its function returns."""
    is_returned = isinstance(surroundings.parent_of(facts[0].site), ast.Return | ast.Lambda)
    contexts = [fact.context for fact in facts]
    return is_returned and all(
        each.trace and each.trace.kind == "dataset" and each.chain and each.chain.length == 1
        for each in contexts
    )
