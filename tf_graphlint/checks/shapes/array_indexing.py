"""TFG206: a symbolic tensor is indexed by a vector, as only arrays can be."""

from __future__ import annotations

import ast

from tf_graphlint.analysis.facts import Subscript
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.objects import Sequence
from tf_graphlint.analysis.values.queries import dtype_of, shape_of
from tf_graphlint.checks.problem import Problem, checks
from tf_graphlint.checks.registry import declare
from tf_graphlint.knowledge import dtypes

RULE = declare("TFG206", "array-indexing", "A symbolic tensor is indexed by a vector, as only arrays can be")


@checks(RULE, Subscript)
def check(subscript: Subscript) -> Problem | None:
    tensor = subscript.tensor(subscript.container)
    if tensor is None or tensor.kind not in ("dense", "variable"):
        return None
    if subscript.stored or subscript.platform.numpy_behaviour:
        return None
    index = next((index for index in subscript.indices if _selects_several(subscript, index)), None)
    if index is None:
        return None
    message = f"the tensor {subscript.container.quoted} cannot be indexed by the vector {index.quoted}"
    return Problem(message, "use `tf.gather`", "TypeError", culprit=subscript.container)


def _selects_several(subscript: Subscript, index: Operand) -> bool:
    shape = shape_of(index.value)
    if not (isinstance(shape, tuple) and shape) or index in subscript.bounds:
        return False
    # TensorFlow reads `x[[0, 1]]` as `x[0, 1]`, but refuses a list for one of several axes.
    node = subscript.site.node
    is_one_of_several = isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Tuple)
    if isinstance(index.value, Sequence) and not (is_one_of_several and index.value.kind == "list"):
        return False
    return dtype_of(index.value) in dtypes.INTEGERS
