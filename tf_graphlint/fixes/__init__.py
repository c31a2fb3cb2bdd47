"""Fixes as text edits. `planner` groups the sites that must change together, and `rewriters` changes each."""

from tf_graphlint.fixes.text.remove_imports import tidy_imports

__all__ = ["tidy_imports"]
