"""The decorators that leave a function to run as it is written, on every call."""

from __future__ import annotations

import re

from tf_graphlint.knowledge.names import last_part, words

_HARMLESS = words(
    """abc absl beartype click contextlib deprecated deprecation functools gin jaxtyping keras mock overrides
    parameterized pytest six tensorflow_docs typeguard typer typing typing_extensions unittest
    tf.Module.with_name_scope tf.name_scope"""
)
# Projects have their own decorators for these jobs, which hand the function back.
_BOOKKEEPING = re.compile(
    r"register|export|deprecat|dispatch_for|docstring|(?:^|_)docs?(?:_|$)", re.IGNORECASE
)


def is_harmless(name: str) -> bool:
    """Takes the canonical name of a library's decorator, or the spelling of any other."""
    return (
        name in _HARMLESS or name.partition(".")[0] in _HARMLESS or bool(_BOOKKEEPING.search(last_part(name)))
    )
