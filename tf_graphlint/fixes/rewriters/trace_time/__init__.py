"""Rewrites of what happens only once, while tracing (TFG4xx)."""
