"""What the tests of `assert_equivalent` share."""

import numpy as np
import pytest

from tf_graphlint.testing import assert_equivalent

IMAGE = np.random.default_rng(0).random((4, 4, 3), dtype=np.float32)


def rejects(message, function, *inputs, **options):
    with pytest.raises(AssertionError, match=message):
        assert_equivalent(function, *inputs, **{"modes": ["graph"], **options})
