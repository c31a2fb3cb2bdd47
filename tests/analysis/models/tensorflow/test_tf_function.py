"""`tf.function` in its spellings, and the other decorators."""

from tests.support.snippets import assert_marks


def test_every_spelling_of_tf_function_traces() -> None:
    assert_marks("""
        import tensorflow.compat.v1 as tf1
        from tensorflow import function as compiled
        try:
            import tensorflow.compat.v2 as tf2
        except ImportError:
            tf2 = None
        @tf1.function
        def a(x): return np.sum(x)  # TFG101
        @compiled(reduce_retracing=True)
        def b(x): return np.sum(x)  # TFG101
        @functools.partial(tf2.function, jit_compile=True)
        def c(x): return np.sum(x)  # TFG101
        class Trainer:
            def __init__(self): self.step = tf.function(self.step)
            def step(self, x): return np.sum(x)  # TFG101
        """)


def test_python_arguments_stay_python_unless_a_signature_covers_them() -> None:
    assert_marks("""
        @tf.function
        def plain(x, n): return x * math.sqrt(n)
        @tf.function(input_signature=[tf.TensorSpec([2]), tf.TensorSpec([])])
        def signed(x, n): return x * math.sqrt(n)  # TFG104
        plain(tf.ones(2), 4.0)
        signed(tf.ones(2), 4.0)
        """)


def test_autograph_can_be_turned_off() -> None:
    assert_marks("""
        def sign(x):
            return 1 if x > 0 else -1  # TFG301
        def converted(x):
            return 1 if x > 0 else -1
        @tf.autograph.experimental.do_not_convert
        def count(dataset):
            return len(dataset)  # TFG201
        tf.function(sign, autograph=False)(tf.constant(1))
        tf.function(converted)(tf.constant(1))
        tf.function(lambda d: count(d) + len(d))(tf.data.Dataset.range(3))
        """)


def test_a_custom_gradient_is_traced_with_its_caller() -> None:
    assert_marks("""
        @tf.custom_gradient
        def binarize(x):
            return tf.sign(x), lambda dy: np.tanh(dy)  # TFG101
        tf.function(binarize)(tf.ones(2))
        """)


def test_saving_traces_signatures() -> None:
    assert_marks("""
        class Export(tf.Module):
            def serve(self, text):
                return text.numpy()  # TFG102
        module = Export()
        serve = tf.function(module.serve, input_signature=[tf.TensorSpec([], tf.string)])
        tf.saved_model.save(module, "out", signatures={"serving_default": serve})
        """)


def test_compilation_reaches_helpers_but_not_callers() -> None:
    assert_marks("""
        def shrink(x):
            return tf.image.resize(x, (2, 2), method="bicubic")  # TFG501
        core = tf.function(lambda x: shrink(x), jit_compile=True)
        tf.function(lambda y: tf.strings.as_string(core(y)))(tf.ones((1, 4, 4, 1)))
        """)


def test_a_loop_retraces_on_numbers_and_on_new_wrappers() -> None:
    assert_marks("""
        def double(x): return x * 2
        step = tf.function(double)
        for epoch in range(10):
            step(epoch)  # TFG410
            step(tf.constant(epoch))
            tf.function(double)(tf.ones(1))  # TFG410
        """)


def test_wrapping_on_the_first_pass_only_is_no_retracing() -> None:
    assert_marks("""
        class Runner:
            step = None
            def run(self, x):
                if self.step is None:
                    self.step = tf.function(self.double)
                return self.step(x)
            def double(self, x): return x * 2
        runner = Runner()
        for _ in range(10):
            runner.run(tf.ones(1))
        """)


def test_a_cycle_of_custom_gradients_ends():
    assert_marks(
        """
        @tf.custom_gradient
        def double(x):
            @tf.custom_gradient
            def back(dy):
                return np.abs(dy), double  # TFG101
            return 2 * x, back
        tf.function(double)(tf.ones(2))
        """
    )
