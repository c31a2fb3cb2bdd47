"""Rewrites for XLA and TensorFlow Addons (TFG5xx)."""
