"""TFG4xx: Python that runs once, while tracing."""
