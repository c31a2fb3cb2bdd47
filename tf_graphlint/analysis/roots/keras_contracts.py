"""The methods that Keras traces by contract, whether or not their caller is in the project."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator
from functools import partial

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core import allowance
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.unit import Unit
from tf_graphlint.analysis.facts import Entered
from tf_graphlint.analysis.models.keras import construction, layers
from tf_graphlint.analysis.models.tensorflow import tracing
from tf_graphlint.analysis.python import classes
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.immutable import UNKNOWN, DynamicDim, Method, Origin, Tensor, Value
from tf_graphlint.analysis.values.objects import Class, Function, Instance, function_in
from tf_graphlint.analysis.values.partial_shapes import batch_of
from tf_graphlint.analysis.values.queries import tensor_kind
from tf_graphlint.knowledge import graph_idioms, keras_api
from tf_graphlint.knowledge.keras_api import Contract
from tf_graphlint.knowledge.premises import Basis
from tf_graphlint.project.applications import Tracing
from tf_graphlint.project.find_root import is_test
from tf_graphlint.source import trees

_CONTRACT_METHODS = {
    contract.method for group in (*keras_api.CONTRACTS.values(), keras_api.AUGMENTING) for contract in group
}
_KEEPS_STATE = re.compile(r"(?:add_weight|Variable|variable|\.assign\w*|\.update_state)$")
_OTHER_BACKEND = re.compile(r"^(?:import|from) (?:jax|torch)\b", re.MULTILINE)


def is_contract(function: Function) -> bool:
    base = function.owner and classes.keras_base(function.owner)
    contracts = keras_api.contracts_of(base.name) if base else ()
    return any(function.name in ("build", each.method) for each in contracts)


def instance_of(call: Invocation, made: Class) -> Value:
    seen = call.unit.definitions.instances.get(made)
    return seen[0] if seen else call.call(made, Arguments.unknown())


def key_of(made: Class, method: str) -> str:
    return f"{made.site.key}:{method}"


def _is_driven_by_hand(unit: Unit, model: Instance, method: Function) -> bool:
    """A script that calls a step of a model that it never compiles has a training loop of its own."""
    is_step = method.name.endswith("_step") and model.keras_state.compiled_with is None
    return is_step and allowance.is_script(unit.project, unit.root)


def _is_a_program(unit: Unit) -> bool:
    """A script, or a module of a package that runs a training loop of its own."""
    text = unit.project.source(unit.root).text
    return allowance.is_script(unit.project, unit.root) or (
        "__main__" in text and "GradientTape" in text and not is_test(unit.root)
    )


def note_overruled(unit: Unit) -> None:
    """Marks the contracts that this unit overrules, by tracing the method or by running it only eagerly."""
    only_eager = unit.keras.runs_eagerly or (not unit.keras.traces and _is_a_program(unit))
    for fact in unit.log.facts[unit.keras.facts_noted :]:
        if isinstance(fact, Entered) and fact.function.name in _CONTRACT_METHODS:
            receiver = next(iter(fact.parameters.values()), None)
            if isinstance(receiver, Instance) and isinstance(receiver.type, Class) and fact.function.owner:
                keys = {key_of(made, fact.function.name) for made in (receiver.type, fact.function.owner)}
                is_root = fact.context.assumption in (*keys, fact.function.site.key)
                # A call that may reach another class knows less than the contract does.
                is_guess = any(premise.basis is Basis.CALLEE for premise in fact.context.premises)
                # A `call` that is handed Keras tensors by hand only builds a functional model.
                is_builder = "keras" in map(tensor_kind, fact.parameters.values())
                if not (is_root or is_guess) and (fact.context.traced or only_eager or is_builder):
                    unit.log.overruled |= keys
                elif not is_root and _is_driven_by_hand(unit, receiver, fact.function):
                    unit.log.overruled |= {key_of(receiver.type, method) for method in _CONTRACT_METHODS}
    unit.keras.facts_noted = len(unit.log.facts)
    if unit.keras.runs_eagerly or not unit.platform.keras_on_tensorflow:
        lineages = (kin for made in unit.definitions.instances for kin in made.mro if isinstance(kin, Class))
        unit.log.overruled |= {key_of(made, method) for made in lineages for method in _CONTRACT_METHODS}


def untraced(unit: Unit, made: Class) -> Iterator[tuple[str, Callable[[Invocation], None]]]:
    base = classes.keras_base(made)
    if base is None or not unit.platform.keras_on_tensorflow or unit.platform.functions_run_eagerly:
        return
    if keras_api.role_of(base.name) == "metric" and classes.lookup(made, "__new__"):
        # That is where Keras 2 wraps a metric's methods, and where a metric replaces them.
        return
    for contract in keras_api.contracts_of(base.name):
        note_overruled(unit)
        method = function_in(classes.lookup(made, contract.method))
        if method is None or key_of(made, contract.method) in unit.log.overruled:
            continue
        is_no_cell = contract is keras_api.INITIAL_STATE and not _is_cell(made, method)
        if is_no_cell or _is_for_another_backend(method, contract):
            continue
        # An inherited step is traced in its own file. Here it only adds the hooks that it calls.
        is_inherited_step = contract in keras_api.STEPS.values() and method.source.path != unit.root
        if not is_inherited_step or unit.budget.foreign_steps < unit.budget.allowance:
            yield key_of(made, contract.method), partial(_trace, made, contract)


def untraced_lambdas(unit: Unit) -> Iterator[tuple[Function, Callable[[Invocation], None]]]:
    """A `Lambda` layer promises its function what any layer's `call` is promised."""
    if unit.keras.runs_eagerly or not unit.platform.keras_on_tensorflow or not unit.keras.lambdas:
        return
    only_eager = not unit.keras.traces and _is_a_program(unit)
    settled = {
        fact.function.node
        for fact in unit.log.facts
        if type(fact) is Entered
        and (fact.context.traced or (only_eager and Tensor in map(type, fact.parameters.values())))
    }
    for layer in list(unit.keras.lambdas):
        function = function_in((layer.made_with or Arguments()).get(0, "function"))
        is_own = function and layer.site.source.path == unit.root and not layer.keras_state.is_dynamic
        if function and is_own and function.node not in settled:
            settled.add(function.node)
            yield function, partial(_trace_lambda, layer, function)


def _trace_lambda(layer: Instance, function: Function, call: Invocation) -> None:
    context = tracing.begin(call, "keras", "Keras traces a `Lambda` layer", layer.site.callee)
    project = call.unit.project
    unseen = Basis.UNUSED_HOOK if project.is_application(call.unit.root) else Basis.LAYER
    context = context.assuming(
        Basis.ASSUMED_LAYER if project.settings.assume_traced else unseen, layer.site.callee, "the layer"
    )
    if context.trace:
        context.trace.batch = DynamicDim(function.site)
    tracing.run(call, Method(layer, "forward"), Arguments.of(UNKNOWN), context.but(differentiated=True))


def _is_cell(made: Class, method: Function) -> bool:
    has_size = any("state_size" in kin.site.text for kin in made.mro if isinstance(kin, Class))
    return has_size and "batch_size" in syntax.parameter_names(method.node)


def _is_for_another_backend(method: Function, contract: Contract) -> bool:
    """On JAX a step takes the state beside the data. A file for JAX or PyTorch has no use for TensorFlow."""
    if contract in keras_api.STEPS.values() and len(_needed(method)) > 1:
        return True
    return "tensorflow" not in method.source.text and bool(_OTHER_BACKEND.search(method.source.text))


def _basis_of(unit: Unit, made: Class, method: Function, *, is_layer: bool) -> Basis:
    if unit.project.settings.assume_traced and is_layer:
        return Basis.ASSUMED_LAYER
    fit = function_in(classes.lookup(made, "fit"))
    if fit and "super" not in syntax.names_read(fit.node):
        return Basis.OWN_FIT
    # Keras gives a metric the labels and the predictions, and perhaps weights.
    if method.name == "update_state" and len(set(_needed(method)) - {"sample_weight"}) > 2:
        return Basis.UNFIT_HOOK
    if (
        method.name == "update_state"
        and _keeps_state_in_python(made)
        and not graph_idioms.ANYWHERE.search(method.site.text)
        and not unit.project.settings.assume_traced
    ):
        return Basis.PYTHON_METRIC
    tracing = _tracing_of(unit, made)
    # Keras calls any other hook only where it is handed to `compile`, which is easily seen.
    if tracing is Tracing.NONE or (tracing and not is_layer and not method.name.endswith("_step")):
        return Basis.UNUSED_HOOK
    if is_layer:
        return Basis.LAYER
    return Basis.UNUSED_HOOK if tracing is Tracing.FUNCTION else Basis.KERAS_HOOK


def _tracing_of(unit: Unit, made: Class) -> Tracing | None:
    """An application holds every caller, so its habits tell. None for a library."""
    project = unit.project
    is_application = project.is_application(unit.root) and not project.settings.assume_traced
    return project.tracing_of(made.name) if is_application else None


def _has_open_batch(unit: Unit, made: Class) -> bool:
    """Keras's loops leave it open. A `tf.function` in a project's own loop is given static sizes."""
    if tracing := _tracing_of(unit, made):
        return tracing is not Tracing.FUNCTION
    return unit.project.settings.assume_traced or not unit.project.trains_only_by_hand()


def _keeps_state_in_python(metric: Class) -> bool:
    """It has a constructor, and no variables of its own or from a metric of Keras."""
    base = classes.keras_base(metric)
    if not (base and base.name.endswith(".Metric") and function_in(classes.lookup(metric, "__init__"))):
        return False
    nodes = (node for kin in metric.mro if isinstance(kin, Class) for node in trees.walk(kin.site.node))
    callees = (syntax.dotted(node.func) or "" for node in nodes if isinstance(node, ast.Call))
    return not any(map(_KEEPS_STATE.search, callees))


def _needed(method: Function) -> list[str]:
    return [name for name in syntax.parameter_names(method.node)[1:] if name not in method.defaults]


def _argument(kind: str, call: Invocation, method: Function) -> Value:
    if kind == "step":
        return construction.variable(method.site, "int64", scalar=True)
    if kind == "variable":
        return construction.variable(method.site)
    origin = Origin(f"an argument that Keras passes to `{method.name}` as a symbolic tensor", method.site)
    if kind == "nest":
        # A metric of one argument is fed by the project's own code, and not with Keras's batches.
        is_fed_by_hand = method.name == "update_state" and len(_needed(method)) < 2
        is_gradient = method.name in keras_api.UPDATES
        is_one_image = any(method.name == each.method for each in keras_api.AUGMENTING)
        return Tensor(
            kind="assumed_nest",
            shape=None
            if is_fed_by_hand or is_gradient or is_one_image
            else batch_of(DynamicDim(method.site)),
            origin=origin,
        )
    return Tensor(origin=origin)


def trace_call(call: Invocation, made: Class, layer: Value) -> None:
    if (
        isinstance(layer, Instance)
        and layer.role in ("layer", "model")
        and call.unit.platform.keras_on_tensorflow
    ):
        _trace(made, keras_api.CALL, call, layer)


def _trace(made: Class, contract: Contract, call: Invocation, instance: Value | None = None) -> None:
    instance = instance or instance_of(call, made)
    if not isinstance(instance, Instance) or instance.keras_state.is_dynamic:
        return
    method = layers.own_method(instance, contract.method)
    function = function_in(method)
    if function is None:
        return
    layers.build(call, instance, UNKNOWN)
    text = f"Keras traces `{made.name}.{contract.method}` whenever it trains, evaluates or predicts"
    context = tracing.begin(call, "keras", text, function.site)
    is_step = contract in keras_api.STEPS.values()
    is_converted = call.unit.platform.converts_steps if is_step else contract.converted_in_keras2
    context = tracing.as_keras_calls(context, instance.keras, converted_in_keras2=is_converted)
    context = context.but(differentiated=contract.method == "call")
    if contract in keras_api.AUGMENTING:
        # AutoGraph gets there for a batch, through `tf.map_fn`, and may not for one image.
        context = context.but(converted=None)
    is_layer = contract in (keras_api.CALL, keras_api.INITIAL_STATE)
    subject = f"`{made.name}.{contract.method}`"
    context = context.assuming(
        _basis_of(call.unit, made, function, is_layer=is_layer), function.site, subject
    )
    if context.trace and _has_open_batch(call.unit, made):
        context.trace.batch = DynamicDim(function.site)
    # The first parameter of `call` is judged by the method's own code, as that of any entry point is.
    given = [] if is_layer else contract.parameters
    arguments = Arguments.of(*(_argument(kind, call, function) for kind in given))
    if contract is keras_api.INITIAL_STATE:
        origin = Origin("`tf.shape`, from which Keras takes the batch size", function.site)
        size = Tensor(True, "int32", (), shape_values=(DynamicDim(function.site),), origin=origin)
        arguments.keywords["batch_size"] = Operand(size)
    arguments.more_keywords = True
    tracing.run(call, method, arguments, context)
