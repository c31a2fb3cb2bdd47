"""TFG206: a symbolic tensor is indexed by a vector, as only arrays can be."""

from __future__ import annotations

from tf_graphlint.analysis.facts import (
    Subscript,
)
from tf_graphlint.analysis.structures import (
    definite,
)
from tf_graphlint.analysis.values import (
    Array,
    Tensor,
)
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import (
    dtypes,
)

RULE = declare("TFG206", "array-indexing", "A symbolic tensor is indexed by a vector, as only arrays can be")


@checks(RULE, Subscript)
def check(subscript: Subscript) -> Problem | None:
    tensor = subscript.tensor(subscript.container)
    if tensor is None or tensor.kind != "dense" or subscript.stored or subscript.platform.numpy_behaviour:
        return None
    for index in subscript.indices:
        vector = definite(index.value)
        if isinstance(vector, Tensor | Array) and isinstance(vector.shape, tuple) and vector.shape:
            if vector.dtype in dtypes.INTEGERS and index not in subscript.bounds:
                message = f"{subscript.container.quoted} is a tensor, and cannot be indexed by the vector {index.quoted}"
                return Problem(message, "use `tf.gather`", "TypeError", culprit=subscript.container)
    return None
