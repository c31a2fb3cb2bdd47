"""The language server: a thin front over `lint()`, `fix()` and the data of `explain`."""

from tf_graphlint.server.features import serve

__all__ = ["serve"]
