"""`ExportArchive`: what its endpoints trace, and what it is told to keep."""

from __future__ import annotations

from tf_graphlint.analysis.core.dispatch import ATTRIBUTES, FUNCTIONS, METHODS
from tf_graphlint.analysis.core.frame import Frame, Invocation
from tf_graphlint.analysis.core.make_tensors import as_tensors
from tf_graphlint.analysis.models.tensorflow import saved_objects, tracing
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.values.arguments import Arguments
from tf_graphlint.analysis.values.immutable import NONE, UNKNOWN, External, Method, Origin, Value
from tf_graphlint.analysis.values.objects import Instance
from tf_graphlint.analysis.values.queries import definite, items_of

_METHODS = ("track", "add_endpoint", "track_and_add_endpoint", "write_out")


@FUNCTIONS.on("keras.export.ExportArchive")
def _archive(call: Invocation) -> Value:
    return Instance(External(call.name), call.site, "archive", call.keras)


@ATTRIBUTES.on("archive")
def _attribute(frame: Frame, archive: Instance, name: str, site: Site) -> Value:
    return Method(archive, name) if name in _METHODS else UNKNOWN


@METHODS.on("archive")
def _method(call: Invocation, archive: Instance, name: str) -> Value:
    state, facts = archive.keras_state, call.unit.log.facts
    if name == "write_out":
        traced = [fact for endpoint in state.endpoints for fact in facts[endpoint]]
        saved_objects.note_unarchived(call.unit, archive, list(state.archived), traced)
        return NONE
    given = call.arguments.get(0 if name == "track" else 1, "resource", "fn") or UNKNOWN
    if name != "add_endpoint":
        state.archived += (given,)
    if name != "track":
        start = len(facts)
        _trace(call, given, archive.keras)
        state.endpoints += (slice(start, len(facts)),)
    return UNKNOWN


def _trace(call: Invocation, endpoint: Value, generation: int | None) -> None:
    caller = call.site.callee.quoted
    context = tracing.begin(call, "function", f"{caller} traces {tracing.name_of(endpoint)}")
    origin = Origin(f"what {caller} passes to its function", call.site)
    specs = items_of(definite(call.arguments.get(2, "input_signature") or NONE))
    given = Arguments.unknown() if specs is None else Arguments.of(*(as_tensors(s, origin) for s in specs))
    tracing.run(call, endpoint, given, tracing.as_keras_calls(context, generation).but(exported=True))
