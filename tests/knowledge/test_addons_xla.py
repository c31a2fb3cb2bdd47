import pytest

from tf_graphlint.knowledge.addons import WITHOUT_XLA

SECOND_ARGUMENT = {"rotate": 0.4, "translate": [1.0, 2.0], "transform": [1.0, 0, 1, 0, 1, 0, 0, 0]}


@pytest.mark.tensorflow
@pytest.mark.unsampled
@pytest.mark.parametrize(("name", "op"), WITHOUT_XLA.items())
def test_xla_cannot_compile_it(name, op):
    tfa = pytest.importorskip("tensorflow_addons")
    import tensorflow as tf

    short = name.rpartition(".")[2]
    compiled = tf.function(lambda x: getattr(tfa.image, short)(x, SECOND_ARGUMENT[short]), jit_compile=True)
    with pytest.raises(tf.errors.InvalidArgumentError, match=op):
        compiled(tf.ones([4, 4, 3]))
