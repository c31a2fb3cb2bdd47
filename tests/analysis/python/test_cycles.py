"""Values that lead back to themselves end no walk in a `RecursionError`."""

import pytest

from tests.support.snippets import assert_marks

FIT = "m.compile(loss='mse'); m.fit(np.ones((2, 2)), np.ones((2, 2))"
LAYER = "class L(keras.layers.Layer):\n    def call(self, x): return x\n"
CYCLES = {
    "list": "a = []; a.append(a); use(a); b = [a] if flags.b else a; use(b);",
    "dict": "a = {}; a['a'] = a; a[flags.k] = [a]; use(a); use(**a)",
    "types": "a = []; a.append(a); isinstance(flags.x, a); isinstance(tf.ones(1), a)",
    "operands": "a = [1]; a.append(a); tf.constant(a); np.array(a); tf.zeros(a); tf.nest.flatten(a)",
    "map_structure": "a = [tf.ones(1)]; a.append(a); use(tf.nest.map_structure(tf.abs, a))",
    "dataset": "a = [tf.ones(1)]; a.append(a); tf.data.Dataset.from_tensor_slices(a).batch(2).map(use)",
    "dataset_of_dict": "a = {}; a['a'] = a; tf.data.Dataset.from_tensors(a).map(lambda x: a).unbatch()",
    "signature": "a = [tf.TensorSpec([1])]; a.append(a); tf.function(lambda *x: a, input_signature=a)(1)",
    "loop": "a = [1]; a.append(a); tf.function(lambda: tf.while_loop(lambda *x: True, lambda *x: a, a))()",
    "cond": "a = [1]; a.append(a); b = [2]; b.append(b); tf.function(lambda x: a if x > 0 else b)(ONE)",
    "callable": "class A: pass\na = A(); a.__call__ = a; a(1); A.__call__ = a; A()(1)",
    "constructor": "class A: pass\nA.__init__ = A; A()",
    "property": "class A: pass\nA.p = property(getattr); A.q = property(lambda s: s.q); A().p; A().q",
    "bases": "class A: pass\nfor _ in flags.all:\n    class A(A):\n        def f(self): super().f()\nA().f()",
    "partial": "class A: pass\na = A(); a.__call__ = functools.partial(a, 1); a(); tf.function(a)(1)",
    "partials": "f = abs\nfor _ in flags.all: f = functools.partial(tf.function(f))\nf(tf.ones(1))",
    "wrapper": "class A: pass\na = A(); a.__call__ = tf.function(a); a(tf.ones(1))",
    "map": "a = []; a.append(functools.partial(map, lambda f: f(), a)); list(a[0]())",
    "sequential": f"m = keras.Sequential([keras.Input((2,))]); m.add(m); m.add(m); m(tf.ones(1)); {FIT})",
    "sequentials": f"m = keras.Sequential(); n = keras.Sequential([m]); m.add(n); {FIT})",
    "functional": f"{LAYER}x = keras.Input((2,)); s = keras.Sequential([L()]); m = keras.Model(x, s(x))\n"
    f"s.add(m); {FIT})",
    "wrapped_layer": "s = keras.Sequential(); m = keras.layers.TimeDistributed(s); s.add(m); m(ONE)",
    "lambda_layer": f"m = keras.Sequential(); m.add(keras.layers.Lambda(m)); {FIT})",
    "own_call": f"{LAYER}L.call = L(); L()(tf.ones(1))",
    "own_loss": "m = keras.Sequential(); a = [m]; a.append(a); m.compile(loss=a, metrics=a); m.fit(a, a)",
    "callback": "class C(keras.callbacks.Callback):\n    def on_epoch_end(self, e, logs=None):\n"
    f"        self.model.fit(np.ones(2), callbacks=[self, C()])\n"
    f"m = keras.Sequential(); {FIT}, callbacks=[C()])",
    "callback_list": f"a = []; a.append(a); m = keras.Sequential(); {FIT}, callbacks=a)",
    "saved": "m = tf.Module(); m.m = m; tf.saved_model.save(m, 'p', signatures=m)",
}


@pytest.mark.parametrize("source", CYCLES.values(), ids=CYCLES)
def test_the_code_after_a_cycle_is_still_checked(source):
    assert_marks(
        "import flags\nONE = tf.ones([])\n@tf.function\ndef use(*values, **named): return values, named\n"
        f"{source}\ntf.function(lambda x: np.abs(x))(tf.ones(1))  # TFG101\n"
    )
