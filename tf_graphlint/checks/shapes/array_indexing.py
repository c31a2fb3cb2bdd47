"""TFG206: a symbolic tensor is indexed by a vector, as only arrays can be."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Subscript
from tf_graphlint.analysis.objects import Sequence
from tf_graphlint.analysis.structures import dtype_of, shape_of
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import dtypes

RULE = declare("TFG206", "array-indexing", "A symbolic tensor is indexed by a vector, as only arrays can be")


@checks(RULE, Subscript)
def check(subscript: Subscript) -> Problem | None:
    tensor = subscript.tensor(subscript.container)
    if tensor is None or tensor.kind != "dense" or subscript.stored or subscript.platform.numpy_behaviour:
        return None
    for index in subscript.indices:
        is_vector = isinstance(shape := shape_of(index.value), tuple) and len(shape) > 0
        is_tensor = not isinstance(index.value, Sequence)
        if (
            is_vector
            and is_tensor
            and dtype_of(index.value) in dtypes.INTEGERS
            and index not in subscript.bounds
        ):
            message = (
                f"the tensor {subscript.container.quoted} cannot be indexed by the vector {index.quoted}"
            )
            return Problem(message, "use `tf.gather`", "TypeError", culprit=subscript.container)
    return None
