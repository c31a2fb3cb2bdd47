"""Turning a working bridge into ops: its callback is fixed as traced code is, and then called directly."""

from tf_graphlint.fixes.bridge_removal.planner import RemovalPlanner, asks_for_removal

__all__ = ["RemovalPlanner", "asks_for_removal"]
