"""TFG4xx: Python that runs once, while tracing. Faulty cases come before their look-alikes."""

import pytest

from tests.support import snippets
from tests.support.cases import compiled, mapped, script, traced
from tests.support.snippets import findings
from tf_graphlint.findings import Level

LEAK = """
@tf.function
def keep(t):
    global last
    last = t * 2
keep(tf.ones(2))
"""


@pytest.mark.parametrize(
    "source",
    [
        mapped("return x + random.random()  # TFG401"),
        mapped("return x + np.random.normal(size=4)  # TFG401"),
        mapped("return x * generator.uniform()  # TFG401", "generator = np.random.default_rng(0)"),
        mapped("return -x if random.choice([True, False]) else x  # TFG401"),
        mapped("return x[np.random.randint(i)]  # TFG401"),
        mapped("return x[random.randint(0, i)]  # TFG401"),
        mapped("return x + random.uniform(0.0, s)  # TFG401"),
        mapped("return x + random.gauss(s, s)  # TFG401"),
        traced("return x + tf.random.normal([4], seed=random.randint(0, 9))"),
        mapped("return x + tf.random.uniform([4])"),
        mapped("return x + noise", "noise = np.random.normal(size=4)"),
        mapped("return x + np.random.default_rng(0).normal(size=4)"),
        mapped("return tf.numpy_function(lambda t: t + random.random(), [x], tf.float32)"),
    ],
)
def test_frozen_random(source, holds):
    holds(source)


@pytest.mark.parametrize(
    "source",
    [
        mapped("return x, time.time()  # TFG402"),
        traced("tf.print(time.perf_counter())  # TFG402"),
        traced('logging.info("traced at %s", time.time())', "import logging"),
        traced("return x + tf.cast(tf.timestamp() - start, tf.float32)", "start = time.time()"),
    ],
)
def test_frozen_clock(source, holds):
    holds(source)


@pytest.mark.parametrize(
    "source",
    [
        mapped("return x + next(numbers)  # TFG403", "numbers = iter([1.0, 2.0, 3.0] * 4)"),
        traced("return next(numbers)", "numbers = iter(tf.data.Dataset.range(3))"),
        traced("return x + next(iter([1.0, 2.0]))"),
    ],
)
def test_frozen_iterator(source, holds):
    holds(source)


@pytest.mark.parametrize(
    "source",
    [
        traced("losses.append(s)  # TFG404", "losses = []"),
        mapped(
            """
            global seen
            seen += 1  # TFG404
            return x
            """,
            "seen = 0",
        ),
        traced("seen.assign_add(1)", "seen = tf.Variable(0)"),
        traced("""
            parts = []
            parts.append(s)
            return parts
            """),
    ],
)
def test_python_side_effect(source, holds):
    holds(source)


@pytest.mark.parametrize(
    ("start", "reset", "codes"), [("None", "self.masks = []", []), ("[]", "pass", ["TFG404"])]
)
def test_a_list_that_each_call_starts_anew_collects_nothing(start, reset, codes):
    source = f"""
        class Net(keras.Model):
            def __init__(self):
                super().__init__()
                self.masks = {start}
            def call(self, x):
                {reset}
                self.masks.append(x)
                return x
        def score(chunks):
            model, done = keras.Sequential([Net()]), 0
            for chunk in chunks:
                model.predict(chunk)
                done += 1
        """
    assert [each.finding.code for each in snippets.findings(source, target="2.22")] == codes


@pytest.mark.parametrize(
    "source",
    [
        traced("print(s)  # TFG405"),
        traced('print(f"loss {s}")  # TFG405'),
        traced('print("tracing")'),
        traced("(lambda: print(s))()  # TFG405"),
        traced('(lambda: print("features", batch))()'),
        traced("print(x.shape, x.dtype)"),
        traced("print(tf.strings.as_string(s))"),
        "list(tf.data.Dataset.range(3).map(lambda i: print(i) or i))",
        traced("tf.print(s)"),
    ],
)
def test_print_while_tracing(source, holds):
    holds(source)


@pytest.mark.parametrize(
    "source",
    [
        script("""
            rate = 1.0
            scale = tf.function(lambda t: t * rate)  # TFG406
            scale(tf.ones(2))
            rate = 0.5
            scale(tf.ones(2))
            """),
        script("""
            rate = 1.0
            scale = tf.function(lambda t: t * rate)
            rate = 0.5
            scale(tf.ones(2))
            """),
        script("""
            rate = tf.Variable(1.0)
            scale = tf.function(lambda t: t * rate)
            scale(tf.ones(2))
            rate.assign(0.5)
            scale(tf.ones(2))
            """),
    ],
)
def test_stale_python_state(source, holds):
    holds(source)


@pytest.mark.parametrize(
    "source",
    [
        script(LEAK, "last + 1  # TFG407"),
        script(LEAK, "last.numpy()  # TFG407"),
        script(LEAK, "np.sum(last)  # TFG407"),
        script(LEAK, "float(last)  # TFG407"),
        script(LEAK, "tf.reduce_sum(last)  # TFG407"),
        script(LEAK, "last.shape"),
        script(
            LEAK,
            """
            last = tf.ones(2)
            last + 1
            """,
        ),
    ],
)
def test_leaked_tensor(source, holds):
    holds(source)


@pytest.mark.parametrize(
    "source",
    [
        traced("""
            array = tf.TensorArray(tf.float32, 1)
            array.write(0, s)  # TFG408
            return array.read(0)
            """),
        traced("""
            array = tf.TensorArray(tf.float32, 4)
            array.unstack(x)  # TFG408
            return array.read(0)
            """),
        traced("""
            array = tf.TensorArray(tf.float32, 1)
            array = array.write(0, s)
            return array.stack()
            """),
        script("""
            array = tf.TensorArray(tf.float32, 1)
            array.write(0, 1.0)
            """),
    ],
)
def test_discarded_write(source, holds):
    holds(source)


@pytest.mark.parametrize(
    "source",
    [
        traced("return tf.Variable(1.0) * s  # TFG409"),
        traced("return keras.layers.Dense(2)(batch)  # TFG409"),
        traced("return keras.metrics.Mean()(x)  # TFG409"),
        traced("keras.metrics.Mean()  # TFG409"),
        traced("keras.metrics.MeanSquaredError().update_state(x, x)  # TFG409"),
        traced(
            "keras.optimizers.Adam().apply_gradients([(s, weight)])  # TFG409", "weight = tf.Variable(1.0)"
        ),
        traced(
            "keras.optimizers.SGD().apply_gradients([(s, weight)])  # TFG409", "weight = tf.Variable(1.0)"
        ),
        traced('return layer.add_weight(shape=(), name="w") * s  # TFG409', "layer = keras.layers.Layer()"),
        traced("return keras.layers.Dropout(0.5)(x)  # TFG409 on 2.22"),
        traced("return keras.layers.RandomFlip()(image)  # TFG409"),
        traced("return keras.layers.RandomRotation(0.1)(image)  # TFG409"),
        traced("return keras.layers.Normalization()(batch)  # TFG409"),
        traced("return keras.Sequential([keras.layers.Dense(2)])(batch)  # TFG409"),
        mapped("return keras.layers.RandomFlip()(image)  # TFG409"),
        mapped("return keras.layers.Dense(2)(batch)  # TFG409"),
        mapped("return tf.Variable(1.0) * s  # TFG409"),
        mapped("return tf.Variable(s)  # TFG409"),
        mapped("return tf.Variable(x) * 2  # TFG409"),
        mapped("return tf.Variable(tf.zeros([4])) + x  # TFG409"),
        traced("return keras.layers.GaussianNoise(0.1)(x)  # TFG409 on 2.22"),
        mapped("return keras.metrics.Mean()(x)  # TFG409"),
        traced("return keras.layers.RandomZoom(0.1)(image)  # TFG409"),
        traced("return keras.layers.RandomTranslation(0.1, 0.1)(image)  # TFG409"),
        traced("return keras.layers.ReLU()(x)"),
        traced("return keras.losses.MeanSquaredError()(x, x)"),
        traced("return dense(batch)", "dense = keras.layers.Dense(2)"),
        traced(
            """
            if not made:
                made.append(tf.Variable(1.0))
            return made[0] * s
            """,
            "made = []",
        ),
        traced("return keras.layers.Dropout(0.0)(x)"),
        mapped("return flip(image)", "flip = keras.layers.RandomFlip()"),
        mapped("return keras.layers.Rescaling(2.0)(image)"),
        mapped("return dense(batch)", "dense = keras.layers.Dense(2)"),
    ],
)
def test_variable_creation(source, holds):
    holds(source)


@pytest.mark.parametrize(
    "source",
    [
        script("""
            double = tf.function(lambda t: t * 2)
            for step in range(10):
                double(step)  # TFG410
            """),
        script("""
            def double(t):
                return t * 2
            for step in range(10):
                tf.function(double)(tf.ones(2))  # TFG410
            """),
        script("""
            double = tf.function(lambda t: t * 2)
            for size in range(10):
                double(tf.ones([size]))  # TFG410
            """),
        script("""
            double = tf.function(lambda t: t * 2)
            for step in range(10):
                double(tf.constant(step))
            """),
        script("""
            double = tf.function(lambda t: t * 2, reduce_retracing=True)
            for size in range(10):
                double(tf.ones([size]))
            """),
        script("""
            double = tf.function(lambda t: t * 2)
            for step in range(10):
                double(step % 2)
            """),
    ],
)
def test_retracing(source, holds):
    holds(source)


@pytest.mark.parametrize(
    "source",
    [
        mapped("return x + tf.random.normal([4], seed=1)  # TFG411"),
        mapped(
            "return tf.image.random_flip_left_right(tf.cumsum(image, 1))  # TFG411", "tf.random.set_seed(1)"
        ),
        mapped("return x + tf.random.stateless_normal([4], seed=[1, 2])  # TFG411"),
        mapped("return x + tf.random.normal([4])"),
        mapped("return x + generator.normal([4])", "generator = tf.random.Generator.from_seed(1)"),
        traced("return x + tf.random.normal([4], seed=1)"),
        mapped("return x + tf.random.stateless_normal([4], seed=[i, 2])"),
    ],
)
def test_replayed_seed(source, holds):
    holds(source)


@pytest.mark.parametrize(
    "source",
    [
        compiled("return tf.random.normal([4], seed=1), tf.random.normal([4], seed=1)  # TFG412"),
        traced("return tf.random.normal([4], seed=1) + tf.random.normal([4], seed=1)"),
        compiled("return tf.random.normal([4], seed=1) + tf.random.normal([4], seed=2)"),
    ],
)
def test_drifting_seeds(source, holds):
    holds(source)


@pytest.mark.parametrize(("passes", "level"), [(6, Level.WARNING), (100, Level.ERROR)])
def test_retracing_for_a_few_passes_is_a_warning(passes, level):
    [found] = findings(f"""
        scale, passes = tf.function(lambda x, n: x * n), {passes}
        for n in range(0, passes):
            scale(tf.ones(2), n)
        """)
    assert found.finding.level is level


EXPLAINER = """
    class Explainer:
        @tf.function
        def run(self, model, x):
            return model(x)

        def explain(self, source, x):
            {}
    source = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)])
    explainer = Explainer()
    list(map(lambda _: explainer.explain(source, tf.ones([1, 2])), range(10)))
    """


@pytest.mark.parametrize(
    "body",
    [
        "return self.run(keras.Model(source.inputs[0], source.outputs[0]), x)  # TFG410",
        "return self.run(source, x)",
    ],
)
def test_a_model_that_a_method_makes_for_each_call(body, holds):
    holds(script(EXPLAINER.format(body)))
