"""The sequence decoders of TensorFlow Addons, which find their number of steps at run time."""

from __future__ import annotations

from tf_graphlint.analysis.core.dispatch import FUNCTIONS
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.models.tensorflow.ops import result
from tf_graphlint.analysis.values.immutable import UNKNOWN, DynamicDim, External, Value
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.queries import tuple_of

_BASIC, _BEAM = "tfa.seq2seq.BasicDecoder", "tfa.seq2seq.BeamSearchDecoder"


@FUNCTIONS.on(_BASIC, _BEAM)
def _decoder(call: Invocation) -> Value:
    is_batch_major = call.arguments.constant(None, "output_time_major", False) is False
    return External(f"{call.name}()") if is_batch_major else UNKNOWN


@FUNCTIONS.on(f"{_BASIC}()", f"{_BEAM}()")
def _decode(call: Invocation) -> Value:
    return _decoded(call, External(call.name), time_major=False)


@FUNCTIONS.on("tfa.seq2seq.dynamic_decode")
def _dynamic_decode(call: Invocation) -> Value:
    time_major = call.arguments.constant(1, "output_time_major", False)
    decoder = call.arguments.get(0, "decoder") or UNKNOWN
    return UNKNOWN if time_major is UNKNOWN else _decoded(call, decoder, time_major=bool(time_major))


def _decoded(call: Invocation, decoder: Value, *, time_major: bool) -> Value:
    steps = (DynamicDim(call.site), None) if time_major else (None, DynamicDim(call.site))
    wide = result(call, None, (*steps, None))
    outputs: Value = UNKNOWN
    if decoder == External(f"{_BASIC}()"):
        outputs = Sequence("tuple", [wide, result(call, None, steps)], fields=("rnn_output", "sample_id"))
    elif decoder == External(f"{_BEAM}()"):
        outputs = Sequence("tuple", [wide, UNKNOWN], fields=("predicted_ids", "beam_search_decoder_output"))
    return tuple_of(outputs, UNKNOWN, result(call, "int32", None))
