"""Small programs with known faults, for the tests of what surrounds the analysis."""

IMPORTS = "import numpy as np\nimport tensorflow as tf\n"

FUNCTION = """\
@tf.function(input_signature=[tf.TensorSpec([4, 4, 3], tf.float32)])
def flip(image):
    return np.fliplr(image)
"""

FAULTY = f"{IMPORTS}\n\n{FUNCTION}"
"""TFG101 at 7:12, with a safe fix."""

FROZEN_RANDOM = """\
import random

import tensorflow as tf


@tf.function(input_signature=[tf.TensorSpec([4], tf.int32)])
def jitter(x):
    return x + random.randint(0, 9)
"""
"""One finding on line 8, with an unsafe fix."""

CLEAN = "import tensorflow as tf\n\nONE = tf.constant(1)\n"

CALLER_AND_CALLEE = {
    "train.py": """\
import tensorflow as tf

from augment import flip

images = tf.data.Dataset.from_tensors(tf.zeros([4, 4, 3])).map(flip)
""",
    "augment.py": """\
import numpy as np


def flip(image):
    return np.fliplr(image)
""",
}
"""TFG101 at augment.py:5:12, in a file that never mentions TensorFlow."""
