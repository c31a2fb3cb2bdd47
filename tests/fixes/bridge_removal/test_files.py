"""Callbacks that decode a path, and read the array or the image in that file."""

import numpy as np
import pytest

from tests.fixes.bridge_removal.support import pipeline, unbridged, why_it_stays
from tests.support.rewriting import load
from tests.support.snippets import findings

pytestmark = pytest.mark.tensorflow


def results(fix, paths):
    return [np.array(load(file).run([str(path) for path in paths])) for file in (fix.before, fix.after)]


@pytest.mark.parametrize(
    "decoding",
    [
        "if isinstance(path, (bytes, bytearray)):\n    path = path.decode()",
        "path = path.decode() if isinstance(path, bytes) else path",
        "path = tf.compat.as_str_any(path)",
        "path = os.fsdecode(path)",
        "path = bytes.decode(path)",
        'path = str(path, "utf-8")',
    ],
)
def test_any_spelling_of_decoding_goes(decoding, tmp_path):
    import cv2

    body = f"{decoding}\nreturn cv2.resize(cv2.imread(path), (4, 3), cv2.INTER_AREA).astype(np.float32)"
    fix = unbridged(pipeline(body, names="path"), tmp_path)
    cv2.imwrite(
        path := str(tmp_path / "a.png"), np.random.default_rng(0).integers(0, 255, (9, 8, 3), np.uint8)
    )
    np.testing.assert_allclose(*results(fix, [path, path]), atol=1)


def test_a_guard_that_does_more_than_decode_stays():
    body = 'if isinstance(path, bytes):\n    path = path.decode() + ".npy"\nreturn np.load(path)'
    assert "`isinstance`" in why_it_stays(pipeline(body, names="path"))


@pytest.mark.parametrize(
    ("body", "stored"),
    [
        ("return np.load(path.decode())", [np.arange(6, dtype=np.float32).reshape(2, 3)]),
        (
            "array = np.load(path)\nreturn array.astype(np.float32) / np.float32(2)",
            [
                *(
                    np.arange(24).reshape(2, 3, 4).astype(dtype)
                    for dtype in ["f2", "f8", "i1", "i8", "u2", "?"]
                ),
                np.arange(24.0).reshape(2, 3, 4).T,
                np.array(3),
                np.zeros((0, 2)),
            ],
        ),
    ],
)
def test_an_array_is_read_as_numpy_reads_it(body, stored, tmp_path):
    fix = unbridged(pipeline(body, names="path"), tmp_path)
    for array in stored:
        np.save(path := tmp_path / "a.npy", array)
        np.testing.assert_array_equal(*results(fix, [path, path]), strict=True)


@pytest.mark.parametrize("array", [np.ones(2, ">f4"), np.array(["a"]), np.ones(2, np.complex64)])
def test_another_kind_of_array_raises(array, tmp_path):
    import tensorflow as tf

    fix = unbridged(pipeline("return np.load(path)", names="path"), tmp_path)
    np.save(path := str(tmp_path / "a.npy"), array)
    with pytest.raises(tf.errors.InvalidArgumentError):
        load(fix.after).run([path, path])


def test_an_array_of_unknown_dtype_stays():
    assert "nothing shows the dtype" in why_it_stays(pipeline("return np.load(path) + 1", names="path"))


@pytest.mark.parametrize("use", ["tf.image.resize(array, [2, 2])", "tf.ones(array.shape[0])"])
def test_an_array_whose_static_shape_is_needed_stays(use):
    body = f"array = tf.cast(np.load(path), tf.float32)\nreturn {use}"
    assert "the shape of an array from a file is not known" in why_it_stays(pipeline(body, names="path"))


def test_a_callback_that_a_setting_chooses_is_named():
    step = """
        if RAW:
            read = bytes.decode
        else:
            read = callback
        return tf.numpy_function(read, [x], tf.float32)
        """
    [found] = findings(pipeline("return x * 2", step, setup="RAW = False"), advice="TFG119")
    assert "`read` may be another function, which is not rewritten" in found.finding.fix.caveats


GREY = "x = cv2.imread(path.decode(), cv2.IMREAD_GRAYSCALE)\n"


@pytest.fixture
def mask(tmp_path):
    """Two files' worth of the classes 0 and 1."""
    import cv2

    cv2.imwrite(path := str(tmp_path / "a.png"), np.random.default_rng(0).integers(0, 2, (9, 8), np.uint8))
    return [path, path]


@pytest.mark.parametrize("use", ["x.astype(np.float32)", "(x / x.max()).astype(np.float32)"])
def test_a_resized_mask_of_classes_stays_whole(use, mask, tmp_path):
    fix = unbridged(pipeline(f"{GREY}x = cv2.resize(x, (5, 7))\nreturn {use}", names="path"), tmp_path)
    assert any("is another class" in caveat for caveat in fix.caveats)
    assert set(results(fix, mask)[1].flat) == {0, 1}


@pytest.mark.parametrize("scaling", ["x = x / 255", "x /= 127.5"])
def test_intensities_are_not_rounded(scaling, mask, tmp_path):
    body = f"{GREY}x = cv2.resize(x, (5, 7)).astype(np.float32)\n{scaling}\nreturn x"
    fix = unbridged(pipeline(body, names="path"), tmp_path)
    assert "_resize_uint8" not in fix.text
    np.testing.assert_allclose(*results(fix, mask), atol=1 / 127.5)


@pytest.mark.parametrize(
    ("steps", "op"),
    [
        ("x = x[..., None]\nx = np.concatenate([x, x, x, x], axis=-1)", "tf.tile"),
        ("x = x[..., None]\nx = np.concatenate((x, 1 - x), 2)", "tf.transpose"),
        ("x = np.dstack([x, x])", "tf.tile"),
        ("x = np.stack([x == each for each in range(3)], axis=-1)", "tf.one_hot"),
        ("x = x - 1\nx = np.dstack([x == each for each in range(255)])", "tf.one_hot"),
        ("x = x.astype(np.int32) - 1\nx = np.dstack([x == each for each in range(2)])", "tf.one_hot"),
        ("x = np.stack([x == each for each in range(1, 3)], axis=-1)", "tf.transpose"),
        ("x = np.stack([x == each for each in range(3) if each], axis=-1)", "tf.transpose"),
        ("x = np.stack([x, x / 2], axis=-1)", "tf.stack"),
        ("x = np.stack([x, x], axis=1)", "tf.stack"),
        ("x = np.concatenate([x, x], axis=-1)", "tf.concat"),
        ("_, x = cv2.threshold(x, 0, 255, cv2.THRESH_BINARY)", "_opencv_threshold"),
        ("x = np.median(x) - x", "_median_level"),
        ("x = np.median(x[0, :2] * 3 + x[1, :2]) + np.median(x[0, :3])", "_median_level"),
        ("x = cv2.threshold(x, 0, 9, cv2.THRESH_BINARY_INV)[1]", "_opencv_threshold"),
        (
            "x = cv2.resize(x, (5, 7), interpolation=cv2.INTER_NEAREST)\n"
            "x = tf.keras.utils.to_categorical(x, 3)",
            "tf.one_hot",
        ),
    ],
)
def test_the_steps_of_a_mask_are_exact(steps, op, mask, tmp_path):
    fix = unbridged(pipeline(f"{GREY}{steps}\nreturn x.astype(np.float32)", names="path"), tmp_path)
    assert f"x = {op}(" in fix.text
    np.testing.assert_array_equal(*results(fix, mask), strict=True)


@pytest.mark.parametrize(
    ("guard", "stays"),
    [
        ("if x is None:\n    return np.zeros((9, 8), np.float32)", True),
        ("if x is not None:\n    x = x + 1\nelse:\n    x = np.zeros((9, 8))", True),
        ("if x is None:\n    raise FileNotFoundError(path)", False),
        ("assert x is not None", False),
    ],
)
def test_a_loader_that_tolerates_an_unreadable_file_stays(guard, stays):
    reason = why_it_stays(pipeline(f"{GREY}{guard}\nreturn x.astype(np.float32)", names="path"))
    assert reason.startswith("the code goes on without an image") if stays else not reason


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("x = cv2.imread(path.decode(), -1)", "the file decides the dtype and the channels"),
        (f"{GREY}x = cv2.resize(x, (99, 99), interpolation=cv2.INTER_AREA)", "take longer than the bridge"),
        (f"{GREY}x = x + cv2.imread(path.decode() + '.TIF', 0)", "the program names `'.TIF'`"),
        (
            f"{GREY}x = cv2.Canny(x, 1, 2) + cv2.imread('a.tif', 0)",
            "JPEG and PNG; no op is known to do what `cv2.C",
        ),
    ],
)
def test_each_reason_of_a_loader_is_given(body, reason):
    assert reason in why_it_stays(pipeline(f"{body}\nreturn x.astype(np.float32)", names="path"))
