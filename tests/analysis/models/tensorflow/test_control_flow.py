"""Ops that take functions."""

from tests.support.snippets import assert_marks


def test_callbacks_are_traced_with_their_caller() -> None:
    assert_marks("""
        def run(x):
            tf.cond(x[0] > 0, lambda: np.abs(x), lambda: x)  # TFG101
            tf.switch_case(0, [lambda: np.abs(x)])  # TFG101
            tf.while_loop(lambda i: i < 3, lambda j: [[1, 2, 3][j]], [0])  # TFG202
            tf.map_fn(lambda row: np.abs(row), x)  # TFG101
            tf.scan(lambda total, row: np.abs(row), x)  # TFG101
            tf.distribute.get_strategy().run(lambda y: np.abs(y), args=(x,))  # TFG101
        tf.function(run)(tf.ones(2))
        """)


def test_only_vectorized_map_traces_for_an_eager_caller() -> None:
    assert_marks("""
        tf.map_fn(lambda row: np.abs(row), tf.ones(2))
        tf.vectorized_map(lambda row: np.abs(row), tf.ones(2))  # TFG101
        """)


def test_autograph_does_not_follow_map_structure() -> None:
    assert_marks("""
        def scrub(g):
            return g if tf.reduce_all(g > 0) else -g  # TFG301
        tf.function(lambda grads: tf.nest.map_structure(scrub, grads))({"a": tf.ones(2)})
        """)


def test_a_while_loop_keeps_shapes_unless_it_has_invariants() -> None:
    assert_marks("""
        def grow(i, found):
            return i + 1, tf.concat([found, [1.0]], 0)  # TFG307
        def declared(i, found):
            return i + 1, tf.concat([found, [1.0]], 0)
        @tf.function
        def run(invariants):
            tf.while_loop(lambda i, _: i < 3, grow, [0, tf.zeros([1])])
            tf.while_loop(lambda i, _: i < 3, declared, [0, tf.zeros([1])], invariants)
        """)
