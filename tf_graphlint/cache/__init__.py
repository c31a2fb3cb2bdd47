"""Results kept on the disk between runs."""

from tf_graphlint.cache.cache import Cache

__all__ = ["Cache"]
