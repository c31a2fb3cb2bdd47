"""The part of the harness that runs beside the user's code, possibly in another environment.

It needs Python 3.9, NumPy and TensorFlow, and nothing else of tf-graphlint. So its imports are relative.
"""
