"""The `tf-graphlint` command."""

from tf_graphlint.cli.group import main

__all__ = ["main"]
