"""What TensorFlow functions demand of their arguments while tracing."""

from __future__ import annotations

from tf_graphlint.knowledge.names import table, words

Parameters = dict[str, int]
"""Names and their positions."""

# These refuse a tensor of unknown rank.
NEEDS_RANK: dict[str, Parameters] = table(
    {
        "tf.image.resize": {"images": 0},
        "tf.image.central_crop": {"image": 0},
        "tf.image.total_variation": {"images": 0},
        "tf.image.image_gradients": {"image": 0},
        "tf.image.random_jpeg_quality": {"image": 0},
    },
    {name: {"images": 0} for name in words("rgb_to_yuv yuv_to_rgb rgb_to_yiq yiq_to_rgb", "tf.image.")},
    {
        "tf.strings.bytes_split": {"input": 0},
        "tf.strings.unicode_split": {"input": 0},
        "tf.strings.unicode_decode": {"input": 0},
        "tf.strings.ngrams": {"data": 0},
        "tf.boolean_mask": {"mask": 1},
        "tf.unstack": {"value": 0},
    },
)

# These take the size as a Python value or a tensor, and fail on None.
SIZES: dict[str, Parameters] = table(
    {
        f"{module}.{name}": {"shape": 0}
        for module in ("tf", "keras.ops", "keras.backend")
        for name in ("zeros", "ones")
    },
    {
        name: {"shape": 0}
        for name in words(
            """tf.random.uniform tf.random.normal tf.random.truncated_normal tf.random.stateless_uniform
            tf.random.stateless_normal keras.random.normal keras.random.uniform keras.backend.random_normal
            keras.backend.random_uniform"""
        )
    },
    {
        f"tf.math.unsorted_segment_{name}": {"num_segments": 2}
        for name in words("sum mean max min prod sqrt_n")
    },
    {
        "tf.fill": {"dims": 0},
        "tf.reshape": {"shape": 1},
        "keras.ops.reshape": {"newshape": 1},
        "keras.backend.reshape": {"shape": 1},
        "keras.ops.broadcast_to": {"shape": 1},
        "keras.ops.tile": {"repeats": 1},
        "keras.ops.repeat": {"repeats": 1},
        "keras.ops.arange": {"start": 0},
        "keras.backend.arange": {"start": 0},
        "keras.backend.tile": {"n": 1},
        "keras.backend.repeat_elements": {"rep": 1},
        "tf.broadcast_to": {"shape": 1},
        "tf.tile": {"multiples": 1},
        "tf.repeat": {"repeats": 1},
        "tf.range": {"start": 0},
        "tf.linspace": {"start": 0, "stop": 1, "num": 2},
        "tf.eye": {"num_rows": 0},
        "tf.one_hot": {"depth": 1},
        "tf.split": {"num_or_size_splits": 1},
        "tf.slice": {"begin": 1, "size": 2},
        "tf.pad": {"paddings": 1},
        "tf.scatter_nd": {"shape": 2},
        "tf.cast": {"x": 0},
        "tf.expand_dims": {"input": 0},
        "tf.constant": {"value": 0},
        "tf.convert_to_tensor": {"value": 0},
        "tf.stack": {"values": 0},
        "tf.concat": {"values": 0},
        "tf.maximum": {"x": 0, "y": 1},
        "tf.minimum": {"x": 0, "y": 1},
        "tf.reduce_prod": {"input_tensor": 0},
        "tf.sqrt": {"x": 0},
        "tf.roll": {"shift": 1},
        "tf.math.top_k": {"k": 1},
        "tf.random.stateless_categorical": {"num_samples": 1},
        "tf.linalg.band_part": {"num_lower": 1, "num_upper": 2},
        "tf.image.non_max_suppression": {"max_output_size": 2},
        "tf.random.categorical": {"num_samples": 1},
        "tf.TensorArray": {"size": 1},
        "tf.image.resize": {"size": 1},
        "tf.image.stateless_random_crop": {"size": 1},
        "tf.image.crop_and_resize": {"crop_size": 3},
    },
    {
        name: {"offset_height": 1, "offset_width": 2, "target_height": 3, "target_width": 4}
        for name in ("tf.image.crop_to_bounding_box", "tf.image.pad_to_bounding_box")
    },
    {
        "tf.image.random_crop": {"size": 1},
        "tf.image.resize_with_pad": {"target_height": 1, "target_width": 2},
        "tf.image.resize_with_crop_or_pad": {"target_height": 1, "target_width": 2},
    },
)

# Each keyword is the size of an axis.
TAKE_SIZES_BY_KEYWORD = words("rearrange repeat reduce", "einops.")

# `None` stands for any size in the shapes that these are given.
TAKE_OPEN_SHAPES = words("tf.ensure_shape tf.placeholder_with_default keras.random.dropout")

# Besides its first argument and its sizes, an op is known to take a tensor for these.
TENSORS: dict[str, Parameters] = table(
    {f"tf.image.adjust_{name}": {"delta": 1} for name in ("brightness", "hue")},
    {f"tf.random.{name}": {"mean": 1, "stddev": 2} for name in ("normal", "truncated_normal")},
    {f"tf.reduce_{name}": {"axis": 1} for name in ("sum", "prod", "mean", "max", "min", "any", "all")},
    {f"tf.gather{suffix}": {"indices": 1} for suffix in ("", "_nd")},
    {f"tf.tensor_scatter_nd_{name}": {"indices": 1, "updates": 2} for name in ("update", "add", "sub")},
    {
        "tf.image.adjust_contrast": {"contrast_factor": 1},
        "tf.image.adjust_saturation": {"saturation_factor": 1},
        "tf.image.adjust_gamma": {"gamma": 1, "gain": 2},
        "tf.image.central_crop": {"central_fraction": 1},
        "tf.image.rot90": {"k": 1},
        "tf.random.uniform": {"minval": 1, "maxval": 2},
        "tf.fill": {"value": 1},
        "tf.pad": {"constant_values": 3},
        "tf.boolean_mask": {"mask": 1},
        "tf.sequence_mask": {"maxlen": 1},
        "tf.nn.embedding_lookup": {"ids": 1},
        "tf.nn.top_k": {"k": 1},
        "tf.strings.substr": {"pos": 1, "len": 2},
        "tf.strings.split": {"sep": 1},
        "tf.summary.scalar": {"data": 1, "step": 2},
    },
)
# All the numbers, strings and truth values that these take may be tensors, by the last part of their names.
ONLY_TENSORS = words(
    """print equal not_equal where logical_and logical_or logical_xor write_file Assert clip_by_value clip
    range arange linspace matmul matvec dot einsum"""
)

# None here means "no bound", so the op runs and computes something else.
SIZES_WHERE_NONE_IS_SILENT: dict[str, Parameters] = {"tf.range": {"limit": 1}}

# These fix a static shape, so a size must be known while tracing.
STATIC_SHAPES: dict[str, Parameters] = {
    "tf.ensure_shape": {"shape": 1},
    "tf.TensorShape": {"dims": 0},
    "tf.TensorSpec": {"shape": 0},
    "tf.constant": {"shape": 2},
    "tf.unstack": {"num": 1},
    "tf.dynamic_partition": {"num_partitions": 2},
    "keras.backend.zeros": {"shape": 0},
    "keras.backend.ones": {"shape": 0},
    "keras.backend.repeat_elements": {"rep": 1},
    "keras.layers.Dense": {"units": 0},
    "keras.layers.Conv2D": {"filters": 0, "kernel_size": 1},
}

# These become attributes of an op, or are examined by Python.
PYTHON_VALUES: dict[str, Parameters] = {
    "tf.constant": {"value": 0},
    "keras.backend.constant": {"value": 0},
    "tf.squeeze": {"axis": 1},
    "tf.stack": {"axis": 1},
    "tf.unstack": {"axis": 2},
    "tf.repeat": {"axis": 2},
    "tf.one_hot": {"axis": 4},
    "tf.gather": {"batch_dims": 4},
    "tf.norm": {"ord": 1, "axis": 2},
    "tf.ragged.constant": {"pylist": 0},
    "tf.nn.softmax": {"axis": 1},
    "tf.nn.leaky_relu": {"alpha": 1},
    "tf.nn.depth_to_space": {"block_size": 1},
    "tf.nn.space_to_depth": {"block_size": 1},
    "tf.nn.depthwise_conv2d": {"strides": 2},
    "tf.nn.max_pool": {"ksize": 1, "strides": 2},
    "tf.nn.avg_pool": {"ksize": 1, "strides": 2},
    "tf.nn.max_pool2d": {"ksize": 1, "strides": 2},
    "tf.nn.avg_pool2d": {"ksize": 1, "strides": 2},
    "tf.nn.conv2d": {"strides": 2},
    "tf.image.resize": {"method": 2, "preserve_aspect_ratio": 3, "antialias": 4},
    "tf.image.resize_with_pad": {"method": 3, "antialias": 4},
    "tf.image.crop_and_resize": {"method": 4, "extrapolation_value": 5},
    "tf.pad": {"mode": 2},
    "tf.sort": {"direction": 2},
    "tf.argsort": {"direction": 2},
    "tf.image.extract_patches": {"sizes": 1, "strides": 2, "rates": 3},
    "tf.image.random_brightness": {"max_delta": 1, "seed": 2},
    "tf.image.random_contrast": {"lower": 1, "upper": 2, "seed": 3},
    "tf.image.random_hue": {"max_delta": 1, "seed": 2},
    "tf.image.random_saturation": {"lower": 1, "upper": 2, "seed": 3},
    "tf.image.random_jpeg_quality": {"min_jpeg_quality": 1, "max_jpeg_quality": 2, "seed": 3},
    "tf.image.stateless_random_brightness": {"max_delta": 1},
    "tf.image.stateless_random_contrast": {"lower": 1, "upper": 2},
    "tf.image.stateless_random_hue": {"max_delta": 1},
    "tf.image.stateless_random_saturation": {"lower": 1, "upper": 2},
    "tf.image.random_flip_left_right": {"seed": 1},
    "tf.image.random_flip_up_down": {"seed": 1},
    "tf.random.uniform": {"seed": 4},
    "tf.random.normal": {"seed": 4},
    "tf.random.truncated_normal": {"seed": 4},
    "tf.random.shuffle": {"seed": 1},
    "tf.random.categorical": {"seed": 3},
    "tf.random.set_seed": {"seed": 0},
    "tf.strings.format": {"template": 0},
    "tf.strings.split": {"maxsplit": 2},
    "tf.strings.as_string": {"precision": 1, "width": 4},
    "tf.strings.ngrams": {"ngram_width": 1},
    "tf.strings.reduce_join": {"separator": 3},
    "tf.strings.join": {"separator": 1},
    "tf.strings.to_hash_bucket_fast": {"num_buckets": 1},
    "tf.io.decode_png": {"channels": 1},
    "tf.io.decode_jpeg": {"channels": 1},
    "tf.io.decode_image": {"channels": 1},
    "tf.io.encode_jpeg": {"quality": 2},
    "tf.audio.decode_wav": {"desired_channels": 1, "desired_samples": 2},
    "tf.data.Dataset.load": {"path": 0},
    "tf.data.experimental.load": {"path": 0},
}

# Eagerly these take one number for a shape. A graph needs a vector.
SHAPE_VECTORS: dict[str, Parameters] = table(
    {"tf.fill": {"dims": 0}},
    {
        name: {"shape": 0}
        for name in words("uniform normal truncated_normal stateless_uniform stateless_normal", "tf.random.")
    },
)

# Eagerly these read from the file what it holds. A graph has to be told. Measured with TensorFlow I/O 0.36.
DESCRIPTIONS: dict[str, Parameters] = {
    "tfio.IOTensor.from_hdf5": {"spec": 1},
    "tfio.IODataset.from_hdf5": {"spec": 2},
    "tfio.audio.AudioIOTensor": {"dtype": 1},
    "tfio.audio.AudioIODataset": {"dtype": 1},
}

# These convert a Python number to float32, and refuse a tensor of any other dtype.
FLOAT32: dict[str, Parameters] = {
    "tfa.image.rotate": {"angles": 1, "fill_value": 5},
    "tfa.image.translate": {"translations": 1, "fill_value": 5},
    "tfa.image.transform": {"transforms": 1, "fill_value": 6},
    "tfa.image.shear_x": {"level": 1},
    "tfa.image.shear_y": {"level": 1},
    "tfa.image.angles_to_projective_transforms": {"angles": 0},
    "tfa.image.translations_to_projective_transforms": {"translations": 0},
    "tf.image.adjust_contrast": {"contrast_factor": 1},
    "tf.image.adjust_hue": {"delta": 1},
    "tf.image.adjust_saturation": {"saturation_factor": 1},
}

# These fetch the value of their first argument, which a symbolic tensor does not have.
FETCHES = words(
    """keras.backend.eval keras.backend.get_value keras.ops.convert_to_numpy tf.make_tensor_proto
    tf.make_ndarray"""
)

STATEFUL_RANDOM_OPS = words(
    """tf.random.uniform tf.random.normal tf.random.truncated_normal tf.random.shuffle tf.image.random_crop
    tf.image.random_flip_left_right tf.image.random_flip_up_down tf.image.random_brightness
    tf.image.random_contrast tf.image.random_hue tf.image.random_saturation"""
)
