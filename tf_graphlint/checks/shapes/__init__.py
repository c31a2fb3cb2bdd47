"""TFG2xx: shapes."""
