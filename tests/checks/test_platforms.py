"""TFG5xx: XLA and retired libraries. Faulty cases come before their look-alikes."""

import pytest

from tests.support.cases import compiled, script, traced


@pytest.mark.parametrize(
    "source",
    [
        compiled("tf.print(s)  # TFG501"),
        compiled("return tf.strings.as_string(s)  # TFG501"),
        compiled("return tf.numpy_function(np.abs, [x], tf.float32)  # TFG501"),
        compiled("return tf.py_function(tf.abs, [x], tf.float32)  # TFG501"),
        compiled('return tf.image.resize(image, [4, 4], "bicubic")  # TFG501'),
        compiled("return tf.image.resize(image, [4, 4], antialias=True)  # TFG501"),
        compiled("return tf.linalg.det(image[:3, :3, 0])  # TFG501 on 2.15"),
        compiled("return tf.random.gamma([2], 1.0)  # TFG501"),
        compiled("return tf.timestamp()  # TFG501"),
        compiled("return tf.RaggedTensor.from_row_lengths(x, [1, 3]).to_tensor()  # TFG501"),
        compiled(
            "return table.lookup(i)  # TFG501",
            "table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([1], [2]), 0)",
        ),
        compiled("return layer(image, training=True)  # TFG501", "layer = keras.layers.RandomRotation(0.1)"),
        compiled("return layer(image, training=True)  # TFG501", "layer = keras.layers.RandomZoom(0.1)"),
        compiled(
            "return layer(image, training=True)  # TFG501", "layer = keras.layers.RandomTranslation(0.1, 0.1)"
        ),
        compiled("return layer(image)  # TFG501", "layer = keras.layers.RandomRotation(0.1)"),
        compiled("return layer(ids)  # TFG501", "layer = keras.layers.IntegerLookup(vocabulary=[1, 2])"),
        compiled("return layer(ids)  # TFG501", "layer = keras.layers.Hashing(4)"),
        script("""
            rotate = keras.layers.RandomRotation(0.1)  # TFG501 on 2.15
            model = keras.Sequential([keras.Input((8, 8, 3)), rotate, keras.layers.Dense(3)])
            model.compile("sgd", "mse", jit_compile=True)
            model.fit(np.ones((2, 8, 8, 3)), np.ones((2, 8, 8, 3)), verbose=0)
            """),
        script("""
            def log(t):
                tf.print(t)  # TFG501
                return t
            model = keras.Sequential([keras.Input((3,)), keras.layers.Lambda(log)])
            model.compile("sgd", "mse", jit_compile=True)
            model.predict(np.ones((2, 3)), verbose=0)
            """),
        compiled(
            "return layer(tf.strings.as_string(ids))  # TFG501",
            'layer = keras.layers.StringLookup(vocabulary=["1"])',
        ),
        compiled("return layer(image, training=False)", "layer = keras.layers.RandomRotation(0.1)"),
        compiled("return layer(image, training=True)", "layer = keras.layers.RandomFlip()"),
        compiled("return layer(image, training=True)", "layer = keras.layers.RandomContrast(0.1)"),
        compiled("return layer(image)", "layer = keras.layers.Resizing(4, 4)"),
        compiled("return tf.image.resize(image, [4, 4])"),
        compiled('return tf.image.resize(image, [4, 4], "nearest", antialias=True)'),
        compiled("return tf.boolean_mask(x, x > 1)"),
        compiled("tf.debugging.assert_positive(s)"),
        compiled("return tf.sort(x)"),
        traced("return tf.strings.as_string(s)"),
        compiled('return x * tf.strings.to_number("2")'),
        script("""
            model = keras.Sequential([keras.Input((8, 8, 3)), keras.layers.RandomRotation(0.1)])
            model.compile("sgd", "mse", jit_compile=True)
            model.predict(np.ones((2, 8, 8, 3)), verbose=0)
            """),
    ],
)
def test_xla_unsupported(source, holds):
    holds(source)


@pytest.mark.parametrize(
    "source",
    [
        compiled("""
            array = tf.TensorArray(tf.float32, 0, dynamic_size=True)  # TFG502
            for k in tf.range(4):
                array = array.write(k, x[k])
            return array.stack()
            """),
        compiled("""
            array = tf.TensorArray(tf.float32, 4)
            for k in tf.range(4):
                array = array.write(k, x[k])
            return array.stack()
            """),
        traced("""
            array = tf.TensorArray(tf.float32, 0, dynamic_size=True)
            for k in tf.range(4):
                array = array.write(k, x[k])
            return array.stack()
            """),
        compiled("""
            array = tf.TensorArray(tf.float32, 0, dynamic_size=True)
            return array.unstack(x).stack()
            """),
        compiled("""
            array = tf.TensorArray(tf.float32, 1, dynamic_size=True)
            return array.write(0, s).stack()
            """),
    ],
)
def test_xla_growing_array(source, holds):
    holds(source)
