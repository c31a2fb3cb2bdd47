"""Whole functions of array code, fixed where their dtypes are known and where they are not."""

import re
import textwrap

import numpy as np
import pytest

from tests.support.rewriting import fixed, load

RANDOM = np.random.default_rng(0)
ARRAYS = {
    "image": RANDOM.integers(0, 255, (6, 8, 3), np.uint8),
    "photo": RANDOM.random((6, 8, 3), np.float32),
    "mask": RANDOM.integers(0, 3, (6, 8), np.uint8),
    "wave": RANDOM.normal(size=16).astype(np.float32),
    "table": RANDOM.normal(size=(5, 4)),
    "y_true": (RANDOM.random((4, 3)) > 0.5).astype(np.float32),
    "y_pred": RANDOM.uniform(0.05, 0.95, (4, 3)).astype(np.float32),
    "labels": np.int64([2, 0, 1, 1]),
    "tokens": np.int32([5, 9, 2, 7, 0, 0]),
    "boxes": np.float32([[0, 0, 4, 4], [1, 2, 5, 3], [2, 2, 3, 6]]),
    "step": np.asarray(7, np.int64),
    "angle": np.asarray(0.6, np.float32),
}

PROGRAMS = {
    "min_max": """
        low, high = np.min(photo), np.max(photo)
        return (photo - low) / (high - low + 1e-8)""",
    "standardise": """
        pixels = np.array(image).astype(np.float32)
        return (pixels - pixels.mean(axis=(0, 1))) / pixels.std(axis=(0, 1))""",
    "imagenet": """
        pixels = np.asarray(image) / 255.0
        pixels = (pixels - np.array([0.485, 0.456, 0.406])) / [0.229, 0.224, 0.225]
        return pixels.transpose(2, 0, 1).astype("float32")""",
    "in_place": """
        pixels = np.array(image, dtype=np.float32)
        pixels /= 127.5
        pixels -= 1
        pixels *= np.linspace(0, 1, 3)
        return pixels""",
    "gamma": "return (255 * np.power(np.array(image) / 255, 0.8)).astype(np.uint8)",
    "brighten": "return np.clip(np.array(image) * 1.3 + 10, 0, 255).astype('uint8')",
    "wraps": "return np.array(image) + 100, np.array(image) ** 2, 255 - image.numpy()",
    "luma": "return np.dot(photo[..., :3], [0.299, 0.587, 0.114])",
    "class_masks": "return np.stack([mask == value for value in (0, 1, 2)], axis=-1).astype('float32')",
    "binarise": "return np.expand_dims(np.where(mask > 0, 1, 0), -1)",
    "coverage": "return np.sum(mask > 0) / mask.size, np.count_nonzero(mask) * 0.5",
    "bounding_box": """
        rows, columns = np.where(mask == 2)
        return np.array([rows.min(), columns.min(), rows.max(), columns.max()])""",
    "square_pad": """
        height, width = tf.shape(image)[0], tf.shape(image)[1]
        side = max(height, width)
        return np.pad(image, ((0, side - height), (0, side - width), (0, 0)), mode="edge")""",
    "turn": "return np.rot90(image, 3), np.flipud(mask).T, np.roll(mask, 2, axis=1)",
    "pre_emphasis": "return np.append(wave[0], wave[1:] - 0.97 * wave[:-1])",
    "decibels": """
        spectrum = np.abs(np.fft.rfft(wave * np.hanning(16))) ** 2
        return 10 * np.log10(np.maximum(spectrum, 1e-10))""",
    "rms": "return wave / (np.sqrt(np.mean(wave**2)) + 1e-9)",
    "mu_law": "return np.sign(wave) * np.log1p(255 * np.abs(wave)) / np.log1p(255)",
    "crossings": "return np.mean(np.diff(np.sign(wave)) != 0)",
    "features": """
        summary = [np.mean(table, 0), np.std(table, 0), np.median(table, 0), np.ptp(table, 0)]
        return np.concatenate(summary)""",
    "robust": """
        low, high = np.percentile(table, 25), np.percentile(table, 75)
        return tf.clip_by_value(table, low, high)""",
    "unit_rows": "return table / np.linalg.norm(table, axis=1, keepdims=True)",
    "gram": """
        rows = table.numpy()
        return rows @ rows.T + np.eye(5)""",
    "dice": """
        truth, guess = y_true.numpy().ravel(), y_pred.numpy().ravel()
        return 1 - (2.0 * np.sum(truth * guess) + 1) / (np.sum(truth) + np.sum(guess) + 1)""",
    "cross_entropy": """
        y_pred = np.clip(y_pred, 1e-7, 1 - 1e-7)
        return -np.mean(y_true * np.log(y_pred) + (1 - y_true) * np.log(1 - y_pred))""",
    "huber": """
        error = y_true - y_pred
        is_small = np.abs(error) <= 0.5
        return np.where(is_small, 0.5 * np.square(error), 0.5 * (np.abs(error) - 0.25)).mean()""",
    "accuracy": "return np.mean(np.argmax(y_pred, axis=1) == labels.numpy())",
    "precision": """
        chosen = y_pred.numpy() > 0.5
        right = np.sum(chosen * (y_true.numpy() == 1))
        return right / max(chosen.sum(), 1)""",
    "softmax": """
        shifted = np.exp(y_pred - np.max(y_pred, axis=-1, keepdims=True))
        return shifted / shifted.sum(axis=-1, keepdims=True)""",
    "psnr": """
        error = np.mean((y_true - y_pred) ** 2)
        return 20 * math.log10(1.0 / math.sqrt(error))""",
    "weighted": """
        weights = np.where(labels == 1, 2.0, 0.5)
        return tf.reduce_mean(weights * tf.reduce_sum(y_pred, axis=1))""",
    "hinge": "return np.maximum(0, 1 - y_true * y_pred).sum(axis=1)",
    "lengths": """
        length = int(np.count_nonzero(tokens))
        return tokens[:length], np.concatenate([[1], tokens, [2]])""",
    "attention_mask": "return np.not_equal(tokens, 0).astype(np.int32), np.cumsum(tokens != 0) - 1",
    "areas": """
        sides = np.maximum(boxes[:, 2:] - boxes[:, :2], 0.0)
        areas = sides[:, 0] * sides[:, 1]
        return tf.gather(boxes, np.argsort(-areas)), boxes[np.argmax(areas)]""",
    "overlap": """
        a, b = boxes[0], boxes[1]
        width = max(0, min(a[2], b[2]) - max(a[0], b[0]))
        return width * 2""",
    "warm_up": """
        count = step.numpy() + 1
        return 0.01 * min(count**-0.5, count * 100**-1.5)""",
    "staircase": "return 0.1 * math.pow(0.5, math.floor(step.numpy() / 3))",
    "rotation": """
        cosine, sine = math.cos(angle), math.sin(angle)
        return tf.matmul(boxes[:, :2], tf.constant([[cosine, -sine], [sine, cosine]]))""",
    "backend constant": "return tf.keras.backend.constant(np.abs(boxes)) * boxes",
    "resized": """
        side = int(np.ceil(angle.numpy() * 9))
        return tf.image.resize(photo, (side, np.max(labels) + 1))""",
    "branch": """
        if np.sum(mask):
            photo = photo * np.mean(mask)
        return photo""",
    "builtins": "return sum(wave), max(tokens), any(tokens), all(wave > -9), round(wave.numpy().max())",
    "opencv": """
        flipped = cv2.flip(cv2.cvtColor(np.array(image), cv2.COLOR_BGR2RGB), 1)
        return cv2.cvtColor(flipped, cv2.COLOR_RGB2GRAY) / 255""",
    "blur": "return tf.cast(ndimage.gaussian_filter(photo, sigma=(1, 1, 0)), tf.float32) - photo",
    "thumbnail": "return transform.resize(color.rgb2gray(image), (4, 4))[..., np.newaxis] * 2 - 1",
}
IMPORTS = {
    "math": "import math",
    "cv2": "import cv2",
    "ndimage": "from scipy import ndimage",
    "transform": "from skimage import color, transform",
}


def source_of(body: str, *, typed: bool) -> tuple[str, list[np.ndarray]]:
    words = set(re.findall(r"(?<![\w.])\w+", body))
    names = [name for name in ARRAYS if name in words]
    specs = ", ".join(f"tf.TensorSpec({list(ARRAYS[n].shape)}, tf.{ARRAYS[n].dtype})" for n in names)
    lines = [
        *(line for name, line in IMPORTS.items() if name in words),
        "import numpy as np\nimport tensorflow as tf\n\n",
        f"@tf.function(input_signature=[{specs}])" if typed else "@tf.function",
        f"def f({', '.join(f'{name}: tf.Tensor' for name in names)}):",
        textwrap.indent(textwrap.dedent(body).strip("\n"), "    "),
    ]
    return "\n".join(lines) + "\n", [ARRAYS[name] for name in names]


def meant_by(function, arrays):
    """What it does with eager tensors that have the methods of arrays, or else with arrays."""
    import tensorflow as tf

    try:
        return function(*map(tf.constant, arrays))
    except AttributeError:
        return function(*arrays)


@pytest.mark.tensorflow
@pytest.mark.parametrize("typed", [True, False], ids=["typed", "untyped"])
@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.sample(newest=2)
def test_the_fixed_graph_computes_what_the_original_did(name, typed, tmp_path):
    import tensorflow as tf

    source, arrays = source_of(PROGRAMS[name], typed=typed)
    fix = fixed(source, tmp_path)
    print(fix.text.rpartition("\ndef f")[2], fix.caveats)
    assert not fix.remaining
    # On integers SciPy's filter is not matched exactly, so an image that may hold them is bridged.
    assert ("_function(" in fix.text) == (name == "blur" and not typed)
    meant = tf.nest.flatten(meant_by(load(fix.before).f.python_function, arrays))
    got = tf.nest.flatten(load(fix.after).f(*map(tf.constant, arrays)))
    for ours, theirs in zip(map(np.asarray, got), map(np.asarray, meant), strict=True):
        assert ours.shape == theirs.shape
        assert ours.dtype.kind.replace("u", "i") == theirs.dtype.kind.replace("u", "i")
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5)
