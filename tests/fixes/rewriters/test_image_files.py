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


@pytest.mark.tensorflow
def test_a_resized_image_is_turned_into_bgr_and_scaled_in_32_bits(tmp_path):
    import cv2

    source = """
        import cv2
        import numpy as np
        import tensorflow as tf
        def read(path):
            x = cv2.imread(path.decode())
            x = cv2.resize(x, (8, 6))
            x = x / 255.0
            x = x.astype(np.float32)
            return x
        def load(path):
            return tf.numpy_function(read, [path], tf.float32)
        def dataset(paths):
            return tf.data.Dataset.list_files(paths).map(load)
        """
    fix = fixed(source, tmp_path, also=("TFG119",))
    assert "tf.reverse(tf.image.resize(" in fix.text
    assert "float64" not in fix.text
    cv2.imwrite(
        path := str(tmp_path / "a.png"), np.random.default_rng(0).integers(0, 255, (24, 16, 3), np.uint8)
    )
    [before], [after] = (load(file).dataset(path) for file in (fix.before, fix.after))
    np.testing.assert_allclose(after, before, atol=1.01 / 255)


@pytest.mark.tensorflow
@pytest.mark.sample(newest=2)
@pytest.mark.parametrize("mode", ["RGB", "L"])
@pytest.mark.parametrize("method", ["", ", Image.BILINEAR"])
@pytest.mark.parametrize("size", [(9, 13), (40, 31), (16, 50)])
def test_a_picture_is_resized_as_pillow_does_it(mode, method, size, tmp_path):
    from PIL import Image

    reading = f"np.array(Image.open(path).convert('{mode}').resize({size}{method}), np.int32) * 255"
    fix = fixed(f"from PIL import Image\n{PROGRAM.format(reading)}", tmp_path)
    assert "_pillow_resize" in fix.text
    # Pure black beside pure white overshoots between the passes.
    pixels = np.random.default_rng(0).integers(0, 2, (24, 16, 1), np.uint8).repeat(3, 2) * 255
    Image.fromarray(pixels).save(path := str(tmp_path / "a.png"))
    before, after = load(fix.before).read.python_function(path), load(fix.after).read
    assert tuple(after.get_concrete_function().structured_outputs.shape) == before.shape
    np.testing.assert_allclose(after(path), before, atol=1)


@pytest.mark.tensorflow
def test_a_bicubic_resize_says_how_far_it_differs_where_pillow_takes_the_height_first(tmp_path):
    from PIL import Image

    reading = "np.array(Image.open(path).convert('RGB').resize((336, 68)), np.int32) * 255"
    fix = fixed(f"from PIL import Image\n{PROGRAM.format(reading)}", tmp_path)
    assert any("by about 30" in caveat for caveat in fix.caveats)
    pixels = np.random.default_rng(0).integers(0, 2, (208, 171, 3), np.uint8) * 255
    Image.fromarray(pixels).save(path := str(tmp_path / "a.png"))
    np.testing.assert_allclose(
        load(fix.after).read(path), load(fix.before).read.python_function(path), atol=32
    )


@pytest.mark.tensorflow
@pytest.mark.parametrize(
    ("reading", "helper"),
    [
        ("Image.open(path).convert('L')", "_read_grey"),
        ("Image.open(path).convert('RGB').convert('L')", "_pillow_grey"),
        ("load_img(path, color_mode='grayscale', target_size=(7, 40))", "_read_grey"),
        ("Image.open(path).convert('RGB').resize((5, 36), Image.NEAREST)", "_pillow_nearest"),
    ],
)
def test_grey_and_nearest_pixels_are_those_of_pillow(reading, helper, tmp_path):
    from PIL import Image

    fix = fixed(f"from PIL import Image\n{PROGRAM.format(f'np.array({reading}, np.int32) * 255')}", tmp_path)
    assert helper in fix.text.rpartition("def ")[2]
    before, after = load(fix.before).read.python_function, load(fix.after).read
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (24, 16, 4), np.uint8))
    modes = {"jpg": ["RGB", "L", "CMYK"], "png": ["1", "L", "LA", "P", "RGB", "RGBA"]}
    for name in (f"{mode}.{suffix}" for suffix in modes for mode in modes[suffix]):
        noise.convert(name.partition(".")[0]).save(path := str(tmp_path / name))
        np.testing.assert_array_equal(after(path), before(path), err_msg=name)


@pytest.mark.tensorflow
def test_the_nearest_pixel_is_that_of_pillow_in_a_tie():
    from PIL import Image

    from tf_graphlint.fixes.snippets.image_files import _pillow_nearest

    random = np.random.default_rng(0)
    for _ in range(100):
        pixels = random.integers(0, 256, random.integers(1, 600, 2), np.uint8)
        height, width = random.choice([1, 3, 7, 96, 224, 256, 299], 2).tolist()
        meant = Image.fromarray(pixels).resize((width, height), Image.NEAREST)
        np.testing.assert_array_equal(_pillow_nearest(pixels, (height, width)), meant)


@pytest.mark.tensorflow
@pytest.mark.sample(newest=2)
@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("levels", [[], [255], [0, 255], [9, 1, 1, 4], [7, 0, 200]])
def test_the_median_level_is_that_of_numpy(levels, compiled):
    import tensorflow as tf

    from tf_graphlint.fixes.snippets.image_files import _median_level

    got = tf.function(_median_level, jit_compile=compiled)(tf.constant(levels, tf.uint8))
    np.testing.assert_equal(got.numpy(), np.median(levels) if levels else np.nan)
