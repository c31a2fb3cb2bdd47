"""Why a file cannot be read, parsed, edited or written."""

from __future__ import annotations


class SourceError(Exception):
    """The message names the cause, but not the file. `offset` indexes the file's text."""

    def __init__(self, message: str, advice: str = "", offset: int = 0) -> None:
        super().__init__(message, advice, offset)
        self.message = message
        self.advice = advice
        self.offset = offset

    def __str__(self) -> str:
        return self.message


class InvalidSyntax(SourceError):
    """The text is not Python 3."""


class PastLimit(SourceError):
    """The file is larger or more deeply nested than `limits` allows."""


def describe(error: OSError) -> str:
    """The system's reason, without the path, to follow a colon."""
    reason = error.strerror or str(error)
    return reason[:1].lower() + reason[1:]
