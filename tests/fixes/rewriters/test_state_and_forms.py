"""Fixes of state, of branches and loops that do not match, and of arguments in the wrong form."""

import pytest

from tests.support.rewriting import assert_repairs, fixed, traced
from tests.support.running import installed_version

COUNTER = """
class Counter:
    def __init__(self):
        self.seen = {start}

    def reset(self):
        self.seen = {start}

    @tf.function
    def step(self, x):
        {body}


def run():
    counter = Counter()
    results = [counter.step(tf.constant([1.0, v])) for v in (1.0, 2.0, 3.0)]
    return [tf.convert_to_tensor(results[0]), {last}]
"""


def counter(start, *body, last="counter.seen"):
    return COUNTER.format(start=start, body="\n        ".join(body), last=last)


REPAIRED = {
    "a deep copy": traced("return copy.deepcopy(x) * 2", "import copy\nimport tensorflow as tf"),
    "a deep copy of a list": traced(
        "parts = [x, -x]\nmore = copy.deepcopy(parts)\nmore.append(x)\nreturn more + parts",
        "import copy\nimport tensorflow as tf",
    ),
    "an integer from a function of cond": traced("return tf.cond(s > 9, lambda: 0, lambda: s)"),
    "python bool for cond": traced("return tf.cond(FLAG, lambda: x, lambda: -x)", "FLAG = False"),
    "scalar shape": traced("return tf.fill(i, 1.0), tf.fill(dims=2, value=s)"),
    "flag in a loop": traced(
        """
        rising, total = False, 0.0
        for v in x:
            if rising is not False:
                total += v
            if v < 0:
                rising = True
        return total
        """
    ),
    "float beside an integer": traced(
        "if i > 1:\n    i = i * 3\nelse:\n    i = 0.0\nreturn tf.cast(i, tf.int32)"
    ),
    "integer beside a float": traced("y = 0\nif s > 0:\n    y = s * 2\nreturn tf.cast(y, tf.float32)"),
    "literal beside 64 bits": traced("return tf.cast(j if j < 0 else 7.0, tf.int64)"),
    "total of int64": traced("total = 0\nfor v in tf.cast(x, tf.int64):\n    total += v\nreturn total"),
    "total from 0": traced("total = 0\nfor v in x:\n    total = total + v\nreturn total"),
    "mean by a count": traced("n = 0\nfor v in x:\n    n += 1\nreturn tf.reduce_sum(x) / n"),
    "chosen factor": traced("k = 1 if s > 0 else 2\nreturn x * k, k * 0.5, k < 1.5"),
    "two widths": traced("if i > 1:\n    k = i\nelse:\n    k = j\nreturn k"),
    "growing while_loop": traced(
        "return tf.while_loop(lambda n, r: n < i, lambda n, r: [n + 1, tf.concat([r, m], 0)], [0, m])[1]"
    ),
    "list that stays one": traced(
        "found = []\nfor row in m:\n    for v in row:\n        found.append(v * s)\nreturn found"
    ),
    "stored shape": traced("return tf.zeros(tf.TensorShape(GRID)) + s", "GRID = tf.constant([2, 3])"),
    "dynamic size for set_shape": traced(
        "y = tf.identity(batch)\ny.set_shape([tf.shape(batch)[0], 3])\nreturn y"
    ),
    "set_shape after a fix": traced(
        """
        n = batch.shape[0]
        y = batch.numpy()
        y = tf.ensure_shape(y, [batch.shape[0], 3])
        y.set_shape(batch.shape)
        z = tf.zeros([n, 3])
        z.set_shape([n, 3])
        return y + z
        """
    ),
    "a loop after a colon": traced(
        "r = m\nfor v in x: y = v * 2; r = tf.concat([r, m * y], 0);  # grows\nreturn r"
    ),
    "TensorShape for an op": traced("return tf.ones(tf.TensorShape([batch.shape[0], 2]))"),
    "scratch variable": traced(
        "v = tf.Variable(x)\nv.assign_add(x * s)\nv[1].assign(s)\nv.assign(v / 2)\nreturn v + 1"
    ),
    "copy of a variable": traced(
        "v = tf.Variable(tf.cast(W, tf.float32))\nv.assign_sub(s)\nreturn v + W", "W = tf.Variable(1.0)"
    ),
    "variable in a loop": traced("v = tf.Variable(0.0)\nfor item in x:\n    v.assign_sub(item)\nreturn v"),
    "counter": counter("0", "self.seen += 1", "return x * tf.cast(self.seen, tf.float32)"),
    "total": counter("0", "self.seen = self.seen + tf.reduce_sum(x)", "return x"),
    "float total": counter("0.0", "self.seen -= x[1]", "return x"),
    "rebound variable": counter(
        "tf.Variable(1.0)", "self.seen = self.seen * x[1]", "return x", last="counter.seen + 0"
    ),
}
REFUSED = {
    "a counter that indexes a list": counter("0", "self.seen += 1", "return x * [1, 2, 3, 4][self.seen]"),
    "a total of vectors": counter("0.0", "self.seen += x", "return x"),
    "a variable that is differentiated": traced(
        "v = tf.Variable(x)\nwith tf.GradientTape() as tape:\n    y = v * v\nreturn tape.gradient(y, v)"
    ),
    "a variable under another name": traced("v = tf.Variable(x)\nw = v\nw.assign_add(x)\nreturn v + 1"),
    "a list over an open batch": traced("found = []\nfor row in batch:\n    found.append(row)\nreturn found"),
    "an open number of parts": traced("return tf.unstack(batch, num=tf.shape(batch)[0])"),
    "one of several cases": traced("return tf.switch_case(i, [lambda: s, lambda: i], lambda: 1.0)"),
    "text beside a number": traced("return word if s > 0 else 0"),
}


@pytest.mark.tensorflow
@pytest.mark.parametrize("name", REPAIRED)
def test_the_graph_gives_what_eager_code_gave(name, tmp_path):
    assert_repairs(REPAIRED[name], tmp_path)


@pytest.mark.parametrize("name", REFUSED)
def test_no_fix_where_a_tensor_would_not_do(name, tmp_path):
    result = fixed(REFUSED[name], tmp_path, "2.22")
    assert result.remaining
    assert not result.is_changed, result.text


@pytest.mark.parametrize(
    "body",
    [
        "return x if (s > 0) is True else -x",
        "flag = True\nreturn x if flag is True else -x",
        "return tf.cond(s > 0, lambda: x, lambda: -x), tf.fill([i], 1.0), tf.zeros(i)",
        "v = tf.identity(m)\nv.set_shape(m.shape)\nreturn tf.zeros(tf.TensorShape([2]))",
    ],
)
def test_look_alikes_are_not_reported(body, tmp_path):
    result = fixed(traced(body), tmp_path, "2.22")
    assert not result.remaining
    assert not result.is_changed


@pytest.mark.tensorflow
def test_a_weight_of_keras_3_is_passed_as_its_value(tmp_path):
    source = """
        class Scale(tf.keras.layers.Layer):
            def build(self, shape):
                self.gain = self.add_weight(shape=(2,), initializer="ones")

            def call(self, x):
                return apply(x, gain=self.gain)

        @tf.function
        def apply(x, gain):
            return x * gain

        def run():
            layer = Scale()
            layer.build(None)
            return tf.function(layer)(tf.ones([1, 2]))
        """
    if installed_version() == "2.15":
        assert not fixed(source, tmp_path).is_changed
    else:
        assert "gain=self.gain.value" in assert_repairs(source, tmp_path).text


def test_two_readings_of_a_clock_have_no_fix(tmp_path):
    result = fixed(traced("start = time.time()\ny = x * x\nreturn y, time.time() - start"), tmp_path, "2.22")
    assert result.remaining
    assert not result.is_changed
