"""Faults that outlast the fix of another one, and so have to be reported."""

import pytest

from tests.support import snippets


@pytest.mark.parametrize(
    ("base", "constructor", "call"),
    [
        ("", "self.k = 2", "A().go(1)  # TFG413"),
        ("tf.Module", "super().__init__(); self.k = 2", "A().go(1)  # TFG413"),
        ("", "self.k = 2", "a = A(); a.go(1)"),
        ("", "self.k = 2", "A().alone(1)"),
        ("", "self.k = 2", "A().choose(tf.constant(1))  # TFG413"),
        ("", "self.k = 2; self.me = self", "A().go(1)"),
    ],
)
def test_a_traced_method_of_a_temporary_object(holds, base, constructor, call):
    holds(f"""
        class A({base}):
            def __init__(self): {constructor}
            @tf.function
            def go(self, x): return x * self.k
            @tf.function
            def alone(self, x): return x
            @tf.function
            def choose(self, x): return tf.cond(x > 0, lambda: self.k, lambda: 0)
        {call}
        """)


@pytest.mark.parametrize("owner", ["model", "layer"])
def test_keras_3_takes_no_loss_on_a_keras_tensor(holds, owner):
    holds(f"""
        inputs, layer = tf.keras.Input((3,)), tf.keras.layers.Dense(1)
        outputs = layer(inputs)
        model = tf.keras.Model(inputs, outputs)
        {owner}.add_loss(outputs)  # TFG112 on 2.22
        """)


@pytest.mark.parametrize(
    ("read", "mark"), [("TABLE[0]", "  # TFG406"), ("held.table[0]", "  # TFG406"), ("len(TABLE)", "")]
)
def test_an_array_that_changes_in_place_is_stale(read, mark):
    snippets.assert_marks(f"""
        class Held: pass
        TABLE, held = np.zeros(2), Held()
        held.table = np.zeros(2)
        @tf.function
        def run():
            return tf.constant({read}){mark}
        run()
        TABLE[0] = held.table[0] = 1
        run()
        """)
