"""Whether Keras compiles a model with XLA. Keras 3 does so by default wherever there is a GPU."""

from __future__ import annotations

from collections.abc import Iterator

from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.python import classes
from tf_graphlint.analysis.values.arguments import Arguments
from tf_graphlint.analysis.values.context import Context
from tf_graphlint.analysis.values.immutable import TRUE, UNKNOWN, Const, Union, Value
from tf_graphlint.analysis.values.objects import Class, Instance, Mapping, Sequence, Xla
from tf_graphlint.knowledge import keras_api
from tf_graphlint.project.settings import Device

_AUTO = Const("auto")


def choice(call: Invocation, model: Instance) -> Xla:
    """Keras decides in `compile`, from the layers that the model has by then."""
    options = model.keras_state.compiled_with or Arguments()
    return _resolved(call, model, options.get(None, "jit_compile") or _AUTO)


def _resolved(call: Invocation, model: Instance, asked: Value) -> Xla:
    platform = call.unit.platform
    if model.keras == 2:
        return Xla.ALWAYS if asked == TRUE else Xla.NEVER
    may_have_gpu = platform.device is not Device.CPU
    is_wanted = asked == TRUE or (asked == _AUTO and model.keras == 3 and may_have_gpu)
    # Under a strategy `jit_compile=True` holds only for one replica, as on a machine without a GPU.
    if not is_wanted or platform.op_determinism or (platform.has_strategy and may_have_gpu):
        return Xla.NEVER
    layers = list(flattened(call, model))
    if not all(_supports_jit(layer, may_have_gpu) for layer in layers):
        return Xla.NEVER
    if asked == TRUE:
        return Xla.ALWAYS
    return Xla.NEVER if any(map(_holds_unseen_layers, layers)) else Xla.ON_GPU


def applied(call: Invocation, model: Instance, context: Context) -> Context:
    """The context of a step of the model."""
    # `predict` needs no `compile`, but a function that nothing is seen to call may run after one.
    xla = model.keras_state.xla or (Xla.NEVER if call.context.assumption else choice(call, model))
    if assigned := model.names.get("jit_compile"):
        xla = _resolved(call, model, assigned)
    on_gpu = xla is Xla.ON_GPU
    is_certain = xla is Xla.ALWAYS or (on_gpu and call.unit.platform.device is Device.GPU)
    return context.but(compiled=is_certain, compiled_on_gpu=on_gpu)


def flattened(call: Invocation, model: Instance) -> Iterator[Instance]:
    """The model and its layers at any depth, in attributes, containers and wrappers."""
    seen: set[int] = set()
    waiting: list[Value | None] = [model]
    while waiting:
        value = waiting.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, Sequence):
            waiting += [*(value.items or ()), value.element]
        elif isinstance(value, Mapping):
            waiting += [*value.entries.values(), value.rest]
        elif isinstance(value, Union):
            waiting += value.members
        elif isinstance(value, Instance) and value.role in ("layer", "model"):
            if value.deferred_constructor:
                classes.construct_now(call.unit, value)
            state = value.keras_state
            waiting += [*value.names.values(), *(operand.value for operand in value.made_with or ())]
            waiting += [*(state.stack or ()), *(layer for layer, _ in state.graph or ()), *state.loose_layers]
            yield value


def _library_class(layer: Instance) -> str:
    base = classes.keras_base(layer.type) if isinstance(layer.type, Class) else layer.type
    return base.name if base else ""


def _supports_jit(layer: Instance, may_have_gpu: bool) -> bool:
    if "supports_jit" in layer.names:
        return layer.names["supports_jit"] == TRUE
    name = _library_class(layer)
    if name in keras_api.CUDNN_LAYERS and may_have_gpu:
        options = layer.made_with or Arguments()
        return any(
            options.constant(None, option, UNKNOWN) not in (UNKNOWN, *allowed)
            for option, allowed in keras_api.CUDNN_OPTIONS.items()
        )
    return name not in keras_api.WITHOUT_JIT


def _holds_unseen_layers(layer: Instance) -> bool:
    stack = layer.keras_state.stack or ()
    return _library_class(layer) in keras_api.HOLD_UNSEEN_LAYERS or not all(
        isinstance(inner, Instance) for inner in stack
    )
