"""The classes of Keras by the part they play, and which of their methods Keras traces."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Literal

from tf_graphlint.knowledge.names import last_part, table, words

KerasRole = Literal[
    "layer", "model", "loss", "metric", "optimizer", "schedule", "regularizer", "constraint", "callback"
]

_ROLE_BY_MODULE: dict[str, KerasRole] = {
    "keras.layers": "layer",
    "tfa.layers": "layer",
    "keras_cv.layers": "layer",
    "keras_hub.layers": "layer",
    "keras_nlp.layers": "layer",
    "spektral.layers": "layer",
    "keras.losses": "loss",
    "keras.metrics": "metric",
    "keras.optimizers": "optimizer",
    "keras.optimizers.schedules": "schedule",
    "keras.regularizers": "regularizer",
    "keras.constraints": "constraint",
    "keras.callbacks": "callback",
    "keras.applications": "model",
}
_MODELS = words("keras.Model keras.Sequential keras.models.load_model keras.models.clone_model")


@cache
def role_of(name: str) -> KerasRole | None:
    """What calling this name makes: a `layer`, `model`, `loss`, `metric`, `schedule` and so on."""
    if name in _MODELS:
        return "model"
    module, made = name.rpartition(".")[0], last_part(name)
    if module.startswith("keras.applications."):
        module = "keras.applications"
    if not made[:1].isupper() or made in ("InputSpec", "Reduction"):
        return None
    return _ROLE_BY_MODULE.get(module)


@dataclass(frozen=True, slots=True)
class Contract:
    method: str
    parameters: tuple[str, ...]
    """What Keras passes first: a `tensor`, a `nest` of tensors, a `variable` or the `step` counter."""
    converted_in_keras2: bool


CALL = Contract("call", ("nest",), converted_in_keras2=True)
INITIAL_STATE = Contract("get_initial_state", (), converted_in_keras2=False)
"""That of a recurrent cell, which gets the batch size by keyword."""
STEPS = {
    "fit": Contract("train_step", ("nest",), converted_in_keras2=False),
    "evaluate": Contract("test_step", ("nest",), converted_in_keras2=False),
    "predict": Contract("predict_step", ("nest",), converted_in_keras2=False),
}
UPDATES = ("update_step", "_resource_apply_dense")
"""What an optimizer does with one gradient, and what a legacy one of Keras 2 does."""
CONTRACTS = {
    "layer": (CALL, INITIAL_STATE),
    "model": (*STEPS.values(), CALL),
    "loss": (Contract("call", ("nest", "nest"), converted_in_keras2=True),),
    "metric": (
        Contract("update_state", ("nest", "nest"), converted_in_keras2=True),
        Contract("result", (), converted_in_keras2=True),
    ),
    "optimizer": tuple(Contract(name, ("nest", "variable"), converted_in_keras2=False) for name in UPDATES),
    "schedule": (Contract("__call__", ("step",), converted_in_keras2=False),),
    "regularizer": (Contract("__call__", ("tensor",), converted_in_keras2=False),),
    "constraint": (Contract("__call__", ("tensor",), converted_in_keras2=False),),
}

AUGMENTING = tuple(
    Contract(name, ("nest",), converted_in_keras2=True)
    for name in (
        "get_random_transformation",
        "transform_images",
        "transform_labels",
        "augment_image",
        "augment_images",
        "augment_label",
    )
)
"""The hooks that the `call` of a base class for augmentations runs, mostly inside `Dataset.map`."""
_AUGMENTERS = words(
    "BaseImagePreprocessingLayer BaseImageAugmentationLayer VectorizedBaseImageAugmentationLayer"
)
_WITH_BACKEND = words("BaseImagePreprocessingLayer DataLayer TFDataLayer")


def contracts_of(base: str) -> tuple[Contract, ...]:
    return CONTRACTS.get(role_of(base) or "", ()) + (AUGMENTING if last_part(base) in _AUGMENTERS else ())


def has_backend(base: str) -> bool:
    """Whether `self.backend` holds the ops of Keras, which are TensorFlow's inside `tf.data`."""
    return last_part(base) in _WITH_BACKEND


COMPILE_OPTIONS = words(
    """optimizer loss metrics loss_weights weighted_metrics run_eagerly steps_per_execution jit_compile
    auto_scale_loss pss_evaluation_shards experimental_steps_per_execution experimental_run_tf_function
    sample_weight_mode target_tensors distribute options run_metadata"""
)
# The loop that each method of a model runs.
LOOPS = table(
    {name: name for name in STEPS},
    {
        "fit_generator": "fit",
        "train_on_batch": "fit",
        "test_on_batch": "evaluate",
        "predict_on_batch": "predict",
    },
)
TRACEABLE_IN_KERAS3 = words("train_on_batch test_on_batch")
EAGER_METHODS = frozenset(LOOPS) | words("get_weights set_weights save save_weights load_weights")

# Utilities written for arrays.
ARRAY_UTILITIES = (
    words("pad_sequences to_categorical img_to_array load_img array_to_img save_img", "keras.utils.")
    | words(
        """apply_affine_transform apply_brightness_shift apply_channel_shift random_brightness
        random_channel_shift random_rotation random_shear random_shift random_zoom
        ImageDataGenerator().random_transform ImageDataGenerator().apply_transform
        ImageDataGenerator().flow""",
        "keras.preprocessing.image.",
    )
    | words(
        """text.text_to_word_sequence text.one_hot text.hashing_trick text.Tokenizer().texts_to_sequences
        text.Tokenizer().texts_to_matrix text.Tokenizer().fit_on_texts text.Tokenizer().sequences_to_texts
        sequence.skipgrams""",
        "keras.preprocessing.",
    )
)

LAYERS_WITH_WEIGHTS = words(
    """Dense EinsumDense Conv1D Conv2D Conv3D Conv1DTranspose Conv2DTranspose Conv3DTranspose DepthwiseConv2D
    SeparableConv1D SeparableConv2D Embedding LSTM GRU SimpleRNN BatchNormalization LayerNormalization
    GroupNormalization MultiHeadAttention PReLU Bidirectional Normalization""",
    "keras.layers.",
)
LAYERS_WITH_TABLES = words("IntegerLookup StringLookup TextVectorization", "keras.layers.")
# Each keeps the state of its generator in a variable, and changes its input only in training.
RANDOM_LAYERS = words("RandomFlip RandomRotation RandomTranslation RandomZoom", "keras.layers.")
RANDOM_LAYERS_IN_KERAS3 = words("Dropout GaussianNoise", "keras.layers.")
WITHOUT_XLA_KERNEL = table(
    dict.fromkeys(RANDOM_LAYERS - {"keras.layers.RandomFlip"}, "ImageProjectiveTransformV3"),
    dict.fromkeys(words("IntegerLookup StringLookup", "keras.layers."), "LookupTableFindV2"),
    {"keras.layers.Hashing": "StringToHashBucketFast"},
)
# Keras 3 sets `supports_jit = False` in these.
WITHOUT_JIT = words(
    """StringLookup IntegerLookup TextVectorization Hashing HashedCrossing RandomCrop RandomPerspective
    RandomRotation RandomShear RandomTranslation RandomZoom""",
    "keras.layers.",
)
# And in these where cuDNN runs them: on a GPU, with such options.
CUDNN_LAYERS = words("LSTM GRU", "keras.layers.")
CUDNN_OPTIONS: dict[str, tuple[object, ...]] = {
    "activation": ("tanh",),
    "recurrent_activation": ("sigmoid",),
    "unroll": (False,),
    "use_bias": (True,),
    "reset_after": (True,),
    "use_cudnn": (True, "auto"),
}
# Their layers are not in sight.
HOLD_UNSEEN_LAYERS = words("keras.models.load_model keras.models.clone_model")

NEED_SIZES = words(
    """Dense Conv1D Conv2D Conv2DTranspose DepthwiseConv2D UpSampling1D UpSampling2D AveragePooling1D
    AveragePooling2D MaxPooling1D MaxPooling2D Resizing RepeatVector CenterCrop ZeroPadding2D
    Cropping2D LSTM""",
    "keras.layers.",
)
"""No size among their settings may be `None`. Keras 3's `Reshape` takes one."""
NEED_LAST_DIMENSION = words("Dense Conv1D Conv2D Conv3D", "keras.layers.")
NEED_RANK = words("BatchNormalization RandomBrightness Reshape Resizing Softmax", "keras.layers.")
NEED_RANK_TO_BUILD = NEED_LAST_DIMENSION | words(
    "LayerNormalization Normalization Embedding LSTM GRU", "keras.layers."
)
# Keras 3 takes the shape of a layer's first input, unless the layer counts as built from the start.
NEED_RANK_TO_BUILD_IN_KERAS3 = RANDOM_LAYERS | words(
    "CenterCrop Flatten Lambda RandomContrast RandomCrop Rescaling StringLookup TextVectorization",
    "keras.layers.",
)
KEEP_SHAPE = words(
    """Activation ReLU LeakyReLU Softmax Dropout BatchNormalization LayerNormalization Rescaling
    GaussianNoise GaussianDropout SpatialDropout1D SpatialDropout2D ELU PReLU GroupNormalization Identity
    SpatialDropout3D AlphaDropout UnitNormalization Masking""",
    "keras.layers.",
)
# Their result is one tensor whose first axis is the batch.
KEEP_BATCH = KEEP_SHAPE | words(
    """Dense Conv1D Conv2D Conv3D Conv2DTranspose DepthwiseConv2D SeparableConv2D Flatten Reshape Embedding
    MaxPooling1D MaxPooling2D AveragePooling2D GlobalAveragePooling1D GlobalAveragePooling2D
    UpSampling2D ZeroPadding2D Conv1DTranspose Conv3DTranspose SeparableConv1D
    MaxPooling3D AveragePooling1D AveragePooling3D GlobalMaxPooling1D GlobalMaxPooling2D UpSampling1D
    UpSampling3D ZeroPadding1D ZeroPadding3D Cropping1D Cropping2D Cropping3D Permute RepeatVector
    DepthwiseConv1D GlobalAveragePooling3D GlobalMaxPooling3D""",
    "keras.layers.",
)

TEST_TRAINING_IN_PYTHON = words("BatchNormalization Dropout", "keras.layers.")
"""In Keras 3, so that it cannot be a symbolic tensor. Keras 2 makes a `tf.cond`."""

MERGING = words("Add Subtract Multiply Average Maximum Minimum", "keras.layers.")
MERGING_FUNCTIONS = {name.lower(): name for name in (*MERGING, "keras.layers.Concatenate")}
"""Each makes its layer and applies it."""
KEEP_STEPS = words("LSTM GRU SimpleRNN MultiHeadAttention", "keras.layers.")
GIVE_FLOATS = KEEP_STEPS | words(
    """Dense Conv1D Conv2D Conv3D Conv2DTranspose DepthwiseConv2D SeparableConv2D Embedding Rescaling
    BatchNormalization LayerNormalization""",
    "keras.layers.",
)
# Their result is one tensor too, with the batch of their first input.
GIVE_ONE_TENSOR = KEEP_BATCH | words("Concatenate Dot Normalization", "keras.layers.")

# The arguments that are functions of one tensor, with their positions in the layers that agree on one.
FUNCTION_OPTIONS: dict[str, dict[str, int]] = {
    "activation": table(
        {"keras.layers.Activation": 0},
        dict.fromkeys(words("Dense LSTM GRU SimpleRNN LSTMCell GRUCell SimpleRNNCell", "keras.layers."), 1),
    ),
    "recurrent_activation": dict.fromkeys(words("LSTM GRU LSTMCell GRUCell", "keras.layers."), 2),
    "standardize": {"keras.layers.TextVectorization": 1},
    "split": {"keras.layers.TextVectorization": 2},
}
# Given a function or an object, they return it.
GETTERS = frozenset(
    f"keras.{module}.get" for module in words("activations constraints losses metrics regularizers")
)

# What Keras 3 lacks, by the kind of tensor. A `dense` one is what a `tf.function` makes of a variable.
MISSING_METHODS = {
    "keras": words("get_shape set_shape"),
    "variable": words("get_shape"),
    "dense": words("assign assign_add assign_sub"),
}
# Its shapes are tuples.
SHAPE_METHODS = words(
    """as_list assert_has_rank assert_is_compatible_with concatenate is_compatible_with is_fully_defined
    merge_with num_elements with_rank with_rank_at_least"""
)
SHAPE_PROPERTIES = words("dims ndims rank")

# Its dtypes are strings.
DTYPE_PROPERTIES = words("as_numpy_dtype base_dtype is_floating is_integer max min name")
WEIGHT_LISTS = words(
    "weights variables trainable_weights trainable_variables non_trainable_weights non_trainable_variables"
)
DATASET_LOADERS = words(
    "image_dataset_from_directory text_dataset_from_directory audio_dataset_from_directory "
    "timeseries_dataset_from_array",
    "keras.utils.",
)

METHODS = EAGER_METHODS | words(
    """__init__ __call__ build call add add_weight add_variable compile export update_state result
    apply_gradients apply minimize compute_loss compiled_loss add_loss get_layer"""
)

# Given a Keras tensor, each becomes one layer that keeps its other arguments. A function that is made of
# several ops may work on a variable first, and so put a constant into the model.
_KEEP_VARIABLES = words(
    """add subtract multiply maximum minimum pow matmul tensordot einsum concat stack tile repeat
    broadcast_to gather nn.embedding_lookup nn.bias_add nn.conv2d""",
    "tf.",
)


def keeps_variables(name: str) -> bool:
    return name in _KEEP_VARIABLES or name.startswith("keras.ops.")


# With the generations of Keras whose tensors they refuse. Brackets stand for a decorated function.
REFUSE_KERAS_TENSORS: dict[str, tuple[int, ...]] = table(
    dict.fromkeys(words("map_fn vectorized_map cond while_loop function() custom_gradient()", "tf."), (2, 3)),
    dict.fromkeys(words("scan foldl py_function numpy_function", "tf."), (3,)),
)
