"""The last resort for a group that no op can fix: running a span of its code in Python."""

from tf_graphlint.fixes.py_function.plan import BridgePlanner

__all__ = ["BridgePlanner"]
