"""Libraries beside TensorFlow, whose calls behave otherwise in a graph."""

import pytest

from tests.support.cases import script
from tests.support.claims import error_of
from tests.support.snippets import assert_marks, program

DECODING = """
    import tensorflow_addons as tfa
    sampler = tfa.seq2seq.TrainingSampler()
    decoder = tfa.seq2seq.BasicDecoder(keras.layers.LSTMCell(4), sampler, keras.layers.Dense(5))
    state = [tf.zeros([2, 4])] * 2
    first = dict(initial_state=state)
    @tf.function
    def decode(x):
        outputs, _, _ = {}
        return 8 - outputs.sample_id.shape[{}]
    decode(tf.ones([2, 6, 3]))
    """
DYNAMIC = "tfa.seq2seq.dynamic_decode(decoder, {}, decoder_init_input=x, decoder_init_kwargs=first)"


@pytest.mark.parametrize(
    ("call", "axis", "is_open"),
    [
        ("decoder(x, initial_state=state)", 1, True),
        ("decoder(x, initial_state=state)", 0, False),
        (DYNAMIC.format("maximum_iterations=7"), 1, True),
        (DYNAMIC.format("output_time_major=True"), 0, True),
        (DYNAMIC.format("output_time_major=True"), 1, False),
    ],
)
@pytest.mark.parametrize("mode", ["lint", pytest.param("run", marks=pytest.mark.tensorflow)])
def test_a_decoder_leaves_the_number_of_steps_open(call, axis, is_open, mode, tmp_path):
    source = script(DECODING.format(call, axis))
    if mode == "lint":
        assert_marks(
            source.replace(f"shape[{axis}]", f"shape[{axis}]" + "  # TFG203" * is_open), target="2.15"
        )
    else:
        pytest.importorskip("tensorflow_addons")
        assert isinstance(error_of(program(source), tmp_path), TypeError if is_open else type(None))


def test_a_graph_has_to_be_told_what_a_file_holds():
    assert_marks("""
        import tensorflow_io as tfio
        def load(path):
            tfio.audio.AudioIOTensor(path)  # TFG116
            tfio.audio.AudioIOTensor(path, tf.int16)
            tfio.IOTensor.from_hdf5(path)  # TFG116
            return tfio.IOTensor.from_hdf5(path, spec={"/a": tf.float32})
        tf.data.Dataset.list_files("*").map(load)
        tfio.audio.AudioIOTensor("a.wav")
        """)
