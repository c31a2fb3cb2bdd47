"""TFG3xx: control flow."""
