"""Each optional feature of AutoGraph rewrites its own statements, and no others."""

import pytest


@pytest.mark.parametrize(
    ("features", "statement"),
    [
        ("F.BUILTIN_FUNCTIONS", "print(x)"),
        ("F.LISTS", "print(x)  # TFG405"),
        ("F.LISTS", "x[0] = 5"),
        ("(F.ASSERT_STATEMENTS, F.LISTS)", "x[0] = 5"),
        ("F.ALL", "x[0] = 5"),
        ("F.LISTS", "x[0:1] = 5  # TFG304"),
        ("F.LISTS", "x[0] += 5  # TFG304"),
        ("F.BUILTIN_FUNCTIONS", "x[0] = 5  # TFG304"),
        ("F.ASSERT_STATEMENTS", "assert x[0] > 0"),
        ("F.LISTS", "assert x[0] > 0  # TFG303"),
    ],
)
def test_optional_features(holds, features, statement):
    holds(f"""
        F = tf.autograph.experimental.Feature
        @tf.function(experimental_autograph_options={features})
        def run(x):
            {statement}
            return x
        run(tf.constant([1, 2]))
        """)
