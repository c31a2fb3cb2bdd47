"""TFG5xx: XLA and retired libraries."""
