"""Random numbers that are handed to TensorFlow Addons, which takes them as tensors in one dtype only."""

import pytest

from tests.support.rewriting import load, repaired
from tests.support.running import installed_version

PROGRAM = """
import math
import random

import numpy as np
import tensorflow as tf
import tensorflow_addons as tfa


def change(image):
    return {}


def run(image):
    return list(tf.data.Dataset.from_tensors(image).repeat(30).map(change))
"""


@pytest.mark.tensorflow
@pytest.mark.unsampled
@pytest.mark.parametrize(
    "call",
    [
        "tfa.image.rotate(image, random.randint(-1, 1))",
        "tfa.image.rotate(image, angles=random.uniform(-30, 30) * math.pi / 180)",
        "tfa.image.rotate(tf.cast(image, tf.float64), random.uniform(-1, 1))",
        "tfa.image.rotate(image, np.deg2rad(np.random.randint(360)))",
        "tfa.image.rotate(image, math.radians(random.randrange(-90, 90, 30)))",
        "tfa.image.rotate(image, random.choice([0, 1, 2]))",
        "tfa.image.translate(image, [random.randint(-3, 3), 0])",
        "tfa.image.translate(image, np.random.randint(-3, 3, size=2))",
        "tfa.image.shear_x(tf.cast(image, tf.uint8), random.randint(0, 1), 0)",
        "tf.image.adjust_contrast(image, random.randint(1, 3))",
    ],
)
def test_each_image_gets_a_number_of_its_own(call, tmp_path):
    if installed_version() != "2.15":
        pytest.skip("Addons needs TensorFlow 2.15")
    import tensorflow as tf

    result = repaired(PROGRAM.format(call), tmp_path)
    images = load(result.after).run(tf.reshape(tf.range(192.0), [8, 8, 3]))
    assert len({image.numpy().tobytes() for image in images}) > 1
