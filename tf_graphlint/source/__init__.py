"""A Python file or a notebook as text and as a tree, and edits that keep every other byte."""

from tf_graphlint.source.errors import InvalidSyntax, PastLimit, SourceError
from tf_graphlint.source.file import Position, SourceFile

__all__ = ["InvalidSyntax", "PastLimit", "Position", "SourceError", "SourceFile"]
