"""Models of NumPy and the other libraries that compute in Python."""
