"""Path patterns with the meaning that they have in a `.gitignore`."""

from __future__ import annotations

import os
import re
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


@dataclass(frozen=True)
class Globs:
    base: str
    """The absolute folder that the patterns are relative to."""
    patterns: tuple[str, ...]

    @classmethod
    def from_user(cls, base: str, patterns: tuple[str, ...]) -> Globs:
        """Raises `ValueError` for an invalid pattern.

        People also write `./build`, `src\\old` and absolute paths, which git would not match.
        """
        anchored = []
        for pattern in patterns:
            pattern = pattern.strip().replace("\\", "/")
            for prefix in (base.replace("\\", "/").rstrip("/") + "/", "./"):
                if pattern.startswith(prefix):
                    pattern = pattern[len(prefix) - 1 :]
            if not _is_valid(pattern):
                raise ValueError(f"`{pattern}` is not a valid pattern")
            anchored.append(pattern)
        return cls(base, tuple(anchored))

    def verdict(self, path: str, *, is_folder: bool = False) -> bool | None:
        """True if matched, False if a `!` pattern lets it in again, None if no pattern applies."""
        prefix = os.path.join(self.base, "")
        # Outside the base, only the patterns without a folder can match.
        relative = path[len(prefix) :] if path.startswith(prefix) else f"../{os.path.basename(path)}"
        return self._spec.check_file(relative + "/" * is_folder).include

    def sparing(self, folder: str) -> Globs:
        """Without the patterns that cover a folder. Whoever names a folder wants what is in it."""
        if folder == self.base or not self.verdict(folder, is_folder=True):
            return self
        covering = [
            each for each in self.patterns if Globs(self.base, (each,)).verdict(folder, is_folder=True)
        ]
        return Globs(self.base, tuple(each for each in self.patterns if each not in covering))

    @cached_property
    def _spec(self) -> GitIgnoreSpec:
        from pathspec import GitIgnoreSpec

        return GitIgnoreSpec.from_lines(filter(_is_valid, self.patterns))


def _is_valid(pattern: str) -> bool:
    from pathspec import GitIgnoreSpec

    try:
        with warnings.catch_warnings(action="ignore"):
            GitIgnoreSpec.from_lines([pattern])
    except (ValueError, re.error):
        return False
    return True
