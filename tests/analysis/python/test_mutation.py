"""Python state that outlives a trace."""

from tests.support.snippets import assert_marks


def test_state_that_builds_on_itself_changes_once() -> None:
    assert_marks("""
        class Tracker:
            def __init__(self):
                self.mean, self.seen, self.total = 0.0, tf.zeros([0]), tf.Variable(0.0)
                self.kept = tf.Variable(0.0)
            @tf.function
            def update(self, x):
                self.mean = 0.9 * self.mean + 0.1 * x  # TFG404
                self.seen = tf.concat([self.seen, [x]], 0)  # TFG404
                self.total = self.total + x  # TFG404
                self.kept.assign(self.kept + x)
        """)


def test_scratch_lists_and_padding_are_not_state() -> None:
    assert_marks("""
        limits = [4]
        class Net:
            @tf.function
            def __call__(self, x, limits=limits):
                self.skips = []
                self.skips.append(x)
                limits += [None] * (2 - len(limits))
        Net()(tf.ones(1))
        """)


def test_a_graph_keeps_the_values_that_it_read() -> None:
    assert_marks("""
        class Agent:
            def __init__(self): self.temperature = 1.0
            @tf.function
            def policy(self, q): return q / self.temperature  # TFG406
        agent = Agent()
        for _ in range(10):
            agent.policy(tf.ones(2))
            agent.temperature *= 0.5
        """)


def test_a_tensor_leaks_through_an_attribute() -> None:
    assert_marks("""
        class Probe:
            @tf.function
            def __call__(self, x): self.last = x * 2
        probe = Probe()
        probe(tf.ones(2))
        probe.last + 1  # TFG407
        """)
