"""Fixes of sizes, ranks and indexing."""

import pytest

from tests.support.rewriting import assert_no_native_fix, assert_repairs, fixed, traced, unconverted

PNG = "PNG = tf.io.encode_png(np.arange(48, dtype=np.uint8).reshape(4, 4, 3))\n"
TABLE = "TABLE = np.arange(12, dtype=np.float32).reshape(4, 3)"

REPAIRED = {
    "len static": unconverted("return x / len(x)"),
    "len open": unconverted("return tf.reduce_sum(batch, 0) / len(batch)"),
    "len converted": traced("return tf.reduce_sum(batch) / len(batch)"),
    "one dimension": traced("return tf.reshape(batch, [batch.shape[0], 3, 1])"),
    "dimension in floats": traced("return batch * (1.0 / batch.shape[0])"),
    "scaled size": traced(
        """
        h, w = image.shape[:2]
        return tf.image.resize(image, (int(h * 0.7), int(w * 1.5)))
        """
    ),
    "static channels": traced(
        """
        h, w, c = image.shape
        flat = tf.reshape(image, [h * w, c])
        return tf.stack([flat[:, k] for k in range(c)])
        """
    ),
    "as_list": traced(
        """
        dims = image.get_shape().as_list()
        return tf.reshape(image, [dims[0] * dims[1], dims[2]])
        """
    ),
    "list of sizes": traced("h, w = image.shape[:2]\nreturn x / [h, w, h, w]"),
    "updated item": traced("y = np.array(x)\ny[0] = y[1] + 2\nreturn y"),
    "whole shape": traced("return batch + tf.ones(batch.shape)"),
    "shape plus tuple": traced("return tf.ones(image.shape[:-1] + (2,))"),
    "shape plus list": traced("return tf.zeros(image.shape.as_list()[:2] + [1])"),
    "product": traced("return tf.reshape(image, [np.prod(image.shape[:2]), 3])"),
    "shorter side": traced(
        """
        side = min(image.shape[0], image.shape[1])
        return image[:side, :side]
        """
    ),
    "slice bound": traced("return batch + TABLE[: batch.shape[0]]", "TABLE = np.ones((9, 3), np.float32)"),
    "ordering": traced(
        """
        if image.shape[0] > image.shape[1]:
            image = tf.transpose(image, [1, 0, 2])
        return image
        """
    ),
    "range": traced(
        """
        total = 0.0
        for k in range(batch.shape[0]):
            total += batch[k, 0]
        return total
        """
    ),
    "range filling a list": traced(
        """
        rows = []
        for k in range(batch.shape[0]):
            rows.append(batch[k] * 2.0)
        return tf.stack(rows)
        """
    ),
    "eye": traced("n = batch.shape[0]\nreturn tf.matmul(batch, batch, transpose_b=True) * (1 - tf.eye(n))"),
    "shape by tensor": traced("return image.shape[i] + 1"),
    "static shape by tensor": traced("return m.shape[i - 1]"),
    "array row": traced("return TABLE[j] * s", TABLE),
    "array by byte": traced("return TABLE[byte]", TABLE),
    "array by vector": traced("return TABLE[ids]", TABLE),
    "array columns": traced("return TABLE[:, ids]", TABLE),
    "array slice": traced("return TABLE[i : i + 2, 1:]", TABLE),
    "array slice int64": traced("return TABLE[:j]", TABLE),
    "weights": traced("return x * WEIGHTS[i]", "WEIGHTS = [1, 0.5, 2.5]"),
    "names": traced('return NAMES[j] + "!"', 'NAMES = ("a", "b", "c")'),
    "colours": traced("return COLOURS[i]", "COLOURS = [(1, 2), (3, 4), (5, 6)]"),
    "tensors": traced("levels = [x, x * 2, x * 3]\nreturn levels[j]"),
    "tensors of two shapes": traced("levels = [x[:1], x[:2], x]\nreturn levels[i]"),
    "functions": traced(
        "return OPS[i](x)", "def twice(v):\n    return 2 * v\nOPS = [tf.abs, twice, tf.square]"
    ),
    "by vector": traced("return m[ids]"),
    "by order": traced("order = tf.argsort(x)\nreturn x[order]"),
    "last axis": traced("return image[..., ids]"),
    "two vectors": traced("return batch[tf.range(2), tf.argmax(batch[:2], axis=1)]"),
    "item": traced("y = x * 2\ny[i] = 0\nreturn y"),
    "region": traced("y = image + 1\ny[1:i + 1, :, 0] = s\nreturn y"),
    "mask": traced("y = batch + 1\ny[y < 2] = 0.5\nreturn y"),
    "array region": traced("keep = np.ones((4,), np.float32)\nkeep[i : i + 2] = 0\nreturn x * keep"),
    "constant": traced("return tf.constant([s, s * 2])"),
    "constant with dtype": traced("return tf.constant(batch.shape[0], dtype=tf.float32)"),
    "decoding": PNG
    + """
def read(png):
    return tf.image.resize(tf.io.decode_image(png, channels=3), [2, 2])
def run():
    return tf.function(read)(PNG)
""",
    "squeeze": traced("return tf.image.resize(tf.squeeze(image[None] * 2), [2, 2])"),
    "bridge": traced(
        "y = tf.numpy_function(twice, [image], tf.float32)\nreturn tf.image.resize(y, [2, 2])",
        "def twice(a):\n    return a * 2",
    ),
    "bridge with two results": traced(
        "y, z = tf.py_function(both, [image], [tf.float32, tf.float32])\nreturn tf.image.resize(z, [2, 2])",
        "def both(a):\n    return a * 2, a + 1",
    ),
}

LEFT = {
    "count of pieces": traced("return tf.split(batch, batch.shape[0])"),
    "tested for None": traced("n = batch.shape[0]\nif n is None:\n    return batch * n\nreturn batch"),
    "counter in floats": traced(
        "t = 0.0\nfor k in range(batch.shape[0]):\n    t += k * batch[k, 0]\nreturn t"
    ),
    "integer total": traced("t = 0\nfor k in range(batch.shape[0]):\n    t += batch[k, 0]\nreturn t"),
    "mixed list": traced("return ITEMS[i]", 'ITEMS = [1, "a", None]'),
    "ragged rows": traced("return ITEMS[i]", "ITEMS = [[1], [2, 3], [4]]"),
    "aliased": traced("y = x * 2\nz = y\ny[0] = 1.0\nreturn z"),
    "constant of two dtypes": traced("return tf.constant([i, s])"),
    "nothing to squeeze": traced("return tf.image.resize(tf.squeeze(image), [2, 2])"),
}


@pytest.mark.tensorflow
@pytest.mark.parametrize("name", REPAIRED)
def test_the_graph_computes_what_the_original_did(name, tmp_path):
    assert_repairs(REPAIRED[name], tmp_path)


@pytest.mark.parametrize("name", LEFT)
def test_no_fix(name, tmp_path):
    assert_no_native_fix(LEFT[name], tmp_path)


def test_a_static_dimension_stays_static(tmp_path):
    result = fixed(REPAIRED["static channels"], tmp_path, "2.22")
    assert "h, w, c = tf.shape(image)[0], tf.shape(image)[1], image.shape[2]" in result.text
    assert not result.caveats


def test_a_file_for_every_backend_gets_keras_ops(tmp_path):
    source = """
        import keras

        class Flat(keras.layers.Layer):
            def call(self, x):
                return keras.ops.reshape(x, (x.shape[0], -1))

        Flat()(keras.Input((2, 3)))
        """
    text = fixed(source, tmp_path, "2.22").text
    assert "(keras.ops.shape(x)[0], -1)" in text
    assert "tensorflow" not in text


def test_a_caller_with_tensors_of_another_dtype_rules_the_fix_out(tmp_path):
    setup = "def share(rows):\n    return rows / rows.shape[0]\nshare(tf.ones((4, 3), tf.float64))"
    assert not fixed(traced("return share(batch)", setup), tmp_path, "2.22").is_changed
