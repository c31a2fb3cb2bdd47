"""What `compile` and `fit` trace."""

from tests.support.snippets import assert_marks


def test_losses_metrics_and_schedules_are_traced() -> None:
    assert_marks("""
        class Cosine(keras.optimizers.schedules.LearningRateSchedule):
            def __call__(self, step): return np.cos(step)  # TFG101
        def loss(y, p): return np.abs(y - p)  # TFG101
        def score(y, p): return p.numpy()  # TFG102
        model = keras.Sequential([keras.layers.Dense(1)])
        model.compile(keras.optimizers.SGD(Cosine()), loss, metrics=[score])
        model.fit(np.ones((2, 1)), np.ones((2, 1)))
        """)


def test_run_eagerly_and_callbacks_are_eager() -> None:
    assert_marks("""
        class Log(keras.callbacks.Callback):
            def on_epoch_end(self, epoch, logs=None): self.model.predict(np.ones((1, 1)))
        model = keras.Sequential([keras.layers.Dense(1)])
        model.compile("sgd", lambda y, p: p.numpy(), run_eagerly=True)
        model.fit(np.ones((2, 1)), np.ones((2, 1)), callbacks=[Log()])
        """)


def test_a_short_last_batch_reaches_the_loss() -> None:
    assert_marks("""
        def run(loss, rows):
            model = keras.Sequential([keras.layers.Dense(1)])
            model.compile("sgd", loss)
            model.fit(np.ones((rows, 1)), np.ones((rows, 1)), batch_size=2)
        run(lambda y, p: tf.eye(p.shape[0]), 4)
        run(lambda y, p: tf.eye(p.shape[0]), 3)  # TFG203
        """)


def test_a_batch_is_followed_through_unpacking() -> None:
    assert_marks("""
        class Gan(keras.Model):
            def train_step(self, data):
                x, _, _ = keras.utils.unpack_x_y_sample_weight(data)
                return len(x)  # TFG201
        model = Gan()
        model.compile("sgd")
        model.fit(np.ones((2, 2)), np.ones(2))
        """)
