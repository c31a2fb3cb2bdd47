"""Bridges that the user wrote, whose `Tout` is wrong."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Bridge
from tf_graphlint.analysis.structures import definite
from tf_graphlint.analysis.values import Tensor
from tf_graphlint.fixes.code import code
from tf_graphlint.fixes.mend import Case, Mend, mends, replacing


@mends("bridge-result")
def _sparse_result(case: Case[Bridge]) -> Mend | None:
    bridge = case.fact
    results = [definite(fact.returned) for fact in case.facts]
    if bridge.api != "tf.py_function" or bridge.declared is None or bridge.declared.site is None:
        return None
    if not all(isinstance(result, Tensor) and result.kind == "sparse" for result in results):
        return None
    ranks = {result.rank for result in results if isinstance(result, Tensor)}
    rank = ranks.pop() if len(ranks) == 1 else None
    shape = "None" if rank is None else str([None] * rank)
    new = code("{tf}.SparseTensorSpec({0}, {1})", shape, bridge.declared.site)
    return replacing(bridge.declared.site, new, "describe the result with a `tf.SparseTensorSpec`")
