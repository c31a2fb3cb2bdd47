"""Rewrites of NumPy and other host code on tensors (TFG1xx)."""
