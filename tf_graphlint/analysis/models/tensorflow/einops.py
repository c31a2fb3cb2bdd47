"""The functions of einops, which become ops when they are given a tensor."""

from __future__ import annotations

from tf_graphlint.analysis.core.dispatch import FUNCTIONS
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.models.tensorflow.ops import result
from tf_graphlint.analysis.values.immutable import UNKNOWN, Tensor, Value
from tf_graphlint.analysis.values.partial_shapes import partial_shape
from tf_graphlint.analysis.values.queries import definite, dynamic_batch
from tf_graphlint.knowledge import tf_argument_needs


@FUNCTIONS.on(*tf_argument_needs.TAKE_SIZES_BY_KEYWORD)
def _by_pattern(call: Invocation) -> Value:
    tensor, pattern = definite(call.arguments.first), call.arguments.constant(1, "pattern", None)
    if not isinstance(tensor, Tensor) or tensor.pending:
        return UNKNOWN
    before, _, after = pattern.partition("->") if isinstance(pattern, str) else ("", "", "")
    first = before.split()[:1]
    # A size that is given for the axis is static in the result.
    keeps_first = first and first[0].isidentifier() and first[0] not in call.arguments.keywords
    batch = dynamic_batch(tensor) if keeps_first and after.split()[:1] == first else None
    return result(call, None, partial_shape((batch,)))
