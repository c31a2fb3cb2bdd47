"""TensorFlow's own functions, once they get a tensor where they used to convert a host value."""

from __future__ import annotations

from tf_graphlint.analysis.facts import Call
from tf_graphlint.analysis.values import promotion
from tf_graphlint.analysis.values.arguments import Operand
from tf_graphlint.analysis.values.immutable import DType, External
from tf_graphlint.analysis.values.queries import dtype_named, pending_of, replaced_kind
from tf_graphlint.fixes.api import SiteFix, replacing
from tf_graphlint.fixes.consumers import casting
from tf_graphlint.fixes.consumers.operators import beside_real
from tf_graphlint.fixes.pending_values import is_real
from tf_graphlint.fixes.text.templates import Rewrite, code
from tf_graphlint.knowledge import dtypes, tf_argument_needs, tf_ops
from tf_graphlint.knowledge.names import words

# These need no cast: they accept a tensor of any dtype, or only store it.
_INDIFFERENT = words(
    """tf.cast tf.saturate_cast tf.print tf.shape tf.size tf.rank tf.cond tf.is_tensor tf.summary.scalar
    tf.summary.histogram tf.summary.image tf.data.Dataset.from_tensors tf.data.Dataset.from_tensor_slices
    keras.Model keras.ops.cast keras.ops.shape keras.backend.cast keras.backend.shape model.__init__
    layer.__call__ model.__call__ loss.__call__ metric.__call__ metric.update_state list.append dict.update
    builtins.dict builtins.zip strategy.reduce strategy.gather layer.add_loss layer.add_metric model.add_loss
    model.add_metric tf.map_fn tf.vectorized_map tf.debugging.Assert tf.debugging.check_numerics"""
)
_TAKE_TENSORS = words("tf.split tf.unstack tf.unique table.lookup tensor_array.write tensor_array.read")
_WHOLE = dtypes.INTEGERS | {"bool", "string"}
_ASSIGNMENTS = words("assign assign_add assign_sub", "tensor.")

# The positions of the arguments that have to be of one dtype, where that is not all of them.
_JOINED = {
    **dict.fromkeys(words("stack concat add_n concatenate"), slice(1)),
    **dict.fromkeys(words("where einsum"), slice(1, None)),
    **dict.fromkeys(words("clip_by_value clip range"), slice(3)),
    **dict.fromkeys(words("tensordot dot matvec matmul"), slice(2)),
}
# These accept int64 indices and sizes, so those need no cast to int32.
_TAKE_INT64 = words(
    """gather gather_nd one_hot reshape tile roll repeat lookup write sequence_mask embedding_lookup
    sparse_categorical_crossentropy sparse_softmax_cross_entropy_with_logits SparseTensor scatter_nd
    tensor_scatter_nd_update tensor_scatter_nd_add unsorted_segment_sum segment_sum zeros ones"""
)


def adapt(call: Call) -> SiteFix | None:
    """The casts that the call's arguments need. Raises `casting.Unwritten` if one cannot be written."""
    if call.callee in _INDIFFERENT:
        return SiteFix()
    operands = list(call.arguments)
    if call.callee in _ASSIGNMENTS and call.receiver:
        return beside_real(_pending_items(operands), call.receiver)
    if call.callee.startswith("keras.applications.") and call.method == "preprocess_input":
        whole = (o for o in _pending_items(operands) if not promotion.element_of(o).is_floating)
        return SiteFix(tuple(casting.cast(operand, "float32") for operand in whole))
    op = tf_ops.op_named(call.callee) if call.callee else None
    if op is None and call.callee not in _TAKE_TENSORS:
        return None
    if any(replaced_kind(operand.value) == "object" for operand in _pending_items(operands)):
        return None
    # Whatever its position, a dtype among the arguments is that of the result.
    named = (value for value, _ in call.arguments.positional[1:] if isinstance(value, DType | External))
    dtype = call.arguments.get(None, "dtype") or next(filter(dtype_named, named), None)
    dtype = call.arguments.get(1, "dtype") if call.method == "convert_to_tensor" else dtype
    if call.callee == "tf.convert_to_tensor" and dtype:
        sites = [operand.site for operand in operands if operand.site]
        new = code("{tf}.cast({0}, {1})", *sites)
        return replacing(call.site, new, "") if len(sites) == len(operands) == 2 else None
    joined = operands[_JOINED[call.method]] if call.method in _JOINED else []
    if op and op.shape == "broadcast":
        joined = operands[:2]
    together = _joined([item for operand in joined for item in promotion.items_in(operand)])
    rest = [operand for operand in operands if operand not in joined]
    if together is None:
        return None
    leader = next((o for o in operands if is_real(o) and promotion.element_of(o).dtype not in _WHOLE), None)
    site_fixes = [together, *(_argument(call, operand, leader, dtype_named(dtype)) for operand in rest)]
    return SiteFix(
        tuple(rewrite for fix in site_fixes for rewrite in fix.rewrites),
        caveats=tuple(caveat for fix in site_fixes for caveat in fix.caveats),
    )


def _pending_items(operands: list[Operand]) -> list[Operand]:
    return [item for operand in operands for item in promotion.items_in(operand) if pending_of(item.value)]


def _joined(items: list[Operand]) -> SiteFix | None:
    """TensorFlow converts them all to the dtype of the first tensor, or else to that of the first array."""
    pending_items = _pending_items(items)
    if not pending_items:
        return SiteFix()
    if real := next(filter(is_real, items), None):
        return beside_real(pending_items, real)
    elements = [promotion.element_of(item) for item in items]
    arrays = [item for item, e in zip(items, elements, strict=True) if not e.number and e.form != "unknown"]
    if arrays:
        return beside_real([item for item in pending_items if item is not arrays[0]], arrays[0])
    kind = "float" if any(element.is_floating for element in elements) else elements[0].number or "int"
    return SiteFix(tuple(casting.all_to_type(pending_items, promotion.Element(dtypes.IN_TENSORFLOW[kind]))))


def _argument(call: Call, operand: Operand, leader: Operand | None, dtype: str | None) -> SiteFix:
    """Casts an argument that the op converts separately: the data, a size, or a value of its dtype."""
    items = _pending_items([operand])
    if any(
        given is operand for _, given in call.arguments.among(tf_argument_needs.FLOAT32.get(call.callee, {}))
    ):
        return SiteFix(tuple(casting.all_to_type(items, promotion.Element("float32"))))
    is_first = operand is next(iter(call.arguments))
    op = tf_ops.op_named(call.callee)
    is_data = not is_first if call.callee == "tf.fill" else is_first and not (op and op.shape == "given")
    reals = list(filter(is_real, promotion.items_in(operand)))
    # The items of a list are stacked, and so need one dtype.
    if wide := next((real for real in reals if promotion.element_of(real).dtype == "int64"), None):
        return beside_real(items, wide)
    floats = [item for item in items if promotion.element_of(item).is_floating]
    # The ops for images take their settings as floats, whatever the dtype of the image.
    is_setting = call.callee.startswith("tf.image.") and call.method != "adjust_gamma"
    if floats and leader and not is_setting:
        return beside_real(floats, leader)
    rewrites: list[Rewrite] = []
    sizes = call.arguments.among(tf_argument_needs.SIZES.get(call.callee, {}))
    is_size = not is_data and any(size is operand for _, size in sizes)
    for item in items:
        element = promotion.element_of(item)
        if element.is_floating:
            wanted = (dtype or "float32") if element.number or not is_data else element.dtype
        elif call.callee.startswith("tf.random.") and not is_first and element.dtype:
            wanted = dtype or "float32"
        elif element.dtype in dtypes.INTEGERS or element.number == "int":
            is_alone = item is operand or (len(items) == 1 and not reals)
            takes_it = is_alone and element.dtype == "int64" and call.method in _TAKE_INT64
            wanted = element.dtype if (is_data and not element.number) or takes_it else "int32"
        else:
            wanted = "int32" if is_size else element.dtype
        if wanted == "int32" and is_size and call.method != "roll":
            rewrites += casting.as_size(item)
        elif wanted != element.dtype and wanted:
            rewrites.append(casting.cast(item, wanted))
    return SiteFix(tuple(rewrites))
