"""The sizes that a fix takes along with the one that is reported."""

import pytest

from tests.support.rewriting import assert_repairs, fixed, load, traced

# The analysis knows nothing of what these give.
SETUP = 'UNSEEN = eval("lambda t: t * 2")'


def program(rest, source="batch"):
    return traced(f"z = tf.zeros([{source}.shape[0], 1])\ny = tf.abs(UNSEEN({source}))\n{rest}", SETUP)


TAKEN_ALONG = {
    "one size": (program("return z + tf.ones([y.shape[0], 1])"), "tf.ones([tf.shape(y)[0], 1])"),
    "a whole shape": (program("return z + tf.ones(y.shape)"), "tf.ones(tf.shape(y))"),
    "a named size": (program("n = y.shape[0]\nreturn z, tf.eye(n)"), "n = tf.shape(y)[0]"),
    "a product": (
        program("return z, tf.reshape(y, [y.shape[0] * y.shape[1]])"),
        "[tf.shape(y)[0] * y.shape[1]]",
    ),
    "unpacked": (
        program("n, c = y.shape\nreturn z, tf.reshape(y, [n, c, 1]) / math.sqrt(c)"),
        "n, c = _shape_list(y)",
    ),
    "extended": (program("return z, tf.reshape(y, y.shape[:-1] + [3, 1])"), "_shape_list(y)[:-1] + [3, 1]"),
    "a length": (program("return z, tf.ones([y.shape[1]])", "image"), "tf.ones([tf.shape(y)[1]])"),
    "a sum of sizes": (
        traced("y = tf.abs(UNSEEN(batch))\nreturn y.shape[0] - batch.shape[0]", SETUP),
        "tf.shape(y)[0] - tf.shape(batch)[0]",
    ),
    "silently open": (
        traced("return tf.zeros([batch.shape[0]]), tf.sequence_mask([1], image.shape[1])"),
        "tf.sequence_mask([1], tf.shape(image)[1])",
    ),
}


@pytest.mark.tensorflow
@pytest.mark.sample(newest=2)
@pytest.mark.parametrize("name", TAKEN_ALONG)
def test_taken_along(name, tmp_path):
    source, written = TAKEN_ALONG[name]
    result = assert_repairs(source, tmp_path)
    assert written in result.text
    assert not result.caveats


@pytest.mark.parametrize(
    "rest",
    [
        "return z, tf.ones([y.shape[1]])",
        "_, c = y.shape\nreturn z, tf.ones([c])",
        "n = y.shape[0]\nreturn z, tf.ones([1 if n is None else n])",
        "return z, tf.ensure_shape(y, [y.shape[0], 3])",
        "return z, tf.zeros(UNSEEN.shape)",
    ],
)
def test_left_as_it_is(rest, tmp_path):
    result = fixed(program(rest), tmp_path, "2.22")
    assert result.text.endswith(result.before.read_text().partition("y = ")[2])
    assert result.is_changed and not result.caveats


@pytest.mark.parametrize("rest", ["return z, y / y.shape[0]", "return z, [y[k] for k in range(y.shape[0])]"])
def test_a_lost_size_that_python_needs_is_named(rest, tmp_path):
    assert "`y.shape` is taken to be known while tracing" in fixed(program(rest), tmp_path, "2.22").caveats


@pytest.mark.tensorflow
@pytest.mark.parametrize("source", ["tf.abs(UNSEEN(batch))", "UNSEEN(batch)"])
def test_a_quotient_of_sizes(source, tmp_path):
    body = f"y = {source}\nreturn tf.abs(y) * (y.shape[0] / batch.shape[0])"
    assert_repairs(traced(body, SETUP), tmp_path)


@pytest.mark.tensorflow
def test_a_size_that_was_static_stays_so(tmp_path):
    body = """
        y = tf.abs(UNSEEN(tf.transpose(batch)))
        return tf.zeros([batch.shape[0]]), tf.ones([y.shape[0], 2])
        """
    result = fixed(traced(body, SETUP), tmp_path)
    assert "tf.shape(y)" in result.text
    assert load(result.after).f.get_concrete_function().structured_outputs[1].shape == [3, 2]


@pytest.mark.tensorflow
def test_a_layer_is_built_on_what_is_flattened(tmp_path):
    source = """
        class Net(tf.keras.Model):
            def __init__(self):
                super().__init__()
                self.dense = tf.keras.layers.Dense(2, kernel_initializer="ones")

            def call(self, x):
                x = tf.reshape(x, [x.shape[0], -1])
                return self.dense(x)

        def run():
            return Net().predict(np.ones((5, 2, 3), "float32"), batch_size=2, verbose=0)
        """
    assert "(x.shape[1:]).num_elements() or -1" in assert_repairs(source, tmp_path).text


@pytest.mark.parametrize(
    "body",
    [
        "return tf.reduce_sum(tf.reshape(batch, [batch.shape[0], -1]), 1)",
        "n = batch.shape[0]\nbatch = tf.concat([batch, batch], 0)\nreturn tf.reshape(batch, [n, -1])",
        "return tf.reshape(batch, [batch.shape[0] * 3, -1])",
    ],
)
def test_any_other_reshape_keeps_its_minus_one(body, tmp_path):
    result = fixed(traced(body), tmp_path, "2.22")
    assert result.is_changed and "num_elements" not in result.text


def test_a_last_size_that_is_lost_for_unseen_code_is_named(tmp_path):
    result = fixed(
        traced("return UNSEEN(tf.reshape(batch, [batch.shape[0], 3, -1]))", SETUP), tmp_path, "2.22"
    )
    assert "`UNSEEN` is taken not to need a static last size" in result.caveats


@pytest.mark.tensorflow
@pytest.mark.parametrize(
    "body",
    [
        "k = tf.argmax(batch[0]) + 1\nreturn tf.ones([batch.shape[0], k])",
        "return tf.reshape(batch, [batch.shape[0], tf.math.count_nonzero(batch[0] + 9)])",
        "n = batch.shape[0]\nassert batch is not None, f'{n} rows'\nreturn tf.zeros([n])",
    ],
)
def test_a_size_suits_what_stands_beside_it(body, tmp_path):
    assert not assert_repairs(traced(body), tmp_path).caveats


@pytest.mark.tensorflow
def test_flattening_still_takes_an_array(tmp_path):
    setup = "def flat(a):\n    return tf.reshape(a, [a.shape[0], -1])"
    assert_repairs(traced("return flat(batch), flat(np.ones((2, 3, 2)))", setup), tmp_path)


def test_a_size_that_names_something_is_not_made_a_tensor(tmp_path):
    body = "n = batch.shape[0]\nwith tf.name_scope(f'rows_{n}'):\n    return tf.zeros([n])"
    assert not fixed(traced(body), tmp_path, "2.22").is_changed


@pytest.mark.parametrize(
    ("rest", "caveat"),
    [
        ("return z, tf.pad(y, [[1, 0], [0, 0]], constant_values=y.shape[0])", "taken to be known"),
        ("n = batch.shape[0]\nprint(f'{n} rows')\nreturn z, tf.zeros([n])", "shown as a tensor"),
    ],
)
def test_a_size_that_is_used_as_a_value_is_named(rest, caveat, tmp_path):
    assert any(caveat in each for each in fixed(program(rest), tmp_path, "2.22").caveats)


def test_a_batch_is_not_unpacked_into_scores_and_labels(tmp_path):
    source = """
        import tensorflow as tf
        class L(tf.keras.layers.Layer):
            def call(self, x):
                scores, labels = tf.nn.softmax(x).max(-1)
                return scores, labels
        """
    assert "unstack" not in fixed(source, tmp_path, "2.15").text
