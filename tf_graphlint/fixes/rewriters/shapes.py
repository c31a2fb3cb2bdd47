"""`len`, containers sliced by a tensor, and a rank that decoding loses."""

from __future__ import annotations

import ast

from tf_graphlint.analysis.facts import Call, Fact, Subscript
from tf_graphlint.analysis.objects import Dataset
from tf_graphlint.analysis.structures import leaves, shape_of
from tf_graphlint.analysis.values import Array, Fork, Shape, Tensor, Unranked
from tf_graphlint.fixes.code import Code, Rewrite, code
from tf_graphlint.fixes.mend import Case, Mend, mends, replacing


@mends("len-of-tensor")
def _length(case: Case[Fact]) -> Mend | None:
    given = case.bind("obj")
    if given is None or given["obj"].kind not in ("dense", "keras"):
        return None
    tensor = given["obj"]
    if isinstance(tensor.shape, tuple) and tensor.shape and isinstance(tensor.shape[0], int):
        return replacing(case.site, code("{0:atom}.shape[0]", tensor.site), "read the static shape")
    is_static_here = isinstance(case.fact, Call) and not case.fact.stands_in
    if (
        tensor.kind == "keras"
        or is_static_here
        or not all(isinstance(value, Tensor | Array) for value in tensor.values)
    ):
        return None
    return replacing(case.site, code("{tf}.shape({0})[0]", tensor.site), "use `tf.shape`")


@mends("indexed-by-tensor")
def _sliced_by_tensor(case: Case[Subscript]) -> Mend | None:
    subscript = case.fact
    container = case.known(subscript.container)
    if container is None or subscript.stored or not isinstance(container.value, Array | Fork):
        return None
    if isinstance(container.value, Fork) and isinstance(container.value.host, Shape):
        return None
    if any(
        shape_of(index.value) not in ((), None)
        or (
            shape_of(index.value) is None
            and index not in subscript.bounds
            and not isinstance(index.value, Fork)
        )
        for index in subscript.indices
    ):
        return None
    return replacing(
        container.site,
        code("{tf}.convert_to_tensor({0})", container.site),
        "make it a tensor before indexing it",
    )


@mends("unknown-rank")
def _lost_in_decoding(case: Case[Fact]) -> Mend | None:
    values = (
        leaf
        for operand in case.fact.operands
        for leaf in leaves(operand.value.element if isinstance(operand.value, Dataset) else operand.value)
    )
    shapes = (leaf.dims if isinstance(leaf, Shape) else shape_of(leaf) for leaf in values)
    origin = next((shape.origin for shape in shapes if isinstance(shape, Unranked)), None)
    if origin is None or not isinstance(origin.node, ast.Call):
        return None
    decodes = any(getattr(fact, "callee", "") == "tf.io.decode_image" for fact in case.facts_at(origin))
    if (
        not decodes
        or len(origin.node.args) > 3
        or any(k.arg in (None, "expand_animations") for k in origin.node.keywords)
    ):
        return None
    last = max(
        (*origin.node.args, *(keyword.value for keyword in origin.node.keywords)),
        key=lambda node: origin.at(node).span,
    )
    before, after = (
        origin.source.text[origin.span.start : origin.at(last).span.end],
        origin.source.text[origin.at(last).span.end : origin.span.end],
    )
    if after.count(")") > 1 and "#" not in after:
        before, after = origin.text[:-1].rstrip().rstrip(","), ")"
    new = Code("{0}, expand_animations=False{1}", (before, after))
    return Mend(
        (Rewrite(origin, new),),
        "pass `expand_animations=False`",
        ("an animated GIF gives its first frame only",),
    )
