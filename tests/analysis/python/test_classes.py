"""Values that travel through objects."""

from tests.support.snippets import assert_marks


def test_hooks_and_super_are_followed() -> None:
    assert_marks("""
        class Base:
            def __call__(self, x): return self.apply(x)
            def apply(self, x): return np.abs(x)  # TFG101
        class Child(Base):
            def __init__(self, after): self.after = after
            def apply(self, x):
                super().apply(x)
                return self.after(x)
        tf.data.Dataset.range(2).map(Child(lambda x: x.numpy()))  # TFG102
        """)


def test_named_tuples_keep_their_methods_across_a_graph() -> None:
    assert_marks("""
        from typing import NamedTuple
        class Batch(NamedTuple):
            reward: tf.Tensor
            @property
            def baseline(self): return np.mean(self.reward)  # TFG101
        tf.function(lambda batch: batch.baseline)(Batch(tf.ones(2)))
        """)


def test_operators_call_special_methods() -> None:
    assert_marks("""
        class Vector:
            def __init__(self, v): self.v = v
            def __mul__(self, other): return np.cross(self.v, other.v)  # TFG101
        tf.function(lambda x: Vector(x) * Vector(x))(tf.ones(3))
        """)
