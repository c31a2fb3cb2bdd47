"""Each row of the tables of demands, on TensorFlow: a valid call fails once the demand is not met."""

import ast
import inspect

import pytest

from tf_graphlint.knowledge import tf_argument_needs

pytestmark = [pytest.mark.tensorflow, pytest.mark.unsampled]

TENSORS = {
    "image": ((8, 8, 3), "float32"),
    "images": ((1, 8, 8, 3), "float32"),
    "deep": ((1, 2, 2, 4), "float32"),
    "kernel": ((1, 1, 3, 1), "float32"),
    "pixels": ((8, 8, 3), "uint8"),
    "vector": ((2,), "float32"),
    "matrix": ((2, 2), "float32"),
    "mask": ((2,), "bool"),
    "pair": ((2,), "int32"),
    "text": ((), "string"),
    "texts": ((2,), "string"),
}
VALID_CALLS = """
keras.backend.arange(2)
keras.backend.constant([2, 3])
keras.backend.ones([2, 3])
keras.backend.random_normal([2, 3])
keras.backend.random_uniform([2, 3])
keras.backend.repeat_elements(matrix, 2, 0)
keras.backend.reshape(matrix, [4, 1])
keras.backend.tile(matrix, [2, 2])
keras.backend.zeros([2, 3])
keras.layers.Conv2D(2, 3)
keras.layers.Dense(2)
keras.ops.arange(2)
keras.ops.broadcast_to(vector, [2, 2])
keras.ops.ones([2, 3])
keras.ops.repeat(vector, 2)
keras.ops.reshape(matrix, [4, 1])
keras.ops.tile(matrix, [2, 2])
keras.ops.zeros([2, 3])
keras.random.normal([2, 3], seed=1)
keras.random.uniform([2, 3], seed=1)
tf.TensorArray(tf.float32, 2)
tf.TensorShape([2, 3])
tf.TensorSpec([2, 3])
tf.audio.decode_wav(text, 1, 100)
tf.boolean_mask(vector, mask)
tf.broadcast_to(vector, [2, 2])
tf.cast(2, tf.float32)
tf.constant([2, 3], tf.int32, [2])
tf.convert_to_tensor([2, 3])
tf.dynamic_partition(vector, pair, 2)
tf.ensure_shape(matrix, [2, 2])
tf.expand_dims(2, 0)
tf.eye(2)
tf.fill([2, 3], 1.0)
tf.gather(matrix, pair, None, 1, 1)
tf.image.central_crop(image, 0.5)
tf.image.crop_and_resize(images, [[0.0, 0.0, 1.0, 1.0]], [0], [4, 4], "bilinear", 0.0)
tf.image.crop_to_bounding_box(image, 0, 0, 4, 4)
tf.image.extract_patches(images, [1, 2, 2, 1], [1, 2, 2, 1], [1, 1, 1, 1], "VALID")
tf.image.image_gradients(images)
tf.image.pad_to_bounding_box(image, 0, 0, 9, 9)
tf.image.random_brightness(image, 0.1, 1)
tf.image.random_contrast(image, 0.5, 1.5, 1)
tf.image.random_crop(image, [4, 4, 3])
tf.image.random_flip_left_right(image, 1)
tf.image.random_flip_up_down(image, 1)
tf.image.random_hue(image, 0.1, 1)
tf.image.random_jpeg_quality(image, 50, 90, 1)
tf.image.random_saturation(image, 0.5, 1.5, 1)
tf.image.resize(image, [4, 4], "bilinear", False, False)
tf.image.resize_with_crop_or_pad(image, 4, 4)
tf.image.resize_with_pad(image, 4, 4, "bilinear", False)
tf.image.rgb_to_yiq(image)
tf.image.rgb_to_yuv(image)
tf.image.stateless_random_brightness(image, 0.1, pair)
tf.image.stateless_random_contrast(image, 0.5, 1.5, pair)
tf.image.stateless_random_crop(image, [4, 4, 3], pair)
tf.image.stateless_random_hue(image, 0.1, pair)
tf.image.stateless_random_saturation(image, 0.5, 1.5, pair)
tf.image.total_variation(image)
tf.image.yiq_to_rgb(image)
tf.image.yuv_to_rgb(image)
tf.io.decode_image(text, 3)
tf.io.decode_jpeg(text, 3)
tf.io.decode_png(text, 3)
tf.io.encode_jpeg(pixels, "", 90)
tf.linspace(0.0, 1.0, 3)
tf.math.top_k(vector, 1)
tf.math.unsorted_segment_max(vector, pair, 2)
tf.math.unsorted_segment_mean(vector, pair, 2)
tf.math.unsorted_segment_min(vector, pair, 2)
tf.math.unsorted_segment_prod(vector, pair, 2)
tf.math.unsorted_segment_sqrt_n(vector, pair, 2)
tf.math.unsorted_segment_sum(vector, pair, 2)
tf.linalg.band_part(matrix, 1, 1)
tf.image.non_max_suppression([[0.0, 0.0, 1.0, 1.0]], [1.0], 1)
tf.random.stateless_categorical(matrix, 2, pair)
tf.maximum(2, 3)
tf.minimum(2, 3)
tf.nn.avg_pool(images, 2, 2, "VALID")
tf.nn.avg_pool2d(images, 2, 2, "VALID")
tf.nn.conv2d(images, kernel, 1, "VALID")
tf.nn.depth_to_space(deep, 2)
tf.nn.depthwise_conv2d(images, kernel, [1, 1, 1, 1], "VALID")
tf.nn.leaky_relu(vector, 0.1)
tf.nn.max_pool(images, 2, 2, "VALID")
tf.nn.max_pool2d(images, 2, 2, "VALID")
tf.nn.softmax(matrix, 0)
tf.nn.space_to_depth(images, 2)
tf.norm(matrix, 2, 0)
tf.one_hot(pair, 3, None, None, 0)
tf.ones([2, 3])
tf.pad(matrix, [[1, 1], [1, 1]], "CONSTANT")
tf.sort(vector, 0, "ASCENDING")
tf.argsort(vector, 0, "ASCENDING")
tf.ragged.constant([2, 3])
tf.random.categorical(matrix, 2, tf.int32, 1)
tf.random.normal([2, 3], 0.0, 1.0, tf.float32, 1)
tf.random.shuffle(vector, 1)
tf.random.stateless_normal([2, 3], pair)
tf.random.stateless_uniform([2, 3], pair)
tf.random.truncated_normal([2, 3], 0.0, 1.0, tf.float32, 1)
tf.random.uniform([2, 3], 0, 1, tf.float32, 1)
tf.range(2, 5)
tf.reduce_prod([2, 3])
tf.repeat(vector, 2, 0)
tf.concat([[1], [2]], 0)
tf.reshape(matrix, [4, 1])
tf.roll(vector, 1, 0)
tf.scatter_nd([[0], [1]], vector, [3])
tf.slice(matrix, [0, 0], [1, 1])
tf.split(vector, 2, 0)
tf.sqrt(2.0)
tf.squeeze(images, 0)
tf.stack([2, 3], 0)
tf.strings.as_string(vector, 2, False, False, 5)
tf.strings.bytes_split(texts)
tf.strings.format("{}", text)
tf.strings.join([text, text], "a")
tf.strings.ngrams(texts, 2)
tf.strings.reduce_join(texts, 0, False, "a")
tf.strings.split(text, "a", 1)
tf.strings.to_hash_bucket_fast(text, 5)
tf.strings.unicode_decode(texts, "UTF-8")
tf.strings.unicode_split(texts, "UTF-8")
tf.tile(matrix, [2, 2])
tf.unstack(matrix, 2, 0)
tf.zeros([2, 3])
"""
CALLS = {line.partition("(")[0]: line for line in VALID_CALLS.strip().splitlines()}
# These fail only later, or need a file. The cases of TFG113 run them.
TRIED_ELSEWHERE = ("tf.random.set_seed", "tf.data.Dataset.load", "tf.data.experimental.load")


def rows(table):
    return [
        (function, name, position)
        for function, parameters in sorted(table.items())
        if function not in TRIED_ELSEWHERE
        for name, position in parameters.items()
    ]


@pytest.fixture
def tf():
    import tensorflow as tf

    with tf.__internal__.FuncGraph("traced").as_default():
        yield tf


def valid_call(tf, function):
    """The function and its arguments."""
    if function.startswith(("keras.ops", "keras.random")) and not hasattr(tf.keras, "ops"):
        pytest.skip("Keras 2 does not have it")
    names = {name: tf.compat.v1.placeholder(dtype, shape) for name, (shape, dtype) in TENSORS.items()}
    call = ast.parse(CALLS[function], mode="eval").body
    scope = {"tf": tf, "keras": tf.keras, **names}
    return eval(function, scope), [eval(ast.unparse(node), scope) for node in call.args]


def assert_fails_with(tf, row, change):
    function, name, position = row
    callee, arguments = valid_call(tf, function)
    assert list(inspect.signature(callee).parameters)[position] == name
    callee(*arguments)
    if function == "tf.unstack" and name == "value":
        del arguments[1:]  # With `num`, it needs no rank.
    arguments[position] = in_first_item(arguments[position], change)
    with pytest.raises((TypeError, ValueError, AttributeError, NotImplementedError)):
        callee(*arguments)


def in_first_item(value, change):
    return [in_first_item(value[0], change), *value[1:]] if isinstance(value, list) else change(value)


@pytest.mark.parametrize("row", rows(tf_argument_needs.NEEDS_RANK), ids=str)
def test_an_unknown_rank_is_refused(tf, row):
    assert_fails_with(tf, row, lambda tensor: tf.compat.v1.placeholder(tensor.dtype))


@pytest.mark.parametrize("row", rows(tf_argument_needs.SIZES), ids=str)
def test_none_is_refused_as_a_size(tf, row):
    assert_fails_with(tf, row, lambda size: None)


@pytest.mark.parametrize(
    "row", rows(tf_argument_needs.STATIC_SHAPES) + rows(tf_argument_needs.PYTHON_VALUES), ids=str
)
def test_a_symbolic_tensor_is_refused(tf, row):
    assert_fails_with(tf, row, lambda value: tf.compat.v1.placeholder(tf.constant(value).dtype, ()))


@pytest.mark.parametrize("row", rows(tf_argument_needs.SIZES_WHERE_NONE_IS_SILENT), ids=str)
def test_none_as_a_bound_gives_another_result(tf, row):
    function, _, position = row
    callee, arguments = valid_call(tf, function)
    bounded = callee(*arguments)
    arguments[position] = None
    assert callee(*arguments).shape != bounded.shape


@pytest.mark.parametrize("name", sorted(tf_argument_needs.TAKE_SIZES_BY_KEYWORD))
def test_none_is_refused_as_the_size_of_an_axis(tf, name):
    import einops

    function = getattr(einops, name.removeprefix("einops."))
    arguments = (tf.ones([6]), "(a b) -> a b", *["sum"] * (name == "einops.reduce"))
    assert function(*arguments, a=2).shape == (2, 3)
    with pytest.raises(TypeError):
        function(*arguments, a=None)
