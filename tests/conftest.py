import gc
import os

import pytest

from tests.support.sampling import keep_sample

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# The harness's child processes need the GPU too, so this process must not take all of its memory.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
# What the active environment has installed would decide the version of the tests' projects.
for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
    os.environ.pop(name, None)
# With TensorFlow imported, a full collection takes half a second.
gc.set_threshold(20_000, 10, 1_000)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    keep_sample(config, items)


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("gpu"):
        tf = pytest.importorskip("tensorflow")
        if not tf.config.list_physical_devices("GPU"):
            pytest.skip(f"TensorFlow {tf.__version__} sees no GPU")
