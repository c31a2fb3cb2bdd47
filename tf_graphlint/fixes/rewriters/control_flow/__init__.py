"""Rewrites of conditions, loops and assertions on tensors (TFG3xx)."""
