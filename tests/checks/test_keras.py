"""TFG1xx: Keras's utilities, methods and tensors. Faulty cases come before their look-alikes."""

import pytest

from tests.support import snippets
from tests.support.cases import DENSE, MODEL, functional, mapped, script, traced
from tests.support.command import findings
from tests.support.files import write_files


@pytest.mark.parametrize(
    "source",
    [
        traced("return keras.utils.pad_sequences(batch, 5)  # TFG105"),
        traced("return keras.utils.to_categorical(ids, 3)  # TFG105 on 2.15"),
        traced("return keras.utils.img_to_array(image)  # TFG105"),
        traced("return keras.utils.array_to_img(image)  # TFG105"),
        traced("return keras.utils.load_img(text)  # TFG105"),
        traced("return keras.preprocessing.image.random_rotation(image, 20)  # TFG105"),
        traced("return keras.preprocessing.text.text_to_word_sequence(text)  # TFG105"),
        traced("return keras.preprocessing.image.smart_resize(image, (4, 4))"),
        traced("return keras.utils.pad_sequences([[1], [2, 3]])"),
        traced("return keras.utils.to_categorical([0, 1], 2)"),
        traced("return tf.numpy_function(keras.utils.pad_sequences, [batch], tf.int32)"),
        traced("return keras.applications.mobilenet.preprocess_input(image)"),
        traced("return tf.one_hot(ids, 3)"),
    ],
)
def test_keras_array_utility(source, holds):
    holds(source)


@pytest.mark.parametrize(
    "source",
    [
        traced("return model.predict(batch)  # TFG111", MODEL),
        traced("return model.predict_on_batch(batch)  # TFG111", MODEL),
        traced("model.fit(batch, batch)  # TFG111", MODEL),
        traced("model.evaluate(batch, batch)  # TFG111", MODEL),
        traced("model.train_on_batch(batch, batch)  # TFG111 on 2.15", MODEL),
        traced("model.test_on_batch(batch, batch)  # TFG111 on 2.15", MODEL),
        traced("return model.predict(np.ones((2, 3)))  # TFG111", MODEL),
        traced("return model.predict_on_batch(np.ones((2, 3)))  # TFG111", MODEL),
        mapped("return model.predict(batch)  # TFG111", MODEL),
        traced("return model.get_weights()  # TFG111", MODEL),
        traced("return layer.get_weights()  # TFG111", DENSE),
        traced("layer.set_weights([tf.ones((2, 2)) * s, tf.ones(2)])  # TFG111 on 2.15", DENSE),
        traced("model.set_weights([w * s for w in model.weights])  # TFG111 on 2.15", MODEL),
        traced("model.set_weights([w * 0.5 for w in model.get_weights()])  # TFG111", MODEL),
        traced("layer.set_weights([np.ones((2, 2)), np.ones(2)])", DENSE),
        traced("model.set_weights(saved)", script(MODEL, "saved = model.get_weights()")),
        traced("return model(batch)", MODEL),
        traced("return model.predict_step(batch)", MODEL),
        traced("return tf.numpy_function(lambda t: model.predict(t), [batch], tf.float32)", MODEL),
        traced(
            """
            for weight in model.weights:
                weight.assign(weight * s)
            """,
            MODEL,
        ),
        traced(
            "return Own().predict(batch)",
            """
            class Own(keras.Model):
                def predict(self, rows):
                    return rows
            """,
        ),
    ],
)
def test_eager_keras_method(source, holds):
    holds(source)


@pytest.mark.parametrize(
    "source",
    [
        functional("tf.reduce_sum(inputs, axis=1)  # TFG112 on 2.22"),
        functional("tf.concat([inputs, inputs], 1)  # TFG112 on 2.22"),
        functional("tf.shape(inputs)  # TFG112 on 2.22"),
        functional("tf.nn.relu(keras.layers.Dense(2)(inputs))  # TFG112 on 2.22"),
        functional("tf.identity(inputs)  # TFG112 on 2.22"),
        functional("tf.cast(inputs, tf.float32)  # TFG112 on 2.22"),
        functional("tf.cast(inputs, tf.int32)  # TFG112 on 2.22"),
        functional("tf.add(inputs, inputs)  # TFG112 on 2.22"),
        functional("tf.multiply(inputs, 2.0)  # TFG112 on 2.22"),
        functional("tf.rank(inputs)  # TFG112 on 2.22"),
        functional("tf.divide(inputs, 2.0)  # TFG112 on 2.22"),
        functional("tf.divide(2.0, inputs, name='inverse')  # TFG112 on 2.22"),
        functional("tf.divide(2.0, inputs)"),
        functional("tf.math.divide(tf.Variable(2.0), inputs)"),
        functional("inputs[:, :2] * 2"),
        functional("keras.layers.Lambda(lambda t: tf.nn.relu(t))(inputs)"),
        functional("keras.activations.relu(inputs)"),
        functional("keras.layers.Add()([inputs, inputs])"),
        functional("tf.nest.flatten(inputs)"),
    ],
)
def test_op_on_keras_tensor(source, holds):
    holds(source)


@pytest.mark.parametrize(("masks", "mark"), [(True, "# TFG102"), (False, "")])
def test_a_layer_gets_the_mask_of_an_embedding(holds, masks, mark):
    holds(f"""
        class Pool(keras.layers.Layer):
            def call(self, x, mask=None):
                if mask is not None:
                    x = x * mask.numpy()[..., None]  {mark}
                return x
        model = keras.Sequential([keras.layers.Embedding(5, 2, mask_zero={masks}), Pool()])
        model.predict(np.array([[1, 2, 0]]), verbose=0)
        """)


@pytest.mark.parametrize(("weights", "mark"), [("sample_weight=np.ones(2)", "# TFG101"), ("", "")])
def test_a_loss_gets_the_weights_that_are_passed(holds, weights, mark):
    holds(f"""
        class Loss(keras.losses.Loss):
            def __call__(self, y_true, y_pred, sample_weight=None):
                if sample_weight is not None:
                    y_pred = y_pred / np.sum(sample_weight)  {mark}
                return tf.reduce_sum(y_pred)
        model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(1)])
        model.compile("sgd", Loss())
        model.evaluate(np.ones((2, 3)), np.ones((2, 1)), verbose=0, {weights})
        """)


def test_the_kernel_of_a_layer_is_a_variable(holds):
    holds("""
        layer = keras.layers.Dense(2)
        layer.build((None, 2))
        tf.function(lambda: layer.kernel.numpy())()  # TFG102
        """)


def test_the_dtype_of_a_keras_3_tensor_is_a_string(holds):
    holds("keras.Input((3,)).dtype.min  # TFG117 on 2.22")


CODED = """
inputs = keras.Input((3,))
code = keras.layers.Dense(3)(inputs)
model = keras.Model(inputs, keras.layers.Dense(3)(code))
"""
FIT = "model.fit(tf.ones([2, 3]), tf.ones([2, 3]), verbose=0)"


@pytest.mark.parametrize(
    "source",
    [
        script(CODED, "model.compile('sgd', lambda y, p: tf.reduce_mean(p * code))  # TFG120", FIT),
        script(CODED, "model.compile('sgd', lambda y, p: tf.reduce_mean(p) * code.shape[1])", FIT),
        script(
            CODED,
            """
            def penalty(y, p, of):
                size = tf.square(of)  # TFG120
                return tf.reduce_mean(p) + tf.reduce_mean(size)
            bound = functools.partial(penalty, of=code)
            bound.__name__ = "penalty"
            model.compile("sgd", bound)
            """,
            FIT,
        ),
        script(
            CODED, "model.compile('sgd', lambda y, p: tf.reduce_mean(p * model.inputs[0]))  # TFG120", FIT
        ),
        script(CODED, "tf.map_fn(lambda row: row * 2, code)  # TFG120"),
        script(CODED, "tf.vectorized_map(lambda row: row * 2, code)  # TFG120"),
        script(CODED, "tf.while_loop(lambda n, a: n < 2, lambda n, a: (n + 1, a), (0, code))  # TFG120"),
        script(CODED, "tf.function(lambda a: a * 2)(code)  # TFG120"),
        script(CODED, "tf.custom_gradient(lambda a: (a, lambda g: -g))(code)  # TFG120"),
        script(CODED, "tf.scan(lambda a, row: a + row, code)  # TFG120 on 2.22"),
        script(CODED, "keras.layers.Lambda(tf.function(lambda a: a * 2))(code)"),
    ],
)
def test_a_keras_tensor_belongs_to_no_graph(source, holds):
    holds(source)


@pytest.mark.parametrize(
    ("start", "target"), [("", "2.3"), ("if os.getenv('V1'): tf.compat.v1.disable_eager_execution()", "2.15")]
)
def test_a_loss_may_read_a_tensor_of_the_one_graph(start, target):
    source = script(start, CODED, "model.compile('sgd', lambda y, p: tf.reduce_mean(p * code))", FIT)
    assert snippets.findings(source, target=target) == []


@pytest.mark.parametrize(
    "source",
    [
        """
        image = keras.Input((None, None, 4))
        parts = keras.layers.Reshape(image.shape[1:3] + (2, 2))(image)  # TFG203
        keras.Model(image, parts).predict(np.ones([1, 2, 2, 4]), verbose=0)
        """,
        """
        class Halves(keras.layers.Layer):
            def compute_output_shape(self, shape):
                return shape
            def call(self, x):
                return tf.reshape(x, [-1, x.shape[1], 4])  # TFG203
        steps = keras.Input((None, 3))
        model = keras.Model(steps, Halves()(keras.layers.Dense(4)(steps)))
        tf.function(lambda x: model(x), input_signature=[tf.TensorSpec([None, None, 3])])(tf.ones([1, 2, 3]))
        """,
    ],
)
def test_the_open_axes_of_an_input_reach_the_layers(source, holds):
    holds(source)


@pytest.mark.parametrize(
    "change",
    [
        "keras.callbacks.LambdaCallback(on_epoch_end=lambda n, logs: scale(layer, n))",
        "keras.callbacks.LambdaCallback(on_epoch_end=lambda n, logs: scale(model.get_layer('a'), n))",
    ],
)
def test_a_callback_changes_what_the_graph_has_baked_in(change):
    snippets.assert_marks(f"""
        class Scaled(keras.layers.Layer):
            def call(self, x):
                return x * self.factor  # TFG406
        def scale(target, epoch):
            target.factor = epoch / 2
        layer = Scaled(name="a")
        layer.factor = 1.0
        model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(3), layer])
        model.compile("sgd", "mse")
        model.fit(tf.ones([2, 3]), tf.ones([2, 3]), epochs=2, callbacks=[{change}])
        """)


def test_a_weight_is_replaced_only_in_training():
    snippets.assert_marks("""
        class Centred(keras.layers.Layer):
            def build(self, shape):
                self.mean = self.add_weight(shape=shape[1:], trainable=False)
            def call(self, x, training=False):
                if training:
                    self.mean = 0.9 * self.mean + 0.1 * tf.reduce_mean(x, 0)  # TFG404
                return x - self.mean
        """)


def test_a_constraint_gets_a_weight_and_no_batch():
    snippets.assert_marks("""
        def hollow(w):
            return tf.linalg.set_diag(w, tf.zeros(w.shape[:-1]))
        class Ease(keras.Model):
            def __init__(self):
                super().__init__()
                self.mix = keras.layers.Dense(3, kernel_constraint=hollow)
            def call(self, x):
                return self.mix(x)
        """)


def test_traced_code_may_define_a_model_from_an_earlier_input():
    snippets.assert_marks("""
        class Square(keras.layers.Layer):
            def call(self, x):
                return tf.square(x)
        class Late(keras.Model):
            def __init__(self):
                super().__init__()
                self.start, self.square = keras.Input((3,)), Square()
            def call(self, x):
                return keras.Model(self.start, self.square(self.start))(x)
        """)


def test_heads_that_make_the_same_backbone_each_show_their_own_fault():
    snippets.assert_marks("""
        class Backbone(keras.layers.Layer):
            def __init__(self, pools=False, **options):
                super().__init__(**options)
                self.pools = pools
            def call(self, x):
                return x.numpy() if self.pools else x  # TFG102
        class Plain(keras.Model):
            def __init__(self):
                self.body = Backbone(name="a")
            def call(self, x):
                return self.body(x)
        class Sums(keras.Model):
            def __init__(self):
                self.body = Backbone(name="b")
            def call(self, x):
                return np.sum(self.body(x))  # TFG101
        class Pools(keras.Model):
            def __init__(self):
                self.body = Backbone(True)
            def call(self, x):
                return self.body(x)
        """)


@pytest.mark.parametrize(
    ("statement", "mark"),
    [
        ("self.half = shape[1] // 2", "TFG203"),
        ("self.gain = self.add_weight(name='gain', shape=shape[1:])", "TFG203"),
        ("self.gain = self.add_weight(name='gain', shape=shape[2:])", ""),
        ("self.half = None if shape[1] is None else shape[1] // 2", ""),
    ],
)
def test_build_gets_the_open_sizes_of_an_input(statement, mark, holds):
    holds(f"""
        class Gain(keras.layers.Layer):
            def build(self, shape):
                {statement}  # {mark}
            def call(self, x):
                return x
        Gain()(keras.Input((None, 3)))
        """)


CACHING = """
class Masked(keras.{base}):
    def __init__(self):
        super().__init__()
        self.ones, self.dense = None, keras.layers.Dense(3)
    def call(self, x):
        if self.ones is None:
            self.ones = tf.range(3.0)  # {mark}
        return self.dense(x * self.ones)
"""
TRAIN = "model.compile('sgd', 'mse')\n" + FIT


@pytest.mark.parametrize(
    "source",
    [
        script(CACHING.format(base="Model", mark="TFG407"), "model = Masked()", TRAIN),
        script(
            CACHING.format(base="layers.Layer", mark="TFG407"),
            "model = keras.Sequential([keras.Input((3,)), Masked()])",
            TRAIN,
        ),
        script(CACHING.format(base="layers.Layer", mark="")),
    ],
)
def test_a_layer_keeps_a_tensor_of_its_first_trace(source, holds):
    holds(source)


def test_an_eager_call_fills_the_attribute_before_keras_2_traces_it():
    source = script(
        CACHING.format(base="Model", mark=""), "model = Masked()", "model(tf.ones([2, 3]))", TRAIN
    )
    snippets.assert_marks(source, target="2.15")


def test_a_setter_that_assigns_a_variable_leaves_nothing_stale(holds):
    holds("""
        class Cooled(tf.Module):
            def __init__(self):
                self._tau = tf.Variable(1.0)
            @property
            def tau(self):
                return self._tau
            @tau.setter
            def tau(self, value):
                self._tau.assign(value)
        cooled = Cooled()
        scaled = tf.function(lambda x: x / cooled.tau)
        scaled(tf.ones([]))
        cooled.tau = 0.5
        assert scaled(tf.ones([])) == 2
        """)


def test_shapes_that_an_assertion_refuses_are_not_those_of_the_layer():
    snippets.assert_marks("""
        class Attend(keras.layers.Layer):
            def build(self, shapes):
                assert len(shapes[1]) == 3
                self.dense = keras.layers.Dense(shapes[1][-1])
            def call(self, x):
                return x[0]
        steps = keras.Input((5, 4))
        Attend()([steps, [steps]])
        """)


@pytest.mark.parametrize(("pins", "codes"), [("", []), ("tensorflow>=2.10", ["TFG120"])])
def test_old_code_has_to_show_that_its_keras_tensors_are_placeholders(pins, codes, tmp_path, monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    start = "import keras\nimport tensorflow as tf\nfrom keras import backend as K"
    source = script(start, CODED, "model.compile('sgd', lambda y, p: K.mean(p * code))", FIT)
    write_files(tmp_path, {"pyproject.toml": "", "requirements.txt": pins, "main.py": source})
    assert [found["code"] for found in findings(tmp_path)] == codes


@pytest.mark.parametrize(("drops", "mark"), [(True, ""), (False, "TFG203")])
def test_a_dataset_that_drops_its_remainder_has_a_static_batch_whatever_its_source(drops, mark):
    source = f"""
        import settings
        class Noisy(keras.Model):
            def train_step(self, data):
                return {{"loss": tf.random.uniform([data.shape[0]])}}  # {mark}
        data = tf.data.Dataset.from_tensor_slices(settings.load())
        model = Noisy()
        model.compile()
        model.fit(data.batch(settings.size, drop_remainder={drops}).map(lambda x: x * 2))
        """
    snippets.assert_marks(source, target="2.15")


def test_a_layer_may_fill_a_list_among_its_inputs(holds):
    holds("""
        class Down(keras.layers.Layer):
            def call(self, inputs):
                x, skips = inputs
                skips.append(x)
                return x * 2, skips
        start = keras.Input((2,))
        x, skips = Down()([start, [start]])
        keras.Model(start, x + skips[1]).predict(tf.ones([2, 2]), verbose=0)
        """)


def test_a_metric_of_tensorflow_1_gives_a_pair():
    source = "@tf.function\ndef f(y):\n    value, update = tf.compat.v1.metrics.mean_squared_error(y, y)"
    snippets.assert_marks(source)
