"""Loops and comprehensions."""

from tests.support.snippets import assert_marks


def test_autograph_converts_for_but_not_its_kin() -> None:
    assert_marks("""
        @tf.function
        def run(x):
            for row in x: tf.print(row)
            [row for row in x]  # TFG302
            a, b = x  # TFG302
            c, d = tf.unstack(x)
        run(tf.ones(2))
        """)


def test_a_list_cannot_collect_in_a_tensor_loop() -> None:
    assert_marks("""
        @tf.function
        def run(x):
            appended, added = [], []
            for row in x:
                appended.append(row)  # TFG308
                added += [row]  # TFG308
            return appended, added
        run(tf.ones(2))
        """)
