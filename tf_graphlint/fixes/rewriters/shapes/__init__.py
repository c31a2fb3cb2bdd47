"""Rewrites of sizes, ranks and indices (TFG2xx)."""
