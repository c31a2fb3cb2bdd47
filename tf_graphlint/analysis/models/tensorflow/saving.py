"""What `tf.saved_model.save` traces."""

from __future__ import annotations

from tf_graphlint.analysis.core.dispatch import FUNCTIONS, METHODS
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.models.tensorflow import saved_objects
from tf_graphlint.analysis.python import classes
from tf_graphlint.analysis.values.arguments import Arguments, Operand
from tf_graphlint.analysis.values.immutable import NONE, Bound, External, Method, Value
from tf_graphlint.analysis.values.objects import Instance, Mapping, Namespace, Wrapper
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
    return NONE
