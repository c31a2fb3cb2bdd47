"""Functions that XLA cannot compile, from the table that `scripts/generate_xla_table.py` writes."""

from __future__ import annotations

import json
from functools import cache, reduce
from pathlib import Path

from tf_graphlint.knowledge.names import canonical

Version = tuple[int, int]


def _canonical_key(key: str) -> str:
    name, bracket, condition = key.partition("(")
    return reduce(lambda parent, part: canonical(f"{parent}.{part}"), name.split(".")) + bracket + condition


@cache
def _tables() -> dict[Version, dict[str, str]]:
    stored = json.loads(Path(__file__).with_name("xla_unsupported.json").read_text(encoding="utf-8"))
    return {
        (int(version.split(".")[0]), int(version.split(".")[1])): {
            _canonical_key(key): op for key, op in table.items()
        }
        for version, table in stored.items()
    }


def depends_on_version(call: str) -> bool:
    return len({table.get(call) for table in _tables().values()}) > 1


def missing_kernel(call: str, versions: tuple[Version, ...]) -> str | None:
    """The op without a kernel behind `tf.print` or `tf.image.resize(method='area')`, on all these versions.

    A version that was not measured lies between or beyond measured ones, so they all have to agree.
    """
    tables = _tables()
    consulted = [tables[v] for v in versions] if set(versions) <= set(tables) else list(tables.values())
    return consulted[0][call] if all(call in table for table in consulted) else None


def may_lack_kernel(call: str) -> bool:
    """On any version that was measured."""
    return any(call in table for table in _tables().values())
