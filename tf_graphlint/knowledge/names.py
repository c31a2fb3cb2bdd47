"""One canonical spelling for each library name: `tf.…`, `np.…`, `keras.…`, `tfa.…`, `builtins.…`.

A name that ends in `()` stands for what calling it returns, as in `np.random.default_rng().normal`.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce
from typing import TypeVar

Row = TypeVar("Row")


def table(*parts: Mapping[str, Row]) -> dict[str, Row]:
    """Joins the parts of a table. A second row for a name is an error, where `|` would silently keep one."""
    rows: dict[str, Row] = {}
    for part in parts:
        for name, row in part.items():
            if name in rows:
                raise ValueError(f"`{name}` has two rows in one table")
            rows[name] = row
    return rows


def words(text: str, prefix: str = "") -> frozenset[str]:
    """The names in a text, so that long tables read as prose rather than as quoted lists."""
    found = text.split()
    names = frozenset(prefix + word for word in found)
    if len(names) < len(found):
        raise ValueError(f"`{prefix}{max(found, key=found.count)}` is twice in one list")
    return names


# The private modules that people import layers from.
_LAYER_MODULES = words(
    """advanced_activations base_image_preprocessing_layer base_layer convolutional core data_layer embeddings
    experimental image_preprocessing layer merge noise normalization pooling preprocessing recurrent
    tf_data_layer topology wrappers""",
    "keras.layers.",
)

_SPELLINGS = {
    "tensorflow": "tf",
    "numpy": "np",
    "tensorflow_addons": "tfa",
    "tensorflow_datasets": "tfds",
    "tensorflow_io": "tfio",
    "tf_keras": "keras",
    "keras_core": "keras",
    "posixpath": "os.path",
    "tf.keras": "keras",
    "tf.compat.v1": "tf",
    "tf.compat.v2": "tf",
    "tf.python": "tf",
    "tf.contrib.data": "tf.data.experimental",
    "tf.gfile": "tf.io.gfile",
    "tf.losses": "keras.losses",
    "tf.metrics": "keras.metrics",
    "tf.optimizers": "keras.optimizers",
    "tf.initializers": "keras.initializers",
    "tf.ops.array_ops": "tf",
    "tf.ops.math_ops": "tf",
    "tf.ops.signal.fft_ops": "tf.signal",
    "tf.eager.def_function": "tf",
    "tf.eager.context": "tf",
    "tf.framework.ops": "tf",
    "tf.py_func": "tf.numpy_function",
    "tf.read_file": "tf.io.read_file",
    "tf.decode_raw": "tf.io.decode_raw",
    "tf.parse_single_example": "tf.io.parse_single_example",
    "tf.parse_example": "tf.io.parse_example",
    "tf.FixedLenFeature": "tf.io.FixedLenFeature",
    "tf.VarLenFeature": "tf.io.VarLenFeature",
    "tf.random_uniform": "tf.random.uniform",
    "tf.random_normal": "tf.random.normal",
    "tf.set_random_seed": "tf.random.set_seed",
    "tf.sparse.SparseTensor": "tf.SparseTensor",
    "tf.image.resize_images": "tf.image.resize",
    "tf.image.decode_image": "tf.io.decode_image",
    "tf.image.decode_png": "tf.io.decode_png",
    "tf.image.decode_jpeg": "tf.io.decode_jpeg",
    "tf.image.decode_gif": "tf.io.decode_gif",
    "tf.image.decode_bmp": "tf.io.decode_bmp",
    "tf.image.encode_png": "tf.io.encode_png",
    "tf.image.encode_jpeg": "tf.io.encode_jpeg",
    "tf.dtypes": "tf",
    "tf.config.experimental_run_functions_eagerly": "tf.config.run_functions_eagerly",
    "tf.ops.numpy_ops.np_config.enable_numpy_behavior": (
        "tf.experimental.numpy.experimental_enable_numpy_behavior"
    ),
    "keras.src": "keras",
    "keras.api": "keras",
    "keras.Layer": "keras.layers.Layer",
    "keras.Loss": "keras.losses.Loss",
    "keras.Metric": "keras.metrics.Metric",
    "keras.Regularizer": "keras.regularizers.Regularizer",
    "keras.engine": "keras.layers",
    "keras.layers.training": "keras.models",
    "keras.ops.core": "keras.ops",
    "keras.ops.numpy": "keras.ops",
    "keras.ops.nn": "keras.ops",
    "keras.ops.random": "keras.random",
    "keras.layers.Input": "keras.Input",
    "keras.models.Model": "keras.Model",
    "keras.models.Sequential": "keras.Sequential",
    "keras.saving.load_model": "keras.models.load_model",
    "keras.Optimizer": "keras.optimizers.Optimizer",
    "keras.optimizers.optimizer": "keras.optimizers",
    "keras.optimizers.legacy": "keras.optimizers",
    "keras.optimizers.experimental": "keras.optimizers",
    "keras.utils.np_utils": "keras.utils",
    "keras.preprocessing.sequence.pad_sequences": "keras.utils.pad_sequences",
    "keras.preprocessing.image.img_to_array": "keras.utils.img_to_array",
    "keras.preprocessing.image.array_to_img": "keras.utils.array_to_img",
    "keras.preprocessing.image.load_img": "keras.utils.load_img",
    "keras.preprocessing.image.save_img": "keras.utils.save_img",
    "keras.preprocessing.image_dataset_from_directory": "keras.utils.image_dataset_from_directory",
    "keras.preprocessing.text_dataset_from_directory": "keras.utils.text_dataset_from_directory",
    "keras.preprocessing.timeseries_dataset_from_array": "keras.utils.timeseries_dataset_from_array",
    "keras_preprocessing": "keras.preprocessing",
    "scipy.ndimage.interpolation": "scipy.ndimage",
    "scipy.ndimage.filters": "scipy.ndimage",
    "collections.Sequence": "collections.abc.Sequence",
    "collections.Mapping": "collections.abc.Mapping",
    "six.moves": "builtins",
}
_OTHER_LAYER_NAMES = {
    f"keras.layers.{other.format(axes)}": f"keras.layers.{usual.format(axes)}"
    for axes in ("1D", "2D", "3D")
    for other, usual in {
        "Convolution{}": "Conv{}",
        "Convolution{}Transpose": "Conv{}Transpose",
        "SeparableConvolution{}": "SeparableConv{}",
        "AvgPool{}": "AveragePooling{}",
        "MaxPool{}": "MaxPooling{}",
        "GlobalAvgPool{}": "GlobalAveragePooling{}",
        "GlobalMaxPool{}": "GlobalMaxPooling{}",
    }.items()
}
_OTHER_LOSS_NAMES = {
    f"keras.losses.{other}": f"keras.losses.{short}"
    for short, whole in {
        "mae": "mean_absolute_error",
        "mape": "mean_absolute_percentage_error",
        "mse": "mean_squared_error",
        "msle": "mean_squared_logarithmic_error",
    }.items()
    for other in (short.upper(), whole)
}
ALIASES = table(
    _SPELLINGS, _OTHER_LAYER_NAMES, _OTHER_LOSS_NAMES, dict.fromkeys(_LAYER_MODULES, "keras.layers")
)

# Imports that settle the generation of Keras whatever TensorFlow is installed.
KERAS_GENERATION = {"tf_keras": 2, "keras_core": 3, "tf.python": 2}


def canonical(name: str) -> str:
    """The canonical form of a name whose parent is already canonical."""
    return ALIASES.get(name, name)


def last_part(name: str) -> str:
    return name.rpartition(".")[2]


def canonical_path(name: str) -> str:
    """For a name as it is written in full, of which any part may be an alias."""
    return reduce(lambda parent, part: canonical(f"{parent}.{part}"), name.split("."))
