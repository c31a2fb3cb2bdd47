"""Find, explain and fix TensorFlow code that breaks once it is traced.

The public Python surface is `__version__` and `tf_graphlint.testing`. All else may change.
"""

__version__ = "0.1.0"
