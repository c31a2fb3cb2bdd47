"""`tf.data`: the structure, dtypes and shapes of elements as they go from stage to stage."""

from __future__ import annotations

from collections.abc import Callable

from tf_graphlint.analysis.arguments import Arguments, Operand
from tf_graphlint.analysis.facts import Call, Generated
from tf_graphlint.analysis.frame import ATTRIBUTES, FUNCTIONS, METHODS, WRAPPERS, Frame, Invocation, Table
from tf_graphlint.analysis.lattice import element_of, join_elements
from tf_graphlint.analysis.models import tracing
from tf_graphlint.analysis.objects import Dataset, Instance, Mapping, Sequence, Wrapper, function_in
from tf_graphlint.analysis.shape_rules import declared_shape, sizes_of
from tf_graphlint.analysis.site import Site
from tf_graphlint.analysis.structures import definite, dtype_named, integer, items_of, map_leaves, tuple_of
from tf_graphlint.analysis.tensors import as_arrays, as_eager, as_tensors, data_as_tensors, row_of, unshaped
from tf_graphlint.analysis.values import (
    NONE,
    UNKNOWN,
    Const,
    Dim,
    Method,
    Open,
    Origin,
    Tensor,
    Unranked,
    Value,
)
from tf_graphlint.knowledge import datasets, keras_api
from tf_graphlint.knowledge.names import last_part

STAGES: Table[Callable[[Invocation, Value], Value]] = Table()
"""Each transformation, given the element that it receives."""


def _origin(call: Invocation) -> Origin:
    return Origin("an element of this dataset", call.site)


def opaque(site: Site) -> Dataset:
    return Dataset(Tensor(kind="nest", origin=Origin("an element of this dataset", site)))


def _each_tensor(element: Value, change: Callable[[Tensor], Tensor]) -> Value:
    return map_leaves(element, lambda leaf: change(leaf) if isinstance(leaf, Tensor) else leaf)


@FUNCTIONS.on("tf.data.Dataset.from_tensor_slices", "tf.data.Dataset.from_tensors")
def _from_tensors(call: Invocation) -> Value:
    element = data_as_tensors(call.arguments.first, _origin(call))
    return Dataset(_each_tensor(element, row_of) if call.name.endswith("slices") else element)


@FUNCTIONS.on(*datasets.STRING_SOURCES, *datasets.COUNTING_SOURCES)
def _scalar_source(call: Invocation) -> Value:
    counts = call.name in datasets.COUNTING_SOURCES
    dtype = dtype_named(
        call.arguments.get(None, "output_type", "dtype") or Const("int64" if counts else "string")
    )
    return Dataset(Tensor(True, dtype, (), origin=_origin(call)))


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
        dataset = Dataset(tuple_of(*[Tensor(origin=_origin(call))] * 2))
    split = given.get(None, "split")
    splits = items_of(split)
    loaded: Value = (
        Mapping({}, dataset)
        if split is None
        else dataset
        if splits is None
        else Sequence("list", [dataset] * len(splits))
    )
    return tuple_of(loaded, UNKNOWN) if given.constant(None, "with_info", False) is True else loaded


@FUNCTIONS.on(*keras_api.DATASET_LOADERS)
def _keras_loader(call: Invocation) -> Value:
    given, origin = call.arguments, _origin(call)
    size = given.constant(None, "batch_size", 32)
    sample = label = Tensor(origin=origin)
    if "image" in call.name and size is not None and len(given.positional) < 2:
        height_and_width = sizes_of(
            given.get(None, "image_size") or tuple_of(Const(256), Const(256)), call.site
        )
        channels = {"rgb": 3, "rgba": 4, "grayscale": 1}.get(given.constant(None, "color_mode", "rgb"))
        shape = (Open(call.site), *(height_and_width or (None, None)), channels)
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
    given, origin = call.arguments, _origin(call)
    passed = items_of(given.get(3, "args") or tuple_of())
    arguments = Arguments.unknown() if passed is None else Arguments.of(*(UNKNOWN for _ in passed))
    made = call.call(given.get(0, "generator"), arguments, call.context.eager())
    element = element_of(made) if isinstance(made, Sequence) else None
    call.frame.record(Generated(call.at, given.operand(1, "output_types"), element or UNKNOWN))
    if signature := given.get(4, "output_signature"):
        return Dataset(as_tensors(signature, origin))
    types, shapes = given.get(1, "output_types") or UNKNOWN, given.get(2, "output_shapes")

    def tensor(dtype: Value) -> Value:
        shape = (
            Unranked(call.site)
            if shapes is None
            else declared_shape(shapes, call.site)
            if dtype is types
            else None
        )
        return (
            Tensor(True, dtype_named(dtype), shape, origin=origin)
            if dtype_named(dtype)
            else opaque(call.site).element
        )

    return Dataset(map_leaves(types, tensor))


@ATTRIBUTES.on(Dataset)
def _dataset_attribute(frame: Frame, dataset: Dataset, name: str, site: Site) -> Value:
    return UNKNOWN if name in ("element_spec", "class_names", "file_paths") else Method(dataset, name)


@METHODS.on("dataset")
def _dataset_method(call: Invocation, dataset: Dataset, name: str) -> Value:
    call.name = f"Dataset.{name}"
    if name in datasets.KEEP_ELEMENTS:
        return dataset
    return STAGES[name](call, dataset.element) if name in STAGES else UNKNOWN


def _spread(element: Value) -> Arguments:
    if isinstance(element, Sequence) and element.items is not None and not element.fields:
        return Arguments.of(*element.items)
    is_nest = (isinstance(element, Tensor) and not element.single) or (
        isinstance(element, Sequence) and not element.fields
    )
    part = element.element if isinstance(element, Sequence) else element
    return Arguments(more=part or UNKNOWN) if is_nest else Arguments.of(element)


def _trace(
    call: Invocation, function: Value | None, arguments: Arguments, *, converted: bool = True
) -> Value:
    context = tracing.begin(call, "dataset", f"`{call.name}` traces {tracing.name_of(function)}")
    context = context.but(compiled=False, differentiated=False)
    if converted and not context.autograph_disabled:
        context = context.with_autograph()
    else:
        context = context.without_autograph(f"`{call.name}` does not apply it to this function")
    if context.trace and call.arguments.get(None, "num_parallel_calls") not in (None, NONE, Const(1)):
        context.trace.parallel = True
    return tracing.run(call, function, arguments, context)


def _results(call: Invocation, result: Value) -> Value:
    result = definite(result)
    # Unlike the sources, `map` reads a list that is returned as a tuple.
    if isinstance(result, Sequence) and result.kind == "list":
        result = Sequence("tuple", result.items, result.element)
    return data_as_tensors(result, _origin(call))


@STAGES.on("map")
def _map(call: Invocation, element: Value) -> Value:
    return Dataset(_results(call, _trace(call, call.arguments.get(0, "map_func"), _spread(element))))


@STAGES.on("filter", "take_while")
def _filter(call: Invocation, element: Value) -> Value:
    _trace(call, call.arguments.get(0, "predicate"), _spread(element))
    return Dataset(element)


@STAGES.on("flat_map", "interleave")
def _flat_map(call: Invocation, element: Value) -> Value:
    inner = definite(_trace(call, call.arguments.get(0, "map_func"), _spread(element)))
    return inner if isinstance(inner, Dataset) else opaque(call.site)


@STAGES.on("scan", "reduce")
def _scan(call: Invocation, element: Value) -> Value:
    initial = data_as_tensors(
        call.arguments.get(0, "initial_state") or UNKNOWN, Origin("this state", call.site)
    )
    result = _trace(call, call.arguments.get(1, "scan_func", "reduce_func"), Arguments.of(initial, element))
    if call.name == "Dataset.reduce":
        return unshaped(initial if call.context.traced else as_eager(initial))
    return Dataset(_results(call, (items_of(result) or [UNKNOWN])[-1]))


@STAGES.on("group_by_window")
def _group_by_window(call: Invocation, element: Value) -> Value:
    given, key = call.arguments, Tensor(True, "int64", (), origin=Origin("the key of a window", call.site))
    _trace(call, given.get(0, "key_func"), _spread(element), converted=False)
    _trace(call, given.get(3, "window_size_func"), Arguments.of(key), converted=False)
    inner = definite(_trace(call, given.get(1, "reduce_func"), Arguments.of(key, Dataset(element))))
    return inner if isinstance(inner, Dataset) else opaque(call.site)


@STAGES.on("rejection_resample")
def _rejection_resample(call: Invocation, element: Value) -> Value:
    _trace(call, call.arguments.get(0, "class_func"), _spread(element), converted=False)
    return Dataset(tuple_of(Tensor(origin=_origin(call)), element))


def _batched(element: Value, size: Dim) -> Value:
    def with_batch(tensor: Tensor) -> Tensor:
        if isinstance(tensor.shape, tuple):
            return tensor.but(shape=(size, *tensor.shape))
        return tensor.but(batch=size if isinstance(size, Open) else None)

    return _each_tensor(element, with_batch)


def _batch_size(call: Invocation, drop_position: int) -> Dim:
    drops = call.arguments.constant(drop_position, "drop_remainder", False)
    return (
        integer(call.arguments.get(0, "batch_size")) if drops is True else None if drops else Open(call.site)
    )


@STAGES.on("batch")
def _batch(call: Invocation, element: Value) -> Value:
    return Dataset(_batched(element, _batch_size(call, 1)))


@STAGES.on("padded_batch")
def _padded_batch(call: Invocation, element: Value) -> Value:
    if call.arguments.get(1, "padded_shapes") not in (None, NONE):
        return Dataset(unshaped(element))
    return Dataset(_batched(_each_tensor(element, _ranked), _batch_size(call, 3)))


def _ranked(tensor: Tensor) -> Tensor:
    """After a stage that fails on an unknown rank, which is reported there and not again."""
    return tensor.but(shape=None) if isinstance(tensor.shape, Unranked) else tensor


@STAGES.on("bucket_by_sequence_length")
def _bucket(call: Invocation, element: Value) -> Value:
    function = call.arguments.operand(0, "element_length_func")
    length = _trace(call, function and function.value, _spread(element), converted=False)
    if function and function_in(function.value):
        # Its result is converted to a tensor, as any size is.
        context = tracing.begin(call, "dataset", f"`{call.name}` traces {tracing.name_of(function.value)}")
        at = call.at._replace(site=function.site or call.site, context=context)
        call.frame.record(
            Call(at, "tf.convert_to_tensor", Arguments([Operand(length)]), UNKNOWN, direct=False)
        )
    return Dataset(unshaped(element))


@STAGES.on("ragged_batch")
def _ragged_batch(call: Invocation, element: Value) -> Value:
    return Dataset(_each_tensor(element, lambda tensor: tensor.but(shape=None, kind="nest")))


@STAGES.on("unbatch")
def _unbatch(call: Invocation, element: Value) -> Value:
    return Dataset(_each_tensor(element, row_of))


@STAGES.on("window")
def _window(call: Invocation, element: Value) -> Value:
    def windowed(leaf: Value) -> Value:
        return Dataset(leaf) if isinstance(leaf, Tensor) and leaf.single else UNKNOWN

    windows = map_leaves(element, windowed)
    return Dataset(windows if windows is not UNKNOWN else Dataset(element))


@STAGES.on("enumerate")
def _enumerate(call: Invocation, element: Value) -> Value:
    return Dataset(tuple_of(Tensor(True, "int64", (), origin=_origin(call)), element))


@STAGES.on("concatenate")
def _concatenate(call: Invocation, element: Value) -> Value:
    other = definite(call.arguments.first)
    return Dataset(join_elements(element, other.element if isinstance(other, Dataset) else UNKNOWN))


@STAGES.on("apply")
def _apply(call: Invocation, element: Value) -> Value:
    result = definite(call.call(call.arguments.first, Arguments.of(Dataset(element))))
    return result if isinstance(result, Dataset) else opaque(call.site)


@STAGES.on("as_numpy_iterator")
def _as_numpy_iterator(call: Invocation, element: Value) -> Value:
    return Sequence("dataset", None, as_arrays(element))


@STAGES.on("get_single_element")
def _single_element(call: Invocation, element: Value) -> Value:
    return element if call.context.traced else as_eager(element)


@STAGES.on("rebatch", "sparse_batch")
def _reshaping(call: Invocation, element: Value) -> Value:
    return opaque(call.site)


@FUNCTIONS.on(*datasets.DEFERRED_STAGES)
def _deferred_stage(call: Invocation) -> Value:
    """The older spelling of a stage: a function for `Dataset.apply`."""
    return Wrapper("stage", Const(last_part(call.name)), call.arguments, call.site)


@WRAPPERS.on("stage")
def _run_deferred_stage(call: Invocation, stage: Wrapper) -> Value:
    dataset = call.arguments.first
    if isinstance(dataset, Dataset) and isinstance(stage.function, Const):
        return _dataset_method(call.passing(stage.options), dataset, stage.function.value)
    return UNKNOWN


@METHODS.on("iterator")
def _iterator_method(call: Invocation, iterator: Instance, name: str) -> Value:
    return _single_element(call, iterator.state["element"]) if name in ("get_next", "next") else UNKNOWN
