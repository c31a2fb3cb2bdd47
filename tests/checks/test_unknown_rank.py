"""TFG204: what needs a tensor's rank. Faulty cases come before their look-alikes."""

import pytest

from tests.support.cases import MODEL, script, traced

LOST = """
rows = tf.data.Dataset.from_generator(lambda: [[1], [2, 3]], tf.int32)
"""
PAIRS = """
pairs = tf.data.Dataset.from_generator(lambda: [([1, 2, 3], [1, 0, 0])] * 2, (tf.float32, tf.float32))
"""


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


def test_a_mask_needs_its_rank(holds):
    holds("""
        def positive(x):
            y = tf.numpy_function(np.abs, [x], tf.float32)
            return y[y > 0]  # TFG204
        tf.data.Dataset.from_tensors([1.0]).map(positive)
        """)
