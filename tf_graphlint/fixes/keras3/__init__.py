"""Fixes for code that TensorFlow's ops may not enter: Keras 3 tensors, and files for any backend."""
