"""Ops that fail on bad data only when their graph runs, and what they raise when they run eagerly."""

from __future__ import annotations

import re

_INVALID = frozenset({"InvalidArgumentError", "OpError"})
_PARSERS = re.compile(
    r"tf\.(?:io|image|audio)\.(?:decode_(?!json)|parse_)|tf\.strings\.to_number$"
    r"|tf\.linalg\.(?:cholesky|inv|solve)$|tf\.debugging\.check_numerics$"
)
ASSERTIONS = re.compile(
    r"tf\.(?:debugging\.)?"
    r"(?:Assert$|assert_(?:equal|less|greater|near|none_equal|all_finite|.*(?:posi|nega)tive))"
)
"""These raise while tracing, if their operands are known by then."""
END_OF_DATA = frozenset({"OutOfRangeError", "OpError", "StopIteration"})


def raised_by(op: str) -> frozenset[str]:
    """The names of the handlers that would catch its error."""
    if op == "tf.io.read_file":
        return frozenset({"NotFoundError", "OpError"})
    return _INVALID if _PARSERS.match(op) or ASSERTIONS.match(op) else frozenset()
