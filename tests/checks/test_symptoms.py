"""The check of a silent finding can fail: a sound program shows no symptom."""

import pytest

from tests.support import snippets
from tests.support.cases import mapped, traced
from tests.support.symptoms import Program, shows_symptom

GRADIENT = """
with tf.GradientTape() as tape:
    tape.watch(x)
    y = tf.square(x)
return tape.gradient(y, x)
"""
TWO_TRACES = """
double = tf.function(lambda t: t * 2)
for step in range(10):
    double(step % 2)
"""


@pytest.mark.tensorflow
@pytest.mark.parametrize(
    ("code", "source"),
    [
        ("TFG104", traced("return tf.py_function(lambda t: t, [text], tf.string)")),
        ("TFG107", traced('return f"{x.shape[0]}.png".split(".")')),
        ("TFG114", traced(GRADIENT)),
        ("TFG401", mapped("return x + tf.random.uniform([4])")),
        ("TFG401", mapped("return x + noise", "noise = np.random.normal(size=4)")),
        ("TFG404", mapped("return x + sum(offsets)", "offsets = [1.0]")),
        ("TFG405", traced("tf.print(s)")),
        ("TFG410", TWO_TRACES),
        ("TFG411", mapped("return x + tf.random.normal([4])")),
        ("TFG412", traced("return tf.random.normal([4], seed=1), tf.random.normal([4], seed=1)")),
    ],
)
def test_a_sound_program_shows_no_symptom(code, source, tmp_path, capfd):
    assert not shows_symptom(code, Program(snippets.program(source), tmp_path, capfd))
