"""Models of Python's built-in functions, its containers and its standard library."""
