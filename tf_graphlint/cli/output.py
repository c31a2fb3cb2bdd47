"""Where text goes, and in which colours."""

from __future__ import annotations

import codecs
import os
import sys
from collections.abc import Iterable
from typing import TextIO

import click

from tf_graphlint.report.styled import Line, draw, labelled

EXIT_CLEAN = 0
EXIT_FINDINGS = 1
EXIT_FAILURE = 2
# What a shell reports for a process that these signals ended.
EXIT_INTERRUPTED = 130
EXIT_PIPE_CLOSED = 141


def choose_color(ctx: click.Context, choice: str) -> None:
    """For the whole run, so also for an error that ends it."""
    ctx.find_root().color = None if choice == "auto" else choice == "always"


def wants_color(stream: TextIO | None) -> bool:
    """None stands for a report file, which has colour only under `--color always`."""
    chosen = click.get_current_context().find_root().color
    if chosen is not None or stream is None:
        return bool(chosen)
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (stream.isatty() and os.environ.get("TERM") != "dumb")


def emit(stream: TextIO, content: str | bytes) -> None:
    emit_pieces(stream, [content])


def emit_pieces(stream: TextIO, pieces: Iterable[str | bytes]) -> None:
    """A character that the terminal's encoding lacks is escaped, and does not end the run."""
    encoder = codecs.getincrementalencoder(stream.encoding or "utf-8")("backslashreplace")
    stream.flush()
    for piece in pieces:
        stream.buffer.write(encoder.encode(piece) if isinstance(piece, str) else piece)
    stream.buffer.flush()


def say(stream: TextIO, lines: Iterable[Line]) -> None:
    emit(stream, draw(lines, color=wants_color(stream)))


def complain(message: str, label: str = "error") -> None:
    say(sys.stderr, [labelled(label, message)])
