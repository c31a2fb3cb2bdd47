"""The standard library's carriers of functions and state."""

from tests.support.snippets import assert_marks


def test_partials_and_namespaces_carry_functions() -> None:
    assert_marks("""
        import types
        def scale(x, by): return np.multiply(x, math.sqrt(by))  # TFG101
        config = types.SimpleNamespace(transform=functools.partial(scale, by=2))
        tf.data.Dataset.range(2).map(config.transform)
        """)


def test_what_a_cache_holds_is_made_once() -> None:
    assert_marks("""
        @functools.lru_cache(maxsize=None)
        def bias(): return tf.Variable(1.0)
        def fresh(): return tf.Variable(1.0)  # TFG409
        class Net(tf.Module):
            @functools.cached_property
            def gain(self): return tf.Variable(2.0)
            @tf.function
            def __call__(self, x): return x * self.gain + bias() + fresh()
        """)


def test_single_dispatch_may_have_an_overload_for_tensors() -> None:
    assert_marks("""
        @functools.singledispatch
        def norm(x): return np.linalg.norm(x)
        norm.register(tf.Tensor, tf.norm)
        tf.function(lambda x: norm(x))(tf.ones(2))
        """)


def test_collections_hold_python_state() -> None:
    assert_marks("""
        import collections
        counts, history = collections.Counter(), collections.defaultdict(list)
        recent = collections.deque(maxlen=3)
        @tf.function
        def step(x):
            counts["steps"] += 1  # TFG404
            history["loss"].append(x)  # TFG404
            recent.append(x)  # TFG404
        """)
