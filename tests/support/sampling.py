"""Which tests `scripts/dev.py test` runs. It sets the seed, and without one every test runs.

A test's place in the sample follows from its own name, so adding or moving other tests does not change it.
"""

from __future__ import annotations

import hashlib
import os

import pytest

from tests.support.running import installed_version

SEED = os.environ.get("TF_GRAPHLINT_SAMPLE")


def examples(whole: int) -> int:
    """How many random examples a property test draws."""
    return whole // 4 if SEED else whole


def is_in_sample(item: pytest.Item, seed: str, version: str) -> bool:
    if item.get_closest_marker("unsampled"):
        return True
    marker = item.get_closest_marker("sample")
    one_in = _one_in(version, **(marker.kwargs if marker else {}))
    draw = int(hashlib.sha256(f"{seed} {item.path.name} {item.name}".encode()).hexdigest(), 16)
    # The offset gives the two versions different cases of a sweep.
    return one_in is not None and (draw + (version == "2.15")) % one_in == 0


def _one_in(version: str, newest: int | None = 1, oldest: int | None = 12) -> int | None:
    return oldest if version == "2.15" else newest


def keep_sample(config: pytest.Config, items: list[pytest.Item]) -> None:
    if SEED:
        kept = {item: is_in_sample(item, SEED, installed_version()) for item in items}
        config.hook.pytest_deselected(items=[item for item in items if not kept[item]])
        items[:] = [item for item in items if kept[item]]
