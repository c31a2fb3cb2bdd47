"""TFG2xx: shapes. Faulty cases come before their look-alikes."""

import pytest

from tests.support.cases import DENSE, MODEL, functional, script, traced, unconverted

LOST = """
rows = tf.data.Dataset.from_generator(lambda: [[1], [2, 3]], tf.int32)
"""
PAIRS = """
pairs = tf.data.Dataset.from_generator(lambda: [([1, 2, 3], [1, 0, 0])] * 2, (tf.float32, tf.float32))
"""


@pytest.mark.parametrize(
    "source",
    [
        unconverted("return len(x)  # TFG201"),
        unconverted("return len(weight)  # TFG201", "weight = tf.Variable([1.0])"),
        traced("return tf.reduce_sum(batch) / len(batch)  # TFG201"),
        traced("return len(batch) * 0.5  # TFG201"),
        traced("return len(batch) > 0.5  # TFG201"),
        traced(
            "return len(Rows(batch))  # TFG201",
            """
            class Rows:
                def __init__(self, rows):
                    self.rows = rows
                def __len__(self):
                    return tf.shape(self.rows)[0]
            """,
        ),
        functional("len(inputs)  # TFG201"),
        unconverted("return len(layer.weights[0])  # TFG201", DENSE),
        traced("return len(weight)", "weight = tf.Variable([1.0])"),
        traced("return len(batch) / 2"),
        traced("return len(tf.sparse.from_dense(batch))"),
        traced("return x / len(x)"),
        traced("return len(batch) + 1"),
        unconverted("return len(x.shape)"),
        unconverted("return len([x, x])"),
        traced("return tf.reduce_sum(batch) / tf.cast(len(batch), tf.float32)"),
        unconverted("return len(outside)", "outside = tf.ones(3)"),
    ],
)
def test_len_of_tensor(source, holds):
    holds(source)


@pytest.mark.parametrize(
    "source",
    [
        traced("return [1.0, 2.0][i]  # TFG202"),
        traced("return (1, 2, 3)[:i]  # TFG202"),
        traced("return np.arange(3)[i]  # TFG202"),
        traced("return np.arange(3)[:i]  # TFG202"),
        traced("return np.arange(3)[ids]  # TFG202"),
        traced("return image.shape[i]  # TFG202"),
        traced("return image.shape[:i]  # TFG202"),
        traced("return [1.0, 2.0][tf.constant(1)]  # TFG202 on 2.15"),
        traced("return np.arange(3)[tf.constant(1)]  # TFG202 on 2.15"),
        traced("return [1.0, 2.0][step]  # TFG202", "step = tf.Variable(0)"),
        traced("""
            for k in tf.range(2):
                tf.print([x, x][k])  # TFG202
            """),
        traced("return [1] * len(batch)  # TFG201"),
        traced("return (x, x) * i"),
        traced("return [1] * (tf.rank(x) - 1)"),
        traced("return [s, s] * x[:2]"),
        traced("return [2, 2] * ids"),
        traced("return [8, 8] * i"),
        traced("return x[i], x[:i]"),
        traced("return tf.shape(image)[:i]"),
        traced("""
            for k in range(2):
                tf.print([x, x][k])
            """),
        traced("return tf.constant([1.0, 2.0])[i]"),
        traced("return [1, 2, 3, 4, 5][: len(x)]"),
        traced("return [1] * len(x)"),
    ],
)
def test_indexed_by_tensor(source, holds):
    holds(source)


@pytest.mark.parametrize(
    "source",
    [
        traced("return batch.shape[0] * 2  # TFG203"),
        traced("return batch / batch.shape[0]  # TFG203"),
        traced("return batch.shape[0] > 1  # TFG203"),
        traced("return -batch.shape[0]  # TFG203"),
        traced("return tf.reshape(batch, [batch.shape[0], 3])  # TFG203"),
        traced("return tf.zeros(batch.shape)  # TFG203"),
        traced("return tf.zeros([batch.shape[0], 2])  # TFG203"),
        traced("return np.prod(batch.shape)  # TFG203"),
        traced("return list(range(batch.shape[0]))  # TFG203"),
        traced("return int(batch.shape[0])  # TFG203"),
        traced("return max(batch.shape[0], 1)  # TFG203"),
        traced("return math.sqrt(batch.shape[0])  # TFG203"),
        traced("return tf.unstack(batch)  # TFG203"),
        traced("return x[: batch.shape[0]]  # TFG203"),
        traced("return tf.range(1, batch.shape[0])  # TFG203"),
        traced("return tf.io.decode_png(png).shape[0] == 8  # TFG203"),
        traced("return [1] * batch.shape[0]  # TFG203"),
        traced("return np.zeros(batch.shape)  # TFG203"),
        traced("return dense(tf.transpose(batch))  # TFG203", "dense = keras.layers.Dense(2)"),
        traced(
            "return conv(tf.io.decode_png(png)[None] / 255)  # TFG203", "conv = keras.layers.Conv2D(2, 3)"
        ),
        traced(
            "return conv(tf.cast(tf.io.decode_png(png), tf.float32)[None])  # TFG203",
            "conv = keras.layers.Conv2D(2, 3)",
        ),
        script("keras.layers.Dense(2)(keras.Input((None,)))  # TFG203"),
        script("keras.layers.Conv2D(2, 3)(keras.Input((8, 8, None)))  # TFG203"),
        traced("return tf.zeros(batch.shape.as_list())  # TFG203"),
        traced("return tf.reshape(batch, batch.shape)  # TFG203"),
        traced("return conv(tf.transpose(batch)[None])  # TFG203", "conv = keras.layers.Conv1D(2, 1)"),
        traced(
            "return dense(tf.transpose(batch))",
            """
            dense = keras.layers.Dense(2)
            dense.build((None, 2))
            """,
        ),
        traced(
            "return dense(tf.transpose(batch))",
            """
            dense = keras.layers.Dense(2)
            dense(tf.ones((1, 2)))
            """,
        ),
        script("keras.layers.Dense(2)(keras.Input((None, 3)))"),
        traced("return batch.shape[1] * 2"),
        traced("return tf.reshape(batch, [tf.shape(batch)[0], 3])"),
        traced("return batch.shape[0] or tf.shape(batch)[0]"),
        traced("return batch.shape[0] == 2"),
        traced("return tf.ensure_shape(batch, [batch.shape[0], 3])"),
        traced("return tf.unstack(batch, axis=1)"),
        traced("return tf.unstack(batch, 2)"),
        traced("return batch[: batch.shape[0]]"),
        traced("return tf.zeros(batch.shape[1:])"),
        traced("""
            rows = batch.shape[0]
            return 0 if rows is None else rows * 2
            """),
        traced(
            "return conv(tf.cast(tf.io.decode_png(png, 3), tf.float32)[None])",
            "conv = keras.layers.Conv2D(2, 3)",
        ),
    ],
)
def test_none_dimension(source, holds):
    holds(source)


@pytest.mark.parametrize(
    "source",
    [
        traced("return tf.image.resize(tf.io.decode_image(png), [4, 4])  # TFG204"),
        traced("return tf.image.rot90(tf.io.decode_image(png))  # TFG204"),
        traced("return len(tf.numpy_function(np.abs, [x], tf.float32).shape)  # TFG204"),
        traced("return tf.py_function(tf.abs, [x], tf.float32).shape.as_list()  # TFG204"),
        traced("return [size for size in tf.squeeze(batch).shape]  # TFG204"),
        traced("return dense(tf.squeeze(batch))  # TFG204", "dense = keras.layers.Dense(2)"),
        traced(
            "return dense(tf.squeeze(batch))  # TFG204 on 2.22",
            """
            dense = keras.layers.Dense(2)
            dense.build((None, 3))
            """,
        ),
        traced(
            "return dense(tf.squeeze(batch))  # TFG204 on 2.22",
            """
            dense = keras.layers.Dense(2)
            dense(tf.ones((1, 3)))
            """,
        ),
        traced(
            "return own(tf.squeeze(batch))  # TFG204 on 2.22",
            """
            class Own(keras.layers.Layer):
                def call(self, inputs):
                    return inputs * 2
            own = Own()
            """,
        ),
        traced(
            "return own(tf.squeeze(batch))  # TFG204 on 2.22",
            """
            class Own(keras.Model):
                def call(self, inputs):
                    return inputs * 2
            own = Own()
            """,
        ),
        traced("return scale(tf.squeeze(batch))  # TFG204 on 2.22", "scale = keras.layers.Rescaling(2.0)"),
        traced(
            "return layer(tf.squeeze(batch))  # TFG204 on 2.22",
            "layer = keras.layers.Lambda(lambda t: t * 2)",
        ),
        traced("return layer(tf.squeeze(batch))  # TFG204", "layer = keras.layers.BatchNormalization()"),
        traced("return layer(tf.squeeze(batch))  # TFG204", "layer = keras.layers.LayerNormalization()"),
        traced("return layer(tf.io.decode_image(png))  # TFG204", "layer = keras.layers.Resizing(4, 4)"),
        traced(
            "return layer(tf.io.parse_tensor(tf.io.serialize_tensor(text), tf.string))  # TFG204 on 2.22",
            'layer = keras.layers.StringLookup(vocabulary=["a"])',
        ),
        traced("return model(tf.squeeze(batch))  # TFG204 on 2.22", MODEL),
        script(LOST, "list(rows.padded_batch(2))  # TFG204"),
        script(LOST, "list(rows.ragged_batch(2))  # TFG204"),
        script(LOST, "rows.bucket_by_sequence_length(tf.size, [2], [2, 2])  # TFG204"),
        script(
            MODEL,
            PAIRS,
            """
            model.compile("sgd", "mse", metrics=["accuracy"])
            model.fit(pairs.batch(2), verbose=0)  # TFG204 on 2.15
            """,
        ),
        script(
            MODEL,
            PAIRS,
            """
            model.compile("sgd", "mse", metrics=["accuracy"])
            model.evaluate(pairs.batch(2), verbose=0)  # TFG204 on 2.15
            """,
        ),
        script(
            MODEL,
            PAIRS,
            """
            model.compile("sgd", "mse", metrics=["accuracy"])
            model.fit(pairs.map(lambda a, b: (tf.reshape(a, [3]), b)).batch(2), verbose=0)  # TFG204 on 2.15
            """,
        ),
        traced("return layer(tf.squeeze(batch))  # TFG204 on 2.22", "layer = keras.layers.Flatten()"),
        traced(
            "return layer(tf.io.decode_image(png))  # TFG204",
            """
            layer = keras.layers.Resizing(4, 4)
            layer(tf.ones((8, 8, 3)))
            """,
        ),
        traced(
            "return layer(tf.io.decode_image(png))  # TFG204 on 2.22", "layer = keras.layers.RandomFlip()"
        ),
        traced(
            "return layer(tf.io.decode_image(png))  # TFG204 on 2.22",
            "layer = keras.layers.RandomContrast(0.1)",
        ),
        traced(
            "return layer(tf.io.decode_image(png))  # TFG204", "layer = keras.layers.RandomBrightness(0.1)"
        ),
        traced(
            "return layer(tf.io.decode_image(png))  # TFG204 on 2.22", "layer = keras.layers.RandomCrop(4,4)"
        ),
        traced(
            "return layer(tf.io.decode_image(png))  # TFG204 on 2.22", "layer = keras.layers.CenterCrop(4,4)"
        ),
        traced("return layer(tf.squeeze(batch))  # TFG204", "layer = keras.layers.Normalization()"),
        traced("return layer(tf.squeeze(batch))  # TFG204", "layer = keras.layers.Embedding(3, 2)"),
        traced("return layer(tf.squeeze(batch))  # TFG204", "layer = keras.layers.Softmax()"),
        traced("return layer(tf.squeeze(batch))  # TFG204", "layer = keras.layers.Reshape((3,))"),
        traced("return layer(tf.squeeze(batch)[None])  # TFG204", "layer = keras.layers.LSTM(3)"),
        traced("return layer(tf.squeeze(batch)[None])  # TFG204", "layer = keras.layers.GRU(3)"),
        traced("return layer(tf.squeeze(batch)[None])  # TFG204", "layer = keras.layers.Conv1D(3,1)"),
        traced("return layer(tf.squeeze(batch))  # TFG204 on 2.22", "layer = keras.layers.Lambda(tf.abs)"),
        traced(
            "return layer(tf.squeeze(batch))  # TFG204",
            """
            layer = keras.layers.BatchNormalization()
            layer(tf.ones((1, 3)))
            """,
        ),
        traced(
            "return layer(tf.io.decode_image(png))  # TFG204",
            """
            layer = keras.layers.RandomBrightness(0.1)
            layer(tf.ones((8, 8, 3)))
            """,
        ),
        traced("return relu(tf.squeeze(batch))", "relu = keras.layers.ReLU()"),
        traced(
            "return own(tf.squeeze(batch))",
            """
            class Own(keras.layers.Layer):
                def call(self, inputs):
                    return inputs * 2
            own = Own()
            own(tf.ones(3))
            """,
        ),
        traced(
            "return relu(tf.squeeze(batch))",
            """
            relu = keras.layers.ReLU()
            relu(tf.ones(3))
            """,
        ),
        traced(
            "return scale(tf.squeeze(batch))",
            """
            scale = keras.layers.Rescaling(2.0)
            scale(tf.ones(3))
            """,
        ),
        traced("return layer(tf.squeeze(batch))", "layer = keras.layers.Dropout(0.5)"),
        script(LOST, "list(rows.padded_batch(2, [None]))"),
        script(LOST, "list(rows.map(tf.reduce_sum))"),
        script(MODEL, PAIRS, "model.fit(pairs.batch(2), verbose=0)"),
        script(
            MODEL,
            PAIRS,
            """
            model.compile("sgd", "mse", metrics=["mae"])
            model.fit(pairs.batch(2), verbose=0)
            """,
        ),
        script(
            MODEL,
            PAIRS,
            """
            model.compile("sgd", "categorical_crossentropy")
            model.fit(pairs.batch(2), verbose=0)
            """,
        ),
        script(
            MODEL,
            PAIRS,
            """
            model.compile("sgd", "binary_crossentropy")
            model.fit(pairs.batch(2), verbose=0)
            """,
        ),
        script(
            MODEL,
            PAIRS,
            """
            model.compile("sgd", "mse", metrics=["accuracy"], run_eagerly=True)
            model.fit(pairs.batch(2), verbose=0)
            """,
        ),
        traced("return tf.image.resize(tf.io.decode_image(png, expand_animations=False), [4, 4])"),
        traced("return tf.image.resize(tf.io.decode_png(png), [4, 4])"),
        traced("return tf.image.resize_with_pad(tf.io.decode_image(png), 4, 4)"),
        traced("""
            picture = tf.io.decode_image(png)
            picture.set_shape([None, None, 3])
            return tf.image.resize(picture, [4, 4])
            """),
        traced("return len(tf.squeeze(batch[:, :1], 1).shape)"),
        traced("return tf.rank(tf.squeeze(batch))"),
        traced("return relu(tf.squeeze(batch))", 'relu = keras.layers.Activation("relu")'),
        traced(
            "return layer(tf.squeeze(batch))",
            """
            layer = keras.layers.Rescaling(2.0)
            layer.build((None, 3))
            """,
        ),
    ],
)
def test_unknown_rank(source, holds):
    holds(source)


@pytest.mark.parametrize(
    "source",
    [
        traced("batch.set_shape([tf.shape(batch)[0], 3])  # TFG205"),
        traced("x.set_shape([tf.shape(x)[0]])  # TFG205 on 2.15"),
        traced("return tf.ensure_shape(batch, tf.shape(batch))  # TFG205"),
        traced("return tf.split(x, i)  # TFG205"),
        traced("return tf.split(x, tf.constant(2))  # TFG205"),
        traced("return tf.unstack(batch, tf.shape(batch)[0])  # TFG205"),
        traced("return tf.constant(0.0, shape=[i])  # TFG205"),
        traced("return tf.ensure_shape(x, tf.shape(x))  # TFG205 on 2.15"),
        traced("return tf.ensure_shape(x, [tf.shape(x)[0]])  # TFG205 on 2.15"),
        traced("return tf.ensure_shape(batch, [tf.shape(batch)[0], 3])  # TFG205"),
        traced("batch.set_shape([None, 3])"),
        traced("return tf.split(x, [i, 4 - i])"),
        traced("return tf.reshape(x, [i, -1])"),
        traced("return tf.ensure_shape(batch, batch.shape)"),
        traced("return tf.fill([i], 0.0)"),
    ],
)
def test_dynamic_static_shape(source, holds):
    holds(source)


@pytest.mark.parametrize(
    "source",
    [
        traced("return x[ids]  # TFG206"),
        traced("return batch[:, ids]  # TFG206"),
        traced("return x[np.array([0, 1])]  # TFG206"),
        traced("return batch[tf.range(2), ids]  # TFG206"),
        traced("return batch[:, [0, 2]]  # TFG206"),
        traced("return x[tf.constant([0])]  # TFG206"),
        traced("return x[ids[:1]]  # TFG206"),
        traced("return weight[ids]  # TFG206", "weight = tf.Variable([1.0, 2.0])"),
        traced("return layer.weights[1][ids]  # TFG206", DENSE),
        traced("return x[i]"),
        traced("return x[x > 1]"),
        traced("return x[ids[0] : ids[1]]"),
        traced("return tf.gather(x, ids)"),
        traced("return batch[[0, 1]]"),
    ],
)
def test_array_indexing(source, holds):
    holds(source)
