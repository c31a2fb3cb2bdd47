"""Where datasets begin, and what their elements are there."""

from __future__ import annotations

from tf_graphlint.analysis.core.dispatch import FUNCTIONS
from tf_graphlint.analysis.core.frame import Invocation
from tf_graphlint.analysis.core.make_tensors import as_tensors, data_as_tensors, row_of
from tf_graphlint.analysis.facts import Generated
from tf_graphlint.analysis.models.tensorflow.datasets import each_tensor, element_origin, opaque
from tf_graphlint.analysis.shapes.algebra import declared_shape, sizes_of
from tf_graphlint.analysis.values.arguments import Arguments
from tf_graphlint.analysis.values.immutable import NONE, UNKNOWN, Const, DynamicDim, Tensor, Unranked, Value
from tf_graphlint.analysis.values.lattice import element_of
from tf_graphlint.analysis.values.objects import Dataset, Mapping, Sequence
from tf_graphlint.analysis.values.queries import dtype_named, items_of, map_leaves, tuple_of
from tf_graphlint.knowledge import datasets, keras_api


@FUNCTIONS.on("tf.data.Dataset.from_tensor_slices", "tf.data.Dataset.from_tensors")
def _from_tensors(call: Invocation) -> Value:
    element = data_as_tensors(call.arguments.first, element_origin(call))
    return Dataset(each_tensor(element, row_of) if call.name.endswith("slices") else element)


@FUNCTIONS.on(*datasets.STRING_SOURCES, *datasets.COUNTING_SOURCES)
def _scalar_source(call: Invocation) -> Value:
    counts = call.name in datasets.COUNTING_SOURCES
    dtype = dtype_named(
        call.arguments.get(None, "output_type", "dtype") or Const("int64" if counts else "string")
    )
    return Dataset(Tensor(True, dtype, (), origin=element_origin(call)))


@FUNCTIONS.on(
    *datasets.OPAQUE_SOURCES, "tfds.builder().as_dataset", "tfds.builder_from_directory().as_dataset"
)
def _opaque_source(call: Invocation) -> Value:
    return opaque(call.site)


@FUNCTIONS.on("tfds.load")
def _tfds_load(call: Invocation) -> Value:
    given, dataset = call.arguments, opaque(call.site)
    if given.constant(None, "batch_size", None) == -1:
        return UNKNOWN
    if given.constant(None, "as_supervised", False) is True:
        dataset = Dataset(tuple_of(*[Tensor(origin=element_origin(call))] * 2))
    split = given.get(None, "split")
    splits = items_of(split)
    loaded: Value = Mapping({}, dataset) if split is None else dataset
    if splits is not None:
        loaded = Sequence("list", [dataset] * len(splits))
    return tuple_of(loaded, UNKNOWN) if given.constant(None, "with_info", False) is True else loaded


@FUNCTIONS.on(*keras_api.DATASET_LOADERS)
def _keras_loader(call: Invocation) -> Value:
    given, origin = call.arguments, element_origin(call)
    size = given.constant(None, "batch_size", 32)
    sample = label = Tensor(origin=origin)
    if "image" in call.name and size is not None and len(given.positional) < 2:
        height_and_width = sizes_of(
            given.get(None, "image_size") or tuple_of(Const(256), Const(256)), call.site
        )
        channels = {"rgb": 3, "rgba": 4, "grayscale": 1}.get(given.constant(None, "color_mode", "rgb"))
        shape = (DynamicDim(call.site), *(height_and_width or (None, None)), channels)
        sample = Tensor(
            True,
            "float32",
            shape if len(shape) == 4 and not given.get(None, "data_format") else None,
            origin=origin,
        )
    labelled = NONE not in (given.get(None, "labels"), given.get(None, "label_mode"), given.get(1, "targets"))
    dataset = Dataset(tuple_of(sample, label) if labelled else sample)
    return tuple_of(dataset, dataset) if given.constant(None, "subset", None) == "both" else dataset


@FUNCTIONS.on("tf.data.Dataset.zip")
def _zip(call: Invocation) -> Value:
    parts = [operand.value for operand in call.arguments]
    structure = parts[0] if len(parts) == 1 else tuple_of(*parts)
    nest = opaque(call.site).element
    return Dataset(map_leaves(structure, lambda leaf: leaf.element if isinstance(leaf, Dataset) else nest))


@FUNCTIONS.on("tf.data.Dataset.from_generator")
def _from_generator(call: Invocation) -> Value:
    given, origin = call.arguments, element_origin(call)
    passed = items_of(given.get(3, "args") or tuple_of())
    arguments = Arguments.unknown() if passed is None else Arguments.of(*(UNKNOWN for _ in passed))
    made = call.call(given.get(0, "generator"), arguments, call.context.eager())
    element = element_of(made) if isinstance(made, Sequence) else None
    call.frame.record(Generated(call.at, given.operand(1, "output_types"), element or UNKNOWN))
    if signature := given.get(4, "output_signature"):
        return Dataset(as_tensors(signature, origin))
    types, shapes = given.get(1, "output_types") or UNKNOWN, given.get(2, "output_shapes")

    def tensor(dtype: Value) -> Value:
        if not dtype_named(dtype):
            return opaque(call.site).element
        if shapes is None:
            return Tensor(True, dtype_named(dtype), Unranked(call.site), origin=origin)
        shape = declared_shape(shapes, call.site) if dtype is types else None
        return Tensor(True, dtype_named(dtype), shape, origin=origin)

    return Dataset(map_leaves(types, tensor))
