"""Rewrites as text edits. `planner` forms the groups, `rewriters` fixes each kind of fault."""

from tf_graphlint.fixes.text.remove_imports import tidy_imports

__all__ = ["tidy_imports"]
