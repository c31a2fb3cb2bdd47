"""What `tf.saved_model.save` traces."""

from __future__ import annotations

from tf_graphlint.analysis import syntax
from tf_graphlint.analysis.core.dispatch import FUNCTIONS, METHODS
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.facts import Occurrence, UnfilledParameter
from tf_graphlint.analysis.models.tensorflow import saved_objects, tracing
from tf_graphlint.analysis.python import classes
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.context import Context
from tf_graphlint.analysis.values.immutable import NONE, Bound, External, Method, Value
from tf_graphlint.analysis.values.objects import Instance, Mapping, Namespace, Wrapper, function_in
from tf_graphlint.analysis.values.queries import lineage_of

_CONCRETE = External("tf.types.experimental.ConcreteFunction")


@METHODS.on("function")
def _get_concrete_function(call: Invocation, wrapper: Value, name: str) -> Value:
    call.call(wrapper, call.arguments, call.context.but(loop=None))
    return Instance(_CONCRETE, call.site, made_with=call.arguments.after(Operand(wrapper)))


@FUNCTIONS.on("tf.Module", "tf.train.Checkpoint")
def _holder(call: Invocation) -> Value:
    names = {name: value for name, (value, _) in call.arguments.keywords.items()}
    return Instance(External(call.name), call.site, names=names)


@FUNCTIONS.on("tf.saved_model.save")
def _save(call: Invocation) -> Value:
    """Saving traces each `tf.function` that has a signature, and each one among `signatures`."""
    saved, context = call.arguments.first, call.context.but(exported=True)
    call.unit.keras.traces, start = True, len(call.unit.log.facts)
    signatures = call.arguments.get(2, "signatures") or NONE
    candidates = list(signatures.entries.values()) if isinstance(signatures, Mapping) else [signatures]
    if isinstance(saved, Instance) and saved.role == "model" and (signatures == NONE or saved.keras == 2):
        call.call(Method(saved, "trace_for_saving"), Arguments())
    if isinstance(saved, Instance):
        names = [
            *saved.names,
            *(name for kin in lineage_of(saved.type) if isinstance(kin, Namespace) for name in kin.names),
        ]
        candidates += [
            saved.names.get(name) or Bound(classes.lookup(saved.type, name) or NONE, saved) for name in names
        ]
    for candidate in candidates:
        wrapper = candidate.function if isinstance(candidate, Bound) else candidate
        if isinstance(candidate, Instance) and candidate.type == _CONCRETE and candidate.made_with:
            call.call(candidate.made_with.first, candidate.made_with.without_first(), context)
        elif (
            isinstance(wrapper, Wrapper)
            and wrapper.kind == "function"
            and wrapper.options.operand(1, "input_signature")
        ):
            call.call(candidate, Arguments.unknown(), context)
    if saved_objects.is_trackable(saved):
        saved_objects.note_untracked(call.unit, [saved], start)
        note_default_signatures(call, saved, tracing.begin(call, "function", "saving traces each model"))
    return NONE


def note_default_signatures(call: Invocation, saved: Value, context: Context) -> None:
    """Every model of Keras 3 that has been called has one, which passes only the first argument."""
    for model in saved_objects.tracked_by(saved):
        if not (isinstance(model, Instance) and model.role == "model" and model.keras == 3):
            continue
        function = function_in(classes.lookup(model.type, "call"))
        if function and model.keras_state.first_input:
            further = syntax.parameter_names(function.node)[2:]
            if name := next((each for each in further if each not in function.defaults), None):
                call.frame.record(UnfilledParameter(Occurrence(function.site, context, None), name))
