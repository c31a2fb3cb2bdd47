import numpy as np
import pytest

from tests.support.rewriting import fixed, load

PROGRAM = """\
import numpy as np
import tensorflow as tf
from tensorflow.keras.utils import img_to_array, load_img


@tf.function(input_signature=[tf.TensorSpec([], tf.string)])
def read(path):
    return {} / 255
"""


@pytest.mark.tensorflow
@pytest.mark.parametrize("reading", ["img_to_array(load_img(path))", "np.array(load_img(path))"])
def test_the_decoder_gives_the_pixels_that_pillow_gave(reading, tmp_path):
    from PIL import Image

    fix = fixed(PROGRAM.format(reading), tmp_path)
    assert "_read_image" in fix.text
    assert not fix.remaining
    before, after = load(fix.before).read.python_function, load(fix.after).read
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 255, (24, 16, 3), np.uint8))
    for name, mode in [("a.jpg", "RGB"), ("b.jpg", "L"), ("c.png", "RGBA"), ("d.png", "P"), ("e.png", "L")]:
        noise.convert(mode).save(path := str(tmp_path / name))
        np.testing.assert_allclose(after(path), before(path), atol=1e-6)
