"""The limits past which a file is refused. rules/TFG004.md states them."""

from __future__ import annotations

import sys

from tf_graphlint.source.errors import PastLimit

MIB = 1024 * 1024
MAX_CODE_SIZE = 8 * MIB
MAX_NOTEBOOK_SIZE = 512 * MIB
MAX_NESTING = 500
MAX_LIBCST_SECONDS = 60
# Each level of the analysed code's nesting and calls takes several of Python's frames.
RECURSION_LIMIT = 30_000


def allow_deep_recursion() -> None:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))


def check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise PastLimit(
            f"{what} is {size / MIB:.1f} MiB, over the limit of {limit // MIB} MiB",
            "split the file, or add it to `extend-exclude`",
        )


def too_deep(offset: int = 0) -> PastLimit:
    return PastLimit(
        f"the code is nested more than {MAX_NESTING} levels deep",
        "split the long expression or `elif` chain, or add the file to `extend-exclude`",
        offset,
    )


def too_slow() -> PastLimit:
    return PastLimit(
        f"the file has syntax that is newer than this Python, and was not read in {MAX_LIBCST_SECONDS} s",
        "run tf-graphlint on a newer Python, or add the file to `extend-exclude`",
    )
