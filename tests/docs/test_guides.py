"""Every page under docs/guides does what it shows."""

import pytest

from tests.support.files import write_project
from tests.support.guides import GUIDES, follow
from tests.support.running import installed_version


@pytest.mark.tensorflow
@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_a_guide_can_be_followed(guide, tmp_path):
    if installed_version() == "2.15":
        pytest.skip("the guides show the output of the newest TensorFlow")
    assert follow(guide, write_project(tmp_path, {}, f'target-tensorflow = "{installed_version()}"')) > 0
