"""Host libraries, random generators and clocks."""

from tests.support.snippets import assert_marks


def test_host_libraries_and_their_objects_need_values() -> None:
    assert_marks("""
        import cv2, pandas as pd
        from sklearn.preprocessing import StandardScaler
        table, scaler, word = pd.DataFrame({"w": [1.0]}), StandardScaler(), re.compile("a")
        @tf.function
        def run(x, i, text):
            cv2.flip(x, 0)  # TFG104
            scaler.transform(x)  # TFG104
            word.findall(text)  # TFG104
            os.path.basename(text)  # TFG104
            table.loc[i, "w"]  # TFG104
            table.loc[0, "w"]
            np.vectorize(abs)(x)  # TFG101
        run(tf.ones((2, 2)), tf.constant(0), tf.constant("a"))
        """)


def test_draws_clocks_and_iterators_freeze() -> None:
    assert_marks("""
        from scipy import stats
        generator, gains = np.random.default_rng(0), iter([1.0, 2.0])
        @tf.function
        def run(x):
            x += generator.normal()  # TFG401
            x += stats.beta(0.4, 0.4).rvs()  # TFG401
            x += time.time()  # TFG402
            return x * next(gains)  # TFG403
        """)


def test_a_generator_that_is_seeded_on_each_call_repeats_eagerly_too() -> None:
    assert_marks("""
        from scipy import stats
        @tf.function
        def run(x):
            return x * np.random.default_rng(0).normal() * stats.norm.rvs(random_state=0)
        """)


def test_a_draw_has_the_dtype_that_is_asked_for() -> None:
    assert_marks("""
        generator = np.random.default_rng(0)
        @tf.function(input_signature=[tf.TensorSpec([None])])
        def run(x):
            matching = tf.constant(NARROW) * len(x)
            return tf.constant(WIDE) * len(x)  # TFG201
        NARROW = generator.integers(0, 9, 2, dtype=np.int32)
        WIDE = generator.integers(0, 9, 2)
        run(tf.ones(2))
        """)
