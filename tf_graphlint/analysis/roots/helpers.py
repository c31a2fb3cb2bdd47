"""Which functions compute with tensors, and which of those their own code shows to be meant for graphs."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator
from functools import partial

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core import parameter_guesses
from tf_graphlint.analysis.core.parameter_guesses import Resolver
from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.analysis.python import classes, scopes
from tf_graphlint.analysis.roots import keras_contracts
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.context import Assumed
from tf_graphlint.analysis.values.immutable import External, Value
from tf_graphlint.analysis.values.objects import Class, Descriptor, Function, Wrapper, function_in
from tf_graphlint.findings import Level
from tf_graphlint.knowledge import graph_idioms, keras_api, tf_ops
from tf_graphlint.knowledge.names import words
from tf_graphlint.knowledge.premises import Basis
from tf_graphlint.source import trees

_PROGRAM_METHODS = words("fit compile save save_weights load_weights restore evaluate summary backward")
_PROGRAM_CALLS = ("tf.data.", "tfds.", "tf.train.", "tf.config.", "tf.saved_model.", "tf.lite.", "argparse.")
_OF_A_LOSS = ("y_true", "y_pred")
_EAGER_METHODS = ("build", "get_config", "from_config", "fit", "adapt")


def resolver(unit: Unit, function: Function) -> Resolver:
    return partial(scopes.library_name, unit, function.scope)


@syntax.cache_on_node
def _calls(function: syntax.FunctionNode) -> list[ast.Call]:
    """Those of its nested functions too, which it usually hands to an op."""
    return [node for node in trees.walk(function) if isinstance(node, ast.Call)]


def is_public(function: Function) -> bool:
    """What a factory returns is as public as that factory."""
    name = function.name
    if not function.scope.is_top_level:
        name = _returned_functions(function.source.tree).get(function.node, name)
    return not name.startswith("_") or name in ("__call__", "__getitem__")


def is_hook(function: Function) -> bool:
    """A private method that nothing in its file calls, so that a base class does."""
    has_base = function.is_method and function.owner is not None and len(function.owner.mro) > 1
    return has_base and not function.name.endswith("__") and f".{function.name}" not in function.source.text


@syntax.cache_on_node
def _returned_functions(tree: ast.Module) -> dict[ast.AST, str]:
    """The functions that a factory makes and gives to its caller, each with that factory's name."""
    found: dict[ast.AST, str] = {}
    for factory in syntax.qualified_names(tree):
        if isinstance(factory, ast.FunctionDef):
            body = list(syntax.own_statements(factory.body))
            given = {
                syntax.dotted(each.value) for each in body if isinstance(each, ast.Return) and each.value
            }
            made = (each for each in body if isinstance(each, ast.FunctionDef) and each.name in given)
            found |= dict.fromkeys(made, factory.name)
    return found


def has_loss_signature(function: Function) -> bool:
    """Keras's documentation gives every loss and metric these parameters, and people copy them."""
    return syntax.parameter_names(function.node)[function.is_method :][:2] == _OF_A_LOSS


def bound_to_its_name(function: Function) -> Value | None:
    """What its decorators left, unless a later definition took the name."""
    named = (function.owner if function.is_method and function.owner else function.scope).names.get(
        function.name
    )
    return named if function_in(named) is function else None


def may_be_helper(function: Function) -> bool:
    """Whether it is a function or a method for which no library decides how it runs."""
    named = bound_to_its_name(function)
    if not (
        named and (function.scope.is_top_level or function.node in _returned_functions(function.source.tree))
    ):
        return False
    if function.is_method and function.name in (*_EAGER_METHODS, "__init__"):
        return False
    named = named.function if isinstance(named, Descriptor) else named
    is_decided = isinstance(named, Wrapper) and named.kind not in ("dispatch", "custom_gradient")
    return not (is_decided or keras_contracts.is_contract(function) or syntax.is_generator(function.node))


def _own_callee(function: Function, call: ast.Call) -> Function | None:
    """The function of the same module or class that a call names."""
    match call.func:
        case ast.Name(name):
            return function_in(function.scope.names.get(name))
        case ast.Attribute(ast.Name("self"), name) if function.owner:
            return function_in(classes.lookup(function.owner, name))
    return None


def _callees(unit: Unit, function: Function) -> Iterator[tuple[ast.Call, str]]:
    """Each call, with the canonical name of the library function that it calls, or ""."""
    resolve = resolver(unit, function)
    return ((call, resolve(call.func)) for call in _calls(function.node))


def _applies_ops(unit: Unit, function: Function) -> bool:
    names = (name for _, name in _callees(unit, function))
    return any(name and (name in graph_idioms.CALLS or tf_ops.op_named(name)) for name in names)


def tensor_parameters(unit: Unit, function: Function, depth: int = 2) -> list[str]:
    """Those that it uses as one tensor, or hands straight to a function that does."""
    resolve = resolver(unit, function)
    found = parameter_guesses.used_as_tensors(function, resolve) if _applies_ops(unit, function) else []
    if found and has_loss_signature(function):
        # Keras passes just these two. The others are settings, often arrays.
        return [name for name in _OF_A_LOSS if not parameter_guesses.is_taken_apart(function, name)]
    for call in _calls(function.node) if depth else ():
        callee = _own_callee(function, call)
        if callee is None or callee is function or syntax.is_spread(call):
            continue
        positional = syntax.parameter_names(callee.node)[isinstance(call.func, ast.Attribute) :]
        passed = dict(zip(positional, call.args, strict=False)) | {k.arg: k.value for k in call.keywords}
        as_given = {
            name: node.id
            for name, node in passed.items()
            if isinstance(node, ast.Name) and parameter_guesses.may_be_one_tensor(function, node, resolve)
        }
        if as_given:
            wanted = tensor_parameters(unit, callee, depth - 1)
            found += [as_given[name] for name in wanted if name in as_given]
    return list(dict.fromkeys(found))


def nest_parameters(unit: Unit, function: Function) -> list[str]:
    if not _applies_ops(unit, function):
        return []
    return parameter_guesses.used_as_nests(function, resolver(unit, function))


def own_calls(unit: Unit, function: Function) -> Iterator[tuple[ast.Call, str]]:
    resolve = resolver(unit, function)
    calls = (node for node in syntax.own_nodes(function.node) if isinstance(node, ast.Call))
    return ((call, resolve(call.func)) for call in calls)


def is_a_program(unit: Unit, function: Function) -> bool:
    return any(
        name.startswith(_PROGRAM_CALLS)
        or keras_api.role_of(name) in ("optimizer", "callback")
        or (not name and isinstance(call.func, ast.Attribute) and call.func.attr in _PROGRAM_METHODS)
        for call, name in own_calls(unit, function)
    )


def wraps_module(function: Function) -> bool:
    """Whether it is what calling a module runs, and takes whatever an inner module takes."""
    is_call = function.name == "__call__" and function.owner is not None and _is_module(function.owner)
    return is_call and function.node.args.vararg is not None and len(function.node.args.args) == 1


def computes_with_tensors(unit: Unit, function: Function) -> bool:
    if wraps_module(function):
        return True
    # One that takes no tensor and gives nothing back is a program's step, such as `main` or `train`.
    statements = () if isinstance(function.node, ast.Lambda) else syntax.own_statements(function.node.body)
    gives_result = any(isinstance(each, ast.Return) and each.value for each in statements)
    takes_any = syntax.parameter_names(function.node) or function.node.args.vararg
    if takes_any and (gives_result or _is_one_step(unit, function)):
        parts = [function, *filter(None, (_own_callee(function, call) for call in _calls(function.node)))]
        if any(_applies_ops(unit, part) for part in parts) and not any(
            is_a_program(unit, part) for part in parts
        ):
            return True
    return bool(tensor_parameters(unit, function))


def _is_one_step(unit: Unit, function: Function) -> bool:
    """Whether it records gradients once, and not in a loop over the data."""
    blocks = () if isinstance(function.node, ast.Lambda) else function.node.body
    opened = (item.context_expr for each in blocks if isinstance(each, ast.With) for item in each.items)
    resolve = resolver(unit, function)
    return any(isinstance(each, ast.Call) and resolve(each.func) == "tf.GradientTape" for each in opened)


def _is_mostly_numpy(unit: Unit, function: Function) -> bool:
    """A call or two of NumPy among ops is a slip. An algorithm in NumPy is none."""
    libraries = Counter(name.partition(".")[0] for _, name in _callees(unit, function))
    return libraries["np"] > max(2, libraries["tf"] + libraries["keras"])


def _is_written_to_run_eagerly(unit: Unit, function: Function, seen: set[Function]) -> bool:
    """Nobody fetches values, plots or reads the clock in what they mean to trace, or in its private parts."""
    seen.add(function)
    if _is_mostly_numpy(unit, function):
        return True
    for call, name in _callees(unit, function):
        method = call.func.attr if isinstance(call.func, ast.Attribute) else ""
        if method in graph_idioms.EAGER_METHODS or graph_idioms.is_eager_call(name):
            return True
        part = _own_callee(function, call)
        if part and part not in seen and _is_written_to_run_eagerly(unit, part, seen):
            return True
    return False


def _is_module(made: Class) -> bool:
    libraries = (kin.name for kin in made.mro if isinstance(kin, External))
    return bool(classes.keras_base(made)) or not graph_idioms.MODULES.isdisjoint(libraries)


def _sign(unit: Unit, function: Function, *, in_graph_file: bool) -> tuple[Basis, Site] | None:
    """The strongest that it has."""
    is_owned = function.owner is not None and _is_module(function.owner)
    if is_owned and function.name in ("__call__", "call"):
        return Basis.MODULE_CALL, function.site
    if has_loss_signature(function):
        return Basis.LOSS_SIGNATURE, function.site
    if not (is_owned or in_graph_file):
        return None
    signs = [
        (graph_idioms.CALLS[name], function.site.at(call.func))
        for call, name in (
            _callees(unit, function) if graph_idioms.ANYWHERE.search(function.site.text) else ()
        )
        if name in graph_idioms.CALLS and call in syntax.own_nodes(function.node)
    ]
    signs.append((Basis.MODULE_METHOD if is_owned else Basis.GRAPH_FILE, function.site))
    return min(signs, key=lambda sign: sign[0].level)


def _has_tracing_turned_off(function: Function) -> bool:
    """A `# @tf.function` above it says that its author means it to run eagerly."""
    text, start = function.source.text, function.site.span.start
    above = text[max(start - 200, 0) : start].rstrip().rpartition("\n")[2]
    return above.replace(" ", "").startswith("#@tf.function")


def evidence_for_graphs(unit: Unit, function: Function, *, in_graph_file: bool) -> Assumed | None:
    subject, decorator = f"`{function.name}`", function.hidden_by
    if decorator and graph_idioms.TRACING_DECORATOR.search(decorator.text):
        assert isinstance(decorator.node, ast.expr)
        is_foreign = resolver(unit, function)(decorator.node).startswith(graph_idioms.OTHER_COMPILERS)
        return None if is_foreign else Assumed(Basis.OWN_WRAPPER, decorator, subject)
    if _has_tracing_turned_off(function):
        return None
    # The callers of a private function are in sight, and show how it runs.
    sign = _sign(unit, function, in_graph_file=in_graph_file) if is_public(function) else None
    # The weak signs are by far the commonest, and a run that would hide their findings saves that time.
    if sign is None or (sign[0].level is Level.UNSURE and not unit.project.settings.show_unsure):
        return None
    is_helper = computes_with_tensors(unit, function) and not _is_written_to_run_eagerly(
        unit, function, set()
    )
    return Assumed(*sign, subject) if is_helper else None
