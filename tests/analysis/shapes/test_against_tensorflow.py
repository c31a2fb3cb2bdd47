"""Each shape rule against the shapes that TensorFlow infers, on whole, partly known and lost shapes."""

import functools
import importlib.util

import pytest

from tests.support.files import write_files
from tests.support.running import installed_version
from tests.support.snippets import IMPORTS
from tf_graphlint.analysis.facts import ShapeRead
from tf_graphlint.analysis.run import analyse
from tf_graphlint.analysis.shapes.tf_rules import RULES
from tf_graphlint.analysis.values.immutable import DynamicDim, PartialShape, Unranked
from tf_graphlint.analysis.values.partial_shapes import dim_at, with_rank
from tf_graphlint.knowledge.tf_ops import OPS
from tf_graphlint.project import Workspace
from tf_graphlint.project.settings import Settings
from tf_graphlint.project.versions import parse_target

SHAPES = {"flat": [None, 4], "steps": [None, None, 4], "images": [None, 6, 6, 4], "lost": None}
# Where the analysis cannot tell which of several `x` is, it knows only the ends of its shape.
CHOICES = [("flat",), ("steps",), ("images",), ("lost",), ("flat", "steps", "images"), ("steps", "images")]
OTHERS = {"ids": ([None], "int32"), "n": ([], "int32"), "text": ([], "string")}

# A `!` marks what has to keep a dynamic first dimension, however little else is known of `x`.
EXPRESSIONS = """
! tf.nn.relu(x)
! x * 2.0
! tf.map_fn(lambda row: row * 2.0, x)
! tf.vectorized_map(lambda row: tf.reduce_sum(row, -1), x)
! x + x
! x + tf.ones([4])
! tf.maximum(x, y=tf.reduce_mean(x, -1, keepdims=True))
! x[:, None] - x[:, :1, None]
x + tf.ones([3, 1, 1])
x[:, None] - x[None]
tf.reduce_sum(x, -1) * tf.ones([1, 1, 1])
! x[..., :2]
! x[..., 0]
! x[:, 1:]
! x[:n]
! x[ids > 0]
! x[x > 0]
x[0]
x[None]
x[:, 0, 0]
! tf.reduce_sum(x, axis=-1)
! tf.reduce_sum(x, axis=[1, 2], keepdims=True)
tf.reduce_sum(x, axis=0)
tf.reduce_sum(x, axis=-2)
tf.reduce_sum(x, keepdims=True)
tf.reduce_sum(x)
! tf.argmax(x, -1)
tf.argmax(x)
! tf.norm(x, axis=-1)
! tf.nn.moments(x, [1])[0]
! tf.expand_dims(x, -1)
! tf.expand_dims(x, 1)
tf.expand_dims(x, 0)
tf.expand_dims(x, -3)
! tf.squeeze(x[..., :1], -1)
tf.squeeze(x)
tf.squeeze(tf.ones([2, 1]))
! tf.debugging.check_numerics(x, "")
! tf.image.extract_patches(x, [1, 2, 2, 1], [1, 2, 2, 1], [1, 1, 1, 1], "VALID")
tf.tensordot(x, tf.ones([4, 2]), 1)
keras.backend.dot(x, tf.ones([4, 2]))
keras.backend.bias_add(x, tf.ones([4]))
tf.transpose(x)
! tf.transpose(x, [0, 2, 1])
tf.transpose(x, [3, 0, 1, 2])
! tf.reshape(x, [-1, 4])
! tf.reshape(x, [tf.shape(x)[0], -1])
! tf.reshape(x, [tf.shape(x)[0], 2, 2])
! tf.reshape(x, tf.shape(x))
! tf.reshape(x, tf.stack([tf.shape(x)[0], 4]))
! tf.reshape(x, tf.concat([tf.shape(x)[:-1], [2, 2]], 0))
tf.reshape(x, [-1, tf.shape(x)[-1]])
tf.reshape(tf.ones([6]), [n, 2])
! tf.broadcast_to(1.0, tf.shape(x))
! tf.zeros(tf.shape(x))
! tf.zeros([tf.unstack(tf.shape(x))[0], 3])
! tf.random.normal([tf.shape(x)[0], 3])
tf.zeros(tf.shape(x)[1:])
tf.constant([1, 2])
tf.size(x)
tf.ensure_shape(x, [None, 5, 4])
! tf.range(tf.shape(x)[0])
tf.range(tf.shape(x)[-1])
! tf.stack([x, x], 1)
! tf.stack([x, x], -1)
tf.stack([x, x])
! tf.concat([x, x], -1)
! tf.concat([x, x], 0)
tf.concat([x, tf.ones([3, 4])], 1)
! tf.concat([x, tf.ones([3, 4])], 0)
! tf.split(x, 2, -1)[0]
! tf.split(x, 2)[0]
tf.split(x, [1, 3])[0]
! tf.unstack(x, axis=-1)[0]
! tf.pad(x, [[0, 1], [1, 1]])
! tf.tile(x, [2, 3])
! tf.tile(tf.ones([1, 2]), [tf.shape(x)[0], 1])
tf.slice(x, [0, 0], [2, 2])
! tf.tensor_scatter_nd_add(x, [[0, 0]], [1.0])
! tf.one_hot(tf.cast(x, tf.int32), 3)
! tf.gather(x, ids)
! tf.gather(x, [0, 1], axis=-1)
! tf.gather(x, ids[:, None], batch_dims=1)
! tf.gather(x, tf.argmax(x, 1), axis=1, batch_dims=1)
tf.gather(x, 0)
! tf.nn.embedding_lookup(tf.ones([9, 3]), tf.cast(x, tf.int32))
! tf.gather_nd(x, tf.where(x > 0))
! tf.gather_nd(x, ids[:, None])
! tf.math.top_k(x, 2)[0]
! tf.where(x > 0)
! tf.where(tf.ones([3]) > 0, name="found")
! tf.where(x > 0, x, 0.0)
! tf.boolean_mask(x, ids > 0)
! tf.boolean_mask(x, x > 0)
! tf.boolean_mask(x, [True, False, True, True], axis=1)
! tf.dynamic_partition(x, ids, 2)[1]
! tf.unique(tf.constant([1, 1]))[0]
! tf.unique_with_counts(ids)[2]
! tf.sequence_mask(ids)
! tf.sequence_mask(ids, 5)
tf.sequence_mask(tf.range(3) + 1)
! tf.math.bincount(ids)
tf.math.bincount(ids, minlength=3, maxlength=3)
! tf.math.segment_sum(x, ids)
tf.math.unsorted_segment_sum(x, ids, 3)
! tf.repeat(x, 2)
! tf.repeat(x, 2, axis=-1)
! tf.repeat(x, ids, axis=0)
! tf.repeat(tf.ones([1, 3]), tf.shape(x)[0], axis=0)
! tf.image.non_max_suppression(x, x[:, 0], 3)
! x @ tf.ones([4, 3])
! tf.matmul(x, tf.ones([3, 4]), transpose_b=True)
! tf.matmul(x, x, transpose_b=True)
tf.matmul(x, x, transpose_a=True)
tf.matmul(x, tf.ones([5, 4, 3]))
tf.matmul(x, tf.ones([1, 4, 3]))
tf.ones([3, 6]) @ x
! tf.einsum("...d,de->...e", x, tf.ones([4, 3]))
! tf.einsum("bqd,bkd->bqk", x, x)
! tf.nn.conv2d(x, tf.ones([3, 3, 4, 2]), 1, "VALID")
! tf.nn.conv1d(x, tf.ones([3, 4, 2]), 2, "SAME")
! tf.nn.depth_to_space(x, 2)
! tf.nn.max_pool2d(x, 2, 2, "SAME")
! tf.nn.batch_normalization(x, 0.0, 1.0, None, None, 0.1)
! tf.linalg.band_part(x, 0, 0)
tf.image.resize(x, [3, 3])
tf.image.resize_with_crop_or_pad(x, 3, 3)
tf.image.rot90(x)
tf.image.transpose(x)
tf.image.central_crop(x, 0.5)
! tf.image.rgb_to_grayscale(x[..., :3])
! tf.image.adjust_hue(x[..., :3], 0.1)
! tf.image.adjust_saturation(x[..., :3], 0.1)
! tf.image.grayscale_to_rgb(x[..., :1])
! tf.signal.stft(x, 2, 1)
tf.io.decode_png(text, 3)
tf.io.decode_gif(text)
tf.io.decode_image(text)
tf.io.decode_raw(text, tf.uint8)
tf.io.parse_tensor(text, tf.uint8)
tf.sparse.to_dense(tf.SparseTensor([[0]], [1], [3]))
! tf.math.confusion_matrix(ids, ids)
tf.math.confusion_matrix(ids, ids, 3)
! tf.random.categorical(x, 2)
! tf.nn.max_pool_with_argmax(x, 2, 2, "SAME")[1]
! tf.math.lgamma(x)
! tf.math.xlogy(x, x[..., :1])
! tf.signal.rfft(x)
! tf.linalg.norm(x, axis=-1)
! tf.scatter_nd(ids[:, None], x, tf.shape(x))
tf.image.crop_to_bounding_box(x, 0, 0, 2, 3)
tf.image.pad_to_bounding_box(x, 0, 0, 9, 8)
tf.image.crop_to_bounding_box(x, 0, 0, n, 3)
! tf.nn.sigmoid_cross_entropy_with_logits(labels=x, logits=x)
tf.nn.sigmoid_cross_entropy_with_logits(logits=x, labels=tf.ones([2, 4]))
! tf.nn.softmax_cross_entropy_with_logits(x, x)
! tf.nn.sparse_softmax_cross_entropy_with_logits(ids, x)
! keras.losses.categorical_crossentropy(x, x)
! keras.losses.sparse_categorical_crossentropy(ids, x)
keras.losses.hinge(x[:, 0], x[:, 0])
keras.losses.hinge(x, tf.ones([2, 4]))
keras.losses.binary_crossentropy(x, x, axis=0)
! keras.layers.Masking()(x)
! keras.layers.AvgPool1D(2)(x)
! keras.layers.Convolution2D(3, 2)(x)
! keras.activations.gelu(x)
! keras.layers.Dense(3)(x)
! keras.layers.Flatten()(x)
! keras.layers.Conv1D(3, 2)(x)
! keras.layers.UpSampling1D()(x)
! keras.layers.GlobalMaxPooling2D()(x)
! keras.layers.Concatenate()([x, x])
! keras.layers.Add()([x, x])
! tf.keras.backend.concatenate([x, x])
! tf.keras.backend.expand_dims(x)
! tf.keras.backend.permute_dimensions(x, [0, 2, 1])
! tf.keras.backend.squeeze(x[:, :1], 1)
""".strip().splitlines()
KERAS_3 = """
! keras.ops.concatenate([x, x], 1)
! keras.ops.stack([x, x], 1)
! keras.ops.matmul(x, tf.ones([4, 3]))
! keras.ops.one_hot(ids, 3)
! keras.ops.top_k(x, 2)[1]
! keras.ops.silu(x)
! keras.ops.normalize(x)
! keras.ops.power(x, 2)
! keras.ops.argmax(x, -1)
keras.ops.argmax(x)
! keras.ops.logsumexp(x, axis=1)
! keras.ops.pad(x, [[0, 0], [1, 1]])
! keras.ops.reshape(x, [keras.ops.shape(x)[0], -1])
""".strip().splitlines()
ADDONS = """
tfa.image.rotate(x, 1.0)
tfa.image.translate(x, [1.0, 1.0])
tfa.image.transform(x, [1.0] * 8)
tfa.image.shear_x(x, 0.1, 0.0)
tfa.image.shear_y(x, 0.1, 0.0)
tfa.image.gaussian_filter2d(x)
tfa.image.mean_filter2d(x)
tfa.image.median_filter2d(x)
tfa.image.sharpness(x, 0.5)
tfa.image.equalize(x)
tfa.image.adjust_hsv_in_yiq(x[..., :3])
tfa.image.random_hsv_in_yiq(x[..., :3], 0.1)
""".strip().splitlines()


def analysed(rows, choice, folder, version):
    """The shape that the analysis gives to each row."""
    specs = {name: (SHAPES[name], "float32") for name in choice} | OTHERS
    signature = ", ".join(f"tf.TensorSpec({shape}, tf.{dtype})" for shape, dtype in specs.values())
    head = [
        f"{IMPORTS.strip()}; import tensorflow_addons as tfa",
        f"@tf.function(input_signature=[{signature}])",
        f"def run({', '.join(specs)}):",
        f"    x = {' if os.getenv(str(n)) else '.join(choice)}",
    ]
    lines = [*head, *(f"    result = {row.lstrip('! ')}; result.shape" for row in rows)]
    path = str(write_files(folder, {"pyproject.toml": "", "main.py": "\n".join(lines)}) / "main.py")
    unit = analyse(Workspace(Settings(target_tensorflow=parse_target(version))).project_of(path), path)
    reads = (fact for fact in unit.log.facts if isinstance(fact, ShapeRead))
    shapes = {fact.site.node.lineno: fact.owner.shape for fact in reads}
    return {row: shapes.get(line) for line, row in enumerate(rows, len(head) + 1)}


@functools.cache
def inferred(name):
    """The shape that TensorFlow gives to each row that it accepts."""
    import tensorflow as tf

    names, rows, shapes = {"tf": tf, "keras": tf.keras}, EXPRESSIONS, {}
    if hasattr(tf.keras, "ops"):
        rows = rows + KERAS_3
    if importlib.util.find_spec("tensorflow_addons"):
        names["tfa"], rows = importlib.import_module("tensorflow_addons"), rows + ADDONS

    def run(x, ids, n, text):
        for row in rows:
            try:
                shape = eval(row.lstrip("! "), names | {"x": x, "ids": ids, "n": n, "text": text}).shape
            except (ValueError, TypeError, IndexError, tf.errors.InvalidArgumentError):
                continue
            shapes[row] = tf.TensorShape(shape)

    specs = [tf.TensorSpec(SHAPES[name]), *(tf.TensorSpec(*spec) for spec in OTHERS.values())]
    tf.compat.v1.wrap_function(run, specs)
    return shapes


def holds(claim, shape):
    if claim is None or isinstance(claim, Unranked):
        return claim is None or shape.rank is None
    if shape.rank is None:
        # Every dimension reads as None then, but the length of the shape does not exist.
        ends = claim if isinstance(claim, tuple) else claim.leading + claim.trailing
        return isinstance(claim, PartialShape) and not any(isinstance(dim, int) for dim in ends)
    if shape.rank < len(claim.leading) if isinstance(claim, PartialShape) else shape.rank != len(claim):
        return False
    return all(
        dim is None or size == (None if isinstance(dim, DynamicDim) else dim)
        for dim, size in zip(with_rank(claim, shape.rank), shape, strict=True)
    )


@pytest.mark.tensorflow
@pytest.mark.unsampled
@pytest.mark.parametrize("choice", CHOICES, ids="-or-".join)
def test_what_the_analysis_says_of_a_shape_is_what_tensorflow_infers(choice, tmp_path):
    rows = list(dict.fromkeys(row for name in choice for row in inferred(name)))
    claims = analysed(rows, choice, tmp_path, installed_version())
    wrong = [
        f"{row}: {claims[row]} for {shape} of {name}"
        for name in choice
        for row, shape in inferred(name).items()
        if not holds(claims[row], shape)
    ]
    assert not wrong, "\n".join(wrong)
    if choice != ("lost",):
        lost = [row for row in rows if row[0] == "!" and not isinstance(dim_at(claims[row], 0), DynamicDim)]
        assert not lost, "\n".join(lost)


@pytest.mark.tensorflow
def test_tensorflow_accepts_each_row_for_some_input():
    assert [row for row in EXPRESSIONS if not any(row in inferred(name) for name in SHAPES)] == []


def test_each_rule_of_an_op_has_a_row(tmp_path, monkeypatch):
    used = set()
    analysed([], ("flat",), tmp_path, "2.22")
    for name, rule in list(RULES.items()):
        monkeypatch.setitem(RULES, name, lambda *given, n=name, r=rule: used.add(n) or r(*given))
    analysed(EXPRESSIONS, ("flat",), tmp_path, "2.15")
    assert {op.shape for op in OPS.values() if op.shape} - used == set()
